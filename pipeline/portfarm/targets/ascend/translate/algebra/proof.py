"""Proves that an integer is not negative, and keeps the conditions that a translation rests on.

Indices are taken as ideal integers. A proof may assume that an argument is not negative; the launcher then checks it.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from portfarm.targets.ascend.translate.algebra.polynomials import quotient
from portfarm.targets.ascend.translate.algebra.term import (
    ONE,
    TRUE,
    ZERO,
    Term,
    around,
    atoms_of,
    expand,
    integer,
    make,
    polynomial,
)

Proof = frozenset[Term] | None
"""The arguments that it assumes of, or None where there is no proof."""

_CONDITIONS: ContextVar[dict[Term, str]] = ContextVar("conditions")
_MOST_ATOMS = 14


@contextmanager
def conditions() -> Iterator[dict[Term, str]]:
    """Gathers what must hold at a launch, each with what to say where it does not."""
    token = _CONDITIONS.set({})
    try:
        yield _CONDITIONS.get()
    finally:
        _CONDITIONS.reset(token)


def require(condition: Term, otherwise: str) -> None:
    if condition is not TRUE:
        _CONDITIONS.get().setdefault(condition, otherwise)


def nonnegative(term: Term) -> bool:
    proof = _prove(term)
    for assumed in sorted(proof or (), key=lambda each: each.key):
        require(make("ge", "bool", (assumed,)), f"{assumed.data[0].name} is negative")
    return proof is not None


def never_fails(test: Term) -> bool:
    """As `nonnegative`, for a kernel's own test. An argument that is only added in it may be why it asks."""
    proof = _prove(test)
    return proof is not None and not any(expand(test).get((each,), 0) > 0 for each in proof) and nonnegative(test)


def _all(terms: Sequence[Term]) -> Proof:
    assumed: frozenset[Term] = frozenset()
    for term in terms:
        if (proof := _prove(term)) is None:
            return None
        assumed |= proof
    return assumed


def _range(atom: Term) -> tuple[Term | None, Term | None]:
    if atom.op == "variable":
        return ZERO, None if atom.extent is None else atom.extent - 1
    if atom.op == "dimension":
        return ONE, None
    if atom.op in ("load", "wrap", "argument"):
        element = atom.data.element if atom.op == "load" else atom.data if atom.op == "wrap" else atom.data[1]
        if element.unsigned:
            return ZERO, integer((1 << 8 * element.size) - 1)
    return None, None


def _of_quotient(atom: Term, slope: Term, rest: Term) -> Iterator[tuple[Term, ...]]:
    numerator, divisor = atom.args
    if (times := quotient(slope, divisor)) is not None:
        yield numerator, times, times * (numerator - divisor + 1) + rest
        yield numerator, -times, times * numerator + rest
    if slope.number == 1:
        yield numerator, numerator + divisor * rest
    if slope.number == -1:
        yield numerator, divisor * (rest + 1) - 1 - numerator
    yield numerator, divisor, slope, rest


def _ways(atom: Term, slope: Term, rest: Term) -> Iterator[tuple[Term, ...]]:
    """Each is a set of terms that, if none is negative, show the same of `slope * atom + rest`."""
    if atom.op == "div":
        yield from _of_quotient(atom, slope, rest)
    elif atom.op in ("min", "max", "select"):
        yield tuple(slope * each + rest for each in atom.args[-2:])
        if atom.op != "select":
            yield from ((slope if atom.op == "max" else -slope, slope * each + rest) for each in atom.args)
    elif atom.op == "and_bits":
        yield from ((each, slope, rest) for each in atom.args)
    elif atom.op in ("or_bits", "xor_bits", "shl", "shr"):
        yield *atom.args, slope, rest
    else:
        low, high = _range(atom)
        if low is not None:
            yield slope, slope * low + rest
        if high is not None:
            yield -slope, slope * high + rest


@lru_cache(maxsize=1 << 16)
def _prove(term: Term) -> Proof:
    atoms = atoms_of(term)
    if not atoms:
        return frozenset() if term.data >= 0 else None
    if (common := math.gcd(*(factor for monomial, factor in expand(term).items() if monomial))) > 1:
        return _prove(polynomial({monomial: factor // common for monomial, factor in expand(term).items()}))
    if term.op == "argument" and not term.data[1].unsigned:
        return frozenset((term,))
    if term.op == "sum" and min(expand(term).values()) > 0 and (proof := _all(atoms)) is not None:
        return proof
    if len(atoms) > _MOST_ATOMS:
        return None
    atom = max(atoms, key=lambda each: (bool(each.free), len(each.ops), each.op == "dimension"))
    if (parts := around(term, atom)) is None:
        return None
    ways = [(atom, *parts)] if atom.op == "argument" and atom is not term else _ways(atom, *parts)
    return next((proof for way in ways if term not in way and (proof := _all(way)) is not None), None)
