"""Sums, maxima and minima: of two terms, and over a range."""

import math
from collections.abc import Sequence
from functools import cache

from portfarm.targets.ascend.translate.algebra.floats import arithmetic, real
from portfarm.targets.ascend.translate.algebra.integers import extreme
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, negate, select
from portfarm.targets.ascend.translate.algebra.term import FALSE, Kind, Term, expand, integer, make, polynomial

_INTEGER_IDENTITIES = {"add": 0, "max": -(1 << 31), "min": (1 << 31) - 1}
_FLOAT_IDENTITIES = {"add": 0.0, "max": -math.inf, "min": math.inf}


@cache
def identity(op: str, kind: Kind) -> Term:
    return integer(_INTEGER_IDENTITIES[op]) if kind == "int" else real(_FLOAT_IDENTITIES[op])


def combine(op: str, *terms: Term) -> Term:
    result = terms[0]
    for term in terms[1:]:
        if term.kind == "float":
            result = arithmetic(op, result, term)
        elif identity(op, "int") in (result, term):
            result = term if result is identity(op, "int") else result
        else:
            result = result + term if op == "add" else extreme(op, result, term)
    return result


def operands(op: str, term: Term) -> list[Term]:
    """What `op` combines to make `term`."""
    if op == "add" and term.op == "sum":
        return [polynomial({monomial: factor}) for monomial, factor in expand(term).items()]
    found, pending = [], [term]
    while pending:
        each = pending.pop()
        if each.op == op:
            pending += reversed(each.args)
        else:
            found.append(each)
    return found


def reduction(op: str, body: Term, guard: Term, over: Sequence[Term]) -> Term:
    """`op` of `body`, for each value of the variables `over` where `guard` holds."""
    if guard is FALSE or body is identity(op, body.kind):
        return identity(op, body.kind)
    if not over:
        return select(guard, body, identity(op, body.kind))
    return make("reduce", body.kind, (body, guard, *over), op)


def as_extreme(term: Term) -> Term:
    """A choice of the larger or the smaller of two values as max or min, which differ from it only for a NaN."""
    if term.op != "select":
        return term
    for condition, a, b in (term.args, (negate(term.args[0]), term.args[2], term.args[1])):
        for test in conjuncts(condition):
            if (op := _extreme_of(test, a, b)) is not None:
                others = both(*(each for each in conjuncts(condition) if each is not test))
                return select(others, combine(op, b, a), b)
    return term


def _extreme_of(test: Term, a: Term, b: Term) -> str | None:
    if test.op in ("lt", "le") and set(test.args) == {a, b}:
        return "min" if test.args[0] is a else "max"
    if test.op == "ge" and a.kind == "int":
        return {a - b: "max", a - b - 1: "max", b - a: "min", b - a - 1: "min"}.get(test.args[0])
    return None
