"""Chooses the variable that each vector runs along, by what the copies from global memory would cost."""

import math
from collections.abc import Iterable, Sequence

from portfarm.targets.ascend.translate.algebra.folds import combine, identity, reduction
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, select, without
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.rewrite import transform
from portfarm.targets.ascend.translate.algebra.term import ONE, Term, affine, make, variable
from portfarm.targets.ascend.translate.plan.cases import cases, reads
from portfarm.targets.ascend.translate.plan.loops import loop
from portfarm.targets.ascend.translate.result import Refused
from portfarm.targets.ascend.translate.space.blocks import Block

SCATTERED = "its addresses follow no even stride, so that each element would need a scalar access of its own"
_LONG = 1000
"""Stands for an extent that only a launch tells."""
_START, _STRIDED = 32, 8
"""The cost of starting a copy, and of an element that is copied by itself, against that of one in a run."""
NO_VECTOR = variable("", ONE)


def length(var: Term) -> int:
    extent = var.extent
    if extent is not None and extent.op == "min":
        return min(each.number or _LONG for each in extent.args)
    return min(_LONG, max(1, extent.number or _LONG)) if extent else _LONG


def trips(over: Iterable[Term]) -> int:
    return math.prod(map(length, over))


def stride(offset: Term, var: Term) -> Term | None:
    """How far apart a vector's elements are, where that is even and forwards."""
    parts = affine(offset, var)
    return parts[0] if parts and parts[0].invariant and nonnegative(parts[0]) else None


def _access(offset: Term, var: Term, *, loads: bool = False) -> float:
    if var not in offset.free:
        return _START
    if loads and stride(-offset, var) is ONE:
        return _START + 2 * length(var)
    step = stride(offset, var)
    return math.inf if step is None else _START + length(var) * (1 if step is ONE else _STRIDED)


def _cost(terms: Sequence[Term], var: Term) -> float:
    total = _START + length(var) / _STRIDED
    for term in reads(*terms):
        if term.op == "load":
            total += _access(term.args[0], var, loads=True)
        elif var not in term.free:
            total += min(_costs_along(term).values())
        elif any(var in part.free and "load" not in part.ops for part in conjuncts(term.args[1])):
            return math.inf
        else:
            total += trips(term.args[2:]) * _cost(term.args[:2], var)
    return total


def _costs_along(total: Term) -> dict[Term, float]:
    over = total.args[2:]
    return {var: trips(over) / length(var) * _cost(total.args[:2], var) for var in over}


def choose(block: Block) -> Term:
    """The block's vector variable. With NO_VECTOR, only its reductions use vectors."""
    terms = (block.guard, *(store.value for store in block.stores))

    def cost(var: Term) -> float:
        stores = sum(_access(store.offset, var) for store in block.stores)
        return trips(block.vars) / length(var) * (stores + _cost(terms, var))

    best = min((*reversed(block.vars), NO_VECTOR), key=cost)
    if math.isinf(cost(best)):
        raise Refused(SCATTERED)
    return best


def _masked(op: str, body: Term, guard: Term, var: Term, over: Sequence[Term]) -> Term:
    """With what the guard asks of each element as a choice in the body."""
    tests = [part for part in conjuncts(guard) if var in part.free]
    asked = loop(var, guard)[0].test if var in over else both(*tests)
    body = select(asked, body, identity(op, body.kind))
    return reduction(op, arranged(body, var), arranged(without(guard, conjuncts(asked)), NO_VECTOR), over)


def arranged(root: Term, vector: Term) -> Term:
    """With each reduction ready to run. One that is the same all along `vector` has its own vector variable last."""

    def step(term: Term, _: object) -> Term | None:
        if term.op == "load":
            return make("load", term.kind, (arranged(term.args[0], NO_VECTOR),), term.data)
        if term.op != "reduce":
            return None if "reduce" in term.ops else term
        body, guard, *over = term.args
        var = vector
        if vector not in term.free:
            costs = _costs_along(term)
            var = min(over, key=costs.__getitem__)
            over = [*(each for each in over if each is not var), var]
        parts = (_masked(term.data, value, when, var, over) for when, (value,) in cases(guard, (body,), var))
        return combine(term.data, identity(term.data, term.kind), *parts)

    return transform(root, step)
