"""Terms. Equal terms are one object, and an integer is a polynomial in its normal form."""

import operator
import weakref
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal

from portfarm.targets.ascend.translate.algebra.effort import spend

Kind = Literal["int", "float", "bool"]
Monomial = tuple["Term", ...]
Polynomial = dict[Monomial, int]

_KEY = operator.attrgetter("key")
_ON_DEVICE = frozenset({"load", "reduce", "pick", "under", "no shift", "carried", "undefined"})


class Term:
    op: str
    kind: Kind
    args: tuple["Term", ...]
    data: Any
    free: frozenset["Term"]
    """The variables that it depends on."""
    ops: frozenset[str]
    """Every operation in it."""
    key: int
    """Orders terms the same way in every run."""

    @property
    def invariant(self) -> bool:
        """The host can work it out before the launch."""
        return not self.free and not self.ops & _ON_DEVICE

    @property
    def number(self) -> int | None:
        return self.data if self.op == "constant" and self.kind == "int" else None

    @property
    def extent(self) -> "Term | None":
        """A variable runs from zero to below this, or without end."""
        extent: Term | None = self.data[1]
        return extent

    def __add__(self, other: "Term | int") -> "Term":
        total = expand(self)
        for monomial, factor in expand(integer(other)).items():
            total[monomial] = total.get(monomial, 0) + factor
        return polynomial(total)

    def __mul__(self, other: "Term | int") -> "Term":
        product: Polynomial = {}
        for left, a in expand(self).items():
            for right, b in expand(integer(other)).items():
                monomial = ordered(left + right)
                product[monomial] = product.get(monomial, 0) + a * b
        return polynomial(product)

    def __neg__(self) -> "Term":
        return self * -1

    def __sub__(self, other: "Term | int") -> "Term":
        return self + -integer(other)

    def __repr__(self) -> str:
        if self.op == "sum":
            parts = ("*".join((repr(factor), *map(repr, atoms))) for atoms, factor in expand(self).items())
            return f"({' + '.join(parts)})"
        if self.op == "variable":
            return f"{self.data[0]}<{self.extent}>"
        return f"{self.op}{'' if self.data is None else [self.data]}{list(self.args)}" if self.args else f"{self.data}"


_TERMS: weakref.WeakValueDictionary[Hashable, Term] = weakref.WeakValueDictionary()


def make(op: str, kind: Kind, args: Iterable[Term] = (), data: Hashable = None) -> Term:
    """The term as it is written, with no simplification."""
    spend()
    args = tuple(args)
    identity = (op, kind, args, repr(data) if op == "constant" else data)
    if (term := _TERMS.get(identity)) is not None:
        return term
    term = Term()
    term.op, term.kind, term.args, term.data = op, kind, args, data
    term.free = frozenset((term,) if op == "variable" else ()).union(*(arg.free for arg in args))
    if op == "reduce":
        term.free -= frozenset(args[2:])
    term.ops = frozenset((op,)).union(*(arg.ops for arg in args))
    label = f"{op} {'' if op == 'pick' else data}"
    term.key = hash((zlib.crc32(label.encode()), *(arg.key for arg in args)))
    return _TERMS.setdefault(identity, term)


def integer(value: Term | int) -> Term:
    return value if isinstance(value, Term) else _whole_number(value)


@lru_cache(maxsize=1 << 10)
def _whole_number(value: int) -> Term:
    return make("constant", "int", data=value)


def variable(name: str, extent: Term | None) -> Term:
    return make("variable", "int", data=(name, extent))


def undefined(kind: Kind) -> Term:
    return make("undefined", kind)


ZERO, ONE = integer(0), integer(1)
TRUE, FALSE = make("constant", "bool", data=True), make("constant", "bool", data=False)


def ordered(terms: Iterable[Term]) -> tuple[Term, ...]:
    return tuple(sorted(terms, key=_KEY))


def expand(term: Term) -> Polynomial:
    if term.op == "sum":
        return {tuple(term.args[index] for index in atoms): factor for atoms, factor in term.data}
    if term.op == "constant":
        return {(): term.data} if term.data else {}
    return {(term,): 1}


def polynomial(parts: Mapping[Monomial, int]) -> Term:
    parts = {monomial: factor for monomial, factor in parts.items() if factor}
    atoms = ordered({atom for monomial in parts for atom in monomial})
    if not atoms:
        return integer(parts.get((), 0))
    if parts == {atoms[:1]: 1}:
        return atoms[0]
    place = {atom: index for index, atom in enumerate(atoms)}
    rows = sorted((tuple(place[atom] for atom in monomial), factor) for monomial, factor in parts.items())
    return make("sum", "int", atoms, tuple(rows))


def atoms_of(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "sum" else () if term.op == "constant" else (term,)


def around(term: Term, atom: Term) -> tuple[Term, Term] | None:
    """`a` and `b` such that `term` is `a * atom + b`, where it is linear in that atom."""
    slope: Polynomial = {}
    rest: Polynomial = {}
    for monomial, factor in expand(term).items():
        if monomial.count(atom) > 1:
            return None
        (slope if atom in monomial else rest)[tuple(each for each in monomial if each is not atom)] = factor
    return polynomial(slope), polynomial(rest)


def affine(term: Term, var: Term) -> tuple[Term, Term] | None:
    """As `around`, where neither part depends on the variable in any other way."""
    parts = around(term, var) if term.kind == "int" else None
    return None if parts is None or var in parts[0].free | parts[1].free else parts


def walk(*roots: Term, into: Callable[[Term], bool] = lambda _: True) -> Iterator[Term]:
    """Each term in `roots` once, from the top, and left to right."""
    seen: set[Term] = set()
    pending = list(reversed(roots))
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            pending += reversed(term.args) if into(term) else ()


def find(op: str, *roots: Term) -> list[Term]:
    return [term for term in walk(*roots, into=lambda each: op in each.ops) if term.op == op]


def contains(term: Term, part: Term) -> bool:
    return part in find(part.op, term)
