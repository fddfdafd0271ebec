"""Limits on variables, and on the terms that are made of them."""

from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.integers import div, extreme
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.rewrite import substitute
from portfarm.targets.ascend.translate.algebra.term import ZERO, Term, affine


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


def largest(term: Term) -> Term | None:
    """An invariant that it never exceeds, where it is affine in its variables."""
    for var in sorted(term.free, key=lambda each: each.key):
        if (parts := affine(term, var)) is None or parts[0].free:
            return None
        if nonnegative(-parts[0]):
            term = parts[1]
        elif var.extent is None:
            return None
        else:
            term = substitute(term, {var: var.extent - 1}) if nonnegative(parts[0]) else _either_end(*parts, var.extent)
    return term if term.invariant else None


def _either_end(slope: Term, rest: Term, extent: Term) -> Term:
    return rest + extreme("max", ZERO, slope * (extent - 1))
