"""What a register can hold besides a term."""

from dataclasses import dataclass
from typing import Literal

from portfarm.targets.ascend.translate.algebra.data import BFLOAT, DOUBLE, FLOAT, HALF, Element, Field, whole
from portfarm.targets.ascend.translate.algebra.logic import select
from portfarm.targets.ascend.translate.algebra.term import ZERO, Kind, Term
from portfarm.targets.ascend.translate.front.ir import Type
from portfarm.targets.ascend.translate.result import Refused

FLOATS = {"half": HALF, "bfloat": BFLOAT, "float": FLOAT, "double": DOUBLE}


@dataclass(frozen=True)
class Buffer:
    space: Literal["global", "shared", "local", "argument", "null"]
    field: Field
    element: Element | None = None
    """As the kernel declares it."""
    layout: Type = ()
    """Of a structure that is passed by value."""

    def __repr__(self) -> str:
        return self.field.name


@dataclass(frozen=True)
class Pointer:
    buffer: Buffer
    offset: Term = ZERO
    """In bytes."""


@dataclass(frozen=True)
class Choice:
    """One of two pointers."""

    condition: Term
    a: "Address"
    b: "Address"


@dataclass(frozen=True)
class Pack:
    """Elements side by side in one integer, lowest first. None is zero bits."""

    items: tuple[Term | None, ...]
    size: int


Address = Pointer | Choice
Value = Term | Pointer | Choice | Pack | tuple["Value", ...]
NULL = Pointer(Buffer("null", Field(-1, 0, "a null pointer")))


def element_of(kind: Type) -> Element:
    if isinstance(kind, str) and kind in FLOATS:
        return FLOATS[kind]
    if isinstance(kind, str) and kind.startswith("i"):
        return whole(max(8, int(kind[1:])))
    raise Refused("it keeps a pointer, or a vector of the compiler's own, in memory")


def kind_of(kind: Type) -> Kind:
    return "bool" if kind == "i1" else "float" if kind in FLOATS else "int"


def leaves(kind: Type, start: int = 0) -> dict[int, str]:
    """The scalars of a type, by offset."""
    if isinstance(kind, str):
        return {start: kind}
    return {at: leaf for offset, field in kind for at, leaf in leaves(field, start + offset).items()}


def moved(address: Value, by: Term | int) -> Address:
    if isinstance(address, Choice):
        return Choice(address.condition, moved(address.a, by), moved(address.b, by))
    if not isinstance(address, Pointer):
        raise Refused("it makes a pointer from a number")
    return Pointer(address.buffer, address.offset + by)


def choose(condition: Term, a: Value, b: Value) -> Value:
    if condition.op == "constant":
        return a if condition.data else b
    if a == b or (isinstance(b, Term) and b.op == "undefined"):
        return a
    if isinstance(a, Term) and a.op == "undefined":
        return b
    if isinstance(a, Term) and isinstance(b, Term) and a.kind == b.kind:
        return select(condition, a, b)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return tuple(choose(condition, x, y) for x, y in zip(a, b, strict=True))
    if isinstance(a, Address) and isinstance(b, Address):
        return Choice(condition, a, b)
    raise Refused("it chooses between the bits of different types")
