"""Programs that use the libraries, from CUDA source to linked binaries, against the real headers and libraries."""

import tarfile
from pathlib import Path

import pytest

from support.command_line import portfarm
from support.sources import write_tree

PROGRAMS = Path(__file__).parent / "programs"
PHILOX = "d16cfe09 94fdcceb 5001e420 24126ea1"
"""Random123's known answer for the digits of pi."""


def test_a_port_links_with_rocms_libraries_and_ignores_those_it_does_not_use(tmp_path):
    published = portfarm("build", PROGRAMS / "maths", "--lanes", "hip-gpu", out=tmp_path)
    assert published.code == 0, published.output
    with tarfile.open(*tmp_path.rglob("*.tar.gz")) as bundle:
        (binary,) = (bundle.extractfile(member).read() for member in bundle if member.name.endswith("/main"))
    libraries = ("hipblas", "hipfft", "hipsparse", "hipsolver", "hiprand", "MIOpen", "rocm_smi64")
    assert [name for name in libraries if f"lib{name}.so".encode() not in binary] == []


def test_cub_and_curand_run_in_kernels(tmp_path):
    published = portfarm("run", PROGRAMS / "kernels", "--lanes", "hip-emu", out=tmp_path)
    result = published.result(lane="hip-emu")
    assert result["stdout"], published.output
    assert published.text(result["stdout"]) == f"160 {PHILOX}\n"


@pytest.mark.parametrize("name", ["random", "driver"])
def test_curands_numbers_and_the_driver_api_are_as_on_the_card(tmp_path, name):
    published = portfarm("run", PROGRAMS / name, "--lanes", "hip-emu", "--strict", out=tmp_path)
    assert published.code == 0, published.output
    (recorded,) = (PROGRAMS / name).glob("baseline/main/stdout.*")
    assert published.text(published.result()["stdout"]) == recorded.read_text()


def test_a_file_that_nvrtc_compiles_has_its_repairs(tmp_path):
    kernel = """extern "C" __global__ void k(unsigned* out) {
        unsigned lane;
        asm("mov.u32 %0, %%laneid;" : "=r"(lane));
        assert(lane < 32);
        const unsigned first = __shfl_sync(~0u, threadIdx.x, 0);
        if (threadIdx.x == 37) *out = 100 * first + lane; }"""
    host = """#include <cuda.h>
        #include <nvrtc.h>
        #include <cstdio>
        int main() {
          static char source[4096], code[1 << 20];
          nvrtcProgram program; CUcontext context; CUmodule module; CUfunction k; CUdeviceptr out; unsigned back;
          void* arguments[] = {&out};
          return !fread(source, 1, 4095, fopen("k.cu", "r")) || cuInit(0) || cuCtxCreate(&context, 0, 0) ||
            nvrtcCreateProgram(&program, source, "k.cu", 0, 0, 0) || nvrtcCompileProgram(program, 0, 0) ||
            nvrtcGetPTX(program, code) || cuModuleLoadData(&module, code) || cuModuleGetFunction(&k, module, "k") ||
            cuMemAlloc(&out, 4) || cuLaunchKernel(k, 1, 1, 1, 64, 1, 1, 0, 0, arguments, 0) ||
            cuMemcpyDtoH(&back, out, 4) || !printf("%u", back);
        }"""
    files = {"k.cu": kernel, "main.cpp": host, "Makefile": b"main:\n\tnvcc main.cpp -o main -lcuda -lnvrtc\n"}
    published = portfarm("run", write_tree(tmp_path / "p", files), "--lanes", "hip-emu", out=tmp_path / "out")
    assert published.code == 0, published.output
    assert published.text(published.result()["stdout"]) == "3205"


def test_on_nvidia_the_same_port_builds_with_cudas_libraries(tmp_path):
    published = portfarm("build", PROGRAMS / "kernels", "--lanes", "hip-nvidia", out=tmp_path)
    assert published.code == 0, published.output
    assert "hiprandState" in published.text(published.record["ports"][0]["diff"])


def test_a_library_that_the_toolchain_lacks_is_named(tmp_path):
    source = "#include <nccl.h>\nint main() { int version; return ncclGetVersion(&version); }\n"
    published = portfarm("build", write_tree(tmp_path / "p", source), "--lanes", "hip-gpu", out=tmp_path / "out")
    result = published.result(status="blocked")
    assert "PF052 main.cu:1: <nccl.h> needs RCCL, which the toolchain rocm-debian lacks" in result["message"]
