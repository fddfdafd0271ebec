"""The variables that number a launch's threads."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from portfarm.targets.ascend.translate.algebra.data import dimension
from portfarm.targets.ascend.translate.algebra.integers import BITS
from portfarm.targets.ascend.translate.algebra.logic import conjuncts
from portfarm.targets.ascend.translate.algebra.term import ZERO, Term, integer, variable
from portfarm.targets.ascend.translate.result import Shape

WARP = 32
_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    **BITS,
    "div": lambda a, b: np.sign(a * b) * (np.abs(a) // np.maximum(np.abs(b), 1)),
    "max": np.maximum,
    "min": np.minimum,
    "ge": lambda a: a >= 0,
    "eq": lambda a: a == 0,
    "not": np.logical_not,
    "and": lambda *parts: reduce(np.logical_and, parts),
    "or": lambda *parts: reduce(np.logical_or, parts),
    "select": np.where,
}
_KNOWABLE = frozenset({*_ON_ARRAYS, "constant", "variable", "sum"})


class Threads:
    """With a `shape`, a block's threads can be followed one by one. threadIdx.x is then cut into digits at `cuts`."""

    def __init__(self, shape: Shape | None, cuts: Sequence[int] = (WARP,)) -> None:
        self.shape = shape
        self.count = math.prod(shape) if shape else 0
        self.block_size = [integer(shape[axis]) if shape else dimension("block", axis) for axis in range(3)]
        self.grid_size = [dimension("grid", axis) for axis in range(3)]
        self.blocks = [variable(f"block_{name}", size) for name, size in zip("xyz", self.grid_size, strict=True)]
        self.vars: tuple[Term, ...] = ()
        self.index = [self._axis(axis, cuts if axis == 0 else ()) for axis in range(3)]
        self._known: dict[Term, Any] = {}
        self.digits = self._digits() if shape else {}
        """The value of each variable in each thread."""

    def _axis(self, axis: int, cuts: Sequence[int]) -> Term:
        name, size = f"thread_{'xyz'[axis]}", self.block_size[axis]
        if size.number is None:
            self.vars += (variable(name, size),)
            return self.vars[-1]
        edges = sorted({1, size.number, *(cut for cut in cuts if size.number % cut == 0)})
        index = ZERO
        for low, high in itertools.pairwise(edges):
            self.vars += (variable(f"{name}{low}", integer(high // low)),)
            index += self.vars[-1] * low
        return index

    def _digits(self) -> dict[Term, list[int]]:
        digits, stride = {}, 1
        for var in self.vars:
            self._known[var] = np.arange(self.count) // stride % var.data[1].number
            digits[var] = self._known[var].tolist()
            stride *= var.data[1].number
        return digits

    def knows(self, term: Term) -> bool:
        """Whether its value depends on nothing but the thread's place in the block."""
        return bool(self.shape) and term.kind != "float" and term.ops <= _KNOWABLE and term.free <= set(self.vars)

    def values(self, term: Term) -> list[Any]:
        return list(np.broadcast_to(self._array(term), self.count).tolist())

    def _array(self, term: Term) -> Any:
        if term.op == "constant":
            return term.data
        if term not in self._known:
            args = [self._array(arg) for arg in term.args]
            if term.op == "sum":
                self._known[term] = sum(math.prod((args[at] for at in atoms), start=by) for atoms, by in term.data)
            else:
                self._known[term] = _ON_ARRAYS[term.op](*args)
        return self._known[term]

    def active(self, predicate: Term) -> list[int]:
        """The threads for which it can hold."""
        mask = np.ones(self.count, bool)
        for part in filter(self.knows, conjuncts(predicate)):
            mask &= self._array(part)
        return list(np.flatnonzero(mask).tolist())

    def fixed(self, predicate: Term) -> dict[Term, Term]:
        """The variables that have one value in all the threads for which it can hold."""
        active = self.active(predicate) if self.shape else []
        seen = {var: {column[thread] for thread in active} for var, column in self.digits.items()}
        return {var: integer(values.pop()) for var, values in seen.items() if len(values) == 1}
