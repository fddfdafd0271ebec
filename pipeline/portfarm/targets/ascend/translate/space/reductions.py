"""Joins the stages of a reduction, over iterations, lanes, warps and blocks, into one range of the data."""

from collections.abc import Callable
from dataclasses import replace

from portfarm.targets.ascend.translate.algebra import floats
from portfarm.targets.ascend.translate.algebra.folds import combine, identity, operands, reduction
from portfarm.targets.ascend.translate.algebra.logic import both, ge, negate, select
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.rewrite import given, renamed, transform
from portfarm.targets.ascend.translate.algebra.term import (
    FALSE,
    ONE,
    TRUE,
    Term,
    around,
    find,
    integer,
    variable,
    walk,
)
from portfarm.targets.ascend.translate.space.reroll import reroll
from portfarm.targets.ascend.translate.space.reshape import merge, pin, reshape, settle
from portfarm.targets.ascend.translate.space.space import Space


def _parts(op: str, term: Term) -> list[Term]:
    """What `op` combines, with `if (c) a += b` taken as `a + (c ? b : 0)`."""
    found = []
    for part in operands(op, term):
        if part.op != "select":
            found.append(part)
            continue
        condition, (a, b) = part.args[0], (_parts(op, arm) for arm in part.args[1:])
        common = [each for each in a if a.count(each) == b.count(each)]
        nothing = identity(op, part.kind)
        arms = (combine(op, nothing, *(each for each in arm if each not in common)) for arm in (a, b))
        found += [*common, select(condition, *arms)] if common else [part]
    return [part for part in found if part is not identity(op, term.kind)]


def _guarded(op: str, term: Term) -> tuple[Term, Term] | None:
    """The condition and the value of a choice between a value and nothing."""
    if term.op == "select":
        for condition, a, b in (term.args, (negate(term.args[0]), term.args[2], term.args[1])):
            if b is identity(op, term.kind):
                return condition, a
    return None


def scaled(term: Term, inner: Callable[[Term], bool]) -> tuple[Term, Callable[[Term], Term]] | None:
    """The one factor of a product that is `inner`, and a way to put another in its place."""
    if term.op in ("mul", "fdiv"):
        a, b = term.args
        if inner(a) and not inner(b):
            return a, lambda other: floats.arithmetic(term.op, other, b)
        if inner(b) and not inner(a) and term.op == "mul":
            return b, lambda other: floats.mul(a, other)
    if term.op == "sum" and len(atoms := list(filter(inner, term.args))) == 1:
        slope, rest = around(term, atoms[0]) or (term, term)
        if rest.number == 0:
            return atoms[0], lambda other: other * slope
    return None


def _has_range(op: str, term: Term, over: frozenset[Term]) -> bool:
    """Whether it is better reduced by itself."""
    if (guarded := _guarded(op, term)) and "load" not in guarded[0].ops:
        return True
    return not term.free & over or _is_stage(op, term, over)


def _is_stage(op: str, term: Term, over: frozenset[Term]) -> bool:
    if term.op == "reduce":
        return bool(term.data == op)
    if guarded := _guarded(op, term):
        return _is_stage(op, guarded[1], over)
    if op == "add" and (factor := scaled(term, lambda each: bool(each.free & over))):
        return _is_stage(op, factor[0], over)
    parts = _parts(op, term)
    return parts != [term] and any(_is_stage(op, part, over) for part in parts)


def fold(op: str, space: Space, known: Term) -> Term:
    """`op` over the one term of `space`, where `known` holds."""
    space = replace(space, guard=given(space.guard, known))
    body, over = given(space.terms[0], both(known, space.guard)), frozenset(space.vars)
    if space.guard is FALSE:
        return identity(op, body.kind)
    if body.op == "reduce" and body.data == op:
        inner, guard, *more = renamed(body, over | space.guard.free | known.free).args
        return fold(op, Space((*more, *space.vars), both(space.guard, guard), (inner,)), known)
    if guarded := _guarded(op, body):
        return fold(op, Space(space.vars, both(space.guard, guarded[0]), guarded[1:]), known)
    factor = scaled(body, lambda each: bool(each.free & over)) if op == "add" else None
    if factor and _is_stage(op, factor[0], over):
        return simplified(factor[1](fold(op, replace(space, terms=factor[:1]), known)), known)
    parts = _parts(op, body)
    lane = variable(f"lane{len(space.vars)}", integer(len(parts)))
    if len(parts) > 1 and (term := reroll(parts, lane)) is not None:
        return fold(op, Space((lane, *space.vars), space.guard, (term,)), known)
    if len(parts) > 1 and any(_has_range(op, part, over) for part in parts):
        return combine(op, *(fold(op, replace(space, terms=(part,)), known) for part in parts))
    return _over_data(op, replace(space, terms=(body,)), known)


def _padding(op: str, space: Space) -> Term | None:
    """A condition on the indices outside which the term adds nothing, as in a tile that is filled up with zeros."""
    (body,) = space.terms
    for choice in walk(body, into=lambda term: term.op != "reduce"):
        tests = find("ge", choice.args[0]) if choice.op == "select" and "load" not in choice.args[0].ops else ()
        for test in (*tests, *map(negate, tests)):
            if given(body, negate(test)) is identity(op, body.kind):
                return test
    return None


def _over_data(op: str, space: Space, known: Term) -> Term:
    space = settle(space, pin, merge)
    if (test := _padding(op, space)) is not None:
        return fold(op, replace(space, guard=both(space.guard, test)), known)
    space = reshape(space)
    times, guard = ONE, space.guard
    for var in space.vars:
        if not space.uses(var) and var.extent is not None:
            times *= var.extent
            guard = both(guard, TRUE if nonnegative(var.extent - 1) else ge(var.extent - 1))
    over = [var for var in space.vars if space.uses(var) or var.extent is None]
    total = reduction(op, simplified(space.terms[0], both(known, guard)), simplified(guard, known), over)
    total = renamed(total) if total.op == "reduce" and over else total
    if op != "add":
        return total
    return total * times if total.kind == "int" else floats.mul(total, floats.to_float(times))


def simplified(root: Term, known: Term) -> Term:
    """With each reduction over the data."""

    def step(term: Term, _: object) -> Term | None:
        if term.op != "reduce":
            return None if "reduce" in term.ops else term
        body, guard, *over = renamed(term, known.free).args
        return fold(term.data, Space(tuple(over), guard, (body,)), known)

    return transform(given(root, known), step)
