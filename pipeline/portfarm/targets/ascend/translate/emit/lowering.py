"""The integer operations that the vector unit lacks, in terms of those that it has."""

import math
from functools import reduce

from portfarm.targets.ascend.translate.algebra.data import INT, whole
from portfarm.targets.ascend.translate.algebra.floats import add, call, compare, fdiv, mul, real, sub, to_float, to_int
from portfarm.targets.ascend.translate.algebra.logic import select
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.term import ONE, ZERO, Term, atoms_of, expand, integer, make, walk
from portfarm.targets.ascend.translate.emit.scalars import sides
from portfarm.targets.ascend.translate.plan.cases import reads
from portfarm.targets.ascend.translate.result import Refused

_LARGEST_ANGLE = 65504
_ORDERED = ("ge", "div", "min", "max", "to_float", "shr")
"""These would take a large unsigned value for a negative one."""


def _when(term: Term, a: Term, b: Term) -> Term:
    """`term >= 0 ? a : b`, where `term` fits in 32 bits."""
    return select(compare("le", 0, to_float(term)), a, b)


def _floor(a: Term, b: Term) -> Term:
    """A float's quotient is put right by that of the remainder, and then by one."""
    guess = to_int(fdiv(to_float(a), to_float(b)))
    near = guess + to_int(call("floor", fdiv(to_float(a - guess * b), to_float(b))))
    rest = a - near * b
    return near + _when(rest, _when(rest - b, ONE, ZERO), -ONE)


def _quotient(a: Term, b: Term) -> Term:
    signs = [ONE if nonnegative(side) and side.free else _when(side, ONE, -ONE) for side in (a, b)]
    signs[1] = ONE if (b.number or 0) > 0 else signs[1]
    return _floor(a * signs[0], b * signs[1]) * signs[0] * signs[1]


def _pieces(value: float, count: int) -> list[float]:
    """Of 12 bits each, so that their products with 12-bit integers are exact."""
    unit = 2.0 ** (math.frexp(value)[1] - 12)
    head = round(value / unit) * unit
    return [value] if count == 1 else [head, *_pieces(value - head, count - 1)]


def small_angle(angle: Term) -> Term:
    """Less its whole turns, where it is more than the library takes."""
    turns = call("rint", mul(angle, 1 / math.tau))
    high = mul(call("rint", mul(turns, 1 / 4096)), 4096)
    rest = angle
    for piece in _pieces(math.tau, 4):
        rest = sub(sub(rest, mul(high, piece)), mul(sub(turns, high), piece))
    return select(compare("le", call("abs", angle), _LARGEST_ANGLE), angle, rest)


def numbers_only(term: Term, otherwise: Term) -> Term:
    """fmaxf and fminf pass over a NaN, and the vector unit's Max and Min do not."""
    return term if term.kind == "int" else select(compare("feq", term, term), term, otherwise)


def lowered(term: Term) -> Term:
    if term.op == "div":
        return _quotient(*term.args)
    if term.op == "xor_bits":
        return make("or_bits", "int", term.args) - make("and_bits", "int", term.args)
    if term.op == "wrap":
        (value,), bits = term.args, 8 * term.data.size
        if bits == 64:
            raise Refused("it computes in 64 bits on data, and the vector unit has nothing of 64 bits")
        if bits == 32:
            return value
        if term.data.unsigned:
            return make("and_bits", "int", (value, integer((1 << bits) - 1)))
        return make("shr", "int", (make("shl", "int", (value, integer(32 - bits))), integer(32 - bits)))
    return term


def _estimate(term: Term) -> Term:
    total = real(0)
    for atoms, factor in expand(term).items():
        total = add(total, reduce(mul, map(to_float, atoms), real(factor)))
    return total


def lowered_test(test: Term, var: Term) -> Term:
    """`term >= 0` in terms of floats or of equality, which is all that the vector unit has for integers."""
    (term,) = test.args
    if not any(var in each.free and reads(each) for each in atoms_of(term)):
        return compare("le", 0, to_float(term))
    a, b = sides(term)
    if all(side.op != "sum" for side in (a, b)):
        return make("feq", "bool", (make("max", "int", (a, b)), a))
    # The difference may not fit in 32 bits. Where it does not, a rough one has the right sign.
    rough = _estimate(term)
    return compare("le", 0, select(compare("lt", call("abs", rough), 1 << 30), to_float(term), rough))


def fits_32_bits(term: Term) -> bool:
    """Whether an integer is only ever an index, or a choice among values of 32 bits."""
    if term.op in ("select", "min", "max"):
        return all(map(fits_32_bits, term.args[-2:]))
    if term.op == "reduce":
        return term.data != "add" and fits_32_bits(term.args[0])
    if term.op == "load":
        return bool(term.data.element.size < 4 or term.data.element == INT)
    return term.op == "variable" or (term.number is not None and -(1 << 31) <= term.number < 1 << 31)


def check_signed(term: Term, var: Term) -> None:
    if term.op not in _ORDERED:
        return
    for part in walk(*term.args, into=lambda each: each.kind == "int" and each.op not in ("load", "wrap")):
        element = part.data.element if part.op == "load" else part.data if part.op == "wrap" else None
        if var in part.free and element == whole(32, unsigned=True):
            raise Refused("it compares, divides or converts unsigned 32-bit values, which the vector unit cannot")
