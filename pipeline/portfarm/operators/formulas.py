"""A reference that the manifest spells out, worked out in NumPy."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from portfarm.operators import expressions

_MOST_ELEMENTS = 1 << 28
_NUMPY = """
    abs arccos arcsin arctan arctan2 argmax argmin ceil clip cos cosh cumsum exp exp2 expm1 floor fmod isnan log log10
    log1p log2 maximum mean minimum prod reshape rint sign sin sinh sort sqrt square sum swapaxes tan tanh
    transpose tril triu trunc var where
"""
_OPERANDS = {"where": 3, "clip": 3, "swapaxes": 3}
"""The most that each takes by position, short of the one that it would write to."""


def _pure(name: str) -> Callable[..., Any]:
    function = getattr(np, name)
    most = function.nin if isinstance(function, np.ufunc) else _OPERANDS.get(name, 2)

    def call(*operands: Any, **keywords: Any) -> Any:
        if len(operands) > most:
            raise TypeError(f"{name} takes at most {most} by position")
        return function(*operands, **keywords)

    return call


def _extreme(name: str, operands: tuple[Any, ...], keywords: Mapping[str, Any]) -> Any:
    """Of one array, as in NumPy; or of two values, as in the manifest's other expressions."""
    return _pure(name if len(operands) == 1 else f"{name}imum")(*operands, **keywords)


def _erf(x: Any) -> Any:
    return np.vectorize(math.erf, otypes=[np.float64])(x)


def _arange(count: int) -> Any:
    _fit(count)
    return np.arange(count)


FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    **expressions.FUNCTIONS,
    **{name: _pure(name) for name in _NUMPY.split()},
    "min": lambda *operands, **keywords: _extreme("min", operands, keywords),
    "max": lambda *operands, **keywords: _extreme("max", operands, keywords),
    "erf": _erf,
    "arange": _arange,
}


def work_out(formulas: Mapping[str, str], scope: Mapping[str, Any]) -> dict[str, Any]:
    """In order. Each sees the results of those before it, which take the place of any input of the same name."""
    found: dict[str, Any] = {}
    with np.errstate(all="ignore"):
        for name, text in formulas.items():
            found[name] = expressions.evaluate(text, {**scope, **found}, FUNCTIONS, _admit)
    return found


def _admit(function: Callable[..., Any], operands: list[Any]) -> None:
    """A slip in broadcasting must not take all the machine's memory."""
    if function is operator.getitem:
        whole, index = operands
        picks = [each.shape for each in (index if isinstance(index, tuple) else (index,)) if hasattr(each, "shape")]
        if picks and np.ndim(whole):
            rest = sorted(np.shape(whole))[len(picks) :] if isinstance(index, tuple) else np.shape(whole)[1:]
            _fit(math.prod(np.broadcast_shapes(*picks)) * math.prod(rest))
        return
    shapes = [each.shape for each in operands if isinstance(each, np.ndarray)]
    if function in (FUNCTIONS["tril"], FUNCTIONS["triu"]) and shapes and len(shapes[0]) == 1:
        _fit(shapes[0][0] ** 2)
    if function is operator.matmul and len(shapes) == 2 and min(map(len, shapes)) > 1:
        shapes = [(*shapes[0][:-1], 1), (*shapes[1][:-2], 1, shapes[1][-1])]
    elif function is operator.matmul:
        return
    _fit(math.prod(np.broadcast_shapes(*shapes)))


def _fit(count: int) -> None:
    if count > _MOST_ELEMENTS:
        raise ValueError(f"it would make {count:,} elements")
