"""A trial's values. They come from integer arithmetic of our own, so every machine and NumPy gives the same."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfarm.files import digest
from portfarm.operators.dtypes import DTYPES
from portfarm.operators.trials import Trial, Value

Array = NDArray[Any]


def initial(trial: Trial, value: Value) -> Array:
    """The bits of an argument before the launch, in its logical shape. An output is poisoned."""
    name, dtype, count = value.argument.dtype, DTYPES[value.argument.dtype], math.prod(value.shape)
    if value.argument.role == "out":
        return poison(name, count).reshape(value.shape)
    if not value.low < value.high:
        return encode(np.full(value.shape, value.low), name)
    words = _splitmix(int(digest(str(trial.operator.seed), value.argument.name, trial.label)[:16], 16), count)
    numbers: Array
    if dtype.is_float:
        numbers = value.low + (value.high - value.low) * ((words >> np.uint64(11)).astype(np.float64) * 2.0**-53)
    else:
        span = int(value.high) - int(value.low) + 1
        numbers = (words if span >> 64 else words % np.uint64(span)) + np.uint64(int(value.low) % (1 << 64))
    return encode(numbers, name).reshape(value.shape)


def stored(trial: Trial, value: Value) -> Array:
    """The bits of an argument before the launch, flat and in the kernel's layout, whose padding is zero."""
    bits = initial(trial, value)
    if value.argument.layout == "nz":
        *batch, strips, rows, width = value.stored_shape
        padded = np.zeros((*batch, rows, strips * width), bits.dtype)
        padded[..., : value.shape[-2], : value.shape[-1]] = bits
        bits = padded.reshape(*batch, rows, strips, width).swapaxes(-3, -2)
    return bits.ravel()


def logical(value: Value, bits: Array) -> Array:
    """Undoes the kernel's layout, and leaves the bits flat."""
    if value.argument.layout == "nd":
        return bits
    *batch, strips, rows, width = value.stored_shape
    padded = bits.reshape(value.stored_shape).swapaxes(-3, -2).reshape(*batch, rows, strips * width)
    return padded[..., : value.shape[-2], : value.shape[-1]].ravel()


def bits_of(dtype: str) -> np.dtype[Any]:
    return np.dtype(f"<u{DTYPES[dtype].size}")


def poison(dtype: str, count: int) -> Array:
    return np.full(count, DTYPES[dtype].poison, bits_of(dtype))


def encode(numbers: Array, dtype: str) -> Array:
    """Rounds to the nearest, and ties to even."""
    with np.errstate(all="ignore"):
        if dtype != "bfloat16":
            return numbers.astype(dtype).view(bits_of(dtype))
        wide = numbers.astype(np.float32).view(np.uint32).astype(np.uint64)
    rounded = (wide + np.uint64(0x7FFF) + (wide >> np.uint64(16) & np.uint64(1))) >> np.uint64(16)
    return np.where(np.isnan(numbers), 0x7FC0, rounded).astype(np.uint16)


def decode(bits: Array, dtype: str) -> Array:
    """As float64, int64 or, for uint64 alone, itself."""
    if dtype == "bfloat16":
        bits, dtype = np.asarray(bits.astype(np.uint32) << np.uint32(16)), "float32"
    wide = np.float64 if DTYPES[dtype].is_float else np.uint64 if dtype == "uint64" else np.int64
    with np.errstate(all="ignore"):
        return bits.view("uint8" if dtype == "bool" else dtype).astype(wide)


def _splitmix(seed: int, count: int) -> Array:
    words = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray(words ^ words >> np.uint64(31))
