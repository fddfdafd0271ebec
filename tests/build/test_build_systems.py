"""Projects with no manifest, through the real hipify and hipcc, and run on the emulator."""

import os
import shutil

import pytest

from portfarm.build.bundle import read_bundle, unpack
from portfarm.files import tree_digest
from support.command_line import portfarm
from support.sources import write_tree

MAIN = r"""
#include <cstdio>
#include <cstdlib>
__device__ int twice(int);
extern "C" int offset(void);
__global__ void work(int* x) { *x = twice(*x); }
int main(int argc, char** argv) {
  int* x;
  cudaMallocManaged(&x, sizeof(int));
  *x = argc > 1 ? atoi(argv[1]) : 1;
  work<<<1, 1>>>(x);
  cudaDeviceSynchronize();
  printf("%d %s\n", *x + offset(), getenv("WORD") ? getenv("WORD") : "-");
}
"""
PARTS = {
    "main.cu": MAIN,
    "twice.cu": "__device__ int twice(int x) { return 2 * x; }\n",
    "offset.c": "int offset(void) { int class = 100; return class; }\n",
}


def run(folder, files, *args, lane="hip-emu"):
    project = write_tree(folder / "my project", files)
    before = tree_digest(project)
    published = portfarm("run", project, "--lanes", lane, *args, out=folder / "the report")
    assert tree_digest(project) == before
    return published


def outputs(published):
    assert set(published.statuses().values()) == {"unverified"}, published.output
    return {result["case"]: published.text(result["stdout"]) for result in published.results}


def test_bare_sources_with_device_code_across_files(tmp_path):
    files = {
        "src/main file.cu": '#include "lib/tile.h"\n#include "inline.cu"\n' + MAIN,
        "src/inline.cu": "int only_once() { return TILE; } // int main()\n",
        "include/lib/tile.h": "#define TILE 4\n",
        "src/twice.cu": PARTS["twice.cu"],
        "offset.c": PARTS["offset.c"],
    }
    published = run(tmp_path, files)
    assert outputs(published) == {"main file": "102 -\n"}
    assert [kernel["name"] for kernel in published.record["ports"][0]["kernels"]] == ["_Z4workPi"]
    assert published.results[0]["kernels_launched"] == ["_Z4workPi"]


def test_a_makefile_with_a_hard_coded_toolkit_a_device_link_and_a_run_goal(tmp_path):
    makefile = (
        "$(info probing the toolkit)\n"
        "NVCC := /usr/local/cuda/bin/nvcc -gencode arch=compute_35,code=sm_35 -Xcompiler -fconserve-stack\n"
        "export WORD = exported\n"
        "all: app run\n"
        "%.o: %.cu\n\t$(NVCC) -dc $< -o $@\n"
        "offset.o: offset.c\n\t$(NVCC) -c $<\n"
        "lib/main.o: twice.cu\n\tmkdir lib && $(NVCC) -dc $< -o $@\n"
        "app: main.o lib/main.o offset.o\n"
        "\t$(NVCC) -dlink main.o lib/main.o -o link.o\n"
        "\tg++ $^ link.o -L/usr/local/cuda/lib64 -lcudart -o $@\n"
        "run: app\n\t@$(CURDIR)/app 3\n\tcd data && \\\n\t  ../app `cat n`\n"
    )
    files = {**PARTS, "Makefile": makefile.encode(), "data/n": "5", "CMakeLists.txt": "add_benchmark(app)\n"}
    assert outputs(run(tmp_path, files)) == {"run": "106 exported\n110 exported\n"}


def test_a_seed_gives_the_numbers_that_it_gave_the_original(tmp_path):
    source = """#include <cstdio>
        #include <random>
        int main() { std::minstd_rand seeded; printf("%.9f", std::normal_distribution<double>()(seeded)); }"""
    files = {"Makefile": b"all: a b\na:\n\tnvcc a.cu -o a\n", "a.cu": source, "b.cpp": source}
    assert outputs(run(tmp_path, files)) == {"a": "-0.407471787", "b": "-0.407471787"}


def test_signed_overflow_wraps_in_host_code_as_it_does_under_gcc(tmp_path):
    source = """#include <cstdio>
        __attribute__((noinline)) double square(int n) { return n * n; }
        int main(int count, char**) { long sum = 0;
          for (int i = 46000 * count; i < 47000; ++i) sum += i * i;
          printf("%.0f %ld", square(50000 * count), sum); }"""
    wrapped = [(n * n + 2**31) % 2**32 - 2**31 for n in (50000, *range(46000, 47000))]
    assert outputs(run(tmp_path, {"main.cu": source})) == {"main": f"{wrapped[0]} {sum(wrapped[1:])}"}


def test_a_cause_that_only_the_compiler_sees_becomes_a_finding(tmp_path):
    source = (
        "#include <cuda_bf16.h>\n__global__ void k(half* a, const nv_bfloat16* b) { *a = static_cast<half>(*b); }\n"
    )
    published = run(tmp_path, {"main.cu": source + "int main() {}\n"})
    assert "PF056 main.cu:2: " in published.result(status="blocked")["message"]


@pytest.mark.parametrize("lane", ["hip-emu", "cuda-emu"])
def test_cmake_with_separable_compilation_a_shared_library_and_ctest(tmp_path, lane):
    lists = """
        cmake_minimum_required(VERSION 3.19)
        set(CMAKE_CUDA_ARCHITECTURES native)
        project(app LANGUAGES C CUDA)
        add_library(offset SHARED offset.c)
        add_library(twice STATIC twice.cu)
        add_executable(app main.cu)
        set_target_properties(app twice PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        target_link_libraries(app twice offset)
        enable_testing()
        add_test(NAME prepare COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/n copied)
        add_test(NAME "with data" COMMAND sh -c "$<TARGET_FILE:app> `cat copied`")
        add_test(NAME off COMMAND app)
        add_test(NAME refuses COMMAND ${CMAKE_COMMAND} -E false)
        set_tests_properties(prepare PROPERTIES FIXTURES_SETUP data)
        set_tests_properties("with data" PROPERTIES FIXTURES_REQUIRED data ENVIRONMENT "WORD=a b")
        set_tests_properties(off PROPERTIES DISABLED ON)
        set_tests_properties(refuses PROPERTIES WILL_FAIL ON)
    """
    published = run(tmp_path, {**PARTS, "CMakeLists.txt": lists, "n": "7"}, lane=lane)
    assert outputs(published) == {"prepare": "", "with data": "114 a b\n", "refuses": ""}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Makefile": b"check:\n\t$(MAKE) -C sub go\n", "sub/Makefile": b"go:\n\tcat here\n", "sub/here": "x"}, "x"),
        ({"Makefile": b"all:\ntest:\n\tgcc t.c -o t && ./t\n", "t.c": 'int main() { __builtin_puts("y"); }'}, "y\n"),
        ({"Makefile": b"test: t.c\n\tgcc t.c -o test\n", "t.c": 'int main() { __builtin_puts("z"); }'}, "z\n"),
        ({"Makefile": b"old:\n", "old.cpp": 'int requires; int main() { __builtin_puts("17"); }'}, "17\n"),
        ({"Makefile": b"old:\n", "old.c": 'typedef int bool; main() { puts("89"); }'}, "89\n"),
    ],
    ids=["recursive", "compiles in the goal", "a program called test", "before C++20", "before C23"],
)
def test_the_shapes_of_a_make_goal(tmp_path, files, expected):
    assert list(outputs(run(tmp_path, files)).values()) == [expected]


def test_a_failure_early_in_a_make_goal_fails_the_case(tmp_path):
    published = run(tmp_path, {"Makefile": b"all:\nrun:\n\tfalse && true\n\tcat Makefile\n"})
    assert published.statuses() == {"run": "failed"}


@pytest.mark.parametrize("lane", ["hip-emu", "cuda-gpu"])
def test_a_build_error_points_at_the_users_own_line(tmp_path, lane):
    patch = "--- a/src/k.cuh\n+++ b/src/k.cuh\n@@ -1,1 +1,4 @@\n+// one\n+// two\n+// three\n #pragma once\n"
    files = {
        "portfarm.yaml": "patches: {hip: [p.patch], cuda: [p.patch]}",
        "p.patch": patch,
        "Makefile": b"all:\n\tcd src && nvcc main.cu\n",
        "src/main.cu": '#include "k.cuh"\nint main() {}\n',
        "src/k.cuh": "#pragma once\n__global__ void k(int* x) {\n  *x = __shfl_sync(~0u, 1, 0);\n  *x = nowhere;\n}\n",
    }
    published = portfarm("build", write_tree(tmp_path / "p", files), "--lanes", lane, out=tmp_path / "out")
    result = published.result(case="build")
    assert (published.code, result["status"]) == (1, "failed")
    assert result["message"].startswith("does not build: src/k.cuh:4: ")
    assert "nowhere" in published.record["ports"][0]["diagnostics"][0]["message"]


def test_a_patch_that_no_longer_applies_fails_the_port_and_names_its_hunk(tmp_path):
    patch = "--- a/main.cu\n+++ b/main.cu\n@@ -1 +1 @@\n-int gone;\n+int here;\n"
    published = run(tmp_path, {"portfarm.yaml": "patches: {hip: [p.patch]}", "p.patch": patch, "main.cu": MAIN})
    assert published.code == 1
    assert "p.patch: main.cu: hunk 1 (@@ -1 +1 @@) no longer applies" in published.result(status="failed")["message"]


def test_a_run_goal_found_on_the_host_keeps_none_of_that_builds_own_folders(tmp_path):
    if not shutil.which("nvcc", path=f"{os.environ['PATH']}:/usr/local/cuda/bin"):
        pytest.skip("the host has no nvcc")
    makefile = "export WORD = exported\napp:\n\tnvcc -x c++ main.cu -lcudart -o app\nrun: app\n\t./app\n"
    source = "#include <cuda_runtime.h>\nint main() { void* p; return cudaMalloc(&p, 4); }\n"
    project = write_tree(tmp_path / "project", {"Makefile": makefile, "main.cu": source})
    published = portfarm("build", project, "--lanes", "cuda-emu", "--executor", "host", out=tmp_path / "out")
    unpack(next(tmp_path.glob("out/**/*.tar.gz")), tmp_path / "bundle")
    assert [case.env for case in read_bundle(tmp_path / "bundle").cases] == [{"WORD": "exported"}], published.output
