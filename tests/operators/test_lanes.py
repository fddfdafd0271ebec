"""One project of sound and faulty operators, through the real converter, compiler and emulator."""

import pytest

from support.command_line import LAUNCH, portfarm
from support.operators import manifest_of
from support.sources import write_tree

KERNELS = """
#define FACTOR 2
int defined_elsewhere();
int unused() { return defined_elsewhere(); }
int main() { return 1; }

#define I (int)(blockIdx.x * blockDim.x + threadIdx.x)
__global__ void twice(float* x, float* y, int n) { if (I < n) y[I] = FACTOR * x[I]; }
__global__ void overruns(float* x, float* y, int n) { if (I <= n) y[I] = I < n ? 2 * x[I] : 0; }
__global__ void underruns(float* x, float* y, int n) { if (I < n) y[I] = 2 * x[I]; if (!I) y[-2] = 0; }
__global__ void drops_the_tail(float* x, float* y, int n) { if (I < n && I != 32) y[I] = 2 * x[I]; }
__global__ void spoils(float* x, float* y, int n) { if (I < n) y[I] = x[I] *= 2; }
__global__ void strays(float* x, float* y, int n) { if (I < n) y[I == 32 ? 5000 : I] = 2 * x[I]; }
template <class F> __global__ void apply(F f, const float* x, float* y, long long n) { if (I < n) y[I] = f(x[I]); }
struct Twice { __device__ float operator()(float x) const { return x + x; } };
"""

OTHER = """
#ifndef FACTOR
#define FACTOR 3
#endif
__global__ void thrice(float* x, float* y, int n) { for (int i = threadIdx.x; i < n; i += 32) y[i] = FACTOR * x[i]; }
"""

REFERENCE = """
import pathlib

def twice(x):
    assert not pathlib.Path({outside!r}).exists(), "it runs outside the executor"
    return 2 * x
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operators")
    functor = {"f": {"literal": "Twice{}"}, "x": "float32[n]", "y": "out float32[n]", "n": "int64 as long long"}
    manifest = manifest_of(
        {"name": "twice", "reference": "r.py:twice"},
        {"name": "functor", "kernel": "apply", "args": functor},
        *({"name": name, "kernel": name} for name in ("overruns", "underruns", "drops_the_tail", "spoils", "strays")),
        {"name": "thrice", "source": "l.cu", "kernel": "thrice", "launch": "<<<1, 32>>>", "reference": {"y": "3 * x"}},
        {"name": "broken", "source": "m.cu"},
        build='test -z "$(find . -name driver.cu)"',
        cases=[{"name": "own", "run": LAUNCH}],
    )
    files = {"k.cu": KERNELS, "l.cu": OTHER, "m.cu": "__global__ void twice(float*, float*, int) { <b>; }\n"}
    files |= {"portfarm.yaml": manifest, "r.py": REFERENCE.format(outside=str(folder))}
    return portfarm("run", write_tree(folder / "p", files), "--lanes", "hip-emu", out=folder / "out")


def test_sound_operators_pass_beside_broken_ones_and_the_projects_own_case(published):
    statuses = published.statuses(kind="case")
    assert {name for name, status in statuses.items() if status != "failed"} == {"twice", "functor", "thrice", "own"}
    assert [statuses[name] for name in ("twice", "functor", "thrice")] == ["passed"] * 3
    assert "test_operators.py::test_op[p/hip-emu/thrice] PASSED" in published.text("portfarm-files/pytest.log")


@pytest.mark.parametrize(
    ("name", "shape", "said"),
    [
        ("overruns", "n=1", "it wrote past the end of y, at element 1 of 1"),
        ("underruns", "n=1", "it wrote before the start of y, at element -2"),
        ("drops_the_tail", "n=33", "1 of 33 elements were never written, or come from unwritten memory, first y[32]"),
        ("spoils", "n=1", "it changed its input x"),
        ("strays", "n=33", "k.cu:12"),
    ],
)
def test_a_fault_is_named_with_its_smallest_shape(published, name, shape, said):
    result = published.result(case=name)
    assert (result["operator"]["failing_shape"], said in result["message"]) == (shape, True), result["message"]


def test_an_operator_that_does_not_build_names_its_line(published):
    assert published.result(case="broken")["message"].startswith("twice does not build: m.cu:1: ")


def test_the_report_sets_the_reference_beside_the_lane(published):
    section = published.text("index.html").partition('<section id="operators">')[2].partition("</section>")[0]
    wrong = published.result(case="drops_the_tail")["operator"]["measured"][1]["first_wrong"]
    for text in ("y = 3 * x", "at n=33", "the first wrong on hip-emu", wrong["reference"]):
        assert text in section
