"""Conditions as limits on a variable."""

from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.integers import div
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.term import Term, affine


@dataclass(frozen=True)
class Bound:
    upper: bool
    limit: Term
    """The first value past the range, or the first in it. It may be negative."""


def bound(condition: Term, var: Term) -> Bound | None:
    """What `condition` means for `var`, where it is a limit on it."""
    parts = affine(condition.args[0], var) if condition.op == "ge" and var in condition.free else None
    if parts is None:
        return None
    slope, rest = parts
    if nonnegative(-slope - 1):
        return Bound(True, div(rest - slope, -slope))
    return Bound(False, div(slope - 1 - rest, slope)) if nonnegative(slope - 1) else None
