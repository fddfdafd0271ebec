"""A guard as the limits of loops."""

from collections.abc import Sequence
from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.bounds import bound
from portfarm.targets.ascend.translate.algebra.integers import extreme
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, without
from portfarm.targets.ascend.translate.algebra.term import ZERO, Term, make
from portfarm.targets.ascend.translate.result import Refused


@dataclass(frozen=True)
class Loop:
    var: Term
    first: Term
    end: Term
    test: Term
    """What is left to ask in each iteration."""


def loop(var: Term, guard: Term) -> tuple[Loop, Term]:
    """The loop over `var`, and the part of `guard` that does not depend on it."""
    own = [part for part in conjuncts(guard) if var in part.free]
    first, end, tests = ZERO, var.extent, []
    for part in own:
        if (found := bound(part, var)) is None:
            tests.append(part)
        elif found.upper:
            end = found.limit if end is None else make("min", "int", (end, found.limit))
        else:
            first = extreme("max", first, found.limit)
    if end is None:
        raise Refused("how many elements it reduces has no limit that can be told beforehand")
    return Loop(var, first, end, both(*tests)), without(guard, own)


def loops(over: Sequence[Term], guard: Term) -> tuple[Term, list[Loop]]:
    """What can be asked before any loop, and the loops, outermost first."""
    found = []
    for var in reversed(over):
        inner, guard = loop(var, guard)
        found.append(inner)
    return guard, found[::-1]
