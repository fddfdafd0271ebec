"""Compares what two emulated runs brought back from the device: is all the same, or after which kernel does it part?

A copy has no type, and a correct port may differ in it: in the order that atomics gave, in random numbers, in clocks.
So parting is only a warning, unless the port has NaN or unwritten memory where the original has none.
And for want of a type, only the very same bytes confirm anything.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfarm.devices.timeline import demangle
from portfarm.model.comparison import Comparison

_HEADER = re.compile(rb"(\d{1,18}) (\d{1,7}) (\d{1,18}) (\S+)(?: (\d{1,20}) (written|other|visible))?\n")

_POISON, _POISON_BYTE = 0x5A5A5A5A, b"\x5a"
_LONGEST_PADDING = 63
"""Of a structure, which one compiler may write and another not."""
_NANS = (0x7FC00000, 0xFFC00000, 0x7FF80000, 0xFFF80000)
"""What arithmetic gives, as a float and as a double's upper half."""
_ADDRESSES = (0x7000 << 32, 1 << 48)
_USUAL = (1e-12, 1e12)
_USUAL_SHARE = 0.9
_TOLERANCES = {"float32": 1e-3, "float64": 1e-6, "float16": 1e-2, "bfloat16": 5e-2}
"""As a share of the largest value in the copy."""


@dataclass(frozen=True)
class Parting:
    message: str
    damning: bool
    """No correct port does this."""


@dataclass(frozen=True)
class _Copy:
    size: int
    kernel: str
    launch: int = field(compare=False)
    sample: bytes = field(compare=False)
    digest: bytes | None = field(compare=False)
    kind: bytes | None = field(compare=False)

    @property
    def is_result(self) -> bool:
        """Whether a kernel could have written it, and something did."""
        return self.kind == b"visible" or (self.kind == b"written" and bool(self.sample.strip(_POISON_BYTE)))


def agreement(original: Path, port: Path, lane: str) -> Comparison | None:
    """A match if all that came back is the same, in the same order, and some of it is a kernel's result."""
    before, after = list(_read(original)), list(_read(port))
    whole = [copy for copy in after if copy and copy.digest]
    same = [copy and (copy.size, copy.digest) for copy in before] == [(copy.size, copy.digest) for copy in whole]
    if not (same and len(whole) == len(after) and any(copy.is_result for copy in whole)):
        return None
    size = sum(copy.size for copy in whole)
    message = f"all {size:,} bytes are the same as the original's on {lane}"
    return Comparison("what came back from the device", "match", message, size)


def first_parting(original: Path, port: Path) -> Parting | None:
    """Copies pair up by their sizes and kernels, in order. A library's own have no partner, and are left out."""
    before, after = ([copy for copy in _read(path) if copy and copy.sample] for path in (original, port))
    found = (
        (index, parting)
        for start, first, count in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
        for index in range(first, first + count)
        if (parting := _compare(before[start + index - first].sample, after[index].sample))
    )
    told: list[str] = []
    for index, parting in found:
        copy = after[index]
        if not told or parting.damning:
            where = f"after {copy.kernel} (launch {copy.launch}), copy {index + 1} to the host, of {copy.size:,} bytes,"
            told.append(f"{where} {parting.message}")
        if parting.damning:
            return Parting(f"it parts from the original {'; and '.join(told)}", damning=True)
    return Parting(f"it parts from the original {told[0]}", damning=False) if told else None


def _read(path: Path) -> Iterator[_Copy | None]:
    """None stands where some are missing: there were too many, or the program was killed."""
    with path.open("rb") as stream:
        while line := stream.readline(1 << 20):
            header = _HEADER.fullmatch(line)
            if header and len(sample := stream.read(int(header[2]))) == int(header[2]):
                kernel = _short(header[4].decode(errors="replace"))
                yield _Copy(int(header[1]), kernel, int(header[3]), sample, header[5], header[6])
                continue
            yield None
            if line != b"cut\n":
                return


@functools.cache
def _short(symbol: str) -> str:
    """Without the types, which the vendors spell differently."""
    return re.split(r"[<(]", demangle(symbol).replace("(anonymous namespace)::", ""))[0].rpartition(" ")[2]


def _compare(expected: bytes, actual: bytes) -> Parting | None:
    if expected == actual or len(expected) != len(actual):
        return None
    want, got = (np.frombuffer(data + bytes(-len(data) % 8), np.uint64) for data in (expected, actual))
    addresses = np.logical_and.reduce([(each >= _ADDRESSES[0]) & (each < _ADDRESSES[1]) for each in (want, got)])
    unmasked = got.view(np.uint32)
    want, got = want.view(np.uint32), np.where(addresses, want, got).view(np.uint32)
    kind = next((each for each in ("float32", "float64") if _looks_like(_as(want, each))), "int32")
    with np.errstate(all="ignore"):
        sound = kind != "int32" and not np.isnan(_as(want, kind)).any()
        if sound and np.isin(got, _NANS).any() and (nans := int(np.isnan(_as(got, kind)).sum())):
            return Parting(f"has {nans:,} NaN where the original has none", damning=True)
        if _POISON_BYTE * min(len(actual), _LONGEST_PADDING + 1) in actual and _POISON in got and _POISON not in want:
            return Parting("has memory that nothing wrote, where the original has none", damning=True)
        differing = _differing(want, got, kind)
        halves = ("float16", "bfloat16") if kind == "float32" else ()
        if not len(differing) or any(not len(_differing(want, got, half)) for half in halves):
            return None
        if not len(_apart(np.sort(_as(want, kind)), np.sort(_as(unmasked, kind)), kind)):
            return None
    values = (f"{_as(side, kind)[differing[0]]:.9g}" for side in (want, got))
    count = f"{len(differing):,} of {len(expected) // np.dtype(kind).itemsize or 1:,} values sampled"
    return Parting("differs in {} as {}, first {} against {}".format(count, kind, *values), damning=False)


def _as(words: NDArray[Any], kind: str) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        if kind == "bfloat16":
            return (words.view(np.uint16).astype(np.uint32) << 16).view(np.float32).astype(np.float64)
        return words.view(kind).astype(np.float64)


def _looks_like(values: NDArray[np.float64]) -> bool:
    sizes = np.abs(values[values != 0])
    usual = (sizes > _USUAL[0]) & (sizes < _USUAL[1]) | (sizes == np.inf) | (sizes == _as_float(_POISON))
    return bool(usual.sum() >= _USUAL_SHARE * len(sizes))


def _as_float(word: int) -> float:
    return float(np.uint32(word).view(np.float32))


def _differing(want: NDArray[Any], got: NDArray[Any], kind: str) -> NDArray[np.intp]:
    return _apart(_as(want, kind), _as(got, kind), kind)


def _apart(want: NDArray[np.float64], got: NDArray[np.float64], kind: str) -> NDArray[np.intp]:
    # Read as halves, a float's lower one is noise, and must not set the scale.
    sizes = np.abs(want[1::2] if kind.endswith("16") else want)
    allowed = _TOLERANCES.get(kind, 0) * sizes.max(where=sizes < _USUAL[1], initial=0)
    return np.flatnonzero(~((want == got) | (np.abs(want - got) <= allowed) | (np.isnan(want) & np.isnan(got))))
