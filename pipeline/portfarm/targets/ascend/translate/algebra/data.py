"""The types of elements, and the terms that stand for a launch's arguments and memory."""

from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.term import Kind, Term, make


@dataclass(frozen=True)
class Element:
    name: str
    """NumPy's."""
    size: int
    c: str
    """Its name in Ascend C."""

    @property
    def kind(self) -> Kind:
        return "float" if "float" in self.name else "int"

    @property
    def unsigned(self) -> bool:
        return self.name.startswith("u")

    def __repr__(self) -> str:
        return self.name


FLOAT, DOUBLE = Element("float32", 4, "float"), Element("float64", 8, "double")
HALF, BFLOAT = Element("float16", 2, "half"), Element("bfloat16", 2, "bfloat16_t")


def whole(bits: int, *, unsigned: bool = False) -> Element:
    name = f"{'u' * unsigned}int{bits}"
    return Element(name, bits // 8, f"{name}_t")


INT = whole(32)


@dataclass(frozen=True)
class Field:
    """An argument of the kernel, or a part of one that is a structure."""

    index: int
    offset: int
    name: str

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Tensor:
    """The global memory behind a pointer."""

    pointer: Field
    element: Element

    def __repr__(self) -> str:
        return self.pointer.name


def argument(field: Field, element: Element) -> Term:
    return make("argument", element.kind, data=(field, element))


def dimension(of: str, axis: int) -> Term:
    """A size of the `grid` or the `block`."""
    return make("dimension", "int", data=(of, axis))


def is_null(pointer: Field) -> Term:
    return make("null", "bool", data=pointer)


def same(a: Field, b: Field) -> Term:
    """Whether two pointers are equal, and not null."""
    return make("same", "bool", data=tuple(sorted((a, b), key=lambda field: (field.index, field.offset))))


def load(tensor: Tensor, offset: Term) -> Term:
    """The element as it was before the launch."""
    return make("load", tensor.element.kind, (offset,), tensor)


CORES = dimension("cores", 0)
"""The vector cores of the chip."""
