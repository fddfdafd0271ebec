import math
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portfarm import history
from portfarm.errors import UsageError
from portfarm.model.machine import KernelResources
from portfarm.model.performance import Estimate, Gate, Performance
from portfarm.model.results import Port
from portfarm.model.status import Status
from support.runs import MI300X, ROCM, around, benchmark, commit, night, result


def past(folder, variant="", case="bench"):
    return history.benchmark_past(folder, "demo", "hip-gpu", variant, case)


def seconds(folder):
    return [entry.estimate.value for entry in past(folder)]


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def with_kernels(number, registers, *gates):
    port = Port("demo", "hip-emu", toolchain=ROCM, kernels=(KernelResources("k", registers),))
    judged = result("resources", lane="hip-emu", kind="benchmark", performance=Performance(gates=gates))
    return night(number, judged, ports=(port,))


def test_a_measurement_comes_back_whole(tmp_path):
    gate = Gate("history", Status.FAILED, "slower", Estimate(1.2, 1.1, math.inf))
    run = night(1, benchmark(seconds=1 / 3, status=Status.FAILED, gates=[gate], unit="GB/s"))
    history.append(tmp_path, run)
    samples = run.results[0].performance.samples
    assert past(tmp_path) == [
        history.PastBenchmark(
            run.started, commit(1) * 4, Status.FAILED, MI300X.name, MI300X.driver, ROCM, samples, "GB/s",
            around(1 / 3), (gate,),
        )
    ]  # fmt: skip


def test_runs_are_ordered_by_their_start_whatever_its_zone_or_the_order_of_arrival(tmp_path):
    history.append(tmp_path, night(0, benchmark(seconds=3), started="2025-01-01T09:00:00Z"))
    assert seconds(tmp_path) == [3]
    history.append(tmp_path, night(0, benchmark(seconds=1), started="2025-01-01T10:00:00+08:00"))
    history.append(tmp_path, night(0, benchmark(seconds=2), started="2025-01-01T02:00:00.5+00:00"))
    assert seconds(tmp_path) == [1, 2, 3]


def test_a_missing_folder_is_an_empty_history(tmp_path):
    assert (past(tmp_path / "new"), history.durations(tmp_path / "new")) == ([], {})


def test_a_file_is_no_history(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="cannot be read as history"):
        past(tmp_path / "file")
    with pytest.raises(UsageError, match="cannot be recorded"):
        history.append(tmp_path / "file", night(1))


def test_a_run_with_no_start_is_refused(tmp_path):
    with pytest.raises(UsageError, match="ISO 8601"):
        history.append(tmp_path, night(1, started=""))


def test_recording_a_run_again_changes_no_byte(tmp_path):
    history.append(tmp_path, night(1, benchmark()))
    before = files(tmp_path)
    history.append(tmp_path, night(1, benchmark()))
    assert files(tmp_path) == before


def test_two_copies_merge_by_copying(tmp_path):
    for name, number in (("a", 1), ("a", 2), ("b", 1), ("b", 3)):
        history.append(tmp_path / name, night(number, benchmark(seconds=number)))
    history.accept(tmp_path / "b", "demo", "hip-gpu", "bench", "larger tiles")
    shutil.copytree(tmp_path / "b", tmp_path / "a", dirs_exist_ok=True)
    assert [(p.estimate.value, p.accepted) for p in past(tmp_path / "a")] == [(1, None), (2, None), (3, "larger tiles")]


def test_concurrent_writers_lose_nothing_even_in_the_same_instant(tmp_path):
    runs = [night(1, benchmark(seconds=1 + number % 20)) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda run: history.append(tmp_path, run), runs))
    assert sorted(seconds(tmp_path)) == list(range(1, 21))


def test_a_writer_killed_in_mid_write_leaves_history_sound(tmp_path, capsys):
    history.append(tmp_path, night(1, benchmark(seconds=1)))
    # The kernel ends the writer as its file reaches the size limit.
    program = (
        "import pathlib, resource, signal, sys; from portfarm import history; from support.runs import *\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL); resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))\n"
        "history.append(pathlib.Path(sys.argv[1]), night(2, benchmark(seconds=2)))"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    writer = subprocess.run([sys.executable, "-B", "-c", program, tmp_path], env=environment, check=False)
    assert writer.returncode == -signal.SIGXFSZ
    assert 200 in map(len, files(tmp_path).values())
    history.append(tmp_path, night(3, benchmark(seconds=3)))
    assert seconds(tmp_path) == [1, 3]
    assert not capsys.readouterr().err


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: b"", lambda data: b"<<<<<<< HEAD\n"])
def test_a_damaged_run_is_named_and_hides_no_other(tmp_path, capsys, damage):
    for number in (1, 2, 3):
        history.append(tmp_path, night(number, benchmark(seconds=number)))
    victim = sorted(tmp_path.glob("runs/*"))[1]
    victim.write_bytes(damage(victim.read_bytes()))
    assert seconds(tmp_path) == [1, 3]
    assert history.durations(tmp_path)
    assert capsys.readouterr().err.count(victim.name) == 1


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_never_gives_a_wrong_figure(tmp_path_factory, place, bits):
    folder = tmp_path_factory.mktemp("history")
    history.append(folder, night(1, benchmark(seconds=7)))
    (file,) = folder.glob("runs/*")
    data = bytearray(file.read_bytes())
    data[int(place * len(data))] ^= bits
    file.write_bytes(data)
    assert seconds(folder) in ([], [7])


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "runs").mkdir()
    with zipfile.ZipFile(tmp_path / "runs" / "20250101T000000.000000Z-0.zip", "w") as archive:
        archive.writestr("schema_version", "2")
    with pytest.raises(UsageError, match=r"has format 2.*upgrade Portfarm"):
        past(tmp_path)


def test_an_emulators_times_are_never_kept(tmp_path):
    run = night(1, benchmark(emulated=True))
    history.append(tmp_path, run)
    assert past(tmp_path) == []
    assert history.snapshot_of(run).outcomes[0].estimate is None


def test_names_that_are_no_file_names_stay_apart(tmp_path):
    names = ["../a", "a/b", "a@b", "\u5377\u79ef"]
    timed = [benchmark(project=name, seconds=at + 1) for at, name in enumerate(names)]
    history.append(tmp_path, night(1, *timed, result("not text: \udcff")))
    found = [history.benchmark_past(tmp_path, name, "hip-gpu", "", "bench")[0].estimate.value for name in names]
    assert found == [1, 2, 3, 4]


def test_accepting_marks_the_newest_measurement_under_each_toolchain(tmp_path):
    history.append(tmp_path, night(1, benchmark(variant="a"), benchmark(variant="b")))
    history.append(tmp_path, night(2, benchmark(variant="a"), benchmark("other", variant="a")))
    history.accept(tmp_path, "demo", "hip-gpu", "bench", "now checks bounds")
    history.append(tmp_path, night(3, benchmark(variant="a")))
    assert [entry.accepted for entry in past(tmp_path, "a")] == [None, "now checks bounds", None]
    assert [entry.accepted for entry in past(tmp_path, "b")] == ["now checks bounds"]
    assert [entry.accepted for entry in past(tmp_path, "a", "other")] == [None]


@pytest.mark.parametrize(("case", "reason", "error"), [("bnch", "why", "it has bench"), ("bench", " ", "a reason")])
def test_accepting_needs_a_measurement_and_a_reason(tmp_path, case, reason, error):
    history.append(tmp_path, night(1, benchmark()))
    with pytest.raises(UsageError, match=error):
        history.accept(tmp_path, "demo", "hip-gpu", case, reason)


def test_resources_come_back_with_their_gates_verdict_and_acceptance(tmp_path):
    failed = Gate("resources", Status.FAILED, "spills")
    history.append(tmp_path, with_kernels(1, 32))
    history.append(tmp_path, with_kernels(2, 64, failed))
    history.accept(tmp_path, "demo", "hip-emu", "resources", "unrolled")
    history.append(tmp_path, with_kernels(3, 96, replace(failed, status=Status.PASSED, accepted="fused")))
    found = history.resources_past(tmp_path, "demo", "hip-emu", "")
    assert [(entry.kernels[0].registers, entry.status, entry.accepted) for entry in found] == [
        (32, None, None),
        (64, Status.FAILED, "unrolled"),
        (96, Status.PASSED, "fused"),
    ]


def test_durations_are_medians_of_what_executed(tmp_path):
    for number, taken in enumerate((1, 600, 2)):
        both = (result(seconds=taken, variant="a"), result(seconds=10, variant="b"))
        history.append(tmp_path, night(number, *both, result("never", Status.SKIPPED), result("again", cached=True)))
    assert history.durations(tmp_path) == {("demo", "hip-gpu", "case"): 12}
