"""Decides a case's status. Every way to `passed` ends in `_weigh`."""

from collections.abc import Sequence

from portfarm.compare.delegated import Referee
from portfarm.compare.health import Health, examine
from portfarm.compare.imported import with_parts
from portfarm.compare.outputs import compare_outputs
from portfarm.model.comparison import Baseline, Comparison, Stale, Verdict
from portfarm.model.observation import Observation
from portfarm.model.project import Case
from portfarm.model.status import Status

Ruling = tuple[Status, str]


def judge(
    case: Case,
    observed: Observation,
    baseline: Baseline | Stale | None,
    *,
    is_baseline: bool = False,
    emulated: bool = False,
    referee: Referee | None = None,
    copies: Comparison | None = None,
) -> Verdict:
    """With `is_baseline`, `observed` is a run of the original, and `baseline` its live runs or its recording.

    `copies` says that what came back from the device agrees. It counts only where the outputs say nothing.
    """
    own = examine(case, observed)
    runs = baseline.runs if isinstance(baseline, Baseline) else ()
    originals = [own if run == observed else examine(case, run) for run in runs]
    usable = bool(runs) and not any(health.gap or health.failure or health.skip for health in originals)
    # A port that fails its own check is compared all the same, since the differences show where it went wrong.
    comparisons = compare_outputs(case, observed, runs, referee) if usable and _is_complete(case, observed, own) else ()
    if copies and not own.self_check and {each.outcome for each in comparisons} == {"nothing"}:
        comparisons += (copies,)

    if own.gap:
        status, message = Status.ERROR, own.gap
    elif isinstance(baseline, Stale):
        status, message = Status.ERROR, _stale(baseline, own)
    elif emulated and usable and observed.completion.out_of_memory:
        status, message = Status.ERROR, "ran out of memory under emulation, where the host holds the device's memory"
    elif own.failure:
        status, message = Status.FAILED, _failure(own, originals, comparisons, is_baseline=is_baseline)
        if emulated and observed.completion.timed_out:
            message += "; emulation is slow, so it may need a longer `timeout`, or a smaller size under `emulated`"
    elif not usable:
        live = isinstance(baseline, Baseline) and baseline.kind == "live"
        status, message = _without_baseline(own, originals, is_baseline=is_baseline, live=live)
    else:
        status, message = _shortfall(own, originals) or _weigh(own, originals[0], comparisons)
        if status == Status.PASSED and observed in runs and (emulated or len(runs) == 1):
            status, message = Status.UNVERIFIED, f"{_ran(own)}, but it is its own only baseline"
    whole = Verdict(status, message, own.self_check, comparisons)
    return with_parts(case, whole, own, originals, is_baseline=is_baseline)


def _is_complete(case: Case, run: Observation, health: Health) -> bool:
    cut_short = run.completion.timed_out or run.completion.flooded or run.completion.out_of_memory
    written = all(name in run.outputs and run.outputs[name].is_file() for name in case.files)
    return written and not (cut_short or health.gap or health.skip)


def _stale(baseline: Stale, own: Health) -> str:
    also = f"; this run also failed: {own.failure}" if own.failure else ""
    return f"the recorded baseline is stale: {baseline.reason}; record it again with `portfarm baseline`{also}"


def _broken(originals: Sequence[Health]) -> str | None:
    failures = [health.failure for health in originals if health.failure and not health.gap]
    if failures:
        share = f" in {len(failures)} of {len(originals)} runs" if len(failures) < len(originals) else ""
        return f"broken original{share}: {failures[0]}"
    skips = sum(bool(health.skip) for health in originals)
    return f"broken original: it skips in {skips} of {len(originals)} runs" if 0 < skips < len(originals) else None


def _failure(own: Health, originals: Sequence[Health], comparisons: Sequence[Comparison], *, is_baseline: bool) -> str:
    if is_baseline:
        return f"broken original: {own.failure}"
    broken = _broken(originals)
    notes = [own.failure, broken and f"the baseline is a {broken}", _messages(comparisons, "mismatch")]
    return "; ".join(filter(None, notes))


def _ran(own: Health) -> str:
    if own.skip:
        return f"skipped ({own.skip})"
    checked = " and its own check passed" if own.report.passed else ""
    return f"ran cleanly{checked}" if own.launched else f"launched no kernel{checked}"


def _without_baseline(own: Health, originals: Sequence[Health], *, is_baseline: bool, live: bool) -> Ruling:
    """For a sound run whose baseline is missing, broken or skipped."""
    gap = next((health.gap for health in originals if health.gap), None)
    if broken := _broken(originals):
        if is_baseline and live:
            return Status.FAILED, broken
        return Status.UNVERIFIED, f"{_ran(own)}, but the baseline confirms nothing, being a {broken}"
    if gap:
        status = Status.ERROR if is_baseline and live else Status.UNVERIFIED
        return status, f"{_ran(own)}, but the baseline could not be run: {gap}"
    if own.skip and (originals or is_baseline):
        return Status.SKIPPED, f"the program skips{'' if is_baseline else ', as on the baseline'}: {own.skip}"
    if originals:
        return Status.UNVERIFIED, f"{_ran(own)}, but the baseline skips: {originals[0].skip}"
    return Status.UNVERIFIED, f"{_ran(own)}, but there is no baseline to compare with"


def _shortfall(own: Health, originals: Sequence[Health]) -> Ruling | None:
    """What a sound run left undone that the baseline did."""
    if own.skip:
        return Status.FAILED, f"skips where the baseline ran: {own.skip}"
    if own.report.skips > max(health.report.skips for health in originals):
        return Status.FAILED, f"skips a part that the baseline ran: `{own.report.skipped}`"
    if not own.launched and any(health.launched for health in originals):
        return Status.FAILED, "launched no kernel, where the baseline did"
    return None


def _weigh(own: Health, original: Health, comparisons: Sequence[Comparison]) -> Ruling:
    if differences := _messages(comparisons, "mismatch"):
        return Status.FAILED, differences
    if variations := _messages(comparisons, "unstable"):
        return Status.UNVERIFIED, variations
    if original.report.passed and not own.report.passed:
        return Status.FAILED, f"did not print the baseline's `{original.report.passed}`"
    if not (own.launched and original.launched):
        who = "the baseline launched" if own.launched else "launched"
        return Status.UNVERIFIED, f"{who} no kernel, so agreeing says nothing about the device"
    both_passed = own.report.passed and original.report.passed
    notes = [_messages(comparisons, "match"), "its own check passed" if both_passed else None]
    if any(notes):
        notes += [comparison.widened for comparison in comparisons]
        return Status.PASSED, "; ".join(filter(None, notes))
    if own.report.skipped:
        return Status.SKIPPED, f"the program skips, as on the baseline: `{own.report.skipped}`"
    return Status.UNVERIFIED, f"ran cleanly, with nothing left to compare: {_messages(comparisons, 'nothing')}"


def _messages(comparisons: Sequence[Comparison], outcome: str) -> str:
    return "; ".join(f"{each.output}: {each.message}" for each in comparisons if each.outcome == outcome)
