"""Makes a CUDA program of random kernels, whose results the language defines whatever order threads run in.

`python -m support.random_kernels SEED COUNT` prints it. Each of its lines is a kernel's name, and then a checksum of
all its results, or for an approximate function some of the results.
"""

import random
import sys

# The error that NVIDIA's programming guide allows: in units in the last place, and absolute.
APPROXIMATE = {
    **dict.fromkeys(("expf", "exp2f", "exp10f", "sinf", "cosf", "tanhf", "erff", "rsqrtf", "atanf"), (2, 0)),
    **dict.fromkeys(("logf", "log2f", "log1pf", "expm1f", "cbrtf", "exp", "log", "rsqrt", "cbrt"), (1, 0)),
    **dict.fromkeys(("sin", "cos", "erf", "atan"), (2, 0)),
    "tanf": (4, 0),
    "sinhf": (3, 0),
    "erfcf": (4, 0),
    "tgammaf": (5, 0),
    "__expf": (5, 0),
    "__logf": (3, 2**-21.41),
    "__log2f": (2, 2**-22),
    "__sinf": (0, 2**-21.41),
    "__cosf": (0, 2**-21.19),
}

_PRELUDE = r"""
#include <cuda_fp16.h>
#include <cstdio>
typedef unsigned u32;
typedef unsigned long long u64;
constexpr int threads = 96, blocks = 2;

__host__ __device__ inline u64 mix(u64 z) {
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull + 1;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  return z ^ z >> 31;
}
__device__ __noinline__ u32 descend(u32 n, u32 v) { return n % 5 ? descend(n % 5 - 1, v * 3) ^ n : v; }
__device__ inline float real(u32 v) { return __fmul_rn(int(v), 0x1p-29f); }
__device__ inline u64 bits(float v) { return v != v ? 1 : __float_as_uint(v); }
__device__ inline u64 bits(double v) { return v != v ? 1 : __double_as_longlong(v); }

#define KERNEL(name) \
  __global__ void name(const u64* in, u64* out) { \
    __shared__ u32 cells[threads]; \
    const int t = threadIdx.x, id = blockIdx.x * threads + t; \
    u64 x = in[4 * id], y = in[4 * id + 1]; \
    u32 a = in[4 * id + 2], b = in[4 * id + 2] >> 32, c = in[4 * id + 3], d = t, table[4] = {a, b, c, d}; \
    float f = real(a), g = real(b); \
    double p = real(c), q = real(x);
#define END(result) out[id] = result; }
#define ALL mix(mix(mix(x) + y) + a + (u64(b) << 32)) + mix(c + (u64(d) << 32)) + table[a & 3]

static void run(const char* name, void (*kernel)(const u64*, u64*), bool exact) {
  static u64 seed, values[4 * threads * blocks], *in, *out;
  if (!in) cudaMalloc(&in, sizeof values), cudaMalloc(&out, sizeof values);
  for (u64& value : values) value = mix(++seed), value = value % 4 ? value : u64((long long)value >> mix(value) % 64);
  cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
  kernel<<<blocks, threads>>>(in, out);
  if (cudaMemcpy(values, out, sizeof values / 4, cudaMemcpyDeviceToHost)) printf("failed ");
  u64 sum = 0;
  printf("%s:", name);
  for (int i = 0; i < threads * blocks; ++i) {
    sum = mix(sum + values[i]);
    if (!exact && i % 24 == 0) printf(" %llx", values[i]);
  }
  exact ? printf(" %08x\n", u32(sum)) : printf("\n");
}
"""

# W is a word, L a long word, B a condition, F a float and D a double.
_LEAVES = {
    "W": ["a", "b", "c", "d", "table[d & 3]"],
    "L": ["x", "y"],
    "B": ["(a & 1)", "(t < 40)", "(c % 3 == 0)"],
    "F": ["f", "g", "f", "g", "1.25f", "0.3f"],
    "D": ["p", "q", "p", "q", "0.7"],
}
_FORMS = {
    "W": """@W + @W; @W - @W; @W * @W; @W ^ @W; @W & @W; @W | ~@W; @W << @W % 32; @W >> @W % 32; int(@W) >> @W % 32;
        @W / (@W | 1); @W % (@W | 1); int(@W) / int(@W >> 9 | 1); int(@W) % int(@W >> 20 | 1); int(@W) / 7; @W % 1000;
        @B ? @W : @W; min(@W, @W); max(int(@W), int(@W)); __umulhi(@W, @W); __mulhi(@W, @W); __umul24(@W, @W);
        __popc(@W); __clz(@W); __ffs(@W); __brev(@W); __byte_perm(@W, @W, @W); __funnelshift_l(@W, @W, @W);
        __usad(@W, @W, @W); __hadd(int(@W), int(@W)); __dp4a(@W, @W, @W); __vaddss4(@W, @W); __vmaxu2(@W, @W);
        short(@W); (signed char)(@W); (unsigned char)(@W) * (unsigned short)(@W); @L; @L >> 32; descend(@W, @W)""",
    "L": """@L + @L; @L - @W; @L * @L; u64(@W) * @W; (long long)int(@W) * int(@W); @L ^ @L << @W % 64; @L >> @W % 64;
        (long long)(@L) >> @W % 64; @L / (@L | 1); @L % (@W | 1); __umul64hi(@L, @L); __mul64hi(@L, @L); __brevll(@L);
        __popcll(@L); __clzll(@L); max(@L, @L); @B ? @L : @L; (unsigned __int128)(@L) * @L >> 40""",
    "B": "@W < @W; int(@W) >= int(@W); @L > @L; @W % 4 == 1; @B && @B; @B || !@B; (long long)(@L) < 0",
    "F": """@F + @F; @F - @F; @F * @F; @F * @F + @F; @F - @F * @F; @F / @F; fmaf(@F, @F, @F); sqrtf(fabsf(@F));
        fminf(@F, @F); fmaxf(@F, @F); floorf(@F); rintf(@F); roundf(@F); copysignf(@F, real(@W)); @F < @F ? @F : @F;
        __fadd_rz(@F, @F); __fmul_ru(@F, @F); __fmaf_rd(@F, @F, @F); __saturatef(@F); __float2int_rn(@F); @D;
        __half2float(__float2half(@F)); real(@W); fmodf(@F, 1.5f)""",
    "D": """@D + @D; @D - @D; @D * @D; @D * @D - @D; @D / @D; fma(@D, @D, @D); sqrt(fabs(@D)); fmax(@D, @D); ceil(@D);
        __dadd_ru(@D, @D); __dmul_rz(@D, @D); __ull2double_rd(@L) * 0x1p-63; @F""",
}
_CASTS = {"W": "u32", "L": "u64", "B": "bool", "F": "float", "D": "double"}

# S is a statement that threads may reach apart, and U one that all reach. V is a word's variable.
_APART = """@V = @W; @V ^= @W; @V += @W; x += @L; y ^= @L; table[@W & 3] += @W"""
_BRANCHES = """if (@B) { @S @S } else { @S } $ if (@B) { @S } $
    for (u32 i = 0, n = @W % 5; i < n; ++i) { @S if (@B) break; d += i; if (@B) continue; @S } $
    switch (@W % 5) { case 0: @S case 1: @S break; case 3: @S break; default: @S }"""
_TOGETHER = """@V += __shfl_xor_sync(~0u, @W, @W % 32); $ @V ^= __shfl_up_sync(~0u, @W, 3, 16); $
    x += __shfl_down_sync(~0u, @L, @W % 8, 8); $ @V += __ballot_sync(~0u, @B); $ @V ^= __match_any_sync(~0u, @W % 3); $
    @V += __reduce_max_sync(~0u, @W); $ @V += __syncthreads_count(@B); $ @V += __syncthreads_or(@W % 64 == 0); $
    { const bool in = @B; const u32 m = __ballot_sync(~0u, in);
      if (in) { @S @V += __shfl_sync(m, @W, __ffs(m) - 1); } else { @V ^= __reduce_add_sync(~m, @W); @S } } $
    if (@B) { @S @V += __shfl_xor_sync(~0u, @W, 1); } else { @V ^= __shfl_xor_sync(~0u, @W, 1); @S } $
    { u32 n = @W % 4; for (u32 m; m = __ballot_sync(~0u, n); n -= n > 0) { if (n) @V += __any_sync(m, @B); } } $
    cells[t] = @W; __syncthreads(); @V += cells[@W % threads]; __syncthreads(); $
    cells[t] = 0; __syncthreads(); if (@B) atomicAdd(&cells[@W % 7], @W); __syncthreads(); @V ^= cells[t % 7];
      __syncthreads(); $
    cells[t] = @W; __syncwarp(); @V += cells[t ^ @W % 32]; __syncthreads(); $
    for (int round = 0; round < 2; ++round) { @U @S }"""


def is_single(function):
    return function.endswith("f") and function != "erf"


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, choices):
        """Unlike `choice`, this is the same in every version of Python."""
        return choices[int(self.random.random() * len(choices))]

    def fill(self, template, depth):
        first, *rest = " ".join(template.split()).split("@")
        return first + "".join(self.make(part[0], depth) + part[1:] for part in rest)

    def make(self, kind, depth):
        if kind == "V":
            return self.pick("abcd")
        if kind == "U":
            return self.fill(self.pick(_TOGETHER.split("$")), 1)
        if kind == "S":
            if depth > 0 and self.random.random() < 0.5:
                return self.fill(self.pick(_BRANCHES.split("$")), depth - 1)
            return self.fill(self.pick(_APART.split(";")), 2) + ";"
        if depth <= 0 or self.random.random() < 0.15:
            return f"(({_CASTS[kind]})({self.pick(_LEAVES[kind])}))"
        return f"(({_CASTS[kind]})({self.fill(self.pick(_FORMS[kind].split(';')), depth - 1)}))"

    def kernels(self, count):
        """The name, statements and result of each."""
        for number in range(count):
            yield f"integers_{number}", self.fill("@S @U @S @U @U @S", 2), "ALL"
            yield f"floats_{number}", self.fill("f = @F; p = @D; g = @F;", 3), "mix(mix(bits(f)) + bits(g)) + bits(p)"
        for name in APPROXIMATE:
            argument = f"__fmul_rn(real(mix({self.make('W', 1)} + y + id)), 0.75f)"
            if "log" in name or "rsqrt" in name:
                argument = f"fabsf({argument})"
            yield f"of_{name}", "", f"bits({name}({'float' if is_single(name) else 'double'}({argument})))"


def program(seed, count):
    lines, runs = [], []
    for name, statements, result in _Writer(seed).kernels(count):
        lines.append(f"KERNEL({name}) {statements} END(({result}))")
        runs.append(f'run("{name}", {name}, {int(bool(statements))});')
    return "\n".join([_PRELUDE, *lines, "int main() {", *runs, "}", ""])


if __name__ == "__main__":
    sys.stdout.write(program(*map(int, sys.argv[1:])))
