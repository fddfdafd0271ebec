"""The C library's functions, in terms of those that the vector unit has."""

import math
from collections.abc import Callable

from portfarm.targets.ascend.translate.algebra.floats import (
    FUNCTIONS,
    add,
    arithmetic,
    call,
    compare,
    fdiv,
    mul,
    neg,
    real,
    sub,
)
from portfarm.targets.ascend.translate.algebra.logic import both, either, negate, select
from portfarm.targets.ascend.translate.algebra.term import Term
from portfarm.targets.ascend.translate.result import Refused


def _log1p(x: Term) -> Term:
    """Corrects for the rounding of 1 + x."""
    whole = add(1, x)
    corrected = mul(call("log", whole), fdiv(x, sub(whole, 1)))
    return select(either(compare("feq", whole, 1), compare("feq", x, math.inf)), x, corrected)


def _expm1(x: Term) -> Term:
    series = real(1)
    for order in range(8, 1, -1):
        series = add(1, mul(mul(x, 1 / order), series))
    return select(compare("lt", call("abs", x), 0.5), mul(x, series), sub(call("exp", x), 1))


def _copysign(x: Term, sign: Term) -> Term:
    size = real(abs(x.data)) if x.op == "constant" else call("abs", x)
    return select(compare("lt", add(sign, fdiv(1, sign)), 0), neg(size), size)


def _pow(x: Term, y: Term) -> Term:
    if y.op == "constant" and y.data in (1, 2, 3, 4):
        return x if y.data == 1 else mul(_pow(x, real(y.data - 1)), x)
    return call("pow", x, y)


def _asinh(x: Term) -> Term:
    size, square = call("abs", x), mul(x, x)
    return _copysign(_log1p(add(size, fdiv(square, add(1, call("sqrt", add(1, square)))))), x)


def _atan2(y: Term, x: Term) -> Term:
    angle = select(compare("feq", y, 0), y, call("atan", fdiv(y, x)))
    return select(compare("lt", x, 0), add(angle, _copysign(real(math.pi), y)), angle)


_DERIVED: dict[str, Callable[..., Term]] = {
    "acosh": lambda x: _log1p(add(sub(x, 1), call("sqrt", mul(sub(x, 1), add(x, 1))))),
    "asinh": _asinh,
    "atan2": _atan2,
    "atanh": lambda x: mul(0.5, _log1p(fdiv(mul(2, x), sub(1, x)))),
    "cbrt": lambda x: _copysign(call("pow", call("abs", x), real(1 / 3)), x),
    "copysign": _copysign,
    "cospi": lambda x: call("cos", mul(call("fmod", x, real(2)), math.pi)),
    "exp10": lambda x: call("pow", real(10), x),
    "exp2": lambda x: call("pow", real(2), x),
    "expm1": _expm1,
    "fabs": lambda x: call("abs", x),
    "fdim": lambda x, y: select(compare("le", x, y), real(0), sub(x, y)),
    "fma": lambda a, b, c: add(mul(a, b), c),
    "fmuladd": lambda a, b, c: add(mul(a, b), c),
    "fmax": lambda a, b: arithmetic("max", a, b),
    "fmin": lambda a, b: arithmetic("min", a, b),
    "maxnum": lambda a, b: arithmetic("max", a, b),
    "minnum": lambda a, b: arithmetic("min", a, b),
    "hypot": lambda x, y: call("sqrt", add(mul(x, x), mul(y, y))),
    "log10": lambda x: fdiv(call("log", x), math.log(10)),
    "log1p": _log1p,
    "log2": lambda x: fdiv(call("log", x), math.log(2)),
    "nearbyint": lambda x: call("rint", x),
    "normcdf": lambda x: mul(0.5, call("erfc", mul(x, -math.sqrt(0.5)))),
    "pow": _pow,
    "rsqrt": lambda x: fdiv(1, call("sqrt", x)),
    "sinpi": lambda x: call("sin", mul(call("fmod", x, real(2)), math.pi)),
}


def function(called: str) -> Callable[..., Term] | None:
    """By its name in C, or in LLVM."""
    plain = called.split(".")[1] if called.startswith("llvm.") else called
    for name in (plain, plain.removesuffix("f")):
        if name in _DERIVED:
            return _DERIVED[name]
        if name in FUNCTIONS:
            return lambda *args, name=name: call(name, *args)
    return None


def classify(x: Term, classes: int | None) -> Term:
    """isnan, isinf and isfinite, by LLVM's masks."""
    if classes == 0b11:
        return negate(compare("feq", x, x))
    if classes not in (0b10_0000_0100, 0b01_1111_1000):
        raise Refused("it classifies a float in a way other than isnan, isinf and isfinite")
    return compare("feq" if classes & 0b100 else "lt", call("abs", x), math.inf)


def float_comparison(predicate: str, a: Term, b: Term) -> Term:
    ordered = {
        "oeq": lambda: compare("feq", a, b),
        "olt": lambda: compare("lt", a, b),
        "ole": lambda: compare("le", a, b),
        "ogt": lambda: compare("lt", b, a),
        "oge": lambda: compare("le", b, a),
        "one": lambda: either(compare("lt", a, b), compare("lt", b, a)),
        "ord": lambda: both(compare("feq", a, a), compare("feq", b, b)),
    }
    opposite = {"une": "oeq", "uge": "olt", "ugt": "ole", "ule": "ogt", "ult": "oge", "ueq": "one", "uno": "ord"}
    return ordered[predicate]() if predicate in ordered else negate(ordered[opposite[predicate]]())
