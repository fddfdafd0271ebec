"""The plan: all that the jobs of one run must agree on."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from portfarm import baseline, records
from portfarm.jobs import Job, check_names
from portfarm.lanes import BASELINE, LANES, Lane
from portfarm.model.project import Project
from portfarm.run.plan import cases_on
from portfarm.shards.split import Share, Split, Unit, balance

VERSION = 1

Durations = Mapping[tuple[str, str, str], float]
"""Seconds by project, lane and case."""


@dataclass(frozen=True)
class LanePlan:
    """One job builds a lane's bundles, and its shards run them."""

    name: str
    ports: tuple[tuple[str, str], ...]
    """Project and variant."""
    split: Split | None
    """None if the lane is only built."""
    benchmarks: int = 0
    """How many of them it times."""

    @property
    def build(self) -> str:
        return f"build-{self.name}"

    @property
    def shards(self) -> dict[str, Share]:
        split = self.split
        return {f"{self.name}-{n}": Share(split, n) for n in range(1, split.count + 1)} if split else {}


@dataclass(frozen=True)
class FarmPlan:
    id: str
    """Differs between any two plans, even of one commit."""
    started: str
    paths: tuple[Path, ...]
    commits: Mapping[str, str | None]
    """By project."""
    lanes: tuple[LanePlan, ...]
    toolchains: tuple[str, ...] = ()
    base: str | None = None
    accept: str | None = None


def save_plan(plan: FarmPlan, path: Path) -> None:
    records.save(plan, path, VERSION)


def load_plan(path: Path) -> FarmPlan:
    plan = records.load(FarmPlan, path, VERSION)
    check_names([lane.name for lane in plan.lanes], plan.toolchains)
    return plan


def plan_lanes(jobs: Sequence[Job], past: Durations, shards: int, *, hardware: bool) -> tuple[LanePlan, ...]:
    """Each lane gets up to `shards` shards. Without `hardware`, those that need a card get none."""
    planned = []
    for lane in LANES.values():
        own = [job for job in jobs if job.lane is lane]
        if not own:
            continue
        ports = tuple((job.project.name, job.variant) for job in own)
        if not (hardware or lane.emulated):
            planned.append(LanePlan(lane.name, ports, None))
            continue
        projects = list({job.project.name: job.project for job in own}.values())
        timed = 0 if lane.emulated else sum(len(job.project.benchmarks) for job in own)
        planned.append(LanePlan(lane.name, ports, _split(projects, lane, past, shards), timed))
    return tuple(planned)


def matrices(plan: FarmPlan) -> dict[str, list[dict[str, str]]]:
    """The jobs, by stage. The ports' stages follow the baseline's, so that they can use what it measured."""
    stages: dict[str, list[dict[str, str]]] = {"build": [], "baseline": [], "hardware": [], "emulated": []}
    for lane in plan.lanes:
        stage = "baseline" if lane.name == BASELINE.name else "emulated" if LANES[lane.name].emulated else "hardware"
        stages["build"].append({"job": lane.build, "lane": lane.name})
        stages[stage] += [{"job": name, "lane": lane.name} for name in lane.shards]
    return stages


def _split(projects: Sequence[Project], lane: Lane, past: Durations, most: int) -> Split:
    known = {unit: seconds for project in projects for unit, seconds in _known(project, lane, past).items()}
    measured = [seconds for seconds in known.values() if seconds is not None]
    typical = statistics.median(measured) if measured else 1.0
    count = min(most, len(known)) if all(project.cases for project in projects) else most
    return balance({unit: typical if seconds is None else seconds for unit, seconds in known.items()}, count)


def _known(project: Project, lane: Lane, past: Durations) -> dict[Unit, float | None]:
    """The work that can be foreseen, with its seconds where it has run before."""
    before = {case: seconds for (name, on, case), seconds in past.items() if (name, on) == (project.name, lane.name)}
    cases = [case.name for case in cases_on(lane, project.cases)] or [
        *baseline.recorded_cases(project.records_in),
        *before,
    ]
    cases += [case.name for case in project.operators]
    repeats = dict.fromkeys(cases, baseline.RUNS if lane is BASELINE else 1)
    if not lane.emulated:
        repeats |= {benchmark.name: 1 for benchmark in project.benchmarks}
    return {(project.name, name): before[name] * times if name in before else None for name, times in repeats.items()}
