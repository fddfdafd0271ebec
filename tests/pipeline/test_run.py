"""How a run treats its lanes, cases and output folder. Shell scripts stand for the programs."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from support.command_line import CASES, LAUNCH, command, portfarm, scripted_project
from support.shell import eventually, running
from support.sources import write_tree


def test_a_hang_a_crash_or_a_flood_fails_that_case_alone(tmp_path):
    cases = {
        "hangs": {"run": "sleep 1000", "timeout": 1},
        "crashes": "kill -SEGV $$",
        "floods": "yes",
        "first part fails": "false; true",
        "<b>fine</b> & 好/..": f"{LAUNCH}; echo 42",
    }
    published = portfarm("run", scripted_project(tmp_path, cases), "--lanes", "hip-emu", "-j2", out=tmp_path / "out")
    assert published.code == 1
    assert list(published.statuses().values()) == ["failed"] * 4 + ["unverified"]
    assert "SIGSEGV" in published.result(case="crashes")["message"]
    assert published.text(published.result(status="unverified")["stdout"]) == "42\n"
    assert (published.out / published.result(case="floods")["stdout"]).stat().st_size < 20 << 20


def test_each_case_has_its_own_tree_and_an_old_file_is_not_an_output(tmp_path):
    cases = {
        "writes": {"run": f"{LAUNCH}; echo 1 >out.txt; touch litter", "compare": {"out.txt": None}},
        "forgets": {"run": f"{LAUNCH}; test ! -e litter", "compare": {"out.txt": None}},
        "links": {"run": f"{LAUNCH}; ln -sf /etc/passwd out.txt", "compare": {"out.txt": None}},
    }
    published = portfarm(
        "run", scripted_project(tmp_path, cases, {"out.txt": "1\n"}), "--lanes=hip-emu", out=tmp_path / "out"
    )
    assert published.statuses() == {"writes": "unverified", "forgets": "failed", "links": "failed"}
    assert "out.txt" in published.result(case="forgets")["message"]


def test_a_lane_with_no_card_is_skipped_unless_it_was_asked_for(tmp_path):
    folder = scripted_project(tmp_path, {"a": "true"})
    unasked = portfarm("run", folder, out=tmp_path / "out")
    assert (unasked.code, unasked.result(lane="hip-gpu")["status"]) == (0, "skipped")
    assert "no AMD card" in unasked.result(lane="hip-gpu")["message"]
    asked = portfarm("run", folder, "--lanes", "ascend-npu,hip-emu", out=tmp_path / "out")
    assert (asked.code, asked.statuses("lane")) == (3, {"hip-emu": "unverified", "ascend-npu": "error"})


def test_a_run_in_which_nothing_executed_is_not_green(tmp_path):
    unserved = scripted_project(tmp_path, {"a": {"run": "true", "emulated": "skip"}}, targets=["hip"])
    published = portfarm("run", unserved, out=tmp_path / "out")
    assert (published.code, {result["status"] for result in published.results}) == (3, {"skipped"})
    assert portfarm("run", scripted_project(tmp_path, {"a": "true"}), "-k", "nothing", out=tmp_path / "out").code == 3


def test_strict_and_the_command_that_reproduces_a_result(tmp_path):
    scripted_project(tmp_path, {"-a b": "echo $0", "c": "false"})
    first = portfarm("run", "p", "--lanes", "hip-emu", cwd=tmp_path, out=tmp_path / "out")
    again = first.result(case="-a b")["reproduce"]
    assert again == "portfarm run p --lanes hip-emu '--case=-a b'"
    one_case = ("run", "p", "--lanes", "hip-emu", "--case=-a b")
    assert portfarm(*one_case, cwd=tmp_path, out=tmp_path / "out").code == 0
    strict = portfarm(*one_case, "--strict", cwd=tmp_path, out=tmp_path / "out")
    assert (strict.code, strict.statuses()) == (1, {"-a b": "unverified"})


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (("--lanes", "hip-emo"), "did you mean 'hip-emu'?"),
        (("--toolchains", "cuda13"), "did you mean 'cuda-13'?"),
        (("--lanes", "hip-emu", "-k", "a and"), "Wrong expression passed to '-k'"),
        (("--record",), "--record needs --history"),
        (("-j0",), "expected a number from 1 up"),
    ],
)
def test_bad_usage_exits_2(tmp_path, args, complaint):
    published = portfarm("run", scripted_project(tmp_path, {"a": "true"}), *args, out=tmp_path / "out")
    assert published.code == 2
    assert complaint in published.output


def test_a_bad_manifest_leaves_no_old_green_and_none_of_the_users_files_is_touched(tmp_path):
    folder, out = scripted_project(tmp_path, {"a": "true"}), write_tree(tmp_path / "out", {"mine/notes": "kept"})
    assert portfarm("run", folder, "--lanes", "hip-emu", out=out).code == 0
    (folder / "portfarm.yaml").write_text("nmae: p")
    assert portfarm("run", folder, out=out).code == 2
    assert {entry.name for entry in out.iterdir()} == {"mine", "portfarm-files"}


def test_a_named_lane_whose_toolchain_is_missing_is_an_error(tmp_path):
    published = portfarm(
        "build", scripted_project(tmp_path, {"a": "true"}), "--lanes", "ascend-npu", out=tmp_path / "out"
    )
    assert (published.code, published.result()["status"]) == (3, "error")
    assert "the toolchain cann is not available" in published.result()["message"]


def test_an_accepted_finding_lets_a_blocked_port_through(tmp_path):
    folder = shutil.copytree(CASES / "big-shared", tmp_path / "p")
    assert portfarm("assess", folder).code == 1
    (folder / "portfarm.yaml").write_text("hip: {accept: {PF021: rewrite due in March}}")
    assert portfarm("assess", folder, "--sarif", tmp_path / "f.sarif", out=tmp_path / "out").code == 0
    assert "PF021" in (tmp_path / "f.sarif").read_text()
    result = portfarm("run", folder, "--lanes", "hip-emu", out=tmp_path / "out").result()
    assert (result["status"], result["accepted"]) == ("blocked", "rewrite due in March")


def start(tmp_path, cases, *args, env=None):
    argv = command("run", scripted_project(tmp_path, cases), "--lanes", "hip-emu", "--out", tmp_path / "out", *args)
    in_background = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *argv]
    return subprocess.Popen(
        in_background, env=os.environ | (env or {}), stderr=subprocess.DEVNULL, start_new_session=True
    )


def children(pid):
    return [int(word) for word in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()]


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


def arguments(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    return b""


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_killed_worker_is_an_error_for_its_case_alone(tmp_path, jobs):
    process = start(tmp_path, {"doomed": "sleep 1071", "a": "true", "b": "true"}, f"-j{jobs}")
    eventually(lambda: running("1071"), 300)
    workers = [worker for child in children(process.pid) for worker in (children(child) if jobs > 1 else [child])]
    os.kill(
        next(pid for pid in workers if any(b"1071" in arguments(each) for each in descendants(pid))), signal.SIGKILL
    )
    assert process.wait() == 3
    assert portfarm("report", tmp_path / "out").code == 3
    results = yaml.safe_load((tmp_path / "out/results.json").read_text())["results"]
    assert [result["status"] for result in results] == ["error", "unverified", "unverified"]
    eventually(lambda: not running("1071"))


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_an_interrupted_run_leaves_no_process_and_no_report(tmp_path, number, send):
    marker = f"10{number}3"
    process = start(tmp_path, {"a": f"sleep {marker}", "b": f"sleep {marker}"}, "-j2")
    eventually(lambda: running(marker), 300)
    send(process.pid, number)
    assert process.wait(60) == 130
    eventually(lambda: not running(marker))
    assert not (tmp_path / "out/results.json").exists()


def test_doctor_gives_a_reason_for_every_lane_that_does_not_work():
    published = portfarm("doctor")
    rows = {line.split()[0]: line.split(maxsplit=2)[1:] for line in published.output.split("\n\n")[0].splitlines()[1:]}
    assert (published.code, rows["hip-emu"][0], rows["hip-gpu"][0]) == (0, "yes", "no")
    assert "amd-smi" in rows["hip-gpu"][1]
