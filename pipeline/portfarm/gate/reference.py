"""Which stored run a gate on exact figures compares with."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from portfarm.history import PastResources, PastWork
from portfarm.model.performance import Gate
from portfarm.model.status import Status

_SHOWN = 5

Past = TypeVar("Past", PastResources, PastWork)


def reference_among(past: Sequence[Past], loses: Callable[[Past, Past], bool]) -> Past | None:
    """The last accepted run, or else the first, moved on by each later run that lost nothing. So gains are kept."""
    start = max((index for index, run in enumerate(past) if run.accepted), default=0)
    reference = past[start]
    if reference.status == Status.FAILED and not reference.accepted:
        return None
    for run in past[start + 1 :]:
        if run.kernels != reference.kernels and run.status != Status.FAILED and not loses(run, reference):
            reference = run
    return reference


def without_reference(name: str) -> Gate:
    return Gate(name, Status.UNVERIFIED, "the earliest stored run failed and none is accepted as a reference")


def judge_losses(name: str, losses: Sequence[str], started: str, otherwise: str, accept: str | None) -> Gate:
    """Fails on any loss since the run that `started` then, unless `accept` gives a reason."""
    since = f"the run of {started[:10]}"
    if not losses:
        return Gate(name, Status.PASSED, f"{otherwise} than {since}")
    more = [f"and {len(losses) - _SHOWN} more"] if len(losses) > _SHOWN else []
    message = f"worse than {since}: {'; '.join([*losses[:_SHOWN], *more])}"
    if reason := (accept or "").strip():
        return Gate(name, Status.PASSED, f"{message}, accepted: {reason}", accepted=reason)
    return Gate(name, Status.FAILED, message)
