"""Runs that are killed, or that meet in one folder. Shell scripts stand for the programs."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from portfarm.errors import FarmError
from portfarm.executors import sandbox
from portfarm.executors.base import Command
from portfarm.executors.host import Host
from portfarm.jobs import status_of
from portfarm.model.machine import ToolchainInfo
from portfarm.model.status import Status
from portfarm.toolchains import system
from support.command_line import LAUNCH, command, portfarm, scripted_project
from support.shell import eventually, running
from support.sources import write_tree

VIEWS = ("results.json", "junit.xml", "summary.md", "index.html")

_DIES_AT = """
import os, sys
from portfarm.cli import main
event, text = sys.argv[1:3]
sys.addaudithook(lambda name, args: name == event and text in str(args) and os.kill(os.getpid(), 9))
main(sys.argv[3:])
"""


def of_run(scratch):
    """How many processes were started with `scratch` as their TMPDIR. A lease lasts only as long as its process."""
    count = 0
    for variables in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            count += f"TMPDIR={scratch}".encode() in variables.read_bytes().split(b"\0")
    return count


@pytest.fixture
def nap():
    return f"1000.{uuid.uuid4().int % 10**9}"


def test_a_run_killed_at_any_stage_leaves_nothing_and_the_next_recovers(tmp_path, nap):
    out, past, scratch = tmp_path / "out", tmp_path / "past", tmp_path / "scratch"
    scratch.mkdir()
    env = os.environ | {"TMPDIR": str(scratch)}
    args = ("run", tmp_path / "p", "--lanes=hip-emu", "--out", out, "--history", past, "--record")

    def project(build="true", case="true"):
        cases = dict.fromkeys("ab", f"{LAUNCH}; {case}; false")
        scripted_project(tmp_path, cases, {"k.cu": f"// {uuid.uuid4()}"}, build=build)
        write_tree(out, dict.fromkeys(VIEWS, "an old green"))

    def check(process):
        assert process.wait() == -signal.SIGKILL
        eventually(lambda: not of_run(scratch) and not running(nap))
        assert not any("an old green" in path.read_text() for path in out.iterdir() if path.is_file())
        assert {path: path.read_bytes() for path in past.rglob("*.zip")} == recorded

    project()
    assert portfarm(*args, env=env).code == 1
    recorded = {path: path.read_bytes() for path in past.rglob("*.zip")}
    for event, text in [
        ("shutil.copyfile", "k.cu"),
        ("subprocess.Popen", "warden"),
        ("os.rename", "junit.xml"),
        ("os.rename", ".zip"),
    ]:
        project()
        check(subprocess.Popen([sys.executable, "-c", _DIES_AT, event, text, *args, "-j1"], env=env))
    for stage, naps in [("build", 1), ("case", 2)]:
        project(**{stage: f"sleep {nap}"})
        process = subprocess.Popen(command(*args, "-j2"), env=env)
        try:
            eventually(lambda naps=naps: running(nap) >= naps, 300)
        finally:
            process.kill()
        check(process)

    project()
    after = portfarm(*args, out=out, env=env)
    assert (after.code, after.statuses(kind="case")) == (1, {"a": "failed", "b": "failed"})
    assert len(list(past.rglob("*.zip"))) == 2
    assert not list(scratch.glob("portfarm-*"))
    assert {path.name for path in out.iterdir()} == {*VIEWS, "portfarm-files"}


def test_what_a_killed_warden_had_started_is_ended(tmp_path, nap):
    script = f"sleep {nap} & kill -KILL $PPID; sleep {nap}"
    with pytest.raises(FarmError, match="ended with status -9"):
        Host(ToolchainInfo("plain", "1", "host"), {}).run(Command(("sh", "-c", script), tmp_path / "log"))
    eventually(lambda: not running(nap))


def test_a_set_up_that_is_killed_is_never_a_skip(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\nkill -KILL $$")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(FarmError, match="bubblewrap was killed"):
        sandbox.obstacle()
    with pytest.raises(FarmError, match="sh was killed") as raised:
        system.run("fetch it", "sh", "-c", "kill -KILL $$")
    assert status_of(raised.value, required=False) == Status.ERROR


def test_runs_into_one_folder_take_turns_and_both_reach_the_history(tmp_path):
    out, past = tmp_path / "out", tmp_path / "past"
    codes = {"good": 0, "bad": 1}
    folders = [scripted_project(tmp_path / name, {name: f"echo {name}; exit {code}"}) for name, code in codes.items()]
    options = ("--lanes=hip-emu", "-j1", "--out", out, "--history", past, "--record")
    processes = [subprocess.Popen(command("run", folder, *options)) for folder in folders]
    assert [process.wait() for process in processes] == [0, 1]
    (last,) = (each for each in json.loads((out / "results.json").read_text())["results"] if each["kind"] == "case")
    assert [path.read_text() for path in out.rglob("stdout.txt")] == [f"{last['case']}\n"]
    assert ("<failure" in (out / "junit.xml").read_text()) == (last["case"] == "bad")
    assert len(list(past.rglob("*.zip"))) == 2
