"""A kernel's parameters. The IR has their sizes; its signature says what they point to, and which are unsigned."""

import re

from portfarm.targets.ascend.translate.algebra.data import BFLOAT, DOUBLE, FLOAT, HALF, Element, Field, argument, whole
from portfarm.targets.ascend.translate.algebra.logic import eq, negate
from portfarm.targets.ascend.translate.algebra.term import ZERO
from portfarm.targets.ascend.translate.front.ir import Function
from portfarm.targets.ascend.translate.lift.values import Buffer, Pointer, Value, element_of

_SIGNED = {"char": 8, "short": 16, "int": 32, "long": 64, "longlong": 64}
_ELEMENTS = {
    "float": FLOAT,
    "double": DOUBLE,
    "__half": HALF,
    "__nv_bfloat16": BFLOAT,
    "bool": whole(8, unsigned=True),
    "signedchar": whole(8),
    **{name: whole(bits) for name, bits in _SIGNED.items()},
    **{prefix + name: whole(bits, unsigned=True) for name, bits in _SIGNED.items() for prefix in ("u", "unsigned")},
}


def _spellings(signature: str) -> list[str]:
    found, depth, end = [], 0, len(signature) - 1
    for index in reversed(range(len(signature)) if signature.endswith(")") else ()):
        depth += (signature[index] in ")>}]") - (signature[index] in "(<{[")
        if depth == 0 or (depth == 1 and signature[index] == ","):
            found.append(signature[index + 1 : end])
            end = index
        if depth == 0:
            break
    return found[::-1]


def declared(function: Function) -> list[Element | None]:
    """The type of each parameter, or of what it points to."""
    names = [re.sub(r"\b(const|volatile|restrict)\b|\s|\*", "", each) for each in _spellings(function.signature)]
    if len(names) != len(function.arguments):
        return [None] * len(function.arguments)
    return [_ELEMENTS.get(name) or _ELEMENTS.get(re.sub("[1-4]$", "", name)) for name in names]


def fields(function: Function) -> list[Field]:
    names = [re.sub(r"\W", "_", each.name, flags=re.ASCII).strip("_") for each in function.arguments]
    return [Field(index, 0, name or f"argument{index}") for index, name in enumerate(names)]


def registers(function: Function) -> dict[int, Value]:
    values: dict[int, Value] = {}
    for each, field, element in zip(function.arguments, fields(function), declared(function), strict=True):
        if isinstance(each.type, tuple):
            values[each.id] = Pointer(Buffer("argument", field, layout=each.type), ZERO)
        elif each.type == "ptr":
            values[each.id] = Pointer(Buffer("global", field, element))
        else:
            term = argument(field, element or element_of(each.type))
            values[each.id] = negate(eq(term)) if each.type == "i1" else term
    return values
