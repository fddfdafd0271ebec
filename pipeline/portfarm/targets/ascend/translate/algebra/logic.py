"""Conditions, and the choice between two values."""

import math
from collections.abc import Iterable
from functools import lru_cache

from portfarm.targets.ascend.translate.algebra.integers import extreme
from portfarm.targets.ascend.translate.algebra.proof import never_fails, nonnegative
from portfarm.targets.ascend.translate.algebra.term import (
    FALSE,
    TRUE,
    ZERO,
    Term,
    around,
    atoms_of,
    expand,
    make,
    ordered,
)


def _on_cases(term: Term, test: str) -> Term | None:
    """Takes a test of a choice between constants, as a `bool` widened to `int` is, back to its condition."""
    atoms = atoms_of(term)
    if len(atoms) != 1 or atoms[0].op != "select" or (parts := around(term, atoms[0])) is None:
        return None
    condition, *arms = atoms[0].args
    if any(arm.number is None for arm in arms):
        return None
    a, b = ((ge if test == "ge" else eq)(parts[0] * arm + parts[1]) for arm in arms)
    return select(condition, a, b)


def ge(term: Term) -> Term:
    """`term >= 0`."""
    if term.number is not None:
        return TRUE if term.number >= 0 else FALSE
    for atom in atoms_of(term):
        parts = around(term, atom) if atom.op in ("min", "max") and atom.free and "load" not in atom.ops else None
        if parts and parts[0].number:
            join = both if (atom.op == "min") == (parts[0].number > 0) else either
            return join(*(ge(parts[0] * each + parts[1]) for each in atom.args))
    if term.free and never_fails(term):
        return TRUE
    if term.free and never_fails(-term - 1):
        return FALSE
    return _on_cases(term, "ge") or make("ge", "bool", (term,))


def less(a: Term, b: Term) -> Term:
    return ge(b - a - 1)


def eq(term: Term) -> Term:
    """`term == 0`."""
    if term.number is not None:
        return TRUE if term is ZERO else FALSE
    if term.free and (never_fails(term - 1) or never_fails(-term - 1)):
        return FALSE
    parts = expand(term)
    if parts.pop((), 0) % math.gcd(*parts.values()):
        return FALSE
    positive = list(expand(term).values())[-1] > 0
    return _on_cases(term, "eq") or make("eq", "bool", (term if positive else -term,))


@lru_cache(maxsize=1 << 12)
def negate(term: Term) -> Term:
    if term.op == "constant":
        return FALSE if term.data else TRUE
    if term.op == "ge":
        return make("ge", "bool", (-term.args[0] - 1,))
    if term.op in ("and", "or"):
        return make("or" if term.op == "and" else "and", "bool", ordered(map(negate, term.args)))
    return term.args[0] if term.op == "not" else make("not", "bool", (term,))


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "and" else () if term is TRUE else (term,)


def _disjuncts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "or" else () if term is FALSE else (term,)


def both(*terms: Term) -> Term:
    parts = {part for term in terms for part in conjuncts(term)}
    if FALSE in parts or any(negate(part) in parts for part in parts):
        return FALSE
    for part in ordered(parts):
        if part.op == "or":
            if any(parts.issuperset(conjuncts(each)) for each in part.args):
                return both(*(parts - {part}))
            possible = [each for each in part.args if not parts.issuperset(conjuncts(negate(each)))]
            if len(possible) < len(part.args):
                return both(*(parts - {part}), either(*possible))
    return make("and", "bool", ordered(parts)) if len(parts) > 1 else next(iter(parts), TRUE)


def either(*terms: Term) -> Term:
    parts = ordered({part for term in terms for part in _disjuncts(term)})
    if len(parts) < 2:
        return next(iter(parts), FALSE)
    for index, a in enumerate(parts):
        for b in parts[:index]:
            if common := set(conjuncts(a)) & set(conjuncts(b)):
                joined = either(without(a, common), without(b, common))
                return either(both(*common, joined), *(part for part in parts if part not in (a, b)))
    return negate(both(*map(negate, parts)))


def without(condition: Term, known: Iterable[Term]) -> Term:
    return both(*set(conjuncts(condition)).difference(known))


def implies(known: Term, condition: Term) -> bool:
    if condition.op in ("and", "or") and condition not in conjuncts(known):
        return (all if condition.op == "and" else any)(implies(known, each) for each in condition.args)
    if condition is TRUE or condition in conjuncts(known):
        return True
    if condition.op != "ge":
        return False
    bounds = (each.args[0] for each in conjuncts(known) if each.op == "ge" and each.free & condition.free)
    return any(nonnegative(condition.args[0] - bound) for bound in bounds)


def _arm(term: Term, known: Term) -> Term:
    while term.op == "select":
        if set(conjuncts(known)).issuperset(conjuncts(term.args[0])):
            term = term.args[1]
        elif both(known, term.args[0]) is FALSE:
            term = term.args[2]
        else:
            break
    return term


def select(condition: Term, a: Term, b: Term) -> Term:
    if condition.op == "constant":
        return a if condition.data else b
    a, b = _arm(a, condition), _arm(b, negate(condition))
    if a is b or b.op == "undefined":
        return a
    if a.op == "undefined":
        return b
    if a.kind == "bool":
        return either(both(condition, a), both(negate(condition), b))
    if condition.op == "not":
        return select(negate(condition), b, a)
    if a.kind == "int" and condition.op == "ge":
        for op, difference in (("max", a - b), ("min", b - a)):
            if condition.args[0] in (difference, difference - 1):
                return extreme(op, a, b)
    return make("select", a.kind, (condition, a, b))
