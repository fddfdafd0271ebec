"""One process's printed figure, or its kernels' times, as a sample."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from statistics import fmean, median
from typing import TypeVar

from portfarm.errors import FarmError, ProjectError, UsageError
from portfarm.limits import find_all, search
from portfarm.model.performance import Sample
from portfarm.model.project import Benchmark

T = TypeVar("T")

SECONDS = "s"

# A time mistaken for a rate would pass every slowdown, so its longer spellings count too, as does `ms/frame`.
_TIME_UNIT = re.compile(r"(?P<prefix>m|milli|u|\u00b5|\u03bc|micro|n|nano|)s(ec(ond)?s?)?\s*((/|per\b).*)?", re.I)
_SECONDS_BY_PREFIX = {"": 1.0, "m": 1e-3, "milli": 1e-3, "n": 1e-9, "nano": 1e-9}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_FEWEST_TO_WARM_UP = 5


def unit_of(benchmark: Benchmark) -> str:
    """`s`, or the rate that this benchmark's samples are reciprocals of."""
    return benchmark.unit if benchmark.metric and _seconds_in(benchmark.unit) is None else SECONDS


def sample_from_output(benchmark: Benchmark, output: str) -> Sample:
    """The figure that the benchmark's `metric` finds. Of several, the mean after warm-up."""
    pattern = _compile(benchmark, "metric", benchmark.metric or "")
    if not pattern.groups:
        raise UsageError(f"benchmark {benchmark.name}: its metric needs a (group) around the figure")
    texts = [next(filter(None, found.groups()), "") for found in find_all(pattern, output.replace("\r\n", "\n"))]
    if not texts:
        raise ProjectError(f"the program printed nothing that matches the metric {benchmark.metric}")
    figures = _after_warm_up([_figure(text) for text in texts])
    scale = _seconds_in(benchmark.unit)
    return Sample(
        fmean(1 / value if scale is None else value * scale for value, _ in figures),
        resolution=min(last_digit / value for value, last_digit in figures),
    )


def sample_from_kernels(benchmark: Benchmark, times: Mapping[str, Sequence[float]]) -> Sample:
    """The device time of all launches of the kernels that the benchmark picks, had each been warm.

    `times` holds each launch's seconds, in order. Counting every launch makes an added one a slowdown.
    """
    launched = {name: seconds for name, seconds in times.items() if seconds}
    if not launched:
        raise ProjectError("the program launched no kernel, so there is nothing to time")
    pattern = _compile(benchmark, "kernels", benchmark.kernels or "")
    picked = {name: seconds for name, seconds in launched.items() if search(pattern, name)}
    if not picked:
        raise ProjectError(f"no kernel matches {benchmark.kernels}; the program launched {', '.join(sorted(launched))}")
    warm = {name: _after_warm_up(seconds) for name, seconds in picked.items()}
    total = sum(fmean(warm[name]) * len(seconds) for name, seconds in picked.items())
    if not 0 < total < math.inf:
        raise FarmError(f"the profiler gave the kernels a time of {total} s")
    kernels = {name: median(seconds) for name, seconds in warm.items()}
    return Sample(total, kernels, launches=sum(map(len, picked.values())))


def _after_warm_up(values: Sequence[T]) -> Sequence[T]:
    """Without the first tenth. A few values are all kept, as they may well be different work."""
    return values if len(values) < _FEWEST_TO_WARM_UP else values[math.ceil(len(values) / 10) :]


def _seconds_in(unit: str) -> float | None:
    """None for a rate."""
    found = _TIME_UNIT.fullmatch(unit.strip())
    if not found or re.search(r"(/|per)\s*s(ec(ond)?)?$", unit.strip()):  # MS/s is megasamples a second
        return None
    return _SECONDS_BY_PREFIX.get(found["prefix"].lower(), 1e-6)


def _figure(text: str) -> tuple[float, float]:
    """The value, and one unit in its last digit."""
    try:
        number = Decimal(text.replace(",", "") if _THOUSANDS.fullmatch(text.strip()) else text)
    except InvalidOperation:
        raise ProjectError(f"the metric found {text!r}, which is not a number") from None
    if not number.is_finite() or not 1e-300 < float(number) < 1e300:
        raise ProjectError(f"the metric found {text!r}, but a time or a rate must be finite and above zero")
    return float(number), 10.0 ** int(number.as_tuple().exponent)


def _compile(benchmark: Benchmark, key: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise UsageError(f"benchmark {benchmark.name}: `{key}` is not a regular expression: {error}") from error
