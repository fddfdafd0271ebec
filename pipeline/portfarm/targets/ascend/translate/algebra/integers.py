"""Integer operations beyond sums and products. Division truncates, as in C."""

import operator

from portfarm.targets.ascend.translate.algebra.data import Element
from portfarm.targets.ascend.translate.algebra.polynomials import multiples, quotient, strides
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.term import ONE, ZERO, Term, integer, make, ordered

BITS = {
    "and_bits": operator.and_,
    "or_bits": operator.or_,
    "xor_bits": operator.xor,
    "shl": operator.lshift,
    "shr": operator.rshift,
}


def below(term: Term, limit: Term) -> bool:
    return nonnegative(term) and nonnegative(limit - 1 - term)


def div(term: Term, by: Term | int) -> Term:
    divisor = integer(by)
    if term.number is not None and divisor.number:
        return integer(abs(term.number) // abs(divisor.number) * (1 if term.number * divisor.number >= 0 else -1))
    if (exact := quotient(term, divisor)) is not None:
        return exact
    if divisor.free or divisor is ZERO or not (nonnegative(term) and nonnegative(divisor)):
        return make("div", "int", (term, divisor))
    whole, rest = multiples(term, divisor)
    if not nonnegative(rest):
        whole, rest = ZERO, term
    return whole + _floor(rest, divisor)


def _floor(term: Term, divisor: Term) -> Term:
    if below(term, divisor):
        return ZERO
    if term.op == "div" and nonnegative(term.args[0]):
        return div(term.args[0], term.args[1] * divisor)
    for varying, factor in strides(term).items():
        if varying and factor is not ONE and (further := quotient(divisor, factor)) is not None:
            whole, rest = multiples(term, factor)
            if nonnegative(factor) and below(rest, factor):
                return div(whole, further)
    return make("div", "int", (term, divisor))


def mod(term: Term, divisor: Term | int) -> Term:
    return term - div(term, divisor) * divisor


def ceil_div(term: Term, divisor: Term | int) -> Term:
    exact = quotient(term, integer(divisor))
    return div(term + divisor - 1, divisor) if exact is None else exact


def extreme(op: str, a: Term, b: Term) -> Term:
    """`op` is max or min."""
    for low, high in ((a, b), (b, a)):
        if nonnegative(high - low):
            return high if op == "max" else low
    return make(op, "int", ordered((a, b)))


def _power_of_two(number: int) -> bool:
    return number > 0 and not number & number - 1


def _masked(term: Term, mask: int) -> Term | None:
    if _power_of_two(mask + 1) and nonnegative(term):
        return mod(term, mask + 1)
    if _power_of_two(-mask) and nonnegative(term):
        return term - mod(term, -mask)
    return None


def bits(op: str, a: Term, b: Term) -> Term:
    if op in ("shl", "shr"):
        if b.number is None or not 0 <= b.number < 64:
            return make(op, "int", (a, b))
        if op == "shl":
            return a * (1 << b.number)
        if nonnegative(a):
            return div(a, 1 << b.number)
    elif a.number is not None:
        a, b = b, a
    if a.number is not None and b.number is not None:
        return integer(BITS[op](a.number, b.number))
    if op == "and_bits" and b.number is not None and (masked := _masked(a, b.number)) is not None:
        return masked
    return a if op == "xor_bits" and b is ZERO else make(op, "int", (a, b))


def wrap(term: Term, element: Element) -> Term:
    """The value of the low bits of `term` as a narrow type."""
    span = 1 << 8 * element.size
    low = 0 if element.unsigned else -span // 2
    if term.number is not None:
        return integer((term.number - low) % span + low)
    if (term.op == "load" and term.data.element == element) or (term.op == "argument" and term.data[1] == element):
        return term
    if term.op == "wrap" and term.data.size >= element.size:
        return wrap(term.args[0], element)
    return term if below(term - low, integer(span)) else make("wrap", "int", (term,), element)
