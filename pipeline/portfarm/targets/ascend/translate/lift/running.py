"""Values that a loop keeps up together, as plain reductions: a rescaled sum, the place of a maximum, a running mean."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations

from portfarm.targets.ascend.translate.algebra.exponents import Exponential, exponentials, reshifted
from portfarm.targets.ascend.translate.algebra.floats import add, compare, fdiv, mul, real, sub, to_float
from portfarm.targets.ascend.translate.algebra.folds import as_extreme, combine, identity, operands, reduction
from portfarm.targets.ascend.translate.algebra.logic import both, negate, select
from portfarm.targets.ascend.translate.algebra.rewrite import given
from portfarm.targets.ascend.translate.algebra.term import ONE, Term, contains, find
from portfarm.targets.ascend.translate.lift.recurrences import CARRIED, accumulated
from portfarm.targets.ascend.translate.result import Refused


@dataclass(frozen=True)
class Carried:
    start: Term
    before: Term
    after: Term


class _Loop:
    def __init__(self, counter: Term, going: Term, *, every: bool = True) -> None:
        """`every` says that no iteration is skipped."""
        self.counter, self.going, self.every = counter, going, every

    def fresh(self, *terms: Term) -> bool:
        """Whether they owe nothing to an earlier iteration."""
        return all(term.data[0] is not self.counter for term in find("carried", *terms))

    def over(self, op: str, body: Term) -> Term:
        return reduction(op, body, self.going, (self.counter,))


def _branches(own: Term, other: Term) -> Iterator[tuple[Term, Term]]:
    """Both values, for each way that the choice in the first can go."""
    if own.op != "select":
        yield own, other
        return
    for condition, arm in ((own.args[0], own.args[1]), (negate(own.args[0]), own.args[2])):
        yield from _branches(arm, given(other, condition))


def _added(after: Term, own: Term, old: Term, new: Term) -> tuple[Term | None, list[Exponential]] | None:
    """The rate at which an iteration rescales the sum `own`, if it does, and the terms that it adds."""
    kept, *others = sorted(operands("add", after), key=lambda part: not contains(part, own))
    scale = next((each for each in exponentials(kept) if (each.weight, each.x, each.shift) == (own, old, new)), None)
    if scale is None and not (kept is own and new is old):
        return None
    rate = scale.rate if scale else None
    terms = [next((each for each in exponentials(part) if each.shift is new), None) for part in others]
    plain = (Exponential(part, rate or real(1), new, new) for part in others)
    return rate, [replace(each or other, shift=old) for each, other in zip(terms, plain, strict=True)]


def _rescaled(loop: _Loop, own: Carried, most: Carried, final: Term) -> Term | None:
    """`s = s * exp(m - new m) + w * exp(x - new m)`, as in a softmax of one pass."""
    if own.before.kind != "float" or most.before.kind != "float":
        return None
    ways = [_added(after, own.before, most.before, new) for after, new in _branches(own.after, most.after)]
    if not ways[0] or not ways[0][1]:
        return None
    terms, rate = ways[0][1], ways[0][1][0].rate
    if not all(way and way[0] in (None, rate) and way[1] == terms for way in ways):
        return None
    if not all(each.rate is rate and loop.fresh(each.weight, each.x) for each in terms):
        return None
    start = reshifted(Exponential(own.start, rate, most.start, final).at(final))
    total = loop.over("add", combine("add", *(each.at(final) for each in terms)))
    return total if own.start is real(0) else add(start, total)


def _place(loop: _Loop, own: Carried, most: Carried, final: Term) -> Term | None:
    """`if (x > m) m = x, at = i`: the first index with the extreme value."""
    if own.before.kind != "int" or own.after.op != "select" or most.after.op != "select":
        return None
    test, index, otherwise = own.after.args
    value, rising = most.after.args[1], index - loop.counter
    if most.after.args != (test, value, most.before) or otherwise is not own.before or test.op != "lt":
        return None
    if loop.counter in rising.free or not loop.fresh(value, index) or as_extreme(most.after) is most.after:
        return None
    first = loop.over("min", select(compare("feq", value, final), index, identity("min", "int")))
    moved = compare("lt", *((most.start, final) if test.args[1] is value else (final, most.start)))
    return select(moved, first, own.start)


def _mean_of(loop: _Loop, mean: Carried, counts: Sequence[Term]) -> Term | None:
    """The `x` of `m += (x - m) / count`."""
    if mean.start is real(0) and mean.after.op == "add" and mean.before in mean.after.args:
        step = mean.after.args[mean.after.args[0] is mean.before]
        value = step.args[0].args[0] if step.op == "fdiv" and step.args[0].op == "add" else None
        if value and loop.fresh(value) and any(step is fdiv(sub(value, mean.before), count) for count in counts):
            return value
    return None


def _welford(loop: _Loop, values: Sequence[Carried], totals: dict[Term, Term]) -> None:
    counts = [each.after for each in values if each.start is real(0) and each.after is add(each.before, 1)]
    if loop.every:
        counts.append(to_float(loop.counter + 1))
    for mean in values:
        if (value := _mean_of(loop, mean, counts)) is None:
            continue
        count = to_float(loop.over("add", ONE))
        final = totals[mean.before] = select(compare("lt", 0, count), fdiv(loop.over("add", value), count), real(0))
        old, new = sub(value, mean.before), sub(value, mean.after)
        for each in values:
            if each.after in (add(each.before, mul(old, new)), add(each.before, mul(new, old))):
                totals[each.before] = add(each.start, loop.over("add", mul(sub(value, final), sub(value, final))))


def _kahan(loop: _Loop, values: Sequence[Carried], totals: dict[Term, Term]) -> None:
    """The vector unit sums as a tree, which loses about as little."""
    for total, lost in permutations((each for each in values if each.before.kind == "float"), 2):
        step = total.after.args[1] if total.after.op == "add" else total.after
        value = step.args[0] if step.op == "add" else step
        kept = total.after is add(total.before, sub(value, lost.before))
        if (
            kept
            and lost.start is real(0)
            and loop.fresh(value)
            and lost.after is sub(sub(total.after, total.before), step)
        ):
            totals |= {total.before: add(total.start, loop.over("add", value)), lost.before: real(0)}


def _unguarded(loop: _Loop, values: Sequence[Carried]) -> tuple[_Loop, Sequence[Carried]]:
    """With a condition that all the updates are under as one on the iteration."""
    first = values[0].after
    for test in (first.args[0], negate(first.args[0])) if first.op == "select" and loop.fresh(first.args[0]) else ():
        if all(given(each.after, negate(test)) is each.before for each in values):
            inside = [replace(each, after=given(each.after, test)) for each in values]
            return _Loop(loop.counter, both(loop.going, test), every=False), inside
    return loop, values


def final_values(values: Sequence[Carried], counter: Term, going: Term) -> dict[Term, Term]:
    """What each has after the last iteration, by its `before`."""
    loop, totals = _Loop(counter, going), {}
    for each in values:
        with suppress(Refused):
            if loop.fresh(total := accumulated(each.start, each.before, each.after, counter, going)):
                totals[each.before] = total
    if len(totals) == len(values):
        return totals
    loop, values = _unguarded(loop, values)
    _welford(loop, values, totals)
    _kahan(loop, values, totals)
    for own in (each for each in values if each.before not in totals):
        others = (each for each in values if each.before in totals and contains(own.after, each.before))
        found = (form(loop, own, most, totals[most.before]) for most in others for form in (_rescaled, _place))
        if (result := next(filter(None, found), None)) is None:
            raise Refused(CARRIED)
        totals[own.before] = result
    return totals
