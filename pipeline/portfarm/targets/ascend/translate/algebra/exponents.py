"""Sums of `exp(x - shift)`, which a softmax of one pass moves from one shift to another."""

from collections.abc import Iterator
from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.floats import add, call, mul, neg, real, sub
from portfarm.targets.ascend.translate.algebra.folds import reduction
from portfarm.targets.ascend.translate.algebra.logic import negate, select
from portfarm.targets.ascend.translate.algebra.rewrite import canonical, given, renamed
from portfarm.targets.ascend.translate.algebra.term import Term


@dataclass(frozen=True)
class Exponential:
    """`weight * exp(rate * (x - shift))`."""

    weight: Term
    rate: Term
    x: Term
    shift: Term

    def at(self, shift: Term) -> Term:
        return mul(self.weight, call("exp", mul(self.rate, sub(self.x, shift))))


def _factors(term: Term) -> Iterator[tuple[Term, Term]]:
    yield term, real(1)
    if term.op == "mul":
        yield term.args[0], term.args[1]
        yield term.args[1], term.args[0]


def exponentials(term: Term) -> Iterator[Exponential]:
    """Each way to read it as one."""
    for factor, weight in _factors(term):
        for power, rate in _factors(factor.args[0]) if factor.op == "call" and factor.data == "exp" else ():
            if power.op == "add" and power.args[1].op == "neg" and rate.invariant:
                yield Exponential(weight, rate, power.args[0], neg(power.args[1]))


def shifted(total: Term, rate: Term, old: Term, new: Term) -> Term | None:
    """`total * exp(rate * (old - new))`, where it is a sum of exponentials at the shift `old`."""
    if total is real(0):
        return total
    if total.op == "add":
        a, b = (shifted(part, rate, old, new) for part in total.args)
        return a and b and add(a, b)
    if total.op == "select":
        test, *arms = total.args
        a, b = (shifted(arm, rate, given(old, when), new) for arm, when in zip(arms, (test, negate(test)), strict=True))
        return a and b and select(test, a, b)
    if total.op == "reduce" and total.data == "add":
        body, guard, *over = renamed(total, old.free | new.free).args
        return (moved := shifted(body, rate, old, new)) and reduction("add", moved, guard, over)
    fitting = (each for each in exponentials(total) if each.rate is rate and canonical(each.shift) is canonical(old))
    return next((each.at(new) for each in fitting), None)


def reshifted(term: Term) -> Term:
    """A sum of `exp(x - m)`, times `exp(m - n)`, as a sum of `exp(x - n)`."""
    scales = (each for each in exponentials(term) if "reduce" in each.weight.ops and "pick" not in each.shift.ops)
    return next(filter(None, (shifted(each.weight, each.rate, each.x, each.shift) for each in scales)), term)
