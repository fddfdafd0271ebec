"""An operator has inputs that a case lacks: its entry in the manifest, the driver made from that, and its reference."""

from itertools import count

import yaml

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

    def after(files=(), **keys):
        """Its status, whether that came from the cache, and what became of its driver."""
        manifest = yaml.safe_dump({"operators": [OPERATOR | keys]}, sort_keys=False)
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
    assert after(launch="<<<1, n - 1>>>") == ("failed", False, "cached")
    assert after({"scale.cu": KERNEL.replace("by * x", "by + x")}) == ("failed", False, "compiled")
