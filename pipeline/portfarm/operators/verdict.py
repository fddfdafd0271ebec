"""Decides an operator's status on one lane. The only way to `passed` is the end of `_weigh`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from portfarm.compare import examine
from portfarm.errors import ProjectError
from portfarm.model.comparison import Baseline, Stale, Verdict
from portfarm.model.observation import Observation
from portfarm.model.operator import Operator, OperatorOutcome
from portfarm.model.project import Case
from portfarm.model.status import Status
from portfarm.operators import reference
from portfarm.operators.driver import OUTPUTS
from portfarm.operators.exchange import Returned, read_outputs
from portfarm.operators.measure import Measurement, measure
from portfarm.operators.tensors import Array
from portfarm.operators.trials import trials


@dataclass(frozen=True)
class _Findings:
    """Of one run."""

    measurements: list[Measurement]
    faults: dict[str, str]
    """By shape, the smallest first."""
    launched: bool


def judge_operator(
    case: Case,
    target: str,
    observed: Observation,
    baseline: Baseline | Stale | None,
    home: reference.Home,
    *,
    is_baseline: bool = False,
) -> Verdict:
    """With `is_baseline`, `observed` is the first of the runs in `baseline`, and the others must bear it out."""
    operator = case.operator
    assert operator
    if gap := examine(case, observed).gap:
        return Verdict(Status.ERROR, gap)
    if isinstance(baseline, Stale) and not operator.has_reference:
        message = f"the recorded baseline is stale: {baseline.reason}; record it again with `portfarm baseline`"
        return Verdict(Status.ERROR, message)
    try:
        truth = reference.expected(operator, home) if operator.has_reference else None
    except ProjectError as error:
        return Verdict(Status.FAILED, str(error))

    runs = baseline.runs if isinstance(baseline, Baseline) else ()
    doubt = _doubt(case, operator, runs[is_baseline:], truth, runs[0]) if runs[is_baseline:] else None
    compared = runs[0] if runs and not (is_baseline or doubt) else None
    own = _examine(case, operator, observed, truth, compared)
    code = operator.on(target)
    described = operator.function or "; ".join(f"{name} = {text}" for name, text in operator.formulas.items())
    measured = tuple(each.measured for each in own.measurements)
    smallest, is_wrong = next(iter(own.faults), None), any(each.shape in own.faults for each in measured)
    outcome = OperatorOutcome(code.kernel, code.language, described or None, measured, smallest, is_wrong)

    if own.faults:
        status, message = Status.FAILED, f"{'broken original: ' * is_baseline}{_failure(own, operator)}"
    elif is_baseline and doubt:
        status, message = Status.FAILED if truth else Status.UNVERIFIED, f"another of its runs {doubt}"
    else:
        status, message = _weigh(own, operator, repeats=len(runs) if is_baseline else 0)
    notes = [f"the baseline confirms nothing, as it {doubt}"] if doubt and not is_baseline else []
    if isinstance(baseline, Stale):
        notes.append(f"the reference stands in for the recorded baseline, which is stale: {baseline.reason}")
    return Verdict(status, "\n".join([message, *notes]), operator=outcome)


def _doubt(
    case: Case,
    operator: Operator,
    runs: Sequence[Observation],
    truth: Sequence[Mapping[str, Array]] | None,
    first: Observation,
) -> str | None:
    """What is wrong with the baseline's own runs. With no reference, they must agree with one another."""
    for run in {run.outputs.get(OUTPUTS): run for run in runs}.values():
        if gap := examine(case, run).gap:
            return f"could not be run: {gap}"
        found = _examine(case, operator, run, truth, None if truth else first)
        if found.faults:
            return _failure(found, operator)
        if not found.launched:
            return "launched no kernel"
    return None


def _examine(
    case: Case,
    operator: Operator,
    run: Observation,
    truth: Sequence[Mapping[str, Array]] | None,
    original: Observation | None,
) -> _Findings:
    health, every = examine(case, run), trials(operator)
    returned = read_outputs(operator, run.outputs.get(OUTPUTS))
    theirs: Sequence[Returned] = read_outputs(operator, original.outputs.get(OUTPUTS)) if original else ()
    measurements, faults = [], {}
    for number, (trial, own) in enumerate(zip(every, returned, strict=False)):
        found = [
            measure(
                trial,
                value,
                own.outputs[value.argument.name],
                truth[number][value.argument.name] if truth else None,
                theirs[number].outputs[value.argument.name] if number < len(theirs) else None,
            )
            for value in trial.outputs
        ]
        measurements += found
        if problems := [*own.trespasses, *(each.measured.fault for each in found if each.measured.fault)]:
            faults[trial.label] = "; ".join(problems[:3])
    if len(returned) < len(every):
        faults[every[len(returned)].label] = health.failure or "it ended without writing its outputs"
    elif health.failure:
        faults["some shape"] = health.failure
    return _Findings(measurements, faults, health.launched)


def _failure(found: _Findings, operator: Operator) -> str:
    (shape, fault), *others = found.faults.items()
    more = f"\nit also fails at {'; '.join(shape for shape, _ in others[:8])}" if others else ""
    smallest = ", the smallest shape that does" if len(operator.shapes) > 1 and shape != "some shape" else ""
    return f"fails at {shape}{smallest}: {fault}{more}"


def _weigh(own: _Findings, operator: Operator, repeats: int) -> tuple[Status, str]:
    """For a run with no fault. `repeats`: it is the baseline, and so many runs of it agree."""
    if not own.launched:
        return Status.UNVERIFIED, "launched no kernel, so its outputs say nothing about the device"
    count, shapes = sum(each.measured.elements for each in own.measurements), len(operator.shapes)
    elements = f"{count:,} element{'s' * (count > 1)} at {shapes} shape{'s' * (shapes > 1)}"
    shared = sum(each.against_baseline for each in own.measurements)
    if not (operator.has_reference or shared or repeats > 1):
        return Status.UNVERIFIED, f"wrote {elements}, but there is no reference or baseline to compare them with"
    if not any(each.informative for each in own.measurements):
        return Status.UNVERIFIED, f"all {elements} are NaN, so agreeing says nothing"
    if not operator.has_reference:
        return Status.PASSED, f"{elements} agree {'with the baseline' if shared else f'over {repeats} runs'}"
    also = " and the baseline" if shared == count else f", and the {shared:,} that the baseline keeps with it too"
    return Status.PASSED, f"{elements} agree with the reference{also if shared else ''}"
