"""The translator's simplifications and changes of variable, against plain enumeration."""

import itertools
import math
import operator
from collections import Counter

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from portfarm.targets.ascend.translate.algebra import integers, logic, rewrite
from portfarm.targets.ascend.translate.algebra.data import INT, Field, argument
from portfarm.targets.ascend.translate.algebra.proof import conditions, nonnegative
from portfarm.targets.ascend.translate.algebra.term import integer, variable
from portfarm.targets.ascend.translate.space.reshape import reshape
from portfarm.targets.ascend.translate.space.space import Space

N = argument(Field(0, 0, "n"), INT)
VARS = (variable("a", integer(4)), variable("b", integer(6)), variable("c", N))


def truncated(a, b):
    return abs(a) // abs(b) * (1 if a * b >= 0 else -1) if b else 0


OPERATIONS = {
    **integers.BITS,
    "div": truncated,
    "min": min,
    "max": max,
    "ge": lambda a: a >= 0,
    "eq": lambda a: a == 0,
    "not": operator.not_,
    "and": lambda *parts: all(parts),
    "or": lambda *parts: any(parts),
    "select": lambda test, a, b: a if test else b,
}


def evaluate(term, at):
    if term in at or term.op == "constant":
        return at.get(term, term.data)
    args = [evaluate(arg, at) for arg in term.args]
    if term.op == "sum":
        return sum(factor * math.prod(args[index] for index in atoms) for atoms, factor in term.data)
    return OPERATIONS[term.op](*args)


def points(over, n):
    for values in itertools.product(*(range(evaluate(var.extent, {N: n})) for var in over)):
        yield {N: n, **dict(zip(over, values, strict=True))}


leaves = st.sampled_from([*VARS, N]) | st.integers(-3, 13).map(integer)
divisors = st.sampled_from([N, *map(integer, (1, 2, 3, 4, 8, 24))])
trees = st.recursive(
    leaves,
    lambda inner: (
        st.tuples(st.sampled_from(["+", "-", "*", "min", "max"]), inner, inner)
        | st.tuples(st.sampled_from(["/", "%"]), inner, divisors)
        | st.tuples(st.sampled_from(["&", ">>"]), inner, st.sampled_from([1, 3, 5]).map(integer))
        | st.tuples(st.sampled_from(["<", "==", "< or ==", "< and !="]), inner, inner, inner, inner)
    ),
    max_leaves=10,
)
FORMS = {
    "+": (operator.add, operator.add),
    "-": (operator.sub, operator.sub),
    "*": (operator.mul, operator.mul),
    "/": (integers.div, truncated),
    "%": (integers.mod, lambda a, b: a - truncated(a, b) * b),
    "min": (lambda a, b: integers.extreme("min", a, b), min),
    "max": (lambda a, b: integers.extreme("max", a, b), max),
    "&": (lambda a, b: integers.bits("and_bits", a, b), operator.and_),
    ">>": (lambda a, b: integers.bits("shr", a, b), operator.rshift),
    "<": (lambda a, b, c, d: logic.select(logic.less(a, b), c, d), lambda a, b, c, d: c if a < b else d),
    "==": (lambda a, b, c, d: logic.select(logic.eq(a - b), c, d), lambda a, b, c, d: c if a == b else d),
    "< or ==": (
        lambda a, b, c, d: logic.select(logic.either(logic.less(a, b), logic.eq(a - c)), c, d),
        lambda a, b, c, d: c if a < b or a == c else d,
    ),
    "< and !=": (
        lambda a, b, c, d: logic.select(logic.both(logic.less(a, b), logic.negate(logic.eq(b - d))), c, d),
        lambda a, b, c, d: c if a < b and b != d else d,
    ),
}


def built(tree):
    return FORMS[tree[0]][0](*map(built, tree[1:])) if isinstance(tree, tuple) else tree


def direct(tree, at):
    if isinstance(tree, tuple):
        return FORMS[tree[0]][1](*(direct(each, at) for each in tree[1:]))
    return evaluate(tree, at)


@settings(max_examples=200)
@given(trees, trees, st.integers(1, 5))
def test_simplifying_keeps_the_value_and_a_proof_holds(tree, other, n):
    with conditions():
        term, known = built(tree), logic.ge(built(other))
        proved, narrowed = nonnegative(term), rewrite.given(term, known)
    for at in points(VARS, n):
        assert evaluate(term, at) == direct(tree, at)
        assert evaluate(term, at) >= 0 or not proved
        assert direct(other, at) < 0 or evaluate(narrowed, at) == direct(tree, at)


strides = st.sampled_from([integer(0), integer(1), integer(4), integer(6), integer(24), N, N * 4])


@settings(max_examples=150)
@given(st.tuples(strides, strides, strides), divisors, st.integers(0, 40), st.integers(0, 5), trees, st.integers(1, 5))
def test_reshaping_keeps_each_point_once(steps, by, limit, first, test, n):
    index = sum((step * var for step, var in zip(steps, VARS, strict=True)), integer(0))
    with conditions() as needed:
        guard = logic.both(logic.less(index, N + limit), logic.ge(index - first), logic.ge(built(test) + 1))
        before = Space(VARS, guard, (integers.div(index, by) * 50 + integers.mod(index, by), index))
        after = reshape(before)
    assume(all(evaluate(condition, {N: n}) for condition in needed))

    def values(space):
        inside = (at for at in points(space.vars, n) if evaluate(space.guard, at))
        return Counter(tuple(evaluate(term, at) for term in space.terms) for at in inside)

    assert values(after) == values(before)
