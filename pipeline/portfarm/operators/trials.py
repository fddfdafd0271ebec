"""An operator at each of its shapes, with every expression worked out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from portfarm.files import digest
from portfarm.model.operator import Argument, Implementation, Operator
from portfarm.operators import expressions
from portfarm.operators.dtypes import DTYPES
from portfarm.operators.expressions import ExpressionError

NZ_ROWS = 16
NZ_BYTES = 32
_SUM_ERROR = 1e-7
_MOST_BYTES = 1 << 30
_MOST_THREADS = 1024
_LARGE = 1 << 18
_VERSION = "1"
"""Of how inputs are made and outputs stored. A new one makes every recording stale."""

Triple = tuple[int, int, int]


class TrialError(ExpressionError):
    def __init__(self, keys: tuple[str, ...], message: str) -> None:
        super().__init__(message)
        self.keys = keys
        """Of the operator's entry in the manifest."""


@dataclass(frozen=True)
class Value:
    """One argument in one trial. A scalar has no shape, and a constant has `low` equal to `high`."""

    argument: Argument
    shape: tuple[int, ...]
    low: int | float
    high: int | float

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """FRACTAL_NZ pads the last two axes, and stores columns 32 bytes wide one after another."""
        if self.argument.layout == "nd":
            return self.shape
        *batch, rows, columns = self.shape
        width = NZ_BYTES // DTYPES[self.argument.dtype].size
        return (*batch, -(-columns // width), -(-rows // NZ_ROWS) * NZ_ROWS, width)

    @property
    def bytes(self) -> int:
        return math.prod(self.stored_shape) * DTYPES[self.argument.dtype].size


@dataclass(frozen=True)
class Launch:
    grid: Triple
    block: Triple
    shared: int


@dataclass(frozen=True)
class Trial:
    operator: Operator
    sizes: Mapping[str, int]
    scope: Mapping[str, int | float]
    """The sizes, and the scalar arguments."""
    values: tuple[Value, ...]
    """In the kernel's order, less the literals."""
    terms: int

    @property
    def label(self) -> str:
        return _label(self.sizes)

    @property
    def tensors(self) -> list[Value]:
        return [value for value in self.values if value.argument.is_tensor]

    @property
    def outputs(self) -> list[Value]:
        return [value for value in self.values if value.argument.is_output]

    @property
    def bytes(self) -> int:
        return sum(value.bytes for value in self.values)

    def launch(self, implementation: Implementation) -> Launch:
        scope = {**self.scope, **self.constants(implementation)}
        with _about(self.sizes, "launch"):
            grid, block = (_triple(text, scope) for text in (implementation.grid, implementation.block))
            if math.prod(block) > _MOST_THREADS:
                raise ExpressionError(f"its block has {math.prod(block):,} threads, over {_MOST_THREADS:,}")
            return Launch(grid, block, _count(implementation.shared, self.scope, least=0))

    def constants(self, implementation: Implementation) -> dict[str, int | float]:
        """Those that are numbers. Each may use the ones before it."""
        found: dict[str, int | float] = {}
        for name, text in implementation.constants.items():
            if not (text == "T" and self.operator.dtype):
                with _about(self.sizes, "constants", name):
                    found[name] = expressions.number(text, {**self.scope, **found})
        return found

    def tolerance(self, output: Argument) -> tuple[float, float]:
        """Its rtol and atol. Those that the manifest states are for floats, unless every output is an integer."""
        dtype, operator = DTYPES[output.dtype], self.operator
        if not dtype.is_float and any(DTYPES[each.dtype].is_float for each in operator.outputs):
            return 0.0, 0.0
        terms = self.terms if dtype.is_float else 0
        rtol = dtype.rtol + _SUM_ERROR * math.sqrt(terms) if operator.rtol is None else operator.rtol
        return rtol, dtype.atol + _SUM_ERROR * terms if operator.atol is None else operator.atol


def trials(operator: Operator) -> list[Trial]:
    """The smallest first."""
    found = sorted((_trial(operator, sizes) for sizes in operator.shapes), key=lambda trial: trial.bytes)
    if (total := sum(trial.bytes for trial in found)) > _MOST_BYTES:
        raise TrialError(("shapes",), f"its tensors take {total >> 20:,} MiB in all, over {_MOST_BYTES >> 20:,} MiB")
    return found


def fingerprint(operator: Operator, target: str) -> str:
    """Of all that decides the outputs on `target`, and how many of them a recording keeps."""
    code = operator.on(target)
    parts: list[object] = [
        _VERSION,
        code.source,
        code.kernel,
        *code.options,
        operator.dtype,
        operator.seed,
        operator.has_reference,
    ]
    parts += [(each.name, each.role, each.dtype, each.layout, each.c_type) for each in operator.arguments]
    parts += [each.value for each in operator.arguments if each.role == "literal"]
    if code.language != "cuda":
        parts += [code.language, list(code.constants), dict(code.texts)]
    for trial in trials(operator):
        launch, values = trial.launch(code), [(value.shape, value.low, value.high) for value in trial.values]
        parts.append((trial.label, launch.grid, launch.block, launch.shared, values, trial.constants(code)))
    return digest(*map(str, parts))[:32]


def usual_shapes(names: Sequence[str]) -> tuple[dict[str, int], ...]:
    """Sizes of 1, odd ones, aligned ones, ones just past a block, and a large one."""
    count = len(names)
    rows: Sequence[Sequence[int]]
    if count < 2:
        rows = [(size,) for size in (1, 7, 64, 257, 4093, 300_007)] if names else [()]
    elif count == 2:
        rows = [(1, 1), (3, 7), (67, 1), (1, 131), (16, 64), (19, 203), (131, 2053)]
    else:
        side = round(_LARGE ** (1 / count)) | 1
        rows = [[1] * count, [3 + 2 * (place % 3) for place in range(count)], [1 << max(1, 12 // count)] * count]
        rows += [[131 if place == long else 2 + place % 2 for place in range(count)] for long in range(count)]
        rows.append([side + 2 * (place % 3) for place in range(count)])
    return tuple(dict(zip(names, row, strict=True)) for row in rows)


def _trial(operator: Operator, sizes: Mapping[str, int]) -> Trial:
    scope: dict[str, int | float] = dict(sizes)
    values = {}
    passed = [argument for argument in operator.arguments if argument.role != "literal"]
    for argument in sorted(passed, key=lambda argument: argument.is_tensor):
        with _about(sizes, "args", argument.name):
            shape = expressions.counts(argument.shape, scope) if argument.is_tensor else ()
            if argument.layout == "nz" and len(shape) < 2:
                raise ExpressionError("FRACTAL_NZ needs at least two axes")
            values[argument.name] = Value(argument, shape, *_ends(argument, scope))
        if not argument.is_tensor:
            scope[argument.name] = values[argument.name].low
    with _about(sizes, "sum_of"):
        terms = _count(operator.sum_of, scope) if operator.sum_of else 0
    return Trial(operator, sizes, scope, tuple(values[argument.name] for argument in passed), terms)


def _ends(argument: Argument, scope: Mapping[str, int | float]) -> tuple[int | float, int | float]:
    dtype = DTYPES[argument.dtype]
    if argument.value is not None:
        ends: tuple[int | float, ...] = (expressions.number(argument.value, scope),) * 2
    elif argument.range is not None:
        ends = expressions.numbers(argument.range, scope)
        if len(ends) != 2 or not 0 <= ends[1] - ends[0] < math.inf:
            raise ExpressionError(f"the range '{argument.range}' must be two finite numbers, the lower first")
    else:
        ends = (-1, 1) if dtype.is_float else (max(dtype.smallest, -100), min(dtype.largest, 100))
    for end in ends:
        if not (dtype.is_float or isinstance(end, int)):
            raise ExpressionError(f"{end} is not a whole number, as {argument.dtype} needs")
        if (isinstance(end, int) or math.isfinite(end)) and not dtype.smallest <= end <= dtype.largest:
            raise ExpressionError(f"{end} does not fit in {argument.dtype}")
    return (float(ends[0]), float(ends[1])) if dtype.is_float else (int(ends[0]), int(ends[1]))


def _triple(text: str, scope: Mapping[str, int | float]) -> Triple:
    found = expressions.counts(text, scope)
    if not 1 <= len(found) <= 3 or max(found) >= 1 << 31:
        raise ExpressionError(f"'{text}' must be one to three numbers below 2**31")
    x, y, z, *_ = (*found, 1, 1)
    return x, y, z


def _count(text: str, scope: Mapping[str, int | float], least: int = 1) -> int:
    found = expressions.counts(text, scope, least)
    if len(found) != 1 or found[0] >= 1 << 63:
        raise ExpressionError(f"'{text}' must be one number below 2**63")
    return found[0]


def _label(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={size}" for name, size in sizes.items()) or "its one shape"


@contextmanager
def _about(sizes: Mapping[str, int], *keys: str) -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        where = "" if "is not known" in str(error) or "is not a function" in str(error) else f", at {_label(sizes)}"
        raise TrialError(keys, f"{error}{where}") from error
