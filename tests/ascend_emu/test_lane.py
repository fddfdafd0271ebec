"""A hand-written port on `ascend-emu`, from the command line to the report."""

import shutil

from support.command_line import portfarm
from support.devices import FOLDER


def test_a_port_passes_is_held_to_its_work_and_is_not_blamed_for_a_gap(tmp_path):
    project = shutil.copytree(FOLDER / "ascend_project", tmp_path / "project")
    options = ("--lanes", "ascend-emu", "--case", "ragged", "--history", tmp_path / "history", "--record")
    cache = {"PORTFARM_WORK_CACHE": str(tmp_path / "cache")}

    def run_with(old, new):
        kernel = project / "ascend/scale.cpp"
        kernel.write_text(kernel.read_text().replace(old, new))
        return portfarm("run", project, *options, out=tmp_path / "out", env=cache)

    first = run_with("", "")
    result = first.result(case="ragged")
    (work,) = result["work"]
    assert (first.code, result["status"], result["baseline"]["lane"]) == (0, "passed", "cuda-emu")
    assert (work["name"], work["cores"], work["bytes_read"], work["bytes_written"]) == ("scale", 8, 400012, 400012)
    assert 0.75 < work["balance"] < 0.9
    assert "400,012" in first.text("index.html")

    wasteful = run_with("scaled.EnQue(y);", "Muls(y, y, 1.0f, length); scaled.EnQue(y);")
    assert wasteful.code == 1
    assert "scale: vector operations 3,126 -> 4,689" in wasteful.result(case="ragged", status="failed")["message"]

    lacking = run_with("Muls(y, y, 1.0f, length);", "Sort32(y, y, y, 1);")
    assert lacking.code == 3
    assert "model of Ascend C lacks Sort32" in lacking.result(case="build", status="error")["message"]
