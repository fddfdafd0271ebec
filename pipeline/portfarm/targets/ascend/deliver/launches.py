"""The launches that the port's runtime recorded, as the cases of an operator's test."""

import json
import math
import struct
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from portfarm.files import file_digest, write_atomically
from portfarm.operators.tensors import bits_of, decode
from portfarm.targets.ascend.deliver.render import c_string
from portfarm.targets.ascend.translate import Kernel, Parameter

_MOST_CASES = 16
_FLOATS = {"float32": "kFloat32", "float64": "kFloat64", "float16": "kFloat16", "bfloat16": "kBfloat16"}
_SCALARS = {"float": "f", "double": "d", "bool": "?"}
_SCALARS |= {f"{sign}int{8 << n}_t": "bhiq"[n].upper() if sign else "bhiq"[n] for sign in ("", "u") for n in range(4)}
_ABSURD = 1e12
"""A value as large as this is poison, or a mask that stands for infinity."""


@dataclass(frozen=True)
class Recorded:
    """As runtime/recording.h writes it."""

    path: Path
    shape: list[int]
    values: list[str]
    pointers: list[list[int]]
    """Each is an argument, an offset in it, a buffer and an offset in that."""
    buffers: list[int]


@dataclass(frozen=True)
class TestCase:
    grid: tuple[int, ...]
    block: tuple[int, ...]
    buffers: tuple[str, ...]
    arguments: tuple[tuple[str, str], ...]
    """The C++ of each, and its name."""


def read_launches(folder: Path) -> dict[str, list[Recorded]]:
    """By operator, the smallest first. A file is cut short where its program was stopped."""
    found = defaultdict(list)
    for path in sorted(folder.glob("*/*.json")):
        try:
            fields = json.loads(path.read_text())
            name = fields.pop("name").removeprefix("launch_")
            found[name].append(Recorded(path, **fields))
        except (ValueError, TypeError, KeyError, AttributeError):
            continue
    return {name: sorted(each, key=lambda launch: (sum(launch.buffers), launch.shape)) for name, each in found.items()}


def cases_of(kernel: Kernel, launches: list[Recorded], data: Path, *, analysed: bool) -> list[TestCase]:
    """What cannot be drawn at random is written to `data`. `analysed`: what each pointer is used for is known."""
    cases: dict[TestCase, None] = {}
    for launch in launches:
        if len(launch.values) != len(kernel.parameters) or len(cases) == _MOST_CASES:
            continue
        buffers = []
        for index in range(len(launch.buffers)):
            users = [kernel.parameters[argument] for argument, _, buffer, _ in launch.pointers if buffer == index]
            buffers.append(_buffer(launch, index, users, data, analysed=analysed))
        arguments = tuple((_argument(launch, index, each), each.name) for index, each in enumerate(kernel.parameters))
        cases[TestCase(tuple(launch.shape[:3]), tuple(launch.shape[3:]), tuple(buffers), arguments)] = None
    return list(cases)


def _buffer(launch: Recorded, index: int, users: list[Parameter], data: Path, *, analysed: bool) -> str:
    elements = {each.element for each in users}
    element = elements.pop() if len(elements) == 1 else None
    kind = _FLOATS.get(element, "kInteger") if element else "kUnknown"
    head = f"{c_string(' and '.join(each.name for each in users))}, {kind}, {launch.buffers[index]}"
    if analysed and all(each.type == "void*" and not each.read for each in users):
        return f"poisoned({head})"
    contents = launch.path.with_suffix(f".{index}")
    if element not in _FLOATS:
        name = f"{file_digest(contents)[:12]}.bin"
        write_atomically(data / name, contents.read_bytes())
        return f'stored({head}, "{name}")'
    values = decode(np.fromfile(contents, bits_of(element)), element)
    values = values[np.abs(values) < _ABSURD]
    low, high = (float(values.min()), float(values.max())) if len(values) else (-1.0, 1.0)
    if low == high:  # A constant would hide a wrong index.
        low, high = sorted((low / 2, high))
    return f"drawn({head}, {low:.9g}, {high:.9g})"


def _argument(launch: Recorded, index: int, parameter: Parameter) -> str:
    value = bytearray.fromhex(launch.values[index])
    pointers = [rest for argument, *rest in launch.pointers if argument == index]
    if parameter.type == "void*" and pointers:
        return "pointer({1}, {2})".format(*pointers[0])
    code = _SCALARS.get(parameter.type)
    if code and not pointers and struct.calcsize(code) == len(value):
        (number,) = struct.unpack(code, value)
        if math.isfinite(number) and -(1 << 63) < number < 1 << 63:
            return f"scalar<{parameter.type}>({str(number).lower()})"
    for offset, _, _ in pointers:
        value[offset : offset + 8] = bytes(8)
    listed = ", ".join(f"{{{', '.join(map(str, each))}}}" for each in pointers)
    return f"Argument{{{{{', '.join(map(str, value))}}}, {{{listed}}}}}"
