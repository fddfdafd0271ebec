"""A run, grouped by port and judged once, so that no two views can disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from portfarm.model.results import BaselineUsed, Port, Result, Run
from portfarm.model.status import Status
from portfarm.report.words import count

ACCEPTED = "blocked (accepted)"
RED = (Status.ERROR, Status.FAILED, Status.BLOCKED)
SYMBOLS: Mapping[str, str] = {
    Status.ERROR: "!",
    Status.FAILED: "\u2717",
    Status.BLOCKED: "\u2298",
    Status.UNVERIFIED: "?",
    ACCEPTED: "\u2298",
    Status.PASSED: "\u2713",
    Status.SKIPPED: "\u2013",
}
"""By standing, worst first."""
_RANK = {name: rank for rank, name in enumerate(SYMBOLS)}

Tone = Literal["red", "amber", "green", "grey"]


@dataclass(frozen=True)
class Column:
    """A lane, under one toolchain."""

    lane: str
    variant: str
    emulated: bool

    @property
    def name(self) -> str:
        return f"{self.lane} / {self.variant}" if self.variant else self.lane

    @property
    def label(self) -> str:
        return f"{self.name} (emulated)" if self.emulated else self.name


@dataclass(frozen=True)
class Cell:
    """One project on one lane."""

    project: str
    column: Column
    port: Port
    results: tuple[Result, ...]
    """Worst first."""

    @property
    def standing(self) -> str:
        """The worst result's; but a lane that was skipped is not green for passing the checks that need no card."""
        worst = standing(self.results[0]) if self.results else Status.SKIPPED
        idle = not any(result.executed for result in self.results)
        return standing(self.results[-1]) if self.results and idle and worst == Status.PASSED else worst

    @property
    def tally(self) -> list[tuple[str, int]]:
        """Its own standing first."""
        own = self.standing
        return sorted(tally(self.results), key=lambda item: item[0] != own)


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    title: str
    detail: str


@dataclass(frozen=True)
class Overview:
    run: Run
    verdict: Verdict
    columns: tuple[Column, ...]
    rows: Mapping[str, Mapping[Column, Cell]]
    """By project, the worst first."""
    cells: tuple[Cell, ...]
    """Worst first."""

    def tone(self, name: str) -> Tone:
        """The colour of a standing in this run."""
        if name in RED or (name == Status.UNVERIFIED and self.run.strict and self.run.doubts):
            return "red"
        return "green" if name == Status.PASSED else "grey" if name == Status.SKIPPED else "amber"

    def unserved(self) -> dict[str, list[str]]:
        """The lanes on which a whole port was skipped, by the reason."""
        lanes: dict[str, dict[str, None]] = defaultdict(dict)
        for cell in self.cells:
            for result in cell.results if cell.standing == Status.SKIPPED else ():
                if result.kind == "port" and result.status == Status.SKIPPED:
                    lanes[result.message][cell.column.label] = None
        return {reason: list(names) for reason, names in lanes.items()}

    def worst_first(self) -> list[tuple[Cell, Result]]:
        pairs = [(cell, result) for cell in self.cells for result in cell.results]
        return sorted(pairs, key=lambda pair: rank(standing(pair[1])))


def survey(run: Run) -> Overview:
    results: dict[tuple[str, str, str], list[Result]] = defaultdict(list)
    for result in run.results:
        results[result.project, result.lane, result.variant].append(result)
    ports = {port.identity: port for port in run.ports}
    emulated = {result.lane for result in run.results if result.emulated}
    baselines = {result.baseline.lane for result in run.results if result.baseline}

    cells = []
    for key in sorted({*results, *ports}):
        project, lane, variant = key
        column = Column(lane, variant, lane in emulated or is_emulator(lane))
        ordered = sorted(results[key], key=lambda result: (rank(standing(result)), result.kind != "port"))
        cells.append(Cell(project, column, ports.get(key, Port(*key)), tuple(ordered)))
    cells.sort(key=lambda cell: rank(cell.standing))

    rows: dict[str, dict[Column, Cell]] = {}
    for cell in cells:
        rows.setdefault(cell.project, {})[cell.column] = cell
    used = {cell.column for cell in cells if cell.standing != Status.SKIPPED}
    columns = sorted({cell.column for cell in cells}, key=lambda c: (c not in used, c.lane not in baselines, c.name))
    return Overview(run, _verdict(run, cells), tuple(columns), rows, tuple(cells))


def standing(result: Result) -> str:
    """The result's status, with a block that the manifest accepts told apart."""
    return ACCEPTED if result.status == Status.BLOCKED and result.accepted else result.status


def rank(name: str) -> int:
    return _RANK[name]


def tally(results: Iterable[Result]) -> list[tuple[str, int]]:
    return sorted(Counter(map(standing, results)).items(), key=lambda item: rank(item[0]))


def tally_words(results: Iterable[Result]) -> str:
    results = list(results)
    counts = ", ".join(f"{number:,} {name}" for name, number in tally(results)) or "no results"
    cached = sum(result.cached for result in results)
    return f"{counts}; {cached:,} from the cache" if cached else counts


def is_emulator(lane: str) -> bool:
    """For a lane that is only named, with no result of its own to say so."""
    return lane.endswith("-emu")


def title(kind: str, case: str) -> str:
    """What a result is called within its port."""
    return case if kind == "case" else f"{case} ({kind})" if case and case != kind else f"({kind})"


def baseline_words(baseline: BaselineUsed) -> str:
    when = "from this run" if baseline.kind == "live" else "recorded earlier"
    lane = Column(baseline.lane, "", is_emulator(baseline.lane)).label
    return f"{lane}, {when}" + (f", on {baseline.device}" if baseline.device else "")


def _verdict(run: Run, cells: list[Cell]) -> Verdict:
    found = Counter(map(standing, run.results))
    total = count(len(run.results), "result")
    bad = found[Status.FAILED] + found[Status.BLOCKED]
    if found[Status.ERROR]:
        rest = f", and {bad:,} failed or blocked" if bad else ""
        return Verdict("red", "Error", f"The farm could not complete {found[Status.ERROR]:,} of {total}{rest}.")
    if bad:
        return Verdict("red", "Failed", f"{bad:,} of {total} failed or blocked.")
    unverified = f"{len(run.doubts):,} of {total} could not be verified"
    if run.strict and run.doubts:
        return Verdict("red", "Failed", f"{unverified}, which --strict does not allow.")
    if run.exit_code:
        return Verdict("red", "Nothing ran", "No case executed, so this run shows nothing about any port.")
    if run.doubts:
        return Verdict("amber", "Unverified", f"Nothing failed, but {unverified}.")
    if not found[Status.PASSED]:
        return Verdict("amber", "Unverified", "Nothing failed, but nothing passed either.")
    emulated = sum(r.status == Status.PASSED for cell in cells if cell.column.emulated for r in cell.results)
    where = "all" if emulated == found[Status.PASSED] else f"{emulated:,}"
    note = f", {where} of them emulated on a CPU" if emulated else ""
    return Verdict("green", "Passed", f"{found[Status.PASSED]:,} of {total} passed{note}.")
