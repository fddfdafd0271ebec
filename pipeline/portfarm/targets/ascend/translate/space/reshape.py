"""Changes of variable. Each gives the same points in another form, or None where it does not apply."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations

from portfarm.targets.ascend.translate.algebra.bounds import bound, largest
from portfarm.targets.ascend.translate.algebra.integers import ceil_div, div, extreme, mod
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, ge, less, without
from portfarm.targets.ascend.translate.algebra.polynomials import size
from portfarm.targets.ascend.translate.algebra.proof import nonnegative, require
from portfarm.targets.ascend.translate.algebra.term import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    affine,
    around,
    contains,
    expand,
    find,
    variable,
)
from portfarm.targets.ascend.translate.space.space import Space

_MOST_CHANGES = 60


def _within(value: Term, var: Term) -> Term:
    return both(ge(value), TRUE if var.extent is None else less(value, var.extent))


def pin(space: Space) -> Space | None:
    """A variable that can take one value only."""
    for var in space.vars:
        if var.extent is ONE:
            return space.having({var: ZERO})
        for part in conjuncts(space.guard):
            parts = affine(part.args[0], var) if part.op == "eq" and "load" not in part.ops else None
            if parts and parts[0].number in (1, -1) and parts[1].free <= set(space.vars):
                value = -parts[1] * parts[0]
                return space.having({var: value}, where=_within(value, var))
    return None


def _neighbours(space: Space) -> Iterator[tuple[Term, Term]]:
    """Pairs that some index has as `low + high * extent of low`."""
    sums = find("sum", space.guard, *space.terms)
    for low, high in permutations(space.vars, 2):
        for term in sums:
            if low.extent is not None and low in term.args and high in term.args:
                a, b = around(term, low), around(term, high)
                if a and b and a[0] * low.extent is b[0]:
                    yield low, high
                    break


def merge(space: Space) -> Space | None:
    """Two variables that only ever count together, as threadIdx.x and blockIdx.x do."""
    for low, high in _neighbours(space):
        assert low.extent is not None
        whole = variable(f"{low.data[0]}+", high.extent and high.extent * low.extent)
        upper = div(whole, low.extent)
        merged = space.having({low: mod(whole, low.extent), high: upper}, whole)
        before, after = (len(find("div", each.guard, *each.terms)) for each in (space, merged))
        if after <= before and not any(contains(term, upper) for term in (merged.guard, *merged.terms)):
            return merged
    return None


def _shortened(space: Space, var: Term, limit: Term) -> Space:
    limit = extreme("max", ZERO, limit)
    shorter = variable(var.data[0], limit if var.extent is None else extreme("min", var.extent, limit))
    return space.having({var: shorter}, shorter)


def _as_limit(part: Term, var: Term) -> Term:
    """`var != x` at either end of its range."""
    parts = affine(part.args[0].args[0], var) if part.op == "not" and part.args[0].op == "eq" else None
    if parts and parts[0].number in (1, -1):
        value = -parts[1] * parts[0]
        if value is ZERO:
            return ge(var - 1)
        if value.invariant and nonnegative(value - var):
            return less(var, value)
    return part


def tighten(space: Space) -> Space | None:
    """A guard on one variable alone becomes its range."""
    own = [(part, var) for part in conjuncts(space.guard) for var in space.vars if part.free == {var}]
    limits = [(part, var, found) for part, var in own if (found := bound(_as_limit(part, var), var))]
    for part, var, found in sorted(limits, key=lambda each: not each[2].upper):
        if not found.limit.invariant:
            continue
        rest = replace(space, guard=without(space.guard, (part,)))
        if found.upper:
            return _shortened(rest, var, found.limit)
        first = extreme("max", ZERO, found.limit)
        later = variable(var.data[0], var.extent and extreme("max", ZERO, var.extent - first))
        return rest.having({var: later + first}, later)
    return None


def _divisions(space: Space) -> list[Term]:
    """Of a variable, in an address. Stores have their offsets as the first half of their terms."""
    loads = [term.args[0] for term in find("load", space.guard, *space.terms)]
    tests = [part for part in conjuncts(space.guard) if part.op == "eq"]
    found = find("div", *loads, *tests, *space.terms[: len(space.terms) // 2])
    usable = [term for term in found if term.args[0] in space.vars and term.args[1].invariant]
    return sorted(usable, key=lambda term: (term.args[1].number is not None, size(term.args[1])))


def split(space: Space) -> Space | None:
    """A variable that an address divides becomes the quotient and the remainder."""
    for var, by in (term.args for term in _divisions(space)):
        if nonnegative(by):
            low = variable(f"{var.data[0]}%", by)
            high = variable(f"{var.data[0]}/", var.extent and ceil_div(var.extent, by))
            return space.having({var: low + high * by}, low, high, where=_within(low + high * by, var))
    return None


def turn(space: Space) -> Space | None:
    """A variable that goes backwards through memory: in the first store, or else in every load."""
    stores = space.terms[: min(1, len(space.terms) // 2)]
    offsets = stores or [term.args[0] for term in find("load", *space.terms)]
    for var in space.vars:
        slopes = [affine(offset, var) for offset in offsets if var in offset.free]
        falling = (each and each[0].invariant and max(expand(each[0]).values()) < 0 for each in slopes)
        if var.extent is not None and slopes and all(falling):
            turned = variable(f"{var.data[0]}-", var.extent)
            return space.having({var: var.extent - 1 - turned}, turned)
    return None


def relax(space: Space) -> Space | None:
    """Gives an end to a loop whose limit also depends on other variables."""
    for var in (var for var in space.vars if var.extent is None):
        for part in conjuncts(space.guard):
            parts = affine(part.args[0], var) if part.op == "ge" and var in part.free else None
            if parts is None or not parts[0].invariant or not nonnegative(-parts[0]):
                continue
            require(ge(-parts[0] - 1), "a loop's step is zero")
            if (most := largest(parts[1])) is not None:
                return _shortened(space, var, div(most - parts[0], -parts[0]))
    return None


def settle(space: Space, *changes: Callable[[Space], Space | None]) -> Space:
    """Applies the first change that can be, until none can."""
    for _ in range(_MOST_CHANGES):
        changed = next(filter(None, (change(space) for change in changes)), None)
        if changed is None or changed.guard is FALSE:
            return changed or space
        space = changed
    return space


def reshape(space: Space) -> Space:
    return settle(space, pin, merge, tighten, split, relax, turn)


def unsplit(space: Space) -> Space:
    """Joins again the variables that were split at a constant."""
    for low, high in permutations(space.vars, 2):
        parts = affine(space.terms[0], low), affine(space.terms[0], high)
        guarded = any({low, high} == part.free for part in conjuncts(space.guard))
        adjacent = guarded or (parts[0] and parts[1] and low.extent and parts[0][0] * low.extent is parts[1][0])
        if low.extent and low.extent.number and high.extent and adjacent:
            whole = variable(f"{low.data[0]}+", high.extent * low.extent)
            joined = space.having({low: mod(whole, low.extent), high: div(whole, low.extent)}, whole)
            return unsplit(settle(joined, tighten))
    return space
