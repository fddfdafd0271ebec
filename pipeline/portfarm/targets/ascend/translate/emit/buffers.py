"""Shares out a core's unified buffer among the queues and the temporary tiles of one nest."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

from portfarm.targets.ascend.translate.algebra.data import Element, Tensor
from portfarm.targets.ascend.translate.emit.code import Code
from portfarm.targets.ascend.translate.result import Refused

_ROOM = 176 * 1024
"""Of the 188,160 bytes that a kernel may take."""
_SCRATCH = 16 * 1024
"""For the maths library."""
_MOST_TENSORS = 8
"""In the queues of one position."""
_OWN_INPUTS = 6
_LONGEST, _LONGEST_IN_ROWS, _LONGEST_COLUMN, _SHORTEST = 4096, 2048, 1024, 64
_TEMPORARY = re.compile(r"%(\d+):(\w+)")
COLUMN_PITCH, TRANSPOSED_PITCH = 32, 128


def viewed(tile: str, c_type: str) -> str:
    """The same bytes as another type."""
    found = _TEMPORARY.fullmatch(tile)
    return f"%{found[1]}:{c_type}" if found else f"{tile}.ReinterpretCast<{c_type}>()"


@dataclass(frozen=True)
class Queue:
    name: str
    element: Element
    pitch: int
    """The bytes that each element of a column takes, or zero for contiguous ones."""
    shared: bool = False
    """Several loads use it, so that each must take its tile elsewhere."""

    def bytes_for_each(self, buffers: int) -> int:
        return buffers * self.pitch + 4 if self.pitch else buffers * self.element.size


@dataclass(frozen=True)
class Layout:
    tile: int
    room: int
    """Elements that each contiguous input can hold."""
    declarations: list[str]
    body: list[str]


class Buffers:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._numbers = count()
        self.inputs: dict[Hashable, Queue] = {}
        self.outputs: dict[Hashable, Queue] = {}

    def temporary(self, c_type: str) -> str:
        """A mark in the code, for a tile that is found room once the code is whole."""
        return f"%{next(self._numbers)}:{c_type}"

    def input(self, key: Hashable, tensor: Tensor, pitch: int) -> Queue:
        name, shared = tensor.pointer.name, False
        if key not in self.inputs and len(self.inputs) >= _OWN_INPUTS and not pitch:
            key, name, shared = tensor.element, "shared", True
        return self._queue(self.inputs, key, Queue(f"{name}_in", tensor.element, pitch, shared))

    def output(self, key: Hashable, tensor: Tensor, pitch: int) -> Queue:
        return self._queue(self.outputs, key, Queue(f"{tensor.pointer.name}_out", tensor.element, pitch))

    def _queue(self, queues: dict[Hashable, Queue], key: Hashable, queue: Queue) -> Queue:
        if queue.pitch and queue.element.size > 4:
            raise Refused(f"it reaches {queue.element} elements at a stride, and a core gathers nothing of 64 bits")
        if key not in queues:
            if len(queues) == _MOST_TENSORS:
                raise Refused(f"it needs more than the {_MOST_TENSORS} queues that a core has in each direction")
            queues[key] = Queue(self._code.names.exact(queue.name), queue.element, queue.pitch, queue.shared)
        return queues[key]

    def _slots(self) -> dict[str, int]:
        """Temporaries that are never needed at once share a tile."""
        lives: dict[str, range] = {}
        for at, line in enumerate(self._code.lines):
            for number, _ in _TEMPORARY.findall(line):
                lives[number] = range(lives[number].start if number in lives else at, at + 1)
        slots: dict[str, int] = {}
        free_from: list[int] = []
        for number, life in lives.items():
            into = (loop.stop for loop in self._code.loops if life.start < loop.start < life.stop)
            slot = slots[number] = next((slot for slot, at in enumerate(free_from) if at <= life.start), len(free_from))
            free_from[slot : slot + 1] = [max((life.stop, *into))]
        return slots

    def lay_out(self, rows: tuple[str, str] | None) -> Layout:
        """`rows` are the span and the number of buffers of the inputs, where the launcher fits them to a row."""
        slots, views = self._slots(), {}

        def view(found: re.Match[str]) -> str:
            name = f"{found[2].removesuffix('_t')}_{slots[found[1]]}"
            views[name] = (slots[found[1]], found[2])
            return name

        body = [_TEMPORARY.sub(view, line) for line in self._code.lines]
        temporaries, library = len(set(slots.values())), any("scratch," in line for line in body)
        depths = {**_depths(self.inputs), **_depths(self.outputs)}
        spanning = [queue for queue in self.inputs.values() if rows and not queue.pitch]
        fixed = 4 * temporaries + sum(queue.bytes_for_each(n) for queue, n in depths.items() if queue not in spanning)
        kept, room = sum(queue.element.size for queue in spanning), _ROOM - _SCRATCH * library
        tile = _LONGEST_COLUMN if any(queue.pitch for queue in depths) else _LONGEST_IN_ROWS if rows else _LONGEST
        while tile * (fixed + 2 * kept) > room or (spanning and tile > 8 * _SHORTEST and 4 * tile * fixed > room):
            tile //= 2
        if tile < _SHORTEST:
            raise Refused("its temporary values do not fit in the unified buffer")
        lines = [f"constexpr uint32_t kTile = {tile};", *self._declared(depths, rows)]
        if temporaries:
            lines += ["TBuf<TPosition::VECCALC> work;", f"pipe.InitBuffer(work, {temporaries} * kTile * 4);"]
        for name, (slot, c_type) in sorted(views.items(), key=lambda item: item[1]):
            place = f"kTile * 4 / sizeof({c_type}), {slot} * kTile * 4"
            lines.append(f"const LocalTensor<{c_type}> {name} = work.GetWithOffset<{c_type}>({place});")
        if library:
            lines += ["TBuf<TPosition::VECCALC> library;", f"pipe.InitBuffer(library, {_SCRATCH});"]
            lines.append("const LocalTensor<uint8_t> scratch = library.Get<uint8_t>();")
        return Layout(tile, (room - tile * fixed) // kept // _SHORTEST * _SHORTEST if kept else 0, lines, body)

    def _declared(self, depths: dict[Queue, int], rows: tuple[str, str] | None) -> list[str]:
        lines = []
        for queue in self.inputs.values():
            if queue.pitch:
                lines.append(
                    f"ColumnInput<{queue.element.c}, {queue.pitch}> {queue.name}(pipe, {depths[queue]}, kTile);"
                )
            else:
                span, buffers = rows or ("kTile", "2")
                lines.append(
                    f"Input<{queue.element.c}> {queue.name}(pipe, {buffers if depths[queue] == 2 else 1}, {span});"
                )
        for queue in self.outputs.values():
            kind = "ColumnOutput" if queue.pitch else "Output"
            lines.append(f"{kind}<{queue.element.c}> {queue.name}(pipe, {depths[queue]}, kTile);")
        return lines


def _depths(queues: dict[Hashable, Queue]) -> dict[Queue, int]:
    """Each is double-buffered, as far as the limit on tensors allows."""
    return {queue: 2 if index < _MOST_TENSORS - len(queues) else 1 for index, queue in enumerate(queues.values())}
