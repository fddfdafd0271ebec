"""What the emulator reports, and whom it blames."""

import re
import signal

import pytest

from support.emulated import Workbench


@pytest.fixture(scope="module")
def run(rocm, tmp_path_factory):
    bench = Workbench(rocm, tmp_path_factory.mktemp("failures"))
    bench.build("$HIPCC -DHIP_ENABLE_WARP_SYNC_BUILTINS failures.hip -o program")
    return lambda scenario: bench.run(f"./program {scenario}")


def test_many_launches_take_few_lines_and_a_fork_does_not_repeat_them(run):
    assert run("many_launches").trace == [
        {"event": "device", "name": "AMD Instinct MI300X"},
        {"event": "launch", "kernel": "idle", "count": 1},
        {"event": "launch", "kernel": "idle", "count": 99999},
    ]


@pytest.mark.parametrize(
    ("scenario", "death", "launches"), [("killed", signal.SIGKILL, 1), ("host_crash", signal.SIGSEGV, 3)]
)
def test_launches_survive_the_host_and_no_kernel_is_blamed(run, scenario, death, launches):
    ran = run(scenario)
    assert ran.exit_code == 128 + death
    assert sum(event["count"] for event in ran.events("launch")) == launches
    assert ran.events("fault", "gap") == []


@pytest.mark.parametrize(
    ("scenario", "detail"),
    [
        ("too_much_shared_memory", "asks for 98304 bytes of shared memory; 65536 are available"),
        ("opting_in_to_too_much", "asks for 98304 bytes of shared memory; 65536 are available"),
        ("too_many_threads", "asks for 1056 threads in a block; 1024 are available"),
        ("beyond_launch_bounds", "asks for 257 threads in a block; its launch bounds allow 256"),
        ("too_long_a_grid", "asks for 4294967296 threads along one dimension; 4294967295 are available"),
        ("empty_grid", "has an empty grid or block"),
    ],
)
def test_a_launch_beyond_the_cards_limits_does_not_run(run, scenario, detail):
    assert run(scenario).events("launch", "launch_error") == [
        {"event": "launch_error", "kernel": "idle", "detail": detail}
    ]


@pytest.mark.parametrize(
    ("scenario", "errors", "handled"),
    [
        ("error_ignored", 1, 0),
        ("error_read_only", 1, 0),
        ("error_read_after_another_was_lost", 2, 0),
        ("error_read_then_retried", 1, 1),
        ("error_returned_then_retried", 1, 1),
        ("errors_read_in_turn", 2, 2),
    ],
)
def test_a_launch_error_is_handled_only_if_it_is_read_and_a_launch_follows(run, scenario, errors, handled):
    ran = run(scenario)
    assert ran.output == "ok\n"
    assert (len(ran.events("launch_error")), len(ran.events("launch_error_handled"))) == (errors, handled)


@pytest.mark.parametrize(
    ("scenario", "kernel", "detail"),
    [
        ("null_pointer", "store", "failures.hip:22`: it made an illegal memory access at 0x0"),
        ("stack_overflow", "overflows", "illegal memory access"),
        ("assertion", "asserts", "`threadIdx.x < limit' failed"),
        ("trap", "traps", "it trapped"),
        ("wrong_mask", "wrongMask", "mask is not the active lanes"),
        ("spin_lock", "spinLock", "deadlock: a lane that has left a spin loop"),
        ("flag_never_set", "waitForFlag", "deadlock: every thread"),
    ],
)
def test_a_bug_in_device_code_is_a_fault(run, scenario, kernel, detail):
    ran = run(scenario)
    [fault] = ran.events("fault", "gap")
    assert (ran.exit_code, fault["event"], fault["kernel"]) == (134, "fault", kernel)
    assert detail in fault["detail"]
    assert fault["detail"] in ran.output
    assert scenario == "stack_overflow" or re.search(r"thread \(\d+, 0, 0\) at `\S*failures.hip:\d+`", fault["detail"])


@pytest.mark.parametrize(
    ("scenario", "detail"),
    [
        ("unknown_intrinsic", "llvm.amdgcn.mfma.f32.4x4x1f32"),
        ("unknown_assembly", '"v_not_b32 $0, $0"'),
        ("unknown_call", "hipGraphicsUnregisterResource"),
        ("flag_set_by_the_host", "waitForFlag spins, perhaps for the host"),
    ],
)
def test_what_the_emulator_lacks_is_a_named_gap(run, scenario, detail):
    ran = run(scenario)
    [gap] = ran.events("fault", "gap")
    assert (ran.exit_code, gap["event"]) == (70, "gap")
    assert detail in gap["detail"]


def test_a_gap_that_no_thread_reaches_does_no_harm(run):
    assert run("unknown_but_not_reached").output == "ok\n"


@pytest.mark.parametrize(("scenario", "budgets"), [("endless_kernel", 1), ("endless_host", 0)])
def test_a_time_out_is_the_farms_only_if_it_was_emulating(run, scenario, budgets):
    ran = run(scenario)
    assert (ran.exit_code, len(ran.events("budget"))) == (128 + signal.SIGTERM, budgets)
