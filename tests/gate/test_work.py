"""The gate on counted work, through the history that it reads."""

from dataclasses import replace

import pytest

from portfarm import history
from portfarm.model.status import Status
from portfarm.model.work import KernelWork
from portfarm.run.plan import RunOptions
from portfarm.run.work import with_work_gate
from support.runs import night, result

USUAL = KernelWork("k", 1, 8, 1000, 1000, 100, 100, 100, 0, 100)


class Nights:
    def __init__(self, folder):
        self.folder, self.count = folder, 0

    def run(self, *kernels, status=Status.PASSED, accept=None, command="./main"):
        ran = result(status=status, lane="ascend-emu", work=kernels, command=command)
        judged = with_work_gate(ran, RunOptions(history=self.folder, accept=accept))
        self.count += 1
        history.append(self.folder, night(self.count, judged))
        return judged

    def statuses(self, *vector_operations):
        return [self.run(replace(USUAL, vector_operations=count)).status for count in vector_operations]


@pytest.fixture
def nights(tmp_path):
    made = Nights(tmp_path)
    assert made.run(USUAL).performance.gates[0].status == Status.SKIPPED
    return made


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bytes_read": 1101}, "k: bytes moved 2,000 -> 2,101"),
        ({"bytes_written": 1101}, "k: bytes moved 2,000 -> 2,101"),
        ({"vector_operations": 106}, "k: vector operations 100 -> 106"),
        ({"cube_operations": 106}, "k: cube operations 100 -> 106"),
        ({"scalar_operations": 106}, "k: scalar operations 100 -> 106"),
        ({"cores": 4, "busiest_load": 200}, "k: load of the busiest core 100 -> 200"),
        ({"name": "renamed", "bytes_read": 2000}, "all kernels: bytes moved 2,000 -> 3,000"),
    ],
)
def test_more_work_fails_the_case(nights, change, words):
    judged = nights.run(replace(USUAL, **change))
    assert judged.status == Status.FAILED
    assert words in judged.message


def test_a_large_kernel_does_not_hide_a_small_one(nights):
    large = KernelWork("large", bytes_read=10**9)
    nights.run(USUAL, large, accept="a new kernel")
    assert nights.run(replace(USUAL, bytes_read=3000), large).status == Status.FAILED


def test_small_rises_do_not_add_up_and_a_failure_does_not_become_the_standard(nights):
    assert nights.statuses(104, 108, 108, 105) == ["passed", "failed", "failed", "passed"]


def test_a_gain_is_kept(nights):
    assert nights.statuses(50, 100) == ["passed", "failed"]


def test_a_run_with_wrong_answers_sets_no_standard(nights):
    nights.run(KernelWork("k"), status=Status.FAILED)
    assert nights.statuses(100) == ["passed"]


def test_another_command_starts_afresh(nights):
    assert nights.run(replace(USUAL, bytes_read=9000), command="./main 9").status == Status.PASSED


def test_either_way_of_accepting_moves_the_standard(nights):
    assert nights.run(replace(USUAL, vector_operations=200), accept="exact division").status == Status.PASSED
    assert nights.statuses(200, 300) == ["passed", "failed"]
    history.accept(nights.folder, "demo", "ascend-emu", "case", "a guard against NaN")
    assert nights.statuses(300, 400) == ["passed", "failed"]
