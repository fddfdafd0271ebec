"""Splits a range where a condition on the indices decides whether memory is read.

The vector unit works out both arms of a choice, so it would otherwise read what the kernel takes care not to.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from portfarm.targets.ascend.translate.algebra.bounds import bound
from portfarm.targets.ascend.translate.algebra.data import load
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, ge, implies, negate, select
from portfarm.targets.ascend.translate.algebra.rewrite import given, replace, transform
from portfarm.targets.ascend.translate.algebra.term import FALSE, Term, atoms_of, walk
from portfarm.targets.ascend.translate.result import Refused

_MOST_CASES = 64
_LOGIC = ("and", "or", "not")


def reads(*terms: Term) -> list[Term]:
    """The loads and the reductions, but for those within a reduction."""
    found = walk(*terms, into=lambda term: term.op != "reduce" and not term.ops.isdisjoint(("load", "reduce")))
    return [term for term in found if term.op in ("load", "reduce")]


@lru_cache(maxsize=1 << 12)
def certain(term: Term) -> frozenset[Term]:
    """The reads that it makes whichever way its choices go."""
    if term.op == "reduce":
        return frozenset((term,))
    if term.op in ("and", "or"):
        return frozenset.intersection(*map(certain, term.args))
    if term.op == "select":
        return certain(term.args[0]) | (certain(term.args[1]) & certain(term.args[2]))
    return frozenset((term,) if term.op == "load" else ()).union(*map(certain, term.args))


def unclamped(root: Term) -> Term:
    """With a load at an index that is clamped as a choice between two loads."""

    def step(term: Term, visit: Callable[[Term], Term]) -> Term | None:
        atoms = atoms_of(term.args[0]) if term.op == "load" else ()
        for clamp in (atom for atom in atoms if atom.op in ("min", "max") and atom.free and "load" not in atom.ops):
            a, b = (visit(load(term.data, replace(term.args[0], {clamp: arm}))) for arm in clamp.args)
            return select(ge((clamp.args[0] - clamp.args[1]) * (1 if clamp.op == "max" else -1)), a, b)
        return None if "load" in term.ops else term

    return transform(root, step)


def _tests(condition: Term) -> Iterator[Term]:
    return (term for term in walk(condition, into=lambda each: each.op in _LOGIC) if term.op not in _LOGIC)


def _outcomes(test: Term, var: Term) -> Sequence[Term]:
    """Conditions of which exactly one holds, and that each settle `test` and are a limit on `var`."""
    if var not in test.free or bound(test, var):
        return test, negate(test)
    if test.op == "eq" and bound(ge(test.args[0]), var):
        (term,) = test.args
        return ge(-term - 1), both(ge(term), ge(-term)), ge(term - 1)
    return ()


def _open_test(guard: Term, values: Sequence[Term], var: Term) -> Term | None:
    unsettled = [part for part in conjuncts(guard) if var in part.free and not bound(part, var)]
    safe = frozenset().union(*map(certain, values))
    varying = walk(*values, into=lambda term: var in term.free and term.op != "reduce")
    choices = (term for term in varying if term.op == "select" and var in term.free)
    conditions = [*unsettled, *(choice.args[0] for choice in choices if not safe.issuperset(reads(choice)))]
    return next((test for condition in conditions for test in _tests(condition) if _outcomes(test, var)), None)


def cases(guard: Term, values: Sequence[Term], var: Term) -> list[tuple[Term, list[Term]]]:
    """Guards that together are `guard`, each with what `values` come to there. `var` is the vector's index."""
    found: list[tuple[Term, list[Term]]] = []
    pending = [(guard, list(values))]
    for _ in range(4 * _MOST_CASES):
        if not pending:
            return found
        guard, terms = pending.pop()
        if (test := _open_test(guard, terms, var)) is None:
            found.append((guard, terms))
            continue
        for outcome in reversed(_outcomes(test, var)):
            settled = test if outcome is test or (outcome.op == "and" and test.op == "eq") else negate(test)
            narrower = both(given(guard, settled), outcome)
            if narrower is not FALSE and not any(implies(guard, negate(part)) for part in conjuncts(outcome)):
                pending.append((narrower, [given(term, both(settled, outcome)) for term in terms]))
    raise Refused("it has too many conditions on its indices")
