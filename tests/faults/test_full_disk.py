"""A full disk is the farm's error, wherever it lies, and the next run recovers."""

import pytest

from portfarm import toolchains
from portfarm.errors import FarmError, UnavailableError
from portfarm.toolchains.provision import Plan
from support.command_line import LAUNCH, portfarm, scripted_project
from support.disk import small_disk

FILL = "cat /dev/zero >filler"


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", 16) as small:
        yield small


def test_a_command_that_fills_its_folder_neither_passes_nor_fails(tmp_path, disk):
    cases = {
        "says nothing": f"{LAUNCH}; {FILL} 2>/dev/null || true",
        "tidies up": f"{LAUNCH}; {FILL} || rm filler; false",
        "is a compiler": f"{LAUNCH}; yes {'i' * 999} | head -c 20000000 | g++ -E -xc++ - -o big.ii",
        "has room again": f"{LAUNCH}; echo 1",
    }
    projects = scripted_project(tmp_path, cases), scripted_project(tmp_path / "q", cases, name="q", build=FILL)
    env = {"TMPDIR": str(disk.path)}
    published = portfarm("run", projects[0], "--lanes=hip-emu", out=tmp_path / "out", env=env, under=disk.under)
    assert published.statuses() == dict.fromkeys(cases, "error") | {"has room again": "unverified"}
    assert "No space left" in published.result(case="says nothing")["message"]
    published = portfarm("run", projects[1], "--lanes=hip-emu", out=tmp_path / "out", env=env, under=disk.under)
    assert (published.code, "No space left" in published.output) == (3, True)
    assert not list(disk.seen.iterdir())


def test_a_full_output_folder_or_history_loses_nothing(tmp_path, disk):
    folder = scripted_project(tmp_path, {"a": f"{LAUNCH}; echo 1"})
    past = ("--history", disk.path / "past", "--record")

    def run(*args, out):
        return portfarm("run", folder, "--lanes=hip-emu", *args, out=out, under=disk.under)

    assert run(*past, out=disk.path / "out").code == 0
    disk.fill()
    unrecorded = run(*past, out=tmp_path / "out")
    assert (unrecorded.code, "No space left" in unrecorded.output) == (3, True)
    assert len(list((disk.seen / "past/runs").iterdir())) == 1

    scripted_project(tmp_path, {"a": f"{LAUNCH}; head -c 1000000 /dev/zero"})
    assert run(out=disk.path / "out").code == 3
    assert not any("unverified" in view.read_text() for view in disk.seen.glob("out/results.json"))

    disk.free()
    assert portfarm("report", tmp_path / "out", *past, under=disk.under).code == 0
    assert len(list((disk.seen / "past/runs").iterdir())) == 2


def test_a_toolchain_that_finds_no_room_is_never_a_skip(monkeypatch):
    def fetch():
        toolchains.system.run("fetch it", "sh", "-c", "cat /dev/zero >/dev/full")

    monkeypatch.setitem(toolchains._PLANNERS, "sandbox", lambda request: Plan(fetch))
    with pytest.raises(FarmError, match="No space left") as raised:
        toolchains.open_environment("cuda-13", "sandbox")
    assert not isinstance(raised.value, UnavailableError)
