"""The files that carry tensors to the driver and back, and the part of them that a baseline keeps.

The inputs are little-endian 64-bit words and blobs, each blob after its length: the operator's key, the number of
trials, and for each its grid, block, shared bytes and number of arguments; then for each of those, whether it is a
tensor, and its blob. A tensor lies between two guard zones. The driver writes a mark, then every tensor's blob again.
"""

import math
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from portfarm.model.operator import Operator
from portfarm.operators import tensors
from portfarm.operators.tensors import Array
from portfarm.operators.trials import Trial, Value, trials

GUARD_BYTES = 512
WHOLE, _KEPT = b"PFWHOLE1", b"PFKEPT01"
_MOST_KEPT = 4096
_KEPT_AT_EACH_END = 512


@dataclass(frozen=True)
class Output:
    bits: Array
    places: Array | None = None
    """Flat indices, where not every element is here."""


@dataclass(frozen=True)
class Returned:
    """What one trial left in memory."""

    outputs: Mapping[str, Output]
    trespasses: list[str] = field(default_factory=list)
    """Writes to where the kernel had no business."""


def write_inputs(operator: Operator, target: str, path: Path) -> None:
    every = trials(operator)
    with path.open("wb") as stream:
        _write_blob(stream, operator.key.encode())
        stream.write(struct.pack("<Q", len(every)))
        for trial in every:
            launch = trial.launch(operator.on(target))
            stream.write(struct.pack("<8Q", *launch.grid, *launch.block, launch.shared, len(trial.values)))
            for value in trial.values:
                stream.write(struct.pack("<Q", value.argument.is_tensor))
                guard = _guard(value).tobytes() if value.argument.is_tensor else b""
                _write_blob(stream, guard + tensors.stored(trial, value).tobytes() + guard)


def read_tensors(path: Path) -> Iterator[dict[int, Array]]:
    """For each trial of a file of inputs, the bytes of its tensors by their places, with their guard zones."""
    with path.open("rb") as stream:

        def word() -> int:
            return int.from_bytes(stream.read(8), "little")

        stream.read(word())
        for _ in range(word()):
            *_, count = struct.unpack("<8Q", stream.read(64))
            blobs = [(word(), np.frombuffer(stream.read(word()), np.uint8).copy()) for _ in range(count)]
            yield {place: blob for place, (is_tensor, blob) in enumerate(blobs) if is_tensor}


def read_outputs(operator: Operator, path: Path | None) -> list[Returned]:
    """Of as many trials as the file holds in full."""
    found: list[Returned] = []
    if path is None or not path.is_file():
        return found
    with path.open("rb") as stream:
        read = {WHOLE: _read_whole, _KEPT: _read_kept}.get(stream.read(len(WHOLE)))
        try:
            for trial in trials(operator) if read else ():
                assert read
                found.append(read(trial, stream))
        except EOFError:
            pass
    return found


def keep_outputs(operator: Operator, path: Path, into: Path) -> Path:
    """The file to record in place of `path`. One that shows a fault is recorded as it is."""
    every, returned = trials(operator), read_outputs(operator, path)
    if len(returned) < len(every) or any(each.trespasses for each in returned):
        return path
    with into.open("wb") as stream:
        stream.write(_KEPT)
        for trial, each in zip(every, returned, strict=True):
            for value in trial.outputs:
                output, places = each.outputs[value.argument.name], _kept_places(trial, value)
                whole = places is None or output.places is not None
                stream.write((output.bits if whole else output.bits[places]).tobytes())
    return into


def _kept_places(trial: Trial, value: Value) -> Array | None:
    """Where a reference vouches for every element, a large output's two ends and a sample of the rest will do."""
    count, end = math.prod(value.shape), _KEPT_AT_EACH_END
    if count <= _MOST_KEPT or not trial.operator.has_reference:
        return None
    between = _MOST_KEPT - 2 * end
    middle = end + np.arange(between, dtype=np.int64) * (count - 2 * end) // between
    return np.concatenate([np.arange(end), middle, np.arange(count - end, count)])


def _read_kept(trial: Trial, stream: BinaryIO) -> Returned:
    outputs = {}
    for value in trial.outputs:
        places = _kept_places(trial, value)
        count = math.prod(value.shape) if places is None else len(places)
        outputs[value.argument.name] = Output(_read(stream, value, count), places)
    return Returned(outputs)


def _read_whole(trial: Trial, stream: BinaryIO) -> Returned:
    outputs, trespasses = {}, []
    for value in trial.tensors:
        name, guard = value.argument.name, _guard(value)
        before, bits, after = (
            _read(stream, value, count) for count in (len(guard), math.prod(value.stored_shape), len(guard))
        )
        if len(hit := np.flatnonzero(before != guard)):
            trespasses.append(f"it wrote before the start of {name}, at element {hit[-1] - len(guard)}")
        if len(hit := np.flatnonzero(after != guard)):
            trespasses.append(f"it wrote past the end of {name}, at element {len(bits) + hit[0]} of {len(bits)}")
        if value.argument.is_output:
            outputs[name] = Output(tensors.logical(value, bits))
        elif len(hit := np.flatnonzero(bits != tensors.stored(trial, value))):
            trespasses.append(f"it changed its input {name}, at element {hit[0]}; if that is meant, make it `inout`")
    return Returned(outputs, trespasses)


def _guard(value: Value) -> Array:
    return tensors.poison(value.argument.dtype, GUARD_BYTES // tensors.bits_of(value.argument.dtype).itemsize)


def _read(stream: BinaryIO, value: Value, count: int) -> Array:
    dtype = tensors.bits_of(value.argument.dtype)
    data = stream.read(count * dtype.itemsize)
    if len(data) < count * dtype.itemsize:
        raise EOFError
    return np.frombuffer(data, dtype)


def _write_blob(stream: BinaryIO, data: bytes) -> None:
    stream.write(struct.pack("<Q", len(data)))
    stream.write(data)
