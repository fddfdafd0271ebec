# A library of kernels with no program round them. Portfarm writes the one that tests them.
name: operators
operators:
  # Element-wise and broadcast.
  - name: saxpy
    source: kernels/blas1.cu
    kernel: saxpy
    args:
      n: int32
      a: float32 = 2.5
      x: float32[n]
      y: inout float32[n]
    launch: &per-element <<<cdiv(n, 256), 256>>>
    reference: {y: a * x + y}
  - name: add-float4
    source: kernels/blas1.cu
    kernel: vec_add4
    args:
      a: float32[n]
      b: float32[n]
      c: out float32[n]
      n: int32
    launch: <<<cdiv(n, 4 * 128), 128>>>
    reference: {c: a + b}
  - name: gelu
    source: kernels/activations.cuh
    kernel: act::unary_kernel<T, act::Gelu>
    dtypes: float32
    args: &unary
      x: T[n] from -6 to 6
      y: out T[n]
      n: int64
    launch: &grid-stride <<<min(cdiv(n, 256), 120), 256>>>
    reference:
      y: 0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3)))
  - name: gelu-erf
    source: kernels/activations.cuh
    kernel: act::unary_kernel<T, act::GeluErf>
    dtypes: float16
    args: *unary
    launch: *grid-stride
    reference:
      y: 0.5 * x * (1 + erf(x / sqrt(2)))
  - name: softplus
    source: kernels/activations.cuh
    kernel: act::unary_kernel<T, act::Softplus>
    dtypes: bfloat16
    args:
      <<: *unary
      x: T[n] from -25 to 25
    launch: *grid-stride
    reference: {y: log1p(exp(x))}
  - name: swiglu
    source: kernels/activations.cuh
    kernel: act::swiglu_kernel<T>
    dtypes: bfloat16
    args:
      y: out T[tokens, d]
      x: T[tokens, 2, d] from -4 to 4
      d: int32
    launch: <<<tokens, min(d, 256)>>>
    reference:
      y: x[:, 0] / (1 + exp(-x[:, 0])) * x[:, 1]
  - name: leaky-relu-backward
    source: kernels/layers.cu
    kernel: LeakyReLUBackward<float>
    args:
      n: int32
      top: float32[n]
      bottom: float32[n]
      gradient: out float32[n]
      slope: float32 = 0.01
    launch: *grid-stride
    reference:
      gradient: where(bottom > 0, top, slope * top)
  - name: batch-norm
    source: kernels/layers.cu
    kernel: BatchNormInference
    args:
      n: int32 = images * channels * pixels
      channels: int32
      pixels: int32
      x: float32[images, channels, pixels]
      mu: float32[channels, 1]
      variance: float32[channels, 1] from 0.5 to 2
      gamma: float32[channels, 1]
      beta: float32[channels, 1]
      eps: float32 = 1e-5
      y: out float32[images, channels, pixels]
    launch: *grid-stride
    reference:
      y: (x - mu) / sqrt(variance + eps) * gamma + beta
  - name: smooth-l1
    source: kernels/layers.cu
    kernel: SmoothL1Forward
    args:
      n: int32
      predicted: float32[n]
      target: float32[n]
      loss: out float32[n]
      delta: float32 = 0.6
    launch: *per-element
    reference:
      gap: abs(predicted - target)
      loss: where(gap < delta, 0.5 * gap**2 / delta, gap - 0.5 * delta)
  - name: dropout
    source: kernels/layers.cu
    kernel: DropoutForward
    args:
      n: int32
      x: float32[n]
      keep: uint8[n] from 0 to 1
      scale: float32 = 1 / 0.9
      y: out float32[n]
    launch: *grid-stride
    reference: {y: keep * x * scale}
  - name: bias-relu
    source: kernels/broadcast.cu
    kernel: biasRelu2D
    args:
      y: out float32[rows, cols]
      x: float32[rows, cols]
      bias: float32[cols]
      cols: int32
      rows: int32
    launch: &tiles <<<(cdiv(cols, 32), cdiv(rows, 8)), (32, 8)>>>
    reference:
      y: maximum(x + bias, 0)
  - name: rotary-table
    source: kernels/broadcast.cu
    kernel: rotaryTable
    args:
      cosines: out float32[positions, pairs]
      sines: out float32[positions, pairs]
      frequency: float32[pairs] from 0 to 0.1
      positions: int32
      pairs: int32
    launch: <<<(cdiv(pairs, 64), positions), 64>>>
    reference:
      angle: arange(positions)[:, None] * frequency
      cosines: cos(angle)
      sines: sin(angle)
  - name: causal-mask
    source: kernels/broadcast.cu
    kernel: causalMask
    args:
      masked: out float16[heads, length, length]
      scores: float16[heads, length, length] from -8 to 8
      length: int32
      scale: float32 = 0.3
    shapes: [{heads: [1, 3], length: [1, 7, 32]}, {heads: 5, length: 233}]
    launch: <<<(cdiv(length, 16), cdiv(length, 16), heads), (16, 16)>>>
    reference:
      masked: where(arange(length) <= arange(length)[:, None], scores * scale, -10000)
  - name: expand-streams
    source: kernels/broadcast.cu
    kernel: expandStreams
    args:
      y: out float32[tokens, streams, dim]
      x: float32[tokens, 1, dim]
      weight: float32[streams, 1]
      tokens: int32
      streams: int32
      dim: int32
    shapes:
      - {tokens: [1, 5], streams: [1, 4], dim: [1, 67]}
      - {tokens: 67, streams: 4, dim: 1027}
    launch: <<<cdiv(tokens * streams * dim, 128), 128>>>
    reference: {y: x * weight}
  - name: cast-bf16
    source: kernels/precision.cu
    kernel: f32_to_bf16
    args:
      src: float32[n] from -100 to 100
      dst: out bfloat16[n]
      n: uint64
    launch: *per-element
    rtol: 0  # With no reference, it must give the baseline's very bits.
    atol: 0
    shapes: {n: [1, 7, 64, 257, 4093, 70001]}
  - name: quantize
    source: kernels/precision.cu
    kernel: quantize_i8
    args:
      src: float32[n] from -3 to 3
      dst: out int8[n]
      inv_scale: float32 = 50
      n: int32
    launch: *per-element
    reference: reference.py:quantize
  - name: dequantize
    source: kernels/precision.cu
    kernel: dequantize_rows
    args:
      src: int8[rows, cols] from -127 to 127
      scales: float32[rows, 1] from 0.01 to 0.1
      dst: out float16[rows, cols]
      cols: int32
    launch: <<<(cdiv(cols, 128), rows), 128>>>
    reference: {dst: scales * src}
  - name: fma-half2
    source: kernels/precision.cu
    kernel: fma_half2
    args:
      a: float16[n, 2] as __half2
      b: float16[n, 2] as __half2
      c: float16[n, 2] as __half2
      y: out float16[n, 2] as __half2
      n: int32
    launch: *grid-stride
    reference: {y: a * b + c}
  - name: residual-bf16
    source: kernels/precision.cu
    kernel: residual_bf16
    args:
      y: out bfloat16[n]
      x: bfloat16[n]
      skip: bfloat16[n]
      n: int32
    launch: <<<cdiv(n, 1024), 256>>>
    reference: {y: x + skip}
  - name: adamw
    source: kernels/optimizer.cu
    kernel: adamw_step
    args:
      params: inout float32[n]
      grads: float32[n]
      m: inout float32[n]
      v: inout float32[n] from 0.01 to 1
      n: int64
      lr: float32 = 0.01
      beta1: float32 = 0.9
      beta2: float32 = 0.95
      step: int32 = 7
      eps: float32 = 1e-8
      decay: float32 = 0.1
    launch: <<<cdiv(n, 512), 512>>>
    reference: reference.py:adamw

  # Reductions of rows.
  - name: softmax-naive
    source: kernels/softmax.cu
    kernel: softmax_naive
    args: &softmax
      y: out float32[rows, cols]
      x: float32[rows, cols] from -8 to 8
      rows: int32
      cols: int32
    launch: &per-row <<<cdiv(rows, 64), 64>>>
    reference: &softmax-reference
      e: exp(x)
      y: e / sum(e, axis=1, keepdims=true)
  - name: softmax-block
    source: kernels/softmax.cu
    kernel: softmax_block
    args:
      y: out float32[rows, cols]
      x: float32[rows, cols] from 90 to 106  # Too large for expf, unless the maximum is taken off.
      cols: int32
    launch: <<<rows, 128, 128 * 4>>>
    reference: *softmax-reference
  - name: softmax-warp
    source: kernels/softmax.cu
    kernel: softmax_warp_half
    args:
      <<: *softmax
      y: out float16[rows, cols]
      x: float16[rows, cols] from -8 to 8
    launch: <<<cdiv(rows, 4), (32, 4)>>>
    reference: *softmax-reference
  - name: log-softmax
    source: kernels/softmax.cu
    kernel: log_softmax
    args: *softmax
    launch: &warp-per-row <<<cdiv(rows, 4), 128>>>
    reference:
      y: x - log(sum(exp(x), axis=1, keepdims=true))
  - name: layer-norm-rows
    source: kernels/norms.cu
    kernel: norms::layer_norm_rows
    args:
      y: out float32[rows, cols]
      mu: out float32[rows, 1]
      rstd: out float32[rows, 1]
      x: float32[rows, cols]
      gamma: float32[cols]
      beta: float32[cols]
      rows: int32
      cols: int32
    launch: *per-row
    rtol: 5e-6  # One thread adds up a whole row.
    atol: 5e-6
    reference: &layer-norm
      mu: mean(x, axis=1, keepdims=true)
      rstd: 1 / sqrt(var(x, axis=1, keepdims=true) + 1e-5)
      y: (x - mu) * rstd * gamma + beta
  - name: layer-norm
    source: kernels/norms.cu
    kernel: norms::layer_norm_block<T>
    dtypes: [float32, float16]
    args:
      y: out T[rows, cols]
      x: T[rows, cols]
      gamma: T[cols]
      beta: T[cols]
      eps: float32 = 1e-5
      cols: int32
    launch: <<<rows, 128>>>
    reference: *layer-norm
  - name: rms-norm
    source: kernels/norms.cu
    kernel: norms::rms_norm<T, 128>
    dtypes: [float32, bfloat16]
    args:
      y: out T[rows, cols]
      x: T[rows, cols]
      weight: T[cols]
      eps: float32 = 1e-6
      cols: int32
    launch: <<<rows, 128>>>
    reference:
      y: x / sqrt(mean(x**2, axis=1, keepdims=true) + eps) * weight
  - name: add-rms-norm
    source: kernels/norms.cu
    kernel: norms::add_rms_norm_vec4
    args:
      y: out float32[rows, 4 * vectors] as float4
      residual: inout float32[rows, 4 * vectors] as float4
      x: float32[rows, 4 * vectors] as float4
      weight: float32[4 * vectors] as float4
      eps: float32 = 1e-6
      hidden: int32 = 4 * vectors
    shapes: [{rows: [1, 5], vectors: [1, 7, 32]}, {rows: 3, vectors: 51}, {rows: 131, vectors: 513}]
    launch: <<<rows, 32>>>
    reference:
      residual: residual + x
      y: residual / sqrt(mean(residual**2, axis=1, keepdims=true) + eps) * weight
  - name: sgemv
    source: kernels/gemv.cu
    kernel: sgemv_simple
    args:
      rows: int32
      cols: int32
      alpha: float32 = 1.5
      a: float32[rows, lda]
      lda: int32 = cols + 3
      x: float32[cols]
      beta: float32 = -0.5
      y: inout float32[rows]
    launch: *per-row
    sum_of: cols
    reference:
      y: alpha * (a[:, :cols] @ x) + beta * y
  - name: hgemv
    source: kernels/gemv.cu
    kernel: hgemv_warp<4>
    args:
      a: float16[rows, cols]
      x: float16[cols]
      y: out float16[rows]
      rows: int32
      cols: int32
    launch: *warp-per-row
    sum_of: cols
    reference: {y: a @ x}

  # Reductions of a whole array.
  - name: dot
    source: kernels/blas1.cu
    kernel: sdot
    args:
      n: int32
      x: float32[n]
      y: float32[n]
      result: inout float32[1] = 0
    launch: *grid-stride
    sum_of: n
    reference: {result: x @ y}
  - name: sum-atomic
    source: kernels/reductions.cu
    kernel: sumAtomic
    args:
      values: float32[n]
      total: inout float32[1] = 0
      n: uint32
    launch: *per-element
    sum_of: n
    reference: {total: sum(values)}
  - name: sum-per-block
    source: kernels/reductions.cu
    kernel: sumPerBlock
    args:
      values: float32[n]
      sums: out float32[cdiv(n, 512)]
      n: uint32
    launch: <<<cdiv(n, 512), 256, 256 * 4>>>
    sum_of: 512
    reference: reference.py:sums_per_block
  - name: squared-norm
    source: kernels/reductions.cu
    kernel: squaredNorm
    args:
      values: bfloat16[n]
      total: inout float32[1] = 0
      n: uint64
    launch: *grid-stride
    sum_of: n
    reference: {total: values @ values}
  - name: abs-max
    source: kernels/reductions.cu
    kernel: absMax
    args:
      values: float32[n]
      result: out float32[1]
      n: int32
    launch: <<<1, 512>>>
    rtol: 0
    atol: 0
    reference: {result: max(abs(values))}
  - name: count-above
    source: kernels/reductions.cu
    kernel: countAbove
    args:
      values: float32[n]
      threshold: float32 = 0.25
      count: inout int32[1] = 0
      n: int32
    launch: *grid-stride
    reference: {count: sum(values > threshold)}

  # Movement.
  - name: transpose-direct
    source: kernels/movement.cu
    kernel: transpose_direct<T>
    dtypes: float16
    args: &transpose
      dst: out T[cols, rows]
      src: T[rows, cols]
      rows: int32
      cols: int32
    launch: *tiles
    <<: &exact {rtol: 0, atol: 0}
    reference: {dst: transpose(src)}
  - name: transpose-tiled
    source: kernels/movement.cu
    kernel: transpose_tiled
    dtypes: float32
    args: *transpose
    launch: <<<(cdiv(cols, 32), cdiv(rows, 32)), (32, 8)>>>
    <<: *exact
    reference: {dst: transpose(src)}
  - name: embedding
    source: kernels/movement.cu
    kernel: embedding_lookup
    args:
      y: out float32[tokens, dim]
      table: float32[101, dim]
      ids: int32[tokens] from 0 to 100
      dim: int32
    launch: <<<tokens, 128>>>
    <<: *exact
    reference:
      y: table[ids]
  - name: index-select
    source: kernels/movement.cu
    kernel: index_select_rows<T, int64_t>
    dtypes: bfloat16
    args:
      y: out T[picked, width]
      x: T[37, width]
      index: int64[picked] from 0 to 36
      picked: int64
      width: int64
    launch: <<<cdiv(picked * width, 256), 256>>>
    <<: *exact
    reference:
      y: x[index]

  # Matrix products.
  - name: sgemm
    source: kernels/matmul.cu
    kernel: sgemm_naive
    args:
      m: int32
      n: int32
      k: int32
      a: float32[m, k]
      b: float32[k, n]
      c: out float32[m, n]
    shapes: &products
      - {m: 1, n: 1, k: 1}
      - {m: 3, n: 5, k: 7}
      - {m: 1, n: 67, k: 33}
      - {m: 33, n: 1, k: 67}
      - {m: 32, n: 48, k: 64}
      - {m: 37, n: 53, k: 19}
      - {m: 131, n: 197, k: 259}
    launch: &product-tiles <<<(cdiv(n, 16), cdiv(m, 16)), (16, 16)>>>
    sum_of: k
    reference: {c: a @ b}
  - name: hgemm-tiled
    source: kernels/matmul.cu
    kernel: hgemm_tiled<16>
    args:
      a: float16[m, k]
      b: float16[k, n]
      c: out float32[m, n]
      m: int32
      n: int32
      k: int32
    shapes: *products
    launch: *product-tiles
    sum_of: k
    reference: {c: a @ b}
  - name: linear-relu
    source: kernels/matmul.cu
    kernel: linear_relu_bf16
    args:
      y: out bfloat16[m, n]
      x: bfloat16[m, k]
      w: bfloat16[n, k]
      bias: float32[n]
      m: int32
      n: int32
      k: int32
    shapes: *products
    launch: <<<cdiv(m * n, 128), 128>>>
    sum_of: k
    reference:
      y: maximum(x @ transpose(w) + bias, 0)
  - name: hgemm-nz
    source: kernels/matmul.cu
    kernel: hgemm_nz
    args:
      a: float16[m, k]
      b: float16[k, n] nz
      c: out float16[m, n]
      m: int32
      n: int32
      k: int32
    shapes: *products
    launch: *product-tiles
    sum_of: k
    reference: {c: a @ b}
