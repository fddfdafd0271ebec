"""What the pytest workers are to do. It reaches them as a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from portfarm.build.bundle import Bundle
from portfarm.files import digest
from portfarm.lanes import BASELINE, LANES, Lane
from portfarm.model.project import Case
from portfarm.model.results import Result
from portfarm.model.share import Share
from portfarm.run.station import Station

DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True)
class RunOptions:
    executor: str = "auto"
    jobs: int = 1
    required: bool = False
    """The lanes were asked for by name."""
    keyword: str | None = None
    """As pytest's -k."""
    cases: tuple[str, ...] = ()
    """The names of the only cases and benchmarks to run. Empty runs all."""
    benchmarks: bool = True
    timeout: float = DEFAULT_TIMEOUT
    history: Path | None = None
    accept: str | None = None
    """The reason for letting benchmarks be slower than before."""
    baseline_from: tuple[Path, ...] = ()
    """The output folders of this run's other jobs, which ran the baseline lane."""
    share: Share | None = None
    """This job's part of its bundles' work, where it is one shard of several."""
    family_size: int = 0
    """How many benchmarks the whole run has, where other jobs time some of them."""
    checks: tuple[str, ...] | None = None
    """In place of the manifests'."""

    def selects(self, project: str, name: str, family: str = "") -> bool:
        named = not self.cases or name in self.cases or family in filter(None, self.cases)
        return named and (self.share is None or self.share.holds(project, name))


@dataclass(frozen=True)
class Item:
    project: str
    lane: str
    variant: str
    kind: Literal["case", "benchmark"]
    name: str
    is_operator: bool = field(default=False, compare=False)
    """Says only which suite takes it."""

    @property
    def label(self) -> str:
        """What -k matches."""
        return "/".join(part for part in (self.project, self.lane, self.variant, self.name) if part)

    @property
    def key(self) -> str:
        return digest(self.project, self.lane, self.variant, self.kind, self.name)[:32]


def cases_on(lane: Lane, cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if not (lane.emulated and case.emulation == "replaced")]


def items_of(bundle: Bundle) -> list[Item]:
    lane = LANES[bundle.port.lane]
    timed = () if lane.emulated else bundle.benchmarks
    cases = [
        Item(*bundle.port.identity, "case", case.name, bool(case.operator)) for case in cases_on(lane, bundle.cases)
    ]
    return cases + [Item(*bundle.port.identity, "benchmark", benchmark.name) for benchmark in timed]


@dataclass(frozen=True)
class Performed:
    """What an item left for the process that started pytest."""

    results: tuple[Result, ...]
    """Its own, and then those of the tests that it imported."""


@dataclass(frozen=True)
class Plan:
    out: Path
    scratch: Path
    options: RunOptions
    stations: tuple[Station, ...]
    items: tuple[Item, ...]

    @property
    def selection_file(self) -> Path:
        """The keys of the items that pytest selected."""
        return self.scratch / "selected"

    def result_file(self, item: Item) -> Path:
        return self.scratch / "results" / item.key

    def station(self, item: Item) -> Station:
        return next(each for each in self._on[item.project, item.lane] if each.bundle.port.variant == item.variant)

    def original(self, project: str, lane: Lane = BASELINE) -> Station | None:
        """Where the project's original runs on `lane`, if it does so in this run."""
        return next(iter(self._on.get((project, lane.name), ())), None)

    @cached_property
    def _on(self) -> dict[tuple[str, str], list[Station]]:
        """By project and lane."""
        found: dict[tuple[str, str], list[Station]] = {}
        for station in self.stations:
            found.setdefault(station.bundle.port.identity[:2], []).append(station)
        return found
