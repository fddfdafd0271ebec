"""What an assessment finds, and where it keeps quiet."""

from pathlib import Path

import pytest

from portfarm.files import tree_digest
from portfarm.model.project import TargetOptions
from portfarm.targets.hip.findings import assess, libraries, missing_library
from support.sources import write_tree

CASES = Path(__file__).parents[1] / "cases"
MMA = "wmma::mma_sync(c, a, b, c);"
LOCK = "while (atomicCAS(m, 0, 1) != 0);"


def kernel(body: str) -> str:
    return f"__global__ void k(int* m) {{\n{body}\n}}\n"


def launch(configuration: str, before: str = "") -> str:
    return f"void f(int n) {{ {before} k<<<{configuration}>>>(0); }}\n"


@pytest.fixture
def open_findings(tmp_path):
    """The codes of what is not repaired, with `!` after those that block."""

    def run(files, **options) -> list[str]:
        findings = assess(write_tree(tmp_path, files), TargetOptions(**options))
        return [finding.code + "!" * finding.blocking for finding in findings if not finding.repaired]

    return run


def test_big_shared_names_the_kernel_and_both_sizes():
    before = tree_digest(CASES)
    (finding,) = [each for each in assess(CASES, TargetOptions()) if each.blocking]
    assert (finding.code, finding.file, finding.line) == ("PF021", "big-shared/main.cu", 19)
    assert finding.reason == "kernel `reverse` asks for 98,304 bytes of shared memory; gfx942 has 65,536"
    assert tree_digest(CASES) == before


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("#define T 128\ntypedef double R;\n" + kernel("__shared__ __align__(16) R a[T][32], b[T][33];"), ["PF021!"]),
        ("enum { T = 64 };\n" + kernel("__shared__ float4 a[T * T];"), []),
        (kernel("__shared__ int a[8192];") + launch("1, 1, bytes", "size_t bytes = (size_t)40 << 10;"), ["PF021!"]),
        (kernel("") + launch("1, 1, bytes", "size_t bytes = 1 << 20; bytes /= n;"), []),
        (kernel("") + launch("1, 1, n * 1024"), []),
        ("#define BYTES(n) ((n) * sizeof(float))\n" + launch("1, 1, BYTES(20000)"), ["PF021!"]),
        ("void f() { cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, n); }", ["PF021"]),
        (kernel(LOCK), ["PF036!"]),
        (kernel("do { old = atomicExch(m, 1); } while (old);"), ["PF036!"]),
        (f"__device__ void lock(int* m) {{ {LOCK} }}\n" + kernel("lock(m);"), ["PF036!"]),
        (f"__device__ void lock(int* m) {{ {LOCK} }}\n" + kernel("if (threadIdx.x == 0) { lock(m); }"), []),
        (kernel("while (!done) { if (atomicCAS(m, 0, 1) == 0) { work(); done = true; atomicExch(m, 0); } }"), []),
        (kernel("do { seen = old; old = atomicCAS(m, seen, seen + 1); } while (old != seen);"), []),
        (kernel("while (atomicCAS(m, 1, 1) != 1);"), []),
        (kernel("while (atomicCAS(m + h, 0, 1) != 0) h++;"), []),
        (kernel("volatile int* v = m; v[t] += v[t + 32]; v[t] += v[t + 16];"), ["PF037"]),
        (kernel("volatile int* v = m; v[t] += v[t + 32]; __syncwarp(); v[t] += v[t + 16];"), []),
        (kernel(MMA), ["PF024!"]),
        (kernel("*m = tex2DLod<int>(t, 0, 0, 1) + tex2D<int>(t, 0, 0);"), ["PF034!"]),
        (kernel("*m = __clusterSizeInBlocks();"), ["PF038!"]),
        ("#include <cutlass/gemm/device/gemm.h>", ["PF024!"]),
        (kernel("child<<<1, 1>>>();"), ["PF053!"]),
        (launch("1 << 23, 512"), ["PF042!"]),
        (launch("1 << 22, 512"), []),
        ("void f() { cuModuleLoadData(&module, ptx); }", ["PF048!"]),
        ("void f() { nvrtcCompileProgram(program, 0, 0);\ncuModuleLoadData(&module, code); }", ["PF048", "PF048"]),
        ("#include <npp.h>", ["PF051!"]),
        ("void f() { cudaGraphConditionalHandleCreate(&h, g); }", ["PF051!"]),
        ("void done(void* p) { cudaFree(p); }\nvoid f() { cudaLaunchHostFunc(s, done, p); }", ["PF046"]),
        (kernel("atomicAdd_system(m, 1);"), ["PF047"]),
        ("int w = __AMDGCN_WAVEFRONT_SIZE;", ["PF044"]),
        (
            kernel(f"#if __CUDA_ARCH__ >= 700\n{MMA}\n#else\n*m = 1;\n#endif") + "bool f() { return p.major >= 7; }",
            ["PF027"],
        ),
        ("bool f() { return p.major >= 7; }", []),
    ],
)
def test_hazards(open_findings, source, expected):
    assert open_findings(source) == expected


def test_the_limit_of_shared_memory_is_the_architectures(open_findings):
    assert open_findings(launch("1, 1, 96 * 1024"), arch="gfx950") == []


def test_native_warps_draw_attention_to_32(open_findings):
    source = "#define WARP_SIZE 32\n" + kernel("*m = threadIdx.x & 31;")
    assert (open_findings(source), open_findings(source, warp_size=64)) == ([], ["PF010", "PF010"])


def test_a_project_that_chooses_64_for_amd_is_told(open_findings):
    source = "#ifdef __HIP_PLATFORM_AMD__\n#define WARP_SIZE 64\n#else\n#define WARP_SIZE 32\n#endif"
    assert (open_findings(source), open_findings(source, warp_size=64)) == (["PF008"], [])


def test_sizes_are_followed_into_guarded_headers(open_findings):
    header = "#ifndef _SIZES_H_\n#define _SIZES_H_\nconstexpr int kBytes = 65537;\n#endif"
    assert open_findings({"sizes.h": header, "main.cu": '#include "sizes.h"\n' + launch("1, 1, kBytes")}) == ["PF021!"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (f"#if 0\n{kernel(MMA)}#endif", []),
        (f"#ifdef _WIN32\n{kernel(MMA)}#endif", []),
        (f"#ifndef __HIP_PLATFORM_AMD__\n{kernel(MMA)}#endif", []),
        (f"#ifndef __HIPCC__\n{kernel(MMA)}#endif", []),
        (f"#define FAST 0\n#if FAST\n{kernel(MMA)}#endif", []),
        (f"#ifdef FAST\n{kernel(MMA)}#endif", []),
        ({"main.cu": f"#ifdef FAST\n{kernel(MMA)}#endif", "Makefile": "FLAGS = -DFAST"}, ["PF024!"]),
        (f"__device__ void inner() {{ {MMA} }}\n__device__ void outer() {{ inner(); }}", ["PF024"]),
        (f"__device__ void inner() {{ {MMA} }}\n#define GO inner()\n{kernel('GO;')}", ["PF024!"]),
        ({"main.cu": "", "unused.cuh": kernel(MMA)}, ["PF024"]),
        ({"main.cu": '#include "used.cuh"', "used.cuh": kernel(MMA)}, ["PF024!"]),
        ({"main.cu": "", "old.cu": kernel(MMA), "Makefile": "app: main.o"}, ["PF024"]),
        ({"main.cu": "", "old.cu": kernel(MMA), "Makefile": "app: main.o $(wildcard *.cu)"}, ["PF024!"]),
    ],
)
def test_only_code_that_is_built_blocks(open_findings, files, expected):
    assert open_findings(files) == expected


def test_flags_in_build_files_are_reported(tmp_path):
    makefile = "# --use_fast_math\nFLAGS = -std=c++14 --use_fast_math\nx:\n\tgzip -dc x.gz\n\tnvcc -dc main.cu\n"
    tree = write_tree(tmp_path, {"Makefile": makefile, "main.cu": "#include <thrust/sort.h>"})
    found = [(each.code, each.line, each.repaired) for each in assess(tree, TargetOptions())]
    assert found == [("PF017", 2, True), ("PF022", 2, True), ("PF028", 5, True)]


def test_libraries(tmp_path):
    source = '// <cufft.h>\n#include "curand.h"\n#include <cublas_v2.h>\n#include <nccl.h>\n'
    tree = write_tree(tmp_path, {"main.cu": source, "curand.h": ""})
    assert libraries(tree) == ("blas", "ccl")
    finding = missing_library(tree, "ccl", "rocm-debian")
    assert (finding.code, finding.line, finding.blocking) == ("PF052", 4, True)
    assert finding.reason == "<nccl.h> needs RCCL, which the toolchain rocm-debian lacks"
