"""The integer operations that the vector unit lacks, in terms of those that it has."""

from portfarm.targets.ascend.translate.algebra.floats import call, fdiv, to_float, to_int
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.term import ONE, ZERO, Term, find, integer, make
from portfarm.targets.ascend.translate.result import Refused

_ORDERED = ("ge", "div", "min", "max", "to_float", "shr")
"""These would take a large unsigned value for a negative one."""


def _when(term: Term, a: Term, b: Term) -> Term:
    """`term >= 0 ? a : b`, as it is written."""
    return make("select", "int", (make("ge", "bool", (term,)), a, b))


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


def lowered(term: Term) -> Term:
    if term.op == "div":
        return _quotient(*term.args)
    if term.op == "xor_bits":
        return make("or_bits", "int", term.args) - make("and_bits", "int", term.args)
    if term.op == "wrap":
        (value,), bits = term.args, 8 * term.data.size
        if term.data.unsigned:
            return make("and_bits", "int", (value, integer((1 << bits) - 1)))
        return make("shr", "int", (make("shl", "int", (value, integer(32 - bits))), integer(32 - bits)))
    return term


def check_signed(term: Term, var: Term) -> None:
    if term.op in _ORDERED and term.args[0].kind == "int":
        for load in find("load", *term.args):
            if var in load.free and load.data.element.unsigned and load.data.element.size == 4:
                raise Refused(
                    f"it compares, divides or converts the unsigned {load.data}, which the vector unit cannot"
                )
