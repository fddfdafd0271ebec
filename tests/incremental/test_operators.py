"""Operators and Ascend ports have inputs that others lack: entries, references, drivers and hand-written kernels."""

from itertools import count

import yaml

from portfarm.build.bundle import read_bundle
from portfarm.build.farm import BuildOptions, build_bundles
from portfarm.build.reuse import conversion_key
from portfarm.incremental.store import FOLDER, Store
from portfarm.jobs import plan_jobs
from portfarm.load.projects import load_projects
from portfarm.load.snapshot import take_snapshot
from portfarm.operators import request
from support.command_line import portfarm
from support.sources import write_tree

KERNEL = "__global__ void scale(float* y, const float* x, float by) { y[threadIdx.x] = by * x[threadIdx.x]; }\n"
REFERENCE = "def scale(x, by, **sizes):\n    return by * x\n"
OPERATOR = {
    "name": "scale",
    "source": "scale.cu",
    "kernel": "scale",
    "args": {"y": "out float32[n]", "x": "float32[n]", "by": "float32 = 2"},
    "launch": "<<<1, n>>>",
    "shapes": [{"n": 8}],
    "reference": "right.py:scale",
}


def test_each_input_of_an_operator_makes_it_run_again(tmp_path):
    runs = count()

    def after(files=()):
        """Its status, whether that came from the cache, and what became of its driver."""
        manifest = yaml.safe_dump({"operators": [OPERATOR]}, sort_keys=False)
        folder = write_tree(tmp_path / "p", {"scale.cu": KERNEL, "right.py": REFERENCE, "portfarm.yaml": manifest})
        write_tree(folder, dict(files))
        env = {"PORTFARM_WORK_CACHE": str(tmp_path / "cache")}
        run = portfarm("run", folder, "--lanes=cuda-emu", out=tmp_path / f"out{next(runs)}", env=env)
        assert run.code in (0, 1), run.output
        result, (log,) = run.result(case="scale"), run.out.glob("*/ports/p/*/compiles.log")
        return result["status"], result["cached"], log.read_text().partition(":")[0]

    assert after() == ("passed", False, "compiled")
    assert after()[:2] == ("passed", True)
    assert after({"right.py": REFERENCE.replace("by * x", "by + x")}) == ("failed", False, "cached")
    assert after({"scale.cu": KERNEL.replace("by * x", "by + x")}) == ("failed", False, "compiled")


def test_all_that_a_translation_goes_by_is_in_the_key_that_its_builds_inherit(tmp_path):
    runs = count()

    def key(files=(), operator=(), **keys):
        top = tmp_path / str(next(runs))
        manifest = {"operators": [OPERATOR | dict(operator)], "ascend": {"kernels": {"scale": "../own.cpp"}}} | keys
        usual = {"scale.cu": KERNEL, "right.py": REFERENCE, "../own.cpp": "// one", "../p.patch": "one"}
        folder = write_tree(
            top / "p", usual | dict(files) | {"portfarm.yaml": yaml.safe_dump(manifest, sort_keys=False)}
        )
        (project,) = load_projects([folder])
        return conversion_key(project, take_snapshot(project, top / "scratch"), "ascend", "auto")

    own, patched = {"kernels": {"scale": "../own.cpp"}}, {"patches": {"ascend": ["../p.patch"]}}
    keys = [key(), key(ascend={}), key({"../own.cpp": "// two"}), key({"scale.cu": f"{KERNEL}\n"})]
    keys += [key(**patched), key({"../p.patch": "two"}, **patched), key(lanes={"ascend-npu": {"options": ["-DN=2"]}})]
    keys += [key(ascend=own | each) for each in ({"arch": "Ascend910B4"}, {"env": {"N": "2"}}, {"build": "make"})]
    entries = [{"launch": "<<<2, n>>>"}, {"shapes": [{"n": 9}]}, {"seed": 1}, {"rtol": 0.5}, {"options": ["-DN=2"]}]
    entries += [{"reference": {"y": "by * x"}}, {"args": OPERATOR["args"] | {"by": "float32 = 3"}}]
    keys += [key(operator=entry) for entry in entries]
    assert len(set(keys)) == len(keys)
    assert key() == keys[0]


def test_an_operator_that_is_skipped_does_not_keep_its_build_out_of_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(request, "absence", lambda _: "Triton is not installed")
    operator = OPERATOR | {"source": "scale.py", "language": "triton", "launch": {"grid": "1"}}
    manifest = yaml.safe_dump({"operators": [operator]}, sort_keys=False)
    folder = write_tree(tmp_path / "p", {"scale.py": "", "right.py": REFERENCE, "portfarm.yaml": manifest})
    jobs, options = (
        plan_jobs(load_projects([folder]), ["cuda-emu"]),
        BuildOptions(store=Store(tmp_path / FOLDER, 1 << 30)),
    )
    bundles = [read_bundle(*build_bundles(jobs, tmp_path / name, options)) for name in ("first", "second")]
    assert [(each.port.cached, each.unbuilt["operator scale"].status) for each in bundles] == [
        (False, "skipped"),
        (True, "skipped"),
    ]
