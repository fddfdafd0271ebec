"""Threads that join their parts of a softmax in pairs, each part a sum at its own maximum.

Until all have joined, a part is held as `under`: its sum with no shift, its shift and its rate. That sum would
overflow, but is never worked out. It only lets the joining be seen as an ordinary reduction.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from portfarm.targets.ascend.translate.algebra.exponents import Exponential, exponentials, shifted
from portfarm.targets.ascend.translate.algebra.floats import add
from portfarm.targets.ascend.translate.algebra.logic import select
from portfarm.targets.ascend.translate.algebra.rewrite import canonical
from portfarm.targets.ascend.translate.algebra.term import Term, make
from portfarm.targets.ascend.translate.lift.collectives import Collectives, Source

_NO_SHIFT = make("no shift", "float")


def _unshifted(total: Term, rate: Term, shift: Term, collectives: Collectives) -> Term | None:
    if total.op == "under":
        return total.args[0] if total.args[2] is rate and canonical(total.args[1]) is canonical(shift) else None
    if total.op == shift.op == "pick":
        done: dict[tuple[Term, Term], Term | None] = {}
        sources: list[Source] = []
        for ours, theirs in zip(total.data.each, shift.data.each, strict=True):
            if ours and theirs and ours[1] == theirs[1] and (ours[0], theirs[0]) not in done:
                done[ours[0], theirs[0]] = _unshifted(ours[0], rate, theirs[0], collectives)
            value = done.get((ours[0], theirs[0])) if ours and theirs and ours[1] == theirs[1] else None
            sources.append((value, ours[1]) if value else None)
        return collectives.pick("float", sources)
    return None if "pick" in total.ops else shifted(total, rate, shift, _NO_SHIFT)


def _branched(term: Term) -> Iterator[Exponential]:
    """`m < p ? s * exp(m - p) : s`, which is `s * exp(m - max(m, p))`."""
    if term.op == "select" and term.args[0].op in ("lt", "le"):
        test, yes, no = term.args
        larger = select(test, test.args[1], test.args[0])
        for scaled, plain, order in ((yes, no, test.args), (no, yes, test.args[::-1])):
            fitting = (each for each in exponentials(scaled) if (each.weight, each.x, each.shift) == (plain, *order))
            yield from (replace(each, shift=larger) for each in fitting)


def _part(term: Term, collectives: Collectives) -> tuple[Term, Exponential] | None:
    readings = (*exponentials(term), *_branched(term))
    found = ((_unshifted(each.weight, each.rate, each.x, collectives), each) for each in readings)
    return next(((total, each) for total, each in found if total), None)


def _held(total: Term, shift: Term, rate: Term) -> Term:
    whole = None if "pick" in total.ops | shift.ops else shifted(total, rate, _NO_SHIFT, shift)
    return whole or make("under", "float", (total, shift, rate))


def moved_whole(value: Term, move: Callable[[Term], Term]) -> Term:
    """Another thread's `value`, by `move`."""
    return _held(move(value.args[0]), move(value.args[1]), value.args[2]) if value.op == "under" else move(value)


def joined(term: Term, collectives: Collectives, known: Term) -> Term:
    """`term`, seen as `s * exp(m - n) + t * exp(p - n)` where it is one with a part from another thread."""
    if term.op != "add" or "pick" not in term.ops or "call" not in term.ops:
        return term
    a, b = (_part(side, collectives) for side in term.args)
    if not a or not b or (a[1].rate, a[1].shift) != (b[1].rate, b[1].shift):
        return term
    return _held(collectives.tidy(add(a[0], b[0]), known), collectives.tidy(a[1].shift, known), a[1].rate)
