"""Finds the loop behind copies of a term, as `float4` and unrolling by hand leave them."""

from collections.abc import Sequence

from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, without
from portfarm.targets.ascend.translate.algebra.rewrite import rebuild, substitute
from portfarm.targets.ascend.translate.algebra.term import Term, integer


def _general(first: Term, second: Term, lane: Term, done: dict[tuple[Term, Term], Term | None]) -> Term | None:
    if first is second:
        return first
    if (first, second) not in done:
        done[first, second] = _differing(first, second, lane, done)
    return done[first, second]


def _differing(first: Term, second: Term, lane: Term, done: dict[tuple[Term, Term], Term | None]) -> Term | None:
    if first.kind == second.kind == "int" and (second - first).invariant:
        return first + (second - first) * lane
    if first.op == second.op == "and" and (common := set(conjuncts(first)) & set(conjuncts(second))):
        rest = _general(without(first, common), without(second, common), lane, done)
        return rest and both(*common, rest)
    if (first.op, first.data, len(first.args)) != (second.op, second.data, len(second.args)) or not first.args:
        return None
    args = [_general(a, b, lane, done) for a, b in zip(first.args, second.args, strict=True)]
    return rebuild(first, list(filter(None, args))) if all(args) else None


def reroll(copies: Sequence[Term], lane: Term) -> Term | None:
    """The term that is each of `copies` in turn as `lane` counts up."""
    term = _general(copies[0], copies[1], lane, {})
    if term is None or any(substitute(term, {lane: integer(at)}) is not copy for at, copy in enumerate(copies)):
        return None
    return term
