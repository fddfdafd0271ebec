"""Tables that set a project's lanes side by side: benchmarks with their kernels' times, and kernels' resources."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from portfarm.devices.timeline import demangle, plain_name
from portfarm.model.machine import KernelResources
from portfarm.model.performance import Performance
from portfarm.model.results import Result
from portfarm.model.work import KernelWork
from portfarm.report.overview import Cell, Column, Overview, rank, standing

_RESOURCES = {
    "registers": "Registers",
    "scalar_registers": "Scalar",
    "spill_bytes": "Spill B",
    "scratch_bytes": "Scratch B",
    "shared_bytes": "Shared B",
    "occupancy": "Occupancy",
}


@dataclass(frozen=True)
class Timed:
    """One benchmark on one lane."""

    cell: Cell
    result: Result
    timing: Performance


@dataclass(frozen=True)
class BenchmarkTable:
    name: str
    standing: str
    lanes: tuple[Timed, ...]
    kernels: Sequence[str]
    """The slowest first."""
    longest: float
    """Of any kernel's time on any lane."""


@dataclass(frozen=True)
class ResourceTable:
    headings: Mapping[Column, Mapping[str, str]]
    """For each lane, the fields that its compiler reports."""
    kernels: Sequence[tuple[str, Mapping[Column, KernelResources]]]
    """Those that spill first."""


def benchmarks(overview: Overview, project: str) -> list[BenchmarkTable]:
    """An emulator's times mean nothing, so they are in no table."""
    by_name: dict[str, list[Timed]] = {}
    for cell in _cells(overview, project):
        for result in cell.results:
            timing = result.performance
            if timing and (timing.estimate or timing.kernels) and not cell.column.emulated:
                by_name.setdefault(result.case, []).append(Timed(cell, result, timing))
    tables = [_table(name, lanes) for name, lanes in by_name.items()]
    return sorted(tables, key=lambda table: (rank(table.standing), table.name))


def resources(overview: Overview, project: str) -> ResourceTable | None:
    headings = {}
    kernels: dict[str, dict[Column, KernelResources]] = {}
    for cell in _cells(overview, project):
        compiled = cell.port.kernels
        reported = {f: text for f, text in _RESOURCES.items() if any(getattr(k, f) is not None for k in compiled)}
        if reported:
            headings[cell.column] = reported
            names = kernel_names(kernel.name for kernel in compiled)
            for kernel in compiled:
                kernels.setdefault(names[kernel.name], {})[cell.column] = kernel
    ordered = sorted(kernels.items(), key=lambda row: (not any(k.spill_bytes for k in row[1].values()), row[0]))
    return ResourceTable(headings, ordered) if headings else None


def work(overview: Overview, project: str) -> list[tuple[Cell, Result, KernelWork]]:
    results = ((cell, result) for cell in _cells(overview, project) for result in cell.results)
    return [(cell, result, kernel) for cell, result in results for kernel in result.work]


def launches(cell: Cell) -> list[tuple[str, bool]]:
    """Each compiled kernel, and whether any case launched it. Those never launched come first."""
    launched = {name for result in cell.results for name in result.kernels_launched}
    names = kernel_names(kernel.name for kernel in cell.port.kernels)
    return sorted(((shown, name in launched) for name, shown in names.items()), key=lambda row: row[::-1])


def kernel_names(symbols: Iterable[str]) -> dict[str, str]:
    """Readable names. Vendors spell parameter types differently, so only overloads show theirs."""
    short = {symbol: plain_name(symbol) for symbol in symbols}
    uses = Counter(short.values())
    return {symbol: name if uses[name] == 1 else demangle(symbol) for symbol, name in short.items()}


def _cells(overview: Overview, project: str) -> list[Cell]:
    row = overview.rows[project]
    return [row[column] for column in overview.columns if column in row]


def _table(benchmark: str, lanes: Sequence[Timed]) -> BenchmarkTable:
    slowest: dict[str, float] = {}
    for timed in lanes:
        for name, estimate in timed.timing.kernels.items():
            slowest[name] = max(slowest.get(name, 0.0), estimate.value)
    worst = min((standing(timed.result) for timed in lanes), key=rank)
    kernels = sorted(slowest, key=lambda name: -slowest[name])
    return BenchmarkTable(benchmark, worst, tuple(lanes), kernels, max(slowest.values(), default=0.0))
