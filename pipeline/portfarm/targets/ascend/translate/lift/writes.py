"""A store made by many threads and iterations, and which of them wrote a given address."""

from dataclasses import dataclass, replace
from itertools import product

from portfarm.targets.ascend.translate.algebra.bounds import bound, largest
from portfarm.targets.ascend.translate.algebra.data import Element
from portfarm.targets.ascend.translate.algebra.folds import reduction
from portfarm.targets.ascend.translate.algebra.integers import div
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, eq, ge, less, without
from portfarm.targets.ascend.translate.algebra.polynomials import size
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.rewrite import given, substitute
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, ZERO, Term, affine, find, integer, variable
from portfarm.targets.ascend.translate.result import Place


@dataclass(frozen=True)
class Write:
    """For each value of `vars` where `guard` holds, the element at `offset` gets `value`."""

    vars: tuple[Term, ...]
    guard: Term
    offset: Term
    value: Term
    element: Element | None
    """None where bytes are cleared."""
    place: Place | None
    fold: str | None = None
    """How an atomic operation combines it with what is there."""

    def having(self, values: dict[Term, Term], *added: Term) -> "Write":
        """With `values` in place of some variables."""
        guard, offset, value = (substitute(term, values) for term in (self.guard, self.offset, self.value))
        kept = tuple(var for var in self.vars if var not in values)
        return replace(self, vars=kept + added, guard=guard, offset=offset, value=value)


@dataclass(frozen=True)
class Match:
    reached: Term
    """Whether the address is among those that the store's offset can take."""
    guard: Term
    value: Term


def digits(term: Term, over: tuple[Term, ...], target: Term) -> tuple[dict[Term, Term], Term] | None:
    """The one value of the variables that makes `term` equal `target`, and the condition that there is one."""
    strides, base = {}, term
    for var in over:
        if var in term.free:
            if (parts := affine(base, var)) is None or parts[0].free:
                return None
            strides[var], base = parts
    order = sorted(strides, key=lambda var: size(strides[var]))
    reach = ZERO
    for var in order:
        if not nonnegative(strides[var] - reach - 1) or (var.extent is None and var is not order[-1]):
            return None
        reach += strides[var] * ((var.extent or integer(1)) - 1)
    rest = target - base
    values, found = {}, [ge(rest) if order else eq(rest)]
    if found[0] is FALSE:
        return dict.fromkeys(order, ZERO), FALSE
    for var in reversed(order):
        values[var] = div(rest, strides[var])
        rest -= values[var] * strides[var]
        found += [] if var.extent is None else [less(values[var], var.extent)]
    return values, both(*found, eq(rest))


def pinned(write: Write) -> Write:
    """Less the variables that the guard leaves one value, as `threadIdx.x == 0` does."""
    for part in conjuncts(write.guard):
        if part.op == "eq" and part.free and part.free <= set(write.vars) and "load" not in part.ops:
            for term in (part.args[0], -part.args[0]):
                solved = digits(term, write.vars, ZERO)
                if solved and all(value.number is not None for value in solved[0].values()):
                    return pinned(replace(write.having(solved[0]), guard=_where(write, *solved)))
    return write


def _where(write: Write, values: dict[Term, Term], condition: Term) -> Term:
    return both(substitute(write.guard, values), condition)


def gathered(write: Write) -> Write:
    """Atomic operations, as one for each address."""
    write = _in_digits(pinned(write))
    assert write.fold
    together = [var for var in write.vars if var not in write.offset.free]
    inside = [part for part in conjuncts(write.guard) if part.free & set(together)]
    total = reduction(write.fold, write.value, both(*inside), together)
    apart = tuple(var for var in write.vars if var not in together)
    return replace(write, vars=apart, guard=without(write.guard, inside), value=total)


def _counted(write: Write) -> Write:
    """With a range for each loop that a constant ends, as one that fills a tile."""
    for var, part in product(write.vars, conjuncts(write.guard)):
        parts = affine(part.args[0], var) if var.extent is None and part.op == "ge" else None
        most = largest(parts[1]) if parts and (parts[0].number or 0) < 0 else None
        if parts and most and (most.number or 0) > 0:
            ranged = variable(f"{var.data[0]}<", div(most, -parts[0]) + 1)
            return _counted(write.having({var: ranged}, ranged))
    return write


def _in_digits(write: Write) -> Write:
    """Cuts each variable that the offset divides by a constant."""
    for term in find("div", write.offset):
        var, by = term.args
        extent = var.extent.number if var in write.vars and var.extent else None
        if extent and by.number and extent % by.number == 0:
            low, high = variable(f"{var.data[0]}%", by), variable(f"{var.data[0]}/", integer(extent // by.number))
            return _in_digits(write.having({var: low + high * by}, low, high))
    return write


def _ranged(offset: Term, known: Term) -> dict[Term, Term]:
    """For each loop's counter that `known` keeps below a constant, a variable with that range."""
    limits = ((var, bound(part, var)) for part in conjuncts(known) for var in part.free & offset.free)
    return {
        var: variable(f"{var.data[0]}'", found.limit)
        for var, found in limits
        if var.extent is None and found and found.upper and (found.limit.number or 0) > 0
    }


def match(write: Write, offset: Term, known: Term) -> Match | None:
    """What `write` left at `offset`, for a reader where `known` holds. None where that cannot be told."""
    write, ranged = _in_digits(_counted(pinned(write))), _ranged(offset, known)
    if (solved := digits(write.offset, write.vars, substitute(offset, ranged))) is None:
        return None
    values, reached = solved
    if reached is not FALSE and (write.value.free | write.guard.free) & (set(write.vars) - values.keys()):
        return None
    back = {twin: var for var, twin in ranged.items()}
    found = (reached, substitute(write.guard, values), substitute(write.value, values))
    return Match(*(substitute(term, back) for term in found))


def own_match(write: Write, offset: Term, thread: tuple[Term, ...], known: Term, *, sure: bool = False) -> Match | None:
    """Where the reading thread itself came to the store. Planning sees to it that no other thread stores there.

    With `sure`, the element is known to be that thread's, since it stores to it later.
    """
    counters = tuple(var for var in write.vars if var not in thread)
    if write.offset is offset and not counters:
        return Match(TRUE, write.guard, write.value)
    if (found := match(replace(write, vars=counters), offset, known)) is None:
        return None
    ranges = (part for part in conjuncts(found.guard) if "load" not in part.ops and not sure)
    return found if given(both(found.reached, *ranges), known) is TRUE else None


def misses(write: Write, offset: Term, element: Element) -> bool:
    """Whether the reading thread's own store is to a neighbour, as in an unrolled loop."""
    gap = offset - write.offset
    return write.element == element and gap.invariant and gap is not ZERO
