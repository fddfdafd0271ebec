"""Taking polynomials apart."""

from collections import Counter

from portfarm.targets.ascend.translate.algebra.term import ZERO, Monomial, Polynomial, Term, expand, ordered, polynomial


def _rank(monomial: Monomial) -> tuple[int, list[int]]:
    return len(monomial), [atom.key for atom in monomial]


def size(term: Term) -> tuple[int, int]:
    """Puts a stride before its multiples."""
    return max(((len(monomial), abs(factor)) for monomial, factor in expand(term).items()), default=(0, 0))


def _over(monomial: Monomial, factor: int, divisor: Monomial, by: int) -> Term | None:
    if factor % by or Counter(divisor) - Counter(monomial):
        return None
    return polynomial({ordered((Counter(monomial) - Counter(divisor)).elements()): factor // by})


def quotient(term: Term, divisor: Term) -> Term | None:
    """Where the division leaves nothing."""
    if divisor is ZERO:
        return None
    lead = max(expand(divisor).items(), key=lambda item: _rank(item[0]))
    result = ZERO
    while term is not ZERO:
        step = _over(*max(expand(term).items(), key=lambda item: _rank(item[0])), *lead)
        if step is None:
            return None
        result, term = result + step, term - step * divisor
    return result


def strides(term: Term) -> dict[Monomial, Term]:
    """The invariant factor of each product of atoms that vary."""
    groups: dict[Monomial, Polynomial] = {}
    for monomial, factor in expand(term).items():
        varying = tuple(atom for atom in monomial if not atom.invariant)
        groups.setdefault(varying, {})[tuple(atom for atom in monomial if atom.invariant)] = factor
    return {varying: polynomial(parts) for varying, parts in groups.items()}


def multiples(term: Term, divisor: Term) -> tuple[Term, Term]:
    """`q` and `r` such that `term` is `q * divisor + r`, with each evident multiple in `q`."""
    if len(expand(divisor)) == 1:
        parts = [polynomial({monomial: factor}) for monomial, factor in expand(term).items()]
    else:
        parts = [stride * polynomial({varying: 1}) for varying, stride in strides(term).items()]
    whole = sum((times for part in parts if (times := quotient(part, divisor)) is not None), ZERO)
    rest = term - whole * divisor
    if divisor.number and (carried := expand(rest).get((), 0) // divisor.number) > 0:
        return whole + carried, rest - carried * divisor.number
    return whole, rest
