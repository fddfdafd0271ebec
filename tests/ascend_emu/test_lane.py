"""A hand-written port on `ascend-emu`, from the command line to the report."""

import shutil

import pytest

from support.command_line import portfarm, scripted_project
from support.devices import FOLDER


def test_a_port_passes_and_is_held_to_its_work(tmp_path):
    project = shutil.copytree(FOLDER / "ascend_project", tmp_path / "project")
    options = ("--lanes=cuda-emu,ascend-emu", "--case=ragged", "--history", tmp_path / "history", "--record")
    cache = {"PORTFARM_WORK_CACHE": str(tmp_path / "cache")}

    def run_with(old, new):
        kernel = project / "ascend/scale.cpp"
        kernel.write_text(kernel.read_text().replace(old, new))
        return portfarm("run", project, *options, out=tmp_path / "out", env=cache)

    first = run_with("", "")
    result = first.result(lane="ascend-emu", case="ragged")
    (work,) = result["work"]
    assert (first.code, result["status"], result["baseline"]["lane"]) == (0, "passed", "cuda-emu")
    assert (work["name"], work["cores"], work["bytes_read"], work["bytes_written"]) == ("scale", 8, 400012, 400012)
    assert 0.75 < work["balance"] < 0.9
    assert "400,012" in first.text("index.html")

    wasteful = run_with("scaled.EnQue(y);", "Muls(y, y, 1.0f, length); scaled.EnQue(y);")
    assert wasteful.code == 1
    assert (
        "scale: vector operations 3,126 -> 4,689"
        in wasteful.result(lane="ascend-emu", case="ragged", status="failed")["message"]
    )


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [("Sort32", "error", "model of Ascend C lacks Sort32"), ("Sotr32", "failed", "undeclared")],
)
def test_a_gap_is_the_farms_fault_and_a_misspelling_the_ports(tmp_path, call, status, words):
    files = {"own/k.asc": f"__global__ __vector__ void k() {{ {call}(); }}"}
    port = {"subdir": "own", "build": "bisheng -c k.asc"}
    project = scripted_project(tmp_path, {"case": "true"}, files, targets=["ascend"], ascend=port)
    ran = portfarm("run", project, "--lanes=ascend-emu", out=tmp_path / "out")
    assert words in ran.result(case="build", status=status)["message"]
