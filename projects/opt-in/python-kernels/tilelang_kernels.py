import tilelang
import tilelang.language as T


@tilelang.jit
def rms_norm(cols, dtype, threads=128):
    """One block for each row. It is built for one width, and takes any number of rows."""
    rows = T.dynamic("rows")

    @T.prim_func
    def rms_norm(
        y: T.Tensor((rows, cols), dtype),
        x: T.Tensor((rows, cols), dtype),
        weight: T.Tensor((cols,), dtype),
        eps: T.float32,
    ):
        with T.Kernel(rows, threads=threads) as row:
            squares = T.alloc_fragment((1, threads), "float32")
            total = T.alloc_fragment((1,), "float32")
            T.clear(squares)
            for step in T.serial(T.ceildiv(cols, threads)):
                for i, j in T.Parallel(1, threads):
                    value = T.cast(x[row, step * threads + j], "float32")
                    squares[i, j] += value * value
            T.reduce_sum(squares, total, dim=1)
            for step in T.serial(T.ceildiv(cols, threads)):
                for i, j in T.Parallel(1, threads):
                    column = step * threads + j
                    y[row, column] = x[row, column] * T.rsqrt(total[i] / cols + eps) * weight[column]

    return rms_norm


@tilelang.jit
def matmul(m, n, k, tile=64, depth=32):
    """One block for each tile of c, on the tensor or matrix cores."""

    @T.prim_func
    def matmul(a: T.Tensor((m, k), "float16"), b: T.Tensor((k, n), "float16"), c: T.Tensor((m, n), "float32")):
        with T.Kernel(T.ceildiv(n, tile), T.ceildiv(m, tile), threads=256) as (across, down):
            left = T.alloc_shared((tile, depth), "float16")
            right = T.alloc_shared((depth, tile), "float16")
            total = T.alloc_fragment((tile, tile), "float32")
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(k, depth), num_stages=2):
                T.copy(a[down * tile, step * depth], left)
                T.copy(b[step * depth, across * tile], right)
                T.gemm(left, right, total)
            T.copy(total, c[down * tile, across * tile])

    return matmul
