#include <cuda_fp16.h>

// out[r][c] = max(in[r][c] + bias[c], 0), on a two-dimensional grid.
__global__ void biasRelu2D(float* out, const float* in, const float* bias, int width, int height)
{
	const int col = blockIdx.x * blockDim.x + threadIdx.x;
	const int row = blockIdx.y * blockDim.y + threadIdx.y;

	if (col >= width || row >= height)
		return;

	out[row * width + col] = fmaxf(in[row * width + col] + bias[col], 0.0f);
}

// A table of sines and cosines: one row a position, one column a frequency.
__global__ void rotaryTable(float* cosines, float* sines, const float* frequency, int positions, int pairs)
{
	const unsigned int k = blockIdx.x * blockDim.x + threadIdx.x;
	const unsigned int p = blockIdx.y;

	if (k < pairs && p < positions)
	{
		const float angle = p * frequency[k];
		cosines[p * pairs + k] = cosf(angle);
		sines[p * pairs + k] = sinf(angle);
	}
}

// Scales attention scores, and hides each query's future. blockIdx.z is the head.
__global__ void causalMask(half* masked, const half* scores, int length, float scale)
{
	const int key = blockIdx.x * blockDim.x + threadIdx.x;
	const int query = blockIdx.y * blockDim.y + threadIdx.y;

	if (key < length && query < length)
	{
		const size_t at = ((size_t)blockIdx.z * length + query) * length + key;
		masked[at] = key <= query ? __float2half(__half2float(scores[at]) * scale) : __float2half(-10000.0f);
	}
}

// Copies each token once a stream, with that stream's weight: [tokens, dim] to [tokens, streams, dim].
__global__ void expandStreams(float* out, const float* in, const float* weight, int tokens, int streams, int dim)
{
	const int total = tokens * streams * dim;
	const int gid = blockIdx.x * blockDim.x + threadIdx.x;

	if (gid < total)
	{
		const int token = gid / (streams * dim);
		const int rest = gid - token * streams * dim;
		out[gid] = in[token * dim + rest % dim] * weight[rest / dim];
	}
}
