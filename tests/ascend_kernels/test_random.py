"""Generated kernels against NumPy. PORTFARM_SEEDS=100 tries more."""

import os
from dataclasses import dataclass
from random import Random

import numpy as np
import pytest

from support.translated import Library

SEEDS = range(int(os.environ.get("PORTFARM_SEEDS", "1")))
EACH = 6
# They keep values near 1, and none magnifies an error much.
FORMS = {
    "({} + {})": np.add,
    "({} - {})": np.subtract,
    "({} * {})": np.multiply,
    "fmaxf({}, {})": np.maximum,
    "fminf({}, {})": np.minimum,
    "({} / (2.f + fabsf({})))": lambda a, b: a / (2 + abs(b)),
    "(-{})": np.negative,
    "tanhf({})": np.tanh,
    "sinf({})": np.sin,
    "expf(-fabsf({}))": lambda a: np.exp(-abs(a)),
    "log1pf(fabsf({}))": lambda a: np.log1p(abs(a)),
    "rsqrtf(1.f + fabsf({}))": lambda a: (1 + abs(a)) ** -0.5,
}
LEAVES = {
    "(float)a[r * cols + c]": lambda v: v.a,
    "b[c]": lambda v: v.b,
    "w[r]": lambda v: v.w[:, None],
    "s": lambda v: 0.75,
    "0.25f": lambda v: 0.25,
    "((c % 5) * 0.125f)": lambda v: v.c % 5 / 8,
    "(float)(int)(b[c] * 4)": lambda v: np.trunc(v.b * 4),
}
TESTS = {
    "(float)a[r * cols + c] > b[c]": lambda v: v.a > v.b,
    "c <= r": lambda v: v.c <= v.r,
    "w[r] < 0 || (c & 1)": lambda v: (v.w[:, None] < 0) | (v.c % 2 == 1),
    "c > 2 && b[c] >= 0": lambda v: (v.c > 2) & (v.b >= 0),
}
THREAD = "(blockIdx.x * blockDim.x + threadIdx.x)"
WALKS = (
    f"int i = {THREAD}, r = i / cols, c = i - r * cols; if (r < rows) STORE",
    f"for (long i = {THREAD}; i < rows * cols; i += blockDim.x * gridDim.x) {{ int r = i/cols, c = i%cols; STORE }}",
    "for (int r = blockIdx.x; r < rows; r += gridDim.x) for (int c = threadIdx.x; c < cols; c += blockDim.x) STORE",
    f"int r = {THREAD}; if (r >= rows) return; for (int c = 0; c < cols; ++c) STORE",
)
FOLDS = {
    "({} + {})": ("0.f", np.sum),
    "fmaxf({}, {})": ("-INFINITY", np.max),
    "fminf({}, {})": ("INFINITY", np.min),
}
ROW = "int r = blockIdx.x; if (r >= rows) return; float t = START;"
PARTS = "for (int c = threadIdx.x; c < cols; c += blockDim.x) t = FOLD(t, VALUE);"
TREES = (
    "for (int c = 0; c < cols; ++c) t = FOLD(t, VALUE);",
    PARTS
    + """__shared__ float p[64]; p[threadIdx.x] = t;
    for (int h = 32; h; h >>= 1) {
      __syncthreads();
      if (threadIdx.x < h) p[threadIdx.x] = FOLD(p[threadIdx.x], p[threadIdx.x + h]);
    }
    __syncthreads(); t = p[0];""",
    PARTS
    + """__shared__ float p[2];
    for (int h = 16; h; h /= 2) t = FOLD(t, __shfl_down_sync(~0u, t, h));
    if (threadIdx.x % 32 == 0) p[threadIdx.x / 32] = t;
    __syncthreads(); t = FOLD(p[0], p[1]);""",
    """for (int c = threadIdx.x & 31; c < cols; c += 32) t = FOLD(t, VALUE);
    for (int h = 1; h < 32; h *= 2) t = FOLD(t, __shfl_xor_sync(~0u, t, h));""",
)


@dataclass
class Values:
    a: np.ndarray
    b: np.ndarray
    w: np.ndarray
    r: np.ndarray
    c: np.ndarray


def expression(random, depth):
    if depth == 0:
        return random.choice(list(LEAVES.items()))
    if random.random() < 0.25:
        (test, holds), (x, f), (y, g) = (
            random.choice(list(TESTS.items())),
            *(expression(random, depth - 1) for _ in "xy"),
        )
        return f"({test} ? {x} : {y})", lambda v: np.where(holds(v), f(v), g(v))
    form, function = random.choice(list(FORMS.items()))
    parts = [expression(random, random.randrange(depth)) for _ in range(form.count("{}"))]
    return form.format(*(text for text, _ in parts)), lambda v: function(*(f(v) for _, f in parts))


def kernel(random, name, reduces):
    """Its text, its input's type, and what it gives."""
    text, value = expression(random, 3)
    element, dtype = random.choice([("float", np.float32), ("half", np.float16)])
    head = f"__global__ void {name}(float* y, const {element}* a, const float* b, const float* w, "
    head += "float s, int rows, int cols)"
    if not reduces:
        return f"{head} {{ {random.choice(WALKS).replace('STORE', f'y[r * cols + c] = {text};')} }}\n", dtype, value
    (fold, (start, total)), (after, then) = random.choice(list(FOLDS.items())), expression(random, 1)
    body = (ROW + random.choice(TREES)).replace("START", start).replace("VALUE", text)
    scale = "t / cols" if total is np.sum else "t"
    body += f"for (int c = threadIdx.x; c < cols; c += 64) y[r * cols + c] = {after} - {scale};"

    def gives(v):
        folded = total(np.broadcast_to(value(v), v.a.shape), axis=1, keepdims=True)
        return then(v) - folded / (v.a.shape[1] if total is np.sum else 1)

    return f"#undef FOLD\n#define FOLD(x, y) {fold.format('x', 'y')}\n{head} {{ {body} }}\n", dtype, gives


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_kernels_agree_with_numpy(rocm, tmp_path, seed):
    random, numbers = Random(seed), np.random.default_rng(seed)
    kernels = {f"k{at}": kernel(random, f"k{at}", at % 2) for at in range(2 * EACH)}
    launches = "".join(f"{name}<<<1, 64>>>(0, 0, 0, 0, 0, 0, 0);" for name in kernels)
    source = "".join(text for text, _, _ in kernels.values())
    library = Library(rocm, tmp_path, f"#include <cuda_fp16.h>\n{source}void all() {{ {launches} }}")
    for name, (_, dtype, gives) in kernels.items():
        for rows, cols in (
            (1, 1),
            (random.randrange(2, 50), random.randrange(2, 200)),
            (3, random.randrange(4000, 9000)),
        ):
            a, b, w = (numbers.uniform(-1, 1, shape).astype("f4") for shape in ((rows, cols), cols, rows))
            a = a.astype(dtype)
            values = Values(*(each.astype(float) for each in (a, b, w)), *np.indices((rows, cols)))
            y, grid = np.full((rows, cols), np.nan, "f4"), max(rows, rows * cols // 64 + 1)
            library.expect(name, grid, 64, y, a, b, w, 0.75, rows, cols, gives={0: gives(values)}, within=2e-5)
