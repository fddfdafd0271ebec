"""Holds each case's counted work against its past. It comes after the cache, so that a cached result is held too."""

from dataclasses import replace

from portfarm import history
from portfarm.gate import check_work
from portfarm.model.performance import Performance
from portfarm.model.results import Result
from portfarm.model.status import Status, worst
from portfarm.run.plan import RunOptions


def with_work_gate(result: Result, options: RunOptions) -> Result:
    if options.history is None or not history.has_sound_work(result):
        return result
    past = history.work_past(options.history, result.project, result.lane, result.variant, result.case)
    gate = check_work(result.work, [run for run in past if run.command == result.command], options.accept)
    result = replace(result, performance=Performance(gates=(gate,)))
    if gate.status in (Status.PASSED, Status.SKIPPED):
        return result
    message = f"its work: {gate.message}\n{result.message}"
    return replace(result, status=worst([result.status, gate.status]), message=message)
