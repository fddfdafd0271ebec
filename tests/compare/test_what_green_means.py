"""One test for each rule of what `passed` means."""

from dataclasses import replace

import pytest

from portfarm.compare import judge
from portfarm.model.comparison import Mask, Stale
from portfarm.model.observation import Trace
from portfarm.model.status import Status
from support.observations import CASE, LAUNCHED


def test_a_stale_baseline_is_an_error(runs):
    verdict = judge(CASE, runs.run("PASS"), Stale("src/a.cu changed"))
    assert verdict.status == Status.ERROR
    assert "src/a.cu changed" in verdict.message


@pytest.mark.parametrize(
    "broken",
    [{"code": 1}, {"code": 139}, {"stderr": "FAILED"}, {"trace": replace(LAUNCHED, launch_errors=("k: too big",))}],
)
def test_a_baseline_that_fails_confirms_nothing_and_is_a_broken_original(runs, broken):
    original = runs.run("sum 1", **broken)
    baseline = runs.baseline("sum 1", original)
    port = judge(CASE, runs.run("sum 1"), baseline)
    assert port.status == Status.UNVERIFIED
    assert "broken original in 1 of 2 runs" in port.message
    for observed in baseline.runs:
        itself = judge(CASE, observed, baseline, is_baseline=True)
        assert itself.status == Status.FAILED
        assert itself.message.startswith("broken original")


def test_a_port_that_fails_just_as_the_original_does_still_fails(runs):
    verdict = runs.judge_stdout("sum 1\nFAIL", "sum 1\nFAIL")
    assert verdict.status == Status.FAILED
    assert "broken original" in verdict.message


def test_a_port_fails_if_it_skips_where_the_baseline_ran(runs):
    verdict = judge(CASE, runs.run("SKIP: no support", trace=Trace()), runs.baseline("sum 1"))
    assert (verdict.status, verdict.self_check) == (Status.FAILED, "skip")
    assert "skips where the baseline ran" in verdict.message


def test_a_port_fails_if_a_launch_failed_and_the_program_ignored_it(runs):
    port = runs.run("PASS", trace=replace(LAUNCHED, launch_errors=("scan: 2048 threads",)))
    verdict = judge(CASE, port, runs.baseline("PASS"))
    assert verdict.status == Status.FAILED
    assert "ignored it: scan: 2048 threads" in verdict.message


@pytest.mark.parametrize("idle", [Trace(), Trace(launches={"k": 0})])
def test_a_case_that_launched_no_kernel_is_never_passed(runs, idle):
    busy, first, second = runs.run("PASS"), runs.run("PASS", trace=idle), runs.run("PASS", trace=idle)
    assert judge(CASE, first, runs.baseline(busy)).status == Status.FAILED
    assert judge(CASE, first, runs.baseline(second)).status == Status.UNVERIFIED
    assert judge(CASE, busy, runs.baseline(second)).status == Status.UNVERIFIED
    assert judge(CASE, first, runs.baseline(first, second), is_baseline=True).status == Status.UNVERIFIED


def test_a_retry_never_erases_a_failure(runs):
    assert runs.judge_stdout("FAIL\nretrying\nPASS", "FAIL\nretrying\nPASS").status == Status.FAILED
    baseline = runs.baseline("FAIL", "PASS", "PASS", "PASS", "PASS")
    assert judge(CASE, baseline.runs[-1], baseline, is_baseline=True).status == Status.FAILED


def test_only_times_rates_and_the_devices_identity_are_masked_and_each_mask_is_shown(runs):
    port = runs.run("on Card B: sum 7 in 900.1 ms, 0.2 GB/s", trace=replace(LAUNCHED, devices=("Card B",)))
    verdict = judge(CASE, port, runs.baseline("on Card A: sum 7 in 1.5 us, 80 GB/s"))
    assert verdict.status == Status.PASSED
    assert verdict.comparisons[0].masks == (
        Mask(1, "Card A", "device", "baseline", 3),
        Mask(1, "1.5 us", "time", "baseline", 20),
        Mask(1, "80 GB/s", "rate", "baseline", 28),
        Mask(1, "Card B", "device", "port", 3),
        Mask(1, "900.1 ms", "time", "port", 20),
        Mask(1, "0.2 GB/s", "rate", "port", 30),
    )


@pytest.mark.parametrize("values", [("17", "18"), ("1.5", "2.5"), ("red", "blue"), ("1.5", "nan"), ("1 2", "1")])
def test_a_value_is_never_masked_just_because_it_varies(runs, values):
    outputs = [f"PASS\nwinner {value}\n" for value in values]
    for port in outputs:
        verdict = runs.judge_stdout(port, *outputs)
        assert verdict.status == Status.UNVERIFIED
        assert "line 2" in verdict.message
        assert "ignore: ['^winner']" in verdict.message
    assert runs.judge_stdout("PASS\nwinner 0", *outputs, ignore=("^winner",)).status == Status.PASSED


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Running 100 iterations\nAverage kernel time: 12 us\nDone.",
        "Process 0 ended",
        "  0: sm_90",
        "scale = 1.0",
        "method set to = 0",
    ],
)
def test_with_nothing_left_to_compare_the_result_is_unverified(runs, output):
    verdict = runs.judge_stdout(output, output)
    assert verdict.status == Status.UNVERIFIED
    assert "nothing left to compare" in verdict.message


def test_floats_compare_under_rtol_and_atol_by_default_a_millionth(runs):
    assert runs.judge_stdout("x 1000.000900", "x 1000.000000").status == Status.PASSED
    assert runs.judge_stdout("x 1000.001100", "x 1000.000000").status == Status.FAILED
    assert runs.judge_stdout("x 9e-07", "x 0.0").status == Status.PASSED
    assert runs.judge_stdout("x 2e-06", "x 0.0").status == Status.FAILED
    assert runs.judge_stdout("x 1.09", "x 1.0", rtol=0.1).status == Status.PASSED
    assert runs.judge_stdout("x 1.09", "x 1.0", atol=0.1).status == Status.PASSED


def test_the_baselines_spread_widens_the_tolerance_visibly(runs):
    noisy = [f"sum {value}" for value in ("100.000000", "100.001000", "99.999500", "100.000200", "100.000000")]
    verdict = runs.judge_stdout("sum 100.003000", *noisy)
    assert verdict.status == Status.PASSED
    assert "at most by 0.004 (line 1)" in verdict.comparisons[0].widened
    assert "widened" in verdict.message
    assert runs.judge_stdout("sum 100.005000", *noisy).status == Status.FAILED


def test_a_near_miss_reports_the_tolerance_that_would_pass(runs):
    port, baseline = "a 100.003000\nb 0.000020", "a 100.000000\nb 0.000000"
    assert "`rtol: 3.1e-05` and `atol: 2.1e-05` would pass" in runs.judge_stdout(port, baseline).message
    assert runs.judge_stdout(port, baseline, rtol=3.1e-5, atol=2.1e-5).status == Status.PASSED
    assert "near miss" not in runs.judge_stdout("a 150.0", "a 100.0").message


@pytest.mark.parametrize(
    ("expected", "actual", "status"),
    [
        ("1.234", "1.235", Status.PASSED),
        ("1.234", "1.236", Status.FAILED),
        ("1.23", "1.24", Status.FAILED),
        ("0.0123", "0.0124", Status.FAILED),
        ("0.01234", "0.01235", Status.PASSED),
        ("1.234e+10", "1.235e+10", Status.PASSED),
        ("1e+06", "2e+06", Status.FAILED),
        ("1000", "1000.4", Status.FAILED),
        ("0.5", "0.499999", Status.PASSED),
    ],
)
def test_one_unit_of_slack_in_the_last_digit_needs_four_significant_digits(runs, expected, actual, status):
    assert runs.judge_stdout(f"x {actual}", f"x {expected}", rtol=0, atol=0).status == status


@pytest.mark.parametrize("number", [7, 123456789, 2**64, 10**400])
def test_two_integers_compare_exactly(runs, number):
    verdict = runs.judge_stdout(f"sum {number + 1}", f"sum {number}", rtol=0.5, atol=5)
    assert verdict.status == Status.FAILED
    assert "near miss" not in verdict.message


@pytest.mark.parametrize("number", ["0", "1.5", "inf"])
def test_nan_never_equals_a_number(runs, number):
    assert runs.judge_stdout("x nan", f"x {number}", atol=float("inf")).status == Status.FAILED
    assert runs.judge_stdout(f"x {number}", "x nan", atol=float("inf")).status == Status.FAILED
