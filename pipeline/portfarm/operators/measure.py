"""One output at one shape, element by element, against the reference and the baseline."""

from dataclasses import dataclass

import numpy as np

from portfarm.model.operator import Element, Measured
from portfarm.operators import tensors
from portfarm.operators.dtypes import DTYPES
from portfarm.operators.exchange import Output
from portfarm.operators.tensors import Array
from portfarm.operators.trials import Trial, Value

_UNLIKELY_BYTES = 4
"""An integer may equal the poison by chance, but hardly over so many bytes."""


@dataclass(frozen=True)
class Measurement:
    measured: Measured
    against_baseline: int
    """How many elements the baseline had."""
    informative: bool
    """Some element is not NaN."""


@dataclass(frozen=True)
class _Side:
    name: str
    numbers: Array
    places: Array

    def at(self, place: int) -> Array:
        return np.asarray(self.numbers[self.places == place])


def measure(trial: Trial, value: Value, own: Output, reference: Array | None, theirs: Output | None) -> Measurement:
    """`own` must agree with the reference and with `theirs`, the baseline's. One of the two may be a sample."""
    dtype, (rtol, atol) = value.argument.dtype, trial.tolerance(value.argument)
    got, everywhere = tensors.decode(own.bits, dtype), np.arange(len(own.bits))
    if own.places is not None and reference is not None:
        reference = reference[own.places]
    truth = None if reference is None else _Side("the reference", reference, everywhere)
    original = None
    if theirs:
        places = everywhere if theirs.places is None else theirs.places
        original = _Side("the baseline", tensors.decode(theirs.bits, dtype), places)
    sides = [side for side in (truth, original) if side]
    errors = [shares(got[side.places], side.numbers, rtol, atol) for side in sides]

    def element(place: int) -> Element:
        where = ", ".join(map(str, np.unravel_index(place if own.places is None else own.places[place], value.shape)))
        texts = (
            _text(side.at(place)[0], dtype) if side and len(side.at(place)) else None for side in (truth, original)
        )
        return Element(f"{value.argument.name}[{where}]", _text(got[place], dtype), *texts)

    fault = first = None
    if len(unwritten := _unwritten(value, own.bits, reference)):
        first = element(int(unwritten[0]))
        fault = f"{len(unwritten):,} of {len(got):,} elements were never written, or come from unwritten memory, "
        fault += f"first {first.where}"
    for side, error in zip(sides, errors, strict=True):
        if not fault and len(wrong := np.flatnonzero(error > 1)):
            first = element(int(side.places[wrong[0]]))
            fault = (
                f"{len(wrong):,} of {len(error):,} elements differ from {side.name}, first {first.where}: "
                f"{first.value} for {first.reference if side is truth else first.baseline}"
                f"{_near_miss(float(error.max()), rtol, atol)}"
            )
    drift = shares(original.numbers, truth.numbers[original.places], rtol, atol) if truth and original else None
    measured = Measured(
        trial.label,
        value.argument.name,
        len(got),
        rtol,
        atol,
        element(len(got) - 1),
        float(errors[0].max()) if errors else None,
        None if drift is None else float(drift.max()),
        fault,
        first,
    )
    return Measurement(measured, len(original.places) if original else 0, not np.isnan(got).all())


def shares(got: Array, wanted: Array, rtol: float, atol: float) -> Array:
    """Each element's error over its tolerance. NaN agrees only with NaN, and an infinity only with itself."""
    with np.errstate(all="ignore"):
        same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
        if got.dtype.kind == "f":
            gap = np.abs(got - wanted)
        else:
            gap = (np.maximum(got, wanted).astype(np.uint64) - np.minimum(got, wanted).astype(np.uint64)).astype(float)
        share = gap / (atol + rtol * np.abs(wanted.astype(np.float64)))
    return np.where(same, 0.0, np.where(np.isfinite(gap) & ~np.isnan(share), share, np.inf))


def _unwritten(value: Value, bits: Array, reference: Array | None) -> Array:
    dtype = DTYPES[value.argument.dtype]
    poisoned = bits == dtype.poison
    if not dtype.is_float:
        if reference is not None:
            poisoned &= tensors.decode(bits, value.argument.dtype) != reference
        evidence = bits.nbytes if poisoned.all() else dtype.size
        poisoned &= value.argument.role == "out" and (reference is not None or evidence >= _UNLIKELY_BYTES)
    return np.flatnonzero(poisoned)


def _near_miss(worst: float, rtol: float, atol: float) -> str:
    if not worst <= 1000:
        return ""
    return f"; the worst is {worst:.3g} times its tolerance (rtol {rtol:.3g}, atol {atol:.3g})"


def _text(number: np.generic, dtype: str) -> str:
    if not DTYPES[dtype].is_float:
        return str(number)
    return format(number.item(), {2: ".5g", 4: ".8g", 8: ".16g"}[DTYPES[dtype].size])
