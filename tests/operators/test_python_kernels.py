"""Triton and TileLang kernels, through their real compilers. `./nox -s tests` installs both."""

import importlib.util
import json
import os
import sys

import pytest

from portfarm.files import file_digest, slug
from portfarm.load.projects import load_projects
from portfarm.operators.trials import fingerprint
from support.command_line import PROJECTS, portfarm
from support.operators import manifest_of
from support.sources import write_tree

EXAMPLES = PROJECTS / "opt-in/python-kernels"

CUDA = """
__global__ void twice(float* x, float* y, int n) { for (int i = threadIdx.x; i < n; i += 32) y[i] = 2 * x[i]; }
__global__ void mirrored(int n, float* y, float* x) { for (int i = threadIdx.x; i < n; i += 64) y[i] = x[i] + x[i]; }
"""

TRITON = """import triton
import triton.language as tl

@triton.autotune([triton.Config({"HOW": "sound", "BLOCK": 8}, num_warps=1)], key=["n"])
@triton.heuristics({"FACTOR": lambda given: len(given["x"].shape) + 1})
@triton.jit
def twice(y, x, n, HOW: tl.constexpr, BLOCK: tl.constexpr, FACTOR: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, mask=(at < n) | (HOW == "unmasked"))
    if HOW == "broken":
        value = tl.nonsense(value)
    if HOW == "narrow":
        value = value.to(tl.bfloat16) * value.to(tl.bfloat16)
    tl.store(y + at, FACTOR * value + (HOW == "wrong") * (at == 32), mask=at < n)
"""

TILELANG = """import tilelang
import tilelang.language as T

@tilelang.jit
def twice(x, block):
    n = T.const("n")
    x: T.Tensor[[n], "float32"]
    y = T.empty([n], "float32")
    with T.Kernel(T.ceildiv(n, block), threads=block) as part:
        for i in T.Parallel(block):
            y[part * block + i] = 2 * x[part * block + i]
    return y
"""


def needs(extra):
    return pytest.mark.skipif(not importlib.util.find_spec(extra), reason=f"pip install '.[{extra}]'")


def in_triton(how):
    constants = {"BLOCK": "4 * 8", **({"HOW": {"text": how}} if how else {})}
    port = {"language": "triton", "source": "k.py", "kernel": "twice", "args": ["y", "x", "n"]}
    port |= {"constants": constants, "launch": "<<<cdiv(n, BLOCK)>>>"}
    return {"name": how or "sound", "shapes": {"n": [32, 33]}, "ports": {"hip": port}}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triton")
    other = {"source": "k.cu", "kernel": "mirrored", "args": ["n", "y", "x"], "launch": "<<<1, 64>>>"}
    operators = [*map(in_triton, (None, "wrong", "unmasked", "narrow", "broken")), {"ports": {"hip": other}}]
    files = {"k.cu": CUDA, "k.py": TRITON, "portfarm.yaml": manifest_of(*operators)}
    return portfarm("run", write_tree(folder / "p", files), "--lanes", "hip-emu", out=folder / "out")


@needs("triton")
@pytest.mark.parametrize(
    ("name", "status", "said"),
    [
        ("sound", "passed", "Triton's interpreter ran it; its code for gfx942 was compiled, and not run"),
        ("wrong", "failed", "fails at n=33, the smallest shape that does: 1 of 33 elements differ"),
        (
            "unmasked",
            "failed",
            "n=33, the smallest shape that does: out-of-bounds read, 0 bytes past the end of x, at k.py:9",
        ),
        ("narrow", "error", "Triton's interpreter has no arithmetic in bfloat16"),
        ("broken", "failed", "twice does not build: k.py:11: AttributeError"),
    ],
)
def test_a_triton_kernel_stands_in_for_the_cuda_one(published, name, status, said):
    result = published.result(case=name)
    assert (result["status"], said in result["message"]) == (status, True), result["message"]


@needs("triton")
def test_each_target_compiles_and_launches_its_own_kernel(published):
    launched = {name: published.result(case=name)["kernels_launched"] for name in ("sound", "double")}
    assert launched == {"sound": ["twice"], "double": ["_Z8mirrorediPfS_"]}
    assert published.result(case="double")["status"] == "passed"
    kernels = {each["name"]: each for each in published.record["ports"][0]["kernels"]}
    assert kernels["twice"]["registers"] > 0


@needs("tilelang")
def test_tilelangs_hip_source_runs_on_the_emulator(tmp_path):
    own = {"language": "tilelang", "source": "k.py", "launch": None, "constants": {"block": 64}}
    own |= {"args": {"x": "float32[n]", "y": "out float32[n]"}, "shapes": {"n": [1, 131]}}
    mistyped = own | {"name": "mistyped", "args": {"x": "float32[n]", "y": "out float16[n]"}}
    write_tree(tmp_path / "p", {"k.py": TILELANG, "portfarm.yaml": manifest_of(own, mistyped)})
    published = portfarm("run", tmp_path / "p", "--lanes", "hip-emu", out=tmp_path / "out")
    assert published.statuses(kind="case") == {"double": "passed", "mistyped": "failed"}
    assert "as float32[1], and the manifest's y is float16[1]" in published.result(case="mistyped")["message"]


@pytest.mark.parametrize(("lanes", "status"), [((), "skipped"), (("--lanes", "hip-emu"), "error")])
def test_a_missing_extra_is_never_green(tmp_path, lanes, status):
    files = {"k.cu": CUDA, "k.py": TRITON, "portfarm.yaml": manifest_of(in_triton(None), targets=["hip"])}
    hidden = write_tree(tmp_path / "site", {"sitecustomize.py": "import sys; sys.modules['triton'] = None"})
    env = {"PYTHONPATH": os.pathsep.join([str(hidden), *sys.path])}
    published = portfarm("run", write_tree(tmp_path / "p", files), *lanes, out=tmp_path / "out", env=env)
    result = published.result(case="sound", lane="hip-emu")
    assert (result["status"], published.code == 0) == (status, False)
    assert "pip install '.[triton]'" in result["message"]


def test_the_examples_have_outputs_from_a_card():
    (project,) = load_projects([EXAMPLES])
    assert {case.operator.implementation.language for case in project.operators} == {"triton", "tilelang"}
    for case in project.operators:
        record = json.loads((EXAMPLES / "baseline" / slug(case.name) / "baseline.json").read_text())
        assert (record["lane"], record["inputs"]["operator"]) == ("cuda-gpu", fingerprint(case.operator, "cuda"))
        assert record["inputs"]["sources"] == {file.name: file_digest(file) for file in EXAMPLES.glob("*.py")}
