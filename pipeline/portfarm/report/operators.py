"""Each operator's reference and lanes, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

from portfarm.model.operator import Element, Measured, OperatorOutcome
from portfarm.model.results import BaselineUsed, Result
from portfarm.report.overview import Cell, Column, Overview, rank, standing

_MOST_SHAPES = 40


@dataclass(frozen=True)
class ShapeRow:
    """One output at one shape."""

    measured: Measured
    """By any lane, for what all have in common."""
    baseline: Measured | None
    """By a lane that was compared with the baseline."""
    lanes: Mapping[Column, Measured]

    @property
    def wrong(self) -> list[tuple[Column, Element]]:
        return [(column, each.first_wrong) for column, each in self.lanes.items() if each.first_wrong]


@dataclass(frozen=True)
class OperatorRow:
    name: str
    standing: str
    outcome: OperatorOutcome
    lanes: Mapping[Column, tuple[Cell, Result]]
    shapes: tuple[ShapeRow, ...]
    hidden: int
    """How many more shapes there are. Those that failed are the last to be left out."""

    @property
    def baseline_error(self) -> float | None:
        errors = (row.baseline.baseline_error for row in self.shapes if row.baseline)
        return max((error for error in errors if error is not None), default=None)


@dataclass(frozen=True)
class OperatorTable:
    columns: tuple[Column, ...]
    baseline: BaselineUsed | None
    """One that is no lane of this run, and so has a column of its own."""
    rows: tuple[OperatorRow, ...]
    """Worst first."""


def table(overview: Overview, project: str) -> OperatorTable | None:
    # In the order that they were built: the original, and then each target.
    built = {lane: place for place, lane in enumerate(dict.fromkeys(port.lane for port in overview.run.ports))}
    cells = [overview.rows[project][column] for column in overview.columns if column in overview.rows[project]]
    cells.sort(key=lambda cell: built.get(cell.column.lane, len(built)))
    lanes: dict[str, dict[Column, tuple[Cell, Result]]] = {
        result.case: {} for cell in cells for result in cell.results if result.operator
    }
    for cell in cells:
        for result in cell.results:
            if result.kind == "case" and result.case in lanes:
                lanes[result.case][cell.column] = cell, result
    if not lanes:
        return None
    columns = tuple(cell.column for cell in cells if any(cell.column in each for each in lanes.values()))
    used = (result.baseline for each in lanes.values() for _, result in each.values() if result.baseline)
    apart = next((each for each in used if each.lane not in {column.lane for column in columns}), None)
    rows = sorted((_row(name, each, apart) for name, each in lanes.items()), key=lambda row: rank(row.standing))
    return OperatorTable(columns, apart, tuple(rows))


def worst_error(outcome: OperatorOutcome) -> float | None:
    return max((each.error for each in outcome.measured if each.error is not None), default=None)


def share(error: float) -> str:
    """An error, as a share of its tolerance."""
    if error == 0:
        return "exact"
    if error <= 1:
        return f"{max(1, round(100 * error))}% of tolerance"
    return f"{error:.3g} times tolerance" if error < 1000 else "far off"


def _is(result: Result, apart: BaselineUsed | None) -> bool:
    """Whether `apart` is the baseline of `result`."""
    return bool(apart and result.baseline and result.baseline.lane == apart.lane)


def _row(name: str, lanes: Mapping[Column, tuple[Cell, Result]], apart: BaselineUsed | None) -> OperatorRow:
    outcomes = {column: result.operator for column, (_, result) in lanes.items() if result.operator}
    found: dict[tuple[str, str], dict[Column, Measured]] = {}
    for column, outcome in outcomes.items():
        for each in outcome.measured:
            found.setdefault((each.shape, each.output), {})[column] = each
    shapes = []
    for by_lane in found.values():
        beside = (each for column, each in by_lane.items() if each.last.baseline and _is(lanes[column][1], apart))
        shapes.append(ShapeRow(next(iter(by_lane.values())), next(beside, None), by_lane))
    if len(shapes) > _MOST_SHAPES:
        shapes.sort(key=lambda row: not row.wrong)
    worst = min((standing(result) for _, result in lanes.values()), key=rank)
    shown = tuple(shapes[:_MOST_SHAPES])
    return OperatorRow(name, worst, next(iter(outcomes.values())), lanes, shown, len(shapes) - len(shown))
