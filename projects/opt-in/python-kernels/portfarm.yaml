# Kernels in Triton and TileLang. They need Portfarm's extras: pip install '.[triton,tilelang]'
name: python-kernels
operators:
  - name: softmax-triton
    language: triton
    source: triton_kernels.py
    kernel: softmax
    dtypes: [float32, bfloat16]
    args:
      y: out T[rows, cols]
      x: T[rows, cols] from -8 to 8
      cols: int32
    constants: {BLOCK: next_pow2(cols), num_warps: 4}
    launch: <<<rows>>>
    reference:
      y: exp(x) / sum(exp(x), axis=1, keepdims=true)
  - name: matmul-triton
    language: triton
    source: triton_kernels.py
    kernel: matmul
    args:
      a: float16[m, k]
      b: float16[k, n]
      c: out float32[m, n]
      m: int32
      n: int32
      k: int32
    shapes: &products
      - {m: 1, n: 1, k: 1}
      - {m: 37, n: 53, k: 19}
      - {m: 128, n: 192, k: 256}
      - {m: 131, n: 197, k: 259}
    constants: {TILE: 64, DEPTH: 32}
    launch: <<<(cdiv(m, TILE), cdiv(n, TILE))>>>
    sum_of: k
    reference: {c: a @ b}
  - name: rms-norm-tilelang
    language: tilelang
    source: tilelang_kernels.py
    kernel: rms_norm
    dtypes: float32
    args:
      y: out T[rows, cols]
      x: T[rows, cols]
      weight: T[cols]
      eps: float32 = 1e-6
    constants: {dtype: T}
    reference:
      y: x / sqrt(mean(x**2, axis=1, keepdims=true) + eps) * weight
  - name: matmul-tilelang
    language: tilelang
    source: tilelang_kernels.py
    kernel: matmul
    args:
      a: float16[m, k]
      b: float16[k, n]
      c: out float32[m, n]
    shapes: *products
    sum_of: k
    reference: {c: a @ b}
