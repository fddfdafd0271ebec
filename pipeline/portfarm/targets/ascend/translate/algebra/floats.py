"""Floating-point terms. All are computed in float; a narrower type shows as a rounding."""

import math
import operator
from collections.abc import Callable

import numpy as np

from portfarm.targets.ascend.translate.algebra.data import Element
from portfarm.targets.ascend.translate.algebra.logic import select
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, Term, integer, make

FUNCTIONS = frozenset(
    str.split(
        "abs acos asin atan ceil cos cosh erf erfc exp floor fmod log pow rint round sin sinh sqrt tan tanh trunc"
    )
)
"""Those that the vector unit has."""
_ARITHMETIC: dict[str, Callable[[np.float32, np.float32], np.float32]] = {
    "add": operator.add,
    "mul": operator.mul,
    "fdiv": operator.truediv,
    "max": np.fmax,
    "min": np.fmin,
}
_NEUTRAL = {"add": 0.0, "mul": 1.0, "fdiv": 1.0, "max": -math.inf, "min": math.inf}
_COMPARISONS = {"lt": operator.lt, "le": operator.le, "feq": operator.eq}


def real(value: Term | float) -> Term:
    if isinstance(value, Term):
        return value
    with np.errstate(over="ignore"):
        return make("constant", "float", data=float(np.float32(value)))


def arithmetic(op: str, left: Term | float, right: Term | float) -> Term:
    a, b = real(left), real(right)
    if a.op == b.op == "constant":
        with np.errstate(all="ignore"):
            return real(float(_ARITHMETIC[op](np.float32(a.data), np.float32(b.data))))
    if b is real(_NEUTRAL[op]) or (a is b and op in ("max", "min")):
        return a
    return b if a is real(_NEUTRAL[op]) and op != "fdiv" else make(op, "float", (a, b))


def add(a: Term | float, b: Term | float) -> Term:
    return arithmetic("add", a, b)


def sub(a: Term | float, b: Term | float) -> Term:
    return add(a, neg(real(b)))


def mul(a: Term | float, b: Term | float) -> Term:
    return arithmetic("mul", a, b)


def fdiv(a: Term | float, b: Term | float) -> Term:
    return arithmetic("fdiv", a, b)


def neg(a: Term) -> Term:
    if a.op == "constant":
        return real(-a.data)
    return a.args[0] if a.op == "neg" else make("neg", "float", (a,))


def call(name: str, *args: Term) -> Term:
    return make("call", "float", args, name)


def compare(op: str, left: Term | float, right: Term | float) -> Term:
    """`op` is lt, le or feq. Each is false of a NaN."""
    a, b = real(left), real(right)
    if a.op == b.op == "constant":
        return TRUE if _COMPARISONS[op](a.data, b.data) else FALSE
    return make(op, "bool", (a, b))


def rounded(a: Term, element: Element) -> Term:
    if element.size >= 4 or a.op == "undefined" or exact_in(a, element):
        return a
    return make("round", "float", (a,), element)


def exact_in(a: Term, element: Element) -> bool:
    if a.op == "constant":
        return not math.isfinite(a.data) or (abs(a.data) <= 256 and float(a.data * 16).is_integer() and _short(a.data))
    if a.op in ("neg", "max", "min", "select"):
        return all(exact_in(arg, element) for arg in a.args[-2:])
    held = (
        a.data.element if a.op == "load" else a.data[1] if a.op == "argument" else a.data if a.op == "round" else None
    )
    return held == element


def _short(number: float) -> bool:
    """It has at most eight significant bits."""
    return (math.frexp(number)[0] * 256).is_integer()


def to_float(a: Term) -> Term:
    if a.op == "select" and a.args[1].op == a.args[2].op == "constant":
        return select(a.args[0], to_float(a.args[1]), to_float(a.args[2]))
    return real(a.data) if a.op == "constant" else make("to_float", "float", (a,))


def to_int(a: Term) -> Term:
    return integer(int(a.data)) if a.op == "constant" and math.isfinite(a.data) else make("to_int", "int", (a,))
