"""Loads, stores and copies of any width, as reads and writes of single elements."""

import struct
from collections.abc import Sequence

from portfarm.targets.ascend.translate.algebra.data import BFLOAT, HALF, INT, Element, Field, argument, whole
from portfarm.targets.ascend.translate.algebra.floats import exact_in, real
from portfarm.targets.ascend.translate.algebra.logic import both, negate
from portfarm.targets.ascend.translate.algebra.term import ZERO, Term, integer, variable
from portfarm.targets.ascend.translate.front.ir import Type
from portfarm.targets.ascend.translate.lift.memory import Memory
from portfarm.targets.ascend.translate.lift.values import (
    Buffer,
    Choice,
    Pack,
    Pointer,
    Value,
    choose,
    element_of,
    leaves,
    moved,
)
from portfarm.targets.ascend.translate.lift.writes import Write
from portfarm.targets.ascend.translate.result import Place, Refused

_LONGEST_COPY = 256


def from_bits(bits: int, element: Element) -> Term:
    if element.kind == "int":
        return integer(bits)
    raw = (bits % (1 << 8 * element.size)).to_bytes(element.size, "little")
    raw = bytes(2) + raw if element == BFLOAT else raw
    return real(struct.unpack({2: "<e", 4: "<f", 8: "<d"}[len(raw)], raw)[0])


def cases(address: Value, guard: Term) -> list[tuple[Pointer, Term]]:
    """Each place that `address` can be, and when."""
    if isinstance(address, Choice):
        yes, no = both(guard, address.condition), both(guard, negate(address.condition))
        return cases(address.a, yes) + cases(address.b, no)
    if not isinstance(address, Pointer):
        raise Refused("it makes a pointer from a number")
    return [] if address.buffer.space == "null" else [(address, guard)]


def _unit(memory: Memory, buffer: Buffer, asked: Element) -> Element:
    """The elements that an access is made of. Integers often only carry the bits of something else."""
    there = buffer.element or memory.held(buffer)
    if there and asked.kind == "int" and there.size <= asked.size and (there.size > 1 or asked.size == 1):
        return there
    return asked


def _of_argument(at: Pointer, kind: Type) -> Value:
    parts, start = leaves(at.buffer.layout), at.offset.number
    if start not in parts:
        raise Refused(f"it indexes its argument {at.buffer} with a variable")

    def field(offset: int) -> Field:
        name = at.buffer.field.name
        return Field(at.buffer.field.index, offset, f"{name}_{offset}" if len(parts) > 1 else name)

    if parts[start] == "ptr":
        return Pointer(Buffer("global", field(start)))
    unit = element_of(parts[start])
    items = [
        argument(field(at), element_of(parts.get(at, "i8"))) for at in range(start, start + _size(kind), unit.size)
    ]
    return items[0] if len(items) == 1 else Pack(tuple(items), unit.size)


def _size(kind: Type) -> int:
    return element_of(kind).size


def load(memory: Memory, address: Value, kind: Type, known: Term) -> Value:
    if isinstance(kind, tuple):
        return tuple(load(memory, moved(address, offset), field, known) for offset, field in kind)
    if isinstance(address, Choice):
        arms = ((address.a, address.condition), (address.b, negate(address.condition)))
        values = [load(memory, arm, kind, both(known, when)) for arm, when in arms if cases(arm, known)]
        return choose(address.condition, values[0], values[-1])
    if not cases(address, known):
        raise Refused("it reads through a null pointer")
    assert isinstance(address, Pointer)
    if address.buffer.space == "argument":
        return _of_argument(address, kind)
    unit = _unit(memory, address.buffer, element_of(kind))
    steps = range(0, _size(kind), unit.size)
    items = [memory.read(Pointer(address.buffer, address.offset + step), unit, known) for step in steps]
    return items[0] if len(items) == 1 else Pack(tuple(items), unit.size)


def _holding(value: Term, size: int, there: Element) -> Element:
    if value.kind == "int":
        return there if there.kind == "int" and there.size == size else whole(8 * size)
    if there.kind == "float" and there.size == size:
        return there
    return (
        (BFLOAT if exact_in(value, BFLOAT) else HALF) if size == 2 else element_of("float" if size == 4 else "double")
    )


def _split(value: Value, asked: Element, unit: Element) -> Sequence[tuple[Term, Element]]:
    if isinstance(value, Pack):
        items = [from_bits(0, unit) if item is None else item for item in value.items]
        return [(item, _holding(item, value.size, unit)) for item in items]
    if not isinstance(value, Term):
        raise Refused("it keeps a pointer in memory")
    if value.number is not None and unit != asked:
        return [(from_bits(value.number >> 8 * at, unit), unit) for at in range(0, asked.size, unit.size)]
    return [(value, _holding(value, asked.size, unit))]


def store(memory: Memory, address: Value, kind: Type, value: Value, guard: Term, place: Place | None) -> None:
    if isinstance(kind, tuple) and isinstance(value, tuple):
        for (offset, field), part in zip(kind, value, strict=True):
            store(memory, moved(address, offset), field, part, guard, place)
        return
    for at, when in cases(address, guard):
        if at.buffer.space == "argument":
            raise Refused(f"it changes its argument {at.buffer} in memory")
        asked = element_of(kind)
        for index, (item, element) in enumerate(_split(value, asked, _unit(memory, at.buffer, asked))):
            if item.op != "undefined":
                memory.write(Pointer(at.buffer, at.offset + index * element.size), element, item, when, place)


def _length(size: Term) -> int:
    if size.number is None or size.number > _LONGEST_COPY:
        raise Refused("it calls memcpy or memset with a length that is large or not constant")
    return size.number


def _common_unit(memory: Memory, size: int, *addresses: Value) -> Element:
    buffers = [at.buffer for address in addresses for at, _ in cases(address, both())]
    known = (unit for buffer in buffers if (unit := buffer.element or memory.held(buffer)))
    return next(known, INT if size % 4 == 0 else whole(8))


def copy(memory: Memory, to: Value, source: Value, size: Term, guard: Term, place: Place | None) -> None:
    length = _length(size)
    if isinstance(source, Pointer) and source.buffer.space == "argument":
        start = source.offset.number or 0
        kinds = {at - start: kind for at, kind in leaves(source.buffer.layout).items() if 0 <= at - start < length}
    else:
        unit = _common_unit(memory, length, source, to)
        kinds = dict.fromkeys(range(0, length, unit.size), f"i{8 * unit.size}")
    values = {at: load(memory, moved(source, at), kind, guard) for at, kind in kinds.items()}
    for at, value in values.items():
        store(memory, moved(to, at), kinds[at], value, guard, place)


def fill(memory: Memory, to: Value, byte: Term, size: Term, guard: Term, place: Place | None) -> None:
    if byte is not ZERO:
        raise Refused("it calls memset with a value other than zero")
    if isinstance(to, Pointer) and to.buffer.space == "local" and size.number:
        each = variable("byte", size)
        memory.append(to.buffer, Write((each,), guard, to.offset + each, ZERO, None, place))
        return
    unit = _common_unit(memory, _length(size), to)
    for at in range(0, _length(size), unit.size):
        store(memory, moved(to, at), f"i{8 * unit.size}", from_bits(0, unit), guard, place)
