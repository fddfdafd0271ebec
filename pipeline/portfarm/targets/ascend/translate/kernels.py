"""A kernel's name and parameters, as its callers see them."""

import posixpath
import re
from collections.abc import Collection

from portfarm.targets.ascend.translate.algebra.data import Element, Tensor
from portfarm.targets.ascend.translate.front.ir import Argument, Function
from portfarm.targets.ascend.translate.lift.arguments import declared, fields
from portfarm.targets.ascend.translate.lift.values import element_of
from portfarm.targets.ascend.translate.result import Kernel, Parameter

_WORD = re.compile(r"[A-Za-z0-9_]+")
_NARROW = {"float16": "__half", "bfloat16": "__nv_bfloat16"}


def unique_name(function: Function, taken: Collection[str]) -> str:
    """The kernel's own name and its template arguments."""
    depth, head = 0, ""
    for character in function.signature.replace("(anonymous namespace)::", ""):
        depth += (character == "<") - (character == ">")
        if character == "(" and depth == 0:
            break
        head += character
    words = _WORD.findall(re.sub(r"\w+::", "", head.removeprefix("void ")))
    stem = "_".join(word.removeprefix("__nv_").strip("_") for word in words)[:60] or "kernel"
    stem = f"k{stem}" if stem[0].isdigit() else stem
    return next(name for name in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if name not in taken)


def _c_type(argument: Argument, element: Element | None) -> str:
    if isinstance(argument.type, tuple):
        return "struct"
    if argument.type in ("ptr", "i1"):
        return "void*" if argument.type == "ptr" else "bool"
    element = element or element_of(argument.type)
    return _NARROW.get(element.name, element.c)


def describe(function: Function, name: str, read: Collection[Tensor] = (), written: Collection[Tensor] = ()) -> Kernel:
    parameters = []
    for argument, field, element in zip(function.arguments, fields(function), declared(function), strict=True):
        used = [tensor.element for tensor in (*written, *read) if tensor.pointer == field]
        held = next((each.name for each in (*used, element) if each and argument.type == "ptr"), None)
        uses = (any(tensor.pointer.index == field.index for tensor in each) for each in (read, written))
        parameters.append(Parameter(field.name, _c_type(argument, element), argument.size, held, *uses))
    shapes = dict.fromkeys((x, y, z) for x, y, z in function.launches if x and y and z)
    file, line = posixpath.normpath(function.place[0]), function.place[1]
    known = (function.symbol, function.signature, name, file, line)
    return Kernel(*known, tuple(parameters), tuple(shapes), bool(function.launches))
