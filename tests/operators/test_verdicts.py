"""What an operator's outputs are judged to be. NumPy stands in for the device, so that any fault can be planted."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from portfarm.executors.host import Host
from portfarm.model.comparison import Baseline, Stale
from portfarm.model.machine import ToolchainInfo
from portfarm.model.observation import Completion, Observation, Trace
from portfarm.operators import tensors
from portfarm.operators.exchange import GUARD_BYTES
from portfarm.operators.reference import Home
from portfarm.operators.trials import trials
from portfarm.operators.verdict import judge_operator
from portfarm.run.operators import to_record
from support.operators import DOUBLE, case_from

_numbers = itertools.count()


def observe(folder, case, kernel, launches=1):
    """`kernel` gets x's values, and gives y's. Where it gives a masked array, those elements are left as they were."""
    folder = folder / f"run{next(_numbers)}"
    folder.mkdir()
    data = b"PFWHOLE1"
    for trial in trials(case.operator):
        x, y = (tensors.stored(trial, value) for value in trial.tensors)
        dtypes = [value.argument.dtype for value in trial.tensors]
        given = np.ma.asarray(kernel(tensors.decode(x, dtypes[0])))
        y = np.where(np.ma.getmaskarray(given), y, tensors.encode(given.data, dtypes[1]))
        for bits, dtype in zip((x, y), dtypes, strict=True):
            guard = tensors.poison(dtype, GUARD_BYTES // bits.itemsize).tobytes()
            data += guard + bits.tobytes() + guard
    (folder / "outputs").write_bytes(data)
    (folder / "log").touch()
    outputs = {"stdout": folder / "log", "outputs": folder / "outputs"}
    return Observation(Completion(0), Trace(launches={"k": launches}), outputs, folder / "log")


def judge(folder, case, kernel, baseline=None, **keys):
    if callable(baseline):
        baseline = Baseline("recorded", "cuda-gpu", "card", tuple(to_record(case, [observe(folder, case, baseline)])))
    observed = observe(folder, case, kernel) if callable(kernel) else kernel
    home = Home(Host(ToolchainInfo("none", "", "host"), {}), folder, ".", 60)
    return judge_operator(case, "hip", observed, baseline, home, **keys)


def twice(x):
    return 2 * x


def off_at(place, by):
    return lambda x: 2 * x + by * (np.arange(len(x)) == place)


def typed(folder, dtype, **changes):
    return case_from(folder, args={"x": f"{dtype}[n]", "y": f"out {dtype}[n]"}, **changes)


def test_every_element_of_a_large_output_counts_though_the_baseline_keeps_a_sample(tmp_path):
    case = case_from(tmp_path)
    right = judge(tmp_path, case, twice, twice)
    assert (right.status, right.message) == (
        "passed",
        "5,034 elements at 3 shapes agree with the reference, and the 4,130 that the baseline keeps with it too",
    )
    for place in range(2000, 2006):
        wrong = judge(tmp_path, case, off_at(place, 1e-5), twice)
        assert (wrong.status, wrong.operator.failing_shape) == ("failed", "n=5000")
        assert f"1 of 5,000 elements differ from the reference, first y[{place}]" in wrong.message


def test_the_smallest_failing_shape_is_named(tmp_path):
    verdict = judge(tmp_path, case_from(tmp_path), off_at(32, 1))
    assert verdict.message.startswith("fails at n=33, the smallest shape that does: 1 of 33 elements")
    assert verdict.message.endswith("it also fails at n=5000")


@pytest.mark.parametrize(
    ("dtype", "within", "beyond"), [("float32", 9e-7, 4e-6), ("float16", 4e-4, 3e-3), ("bfloat16", 3e-3, 2e-2)]
)
def test_the_default_tolerances(tmp_path, dtype, within, beyond):
    case = typed(tmp_path, dtype)
    statuses = [judge(tmp_path, case, lambda x, by=by: 2 * x * (1 + by)).status for by in (within, beyond)]
    assert statuses == ["passed", "failed"]


def test_a_long_sum_may_be_in_any_order_and_may_not_lose_a_term(tmp_path):
    args = {"x": "float32[n]", "y": "out float32[1]"}
    keys = {"args": args, "reference": {"y": "sum(x)"}, "shapes": None}

    def in_order(x):
        return np.cumsum(x, dtype=np.float32)[-1:]

    assert judge(tmp_path, case_from(tmp_path, **keys), in_order).status == "failed"
    case = case_from(tmp_path, **keys, sum_of="n")
    assert judge(tmp_path, case, in_order).status == "passed"
    assert judge(tmp_path, case, lambda x: in_order(x[:300_000])).operator.failing_shape == "n=300007"


def test_integers_compare_exactly_however_large(tmp_path):
    args = {"x": "int64[n] from 2**61 to 2**61 + 9", "y": "out int64[n]"}
    case = case_from(tmp_path, args=args)
    assert [judge(tmp_path, case, kernel).status for kernel in (twice, off_at(0, 1))] == ["passed", "failed"]


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "int32", "int8"])
def test_writing_nothing_fails_even_where_the_baseline_did_the_same(tmp_path, dtype):
    def idle(x):
        return np.ma.masked_all_like(x)

    verdict = judge(tmp_path, typed(tmp_path, dtype, reference=None), idle, idle)
    assert verdict.status == "failed"
    assert "never written" in verdict.message
    assert "the baseline confirms nothing" in verdict.message


def test_with_no_reference_the_baseline_is_kept_whole_and_decides(tmp_path):
    case = case_from(tmp_path, reference=None)
    assert judge(tmp_path, case, twice, twice).message == "5,034 elements at 3 shapes agree with the baseline"
    assert all(judge(tmp_path, case, off_at(place, 1), twice).status == "failed" for place in range(2000, 2006))
    assert judge(tmp_path, case, twice).status == "unverified"
    assert judge(tmp_path, case, twice, Stale("k.cu changed")).status == "error"


def test_the_reference_outranks_a_baseline_that_is_wrong_or_stale(tmp_path):
    case, wrong = case_from(tmp_path), off_at(0, 1)
    assert judge(tmp_path, case, wrong, wrong).status == "failed"
    for baseline, note in ((wrong, "confirms nothing, as it fails at n=1"), (Stale("k.cu changed"), "k.cu changed")):
        verdict = judge(tmp_path, case, twice, baseline)
        assert (verdict.status, note in verdict.message) == ("passed", True)


def test_a_port_must_agree_with_the_baseline_too(tmp_path):
    verdict = judge(tmp_path, case_from(tmp_path, rtol=0, atol=0.1), off_at(0, 0.07), off_at(0, -0.07))
    assert (verdict.status, "differ from the baseline" in verdict.message) == ("failed", True)


@pytest.mark.parametrize(
    ("reference", "later", "status"),
    [
        (None, [twice], "passed"),
        (None, [], "unverified"),
        (None, [twice, off_at(0, 1)], "unverified"),
        (DOUBLE["reference"], [twice, off_at(0, 1)], "failed"),
    ],
)
def test_the_baselines_own_runs_must_bear_it_out(tmp_path, reference, later, status):
    case = case_from(tmp_path, reference=reference)
    runs = [observe(tmp_path, case, kernel) for kernel in (twice, *later)]
    assert judge(tmp_path, case, runs[0], Baseline.live("cuda-gpu", runs), is_baseline=True).status == status


def test_what_shows_nothing_does_not_pass(tmp_path):
    case = case_from(tmp_path)
    assert judge(tmp_path, case, observe(tmp_path, case, twice, launches=0)).status == "unverified"
    assert judge(tmp_path, case_from(tmp_path, reference={"y": "x * nan"}), lambda x: x * np.nan).status == "unverified"
    run = observe(tmp_path, case, twice)
    assert judge(tmp_path, case, replace(run, trace=replace(run.trace, gaps=("no such call",)))).status == "error"
    assert judge(tmp_path, case, replace(run, trace=replace(run.trace, faults=("a race",)))).status == "failed"
    run.outputs["outputs"].write_bytes(run.outputs["outputs"].read_bytes()[:-1])
    assert "fails at n=5000" in judge(tmp_path, case, run).message


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return {'y': x + x}", "agree with the reference"),
        ("return x[:1]", "gives the shape (1,) for y at n=33, where (33,) is declared"),
        ("return None", "must return real numbers for y"),
        ("return x + x if n < 9 else 1 // 0", "its reference r.py:f fails at n=33: ZeroDivisionError"),
    ],
)
def test_a_reference_in_python(tmp_path, body, said):
    (tmp_path / "r.py").write_text(f"def f(n, x):\n    {body}\n")
    verdict = judge(tmp_path, case_from(tmp_path, reference="r.py:f"), twice)
    assert (said in verdict.message, verdict.status == "passed") == (True, "agree" in said), verdict.message
