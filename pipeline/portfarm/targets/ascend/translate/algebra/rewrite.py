"""Putting terms in place of others."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence

from portfarm.targets.ascend.translate.algebra import floats, integers, logic
from portfarm.targets.ascend.translate.algebra.folds import combine, reduction
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, ZERO, Term, find, integer, make, variable

_BUILDERS: dict[str, Callable[..., Term]] = {
    "div": integers.div,
    "ge": logic.ge,
    "eq": logic.eq,
    "not": logic.negate,
    "and": logic.both,
    "or": logic.either,
    "select": logic.select,
    "neg": floats.neg,
    "mul": floats.mul,
    "fdiv": floats.fdiv,
    "to_float": floats.to_float,
    "to_int": floats.to_int,
}


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """`term` over other operands, simplified."""
    if tuple(args) == term.args:
        return term
    if term.op == "sum":
        products = (math.prod((args[index] for index in atoms), start=integer(factor)) for atoms, factor in term.data)
        return sum(products, ZERO)
    if term.op in _BUILDERS:
        return _BUILDERS[term.op](*args)
    if term.op in ("add", "max", "min"):
        return combine(term.op, *args)
    if term.op in integers.BITS:
        return integers.bits(term.op, *args)
    if term.op in ("lt", "le", "feq"):
        return floats.compare(term.op, *args)
    if term.op in ("round", "wrap"):
        return (floats.rounded if term.op == "round" else integers.wrap)(args[0], term.data)
    if term.op == "reduce":
        return reduction(term.data, args[0], args[1], args[2:])
    return make(term.op, term.kind, args, term.data)


def transform(root: Term, step: Callable[[Term, Callable[[Term], Term]], Term | None]) -> Term:
    """`step` gives a term's replacement, or None to have its operands transformed. Its second argument recurses."""
    done: dict[Term, Term] = {}

    def visit(term: Term) -> Term:
        if term not in done:
            done[term] = step(term, visit) or rebuild(term, [visit(arg) for arg in term.args])
        return done[term]

    return visit(root)


def substitute(root: Term, values: Mapping[Term, Term]) -> Term:
    """Gives variables other values, all at once."""
    values = {var: value for var, value in values.items() if var in root.free and var is not value}
    incoming = frozenset().union(*(value.free for value in values.values()))

    def step(term: Term, _: object) -> Term | None:
        if term.free.isdisjoint(values):
            return term
        if term.op == "reduce" and any(var in values or var in incoming for var in term.args[2:]):
            body, guard, *over = renamed(term, incoming | frozenset(values)).args
            return reduction(term.data, substitute(body, values), substitute(guard, values), over)
        return values.get(term)

    return transform(root, step)


def replace(root: Term, values: Mapping[Term, Term]) -> Term:
    """Puts terms in place of others that no reduction binds a variable of."""
    ops = {term.op for term in values}
    return transform(root, lambda term, _: term if term.ops.isdisjoint(ops) else values.get(term))


def renamed(term: Term, avoiding: frozenset[Term] = frozenset()) -> Term:
    """A reduction with standard names for its variables, so that the same reduction is always the same term."""
    body, guard, *over = term.args
    inner = (var for each in find("reduce", body, guard) for var in each.args[2:])
    taken = {var.data[0] for var in (*term.free, *avoiding, *inner)}
    names = (name for number in itertools.count() if (name := f"k{number}") not in taken)
    fresh = {var: variable(name, var.extent) for var, name in zip(over, names, strict=False)}
    return make("reduce", term.kind, (substitute(body, fresh), substitute(guard, fresh), *fresh.values()), term.data)


def canonical(root: Term) -> Term:
    """With every reduction `renamed`."""

    def step(term: Term, visit: Callable[[Term], Term]) -> Term | None:
        if term.op == "reduce":
            return renamed(make("reduce", term.kind, map(visit, term.args), term.data))
        return None if "reduce" in term.ops else term

    return transform(root, step)


def given(root: Term, known: Term) -> Term:
    """`root`, less the choices that `known` settles."""

    def step(term: Term, visit: Callable[[Term], Term]) -> Term | None:
        if term.kind == "bool":
            if logic.implies(known, term):
                return TRUE
            return FALSE if logic.implies(known, logic.negate(term)) else None
        if term.op == "reduce" and not known.free.isdisjoint(term.args[2:]):
            return visit(renamed(term, known.free))
        return None if term.ops & {"select", "reduce"} else term

    return root if known is TRUE else transform(root, step)
