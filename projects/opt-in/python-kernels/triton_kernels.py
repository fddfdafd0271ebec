import triton
import triton.language as tl


@triton.jit
def softmax(y, x, cols, BLOCK: tl.constexpr):
    """One program for each row, which it holds whole."""
    columns = tl.arange(0, BLOCK)
    places, inside = tl.program_id(0) * cols + columns, columns < cols
    row = tl.load(x + places, mask=inside, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + places, powers / tl.sum(powers, axis=0), mask=inside)


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    """One program for each tile of c, on the tensor or matrix cores."""
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        steps = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * k + steps[None, :], mask=(rows < m) & (steps[None, :] < k), other=0)
        right = tl.load(b + steps[:, None] * n + columns, mask=(steps[:, None] < k) & (columns < n), other=0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, mask=(rows < m) & (columns < n))
