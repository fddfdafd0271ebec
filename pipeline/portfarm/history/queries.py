"""What the gates, the planner and the report ask of history."""

import functools
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm import log, records
from portfarm.errors import UsageError
from portfarm.files import digest
from portfarm.history import store
from portfarm.history.entry import RESOURCES, Measurements, PastBenchmark, PastResources, PastWork, PortKey, Snapshot

_RUNS_FOR_DURATIONS = 20


@dataclass(frozen=True)
class Damaged:
    """A file that was left out."""

    name: str
    reason: str


@dataclass(frozen=True)
class _Acceptance:
    run: str
    """The name of the run's file."""
    project: str
    lane: str
    variant: str
    case: str
    reason: str


def benchmark_past(folder: Path, project: str, lane: str, variant: str, case: str) -> list[PastBenchmark]:
    """Every measurement of one benchmark on a card, oldest first."""
    key = (project, lane, variant)
    reasons = _reasons(folder, key, case)
    return [
        replace(past, accepted=reasons[run]) if run in reasons else past
        for run, measurements in _port_past(folder, _runs(folder), key).items()
        if (past := measurements.benchmarks.get(case))
    ]


def resources_past(folder: Path, project: str, lane: str, variant: str) -> list[PastResources]:
    """The kernels' resources in every run that built this port, oldest first."""
    key = (project, lane, variant)
    reasons = _reasons(folder, key, RESOURCES)
    return [
        replace(measurements.resources, accepted=reasons.get(run, measurements.resources.accepted))
        for run, measurements in _port_past(folder, _runs(folder), key).items()
        if measurements.resources
    ]


def work_past(folder: Path, project: str, lane: str, variant: str, case: str) -> list[PastWork]:
    """What was counted in every run in which one case went well, oldest first."""
    key = (project, lane, variant)
    reasons = _reasons(folder, key, case)
    return [
        replace(past, accepted=reasons.get(run, past.accepted))
        for run, measurements in _port_past(folder, _runs(folder), key).items()
        if (past := measurements.work.get(case))
    ]


def accept(folder: Path, project: str, lane: str, case: str, reason: str) -> None:
    """Make the newest measurement of `case`, under each toolchain, the reference from now on."""
    if not reason.strip():
        raise UsageError("accepting a change needs a reason")
    runs = _runs(folder)
    snapshots = (snapshot for snapshot in _snapshots(folder, runs) if isinstance(snapshot, Snapshot))
    variants = {o.variant for s in snapshots for o in s.outcomes if (o.project, o.lane) == (project, lane)}
    newest, known = {}, set()
    for variant in variants:
        for run, measurements in _port_past(folder, runs, (project, lane, variant)).items():
            cases = {*measurements.benchmarks, *measurements.work, *([RESOURCES] if measurements.resources else [])}
            known |= cases
            if case in cases:
                newest[variant] = run
    if not newest:
        hint = f"it has {', '.join(sorted(known))}" if known else "it has nothing for that project and lane"
        raise UsageError(f"{folder}: has no measurement of {case!r} for {project} on {lane}; {hint}")
    for variant, run in newest.items():
        fields = (run, project, lane, variant, case, reason.strip())
        records.save(_Acceptance(*fields), folder / "accepted" / f"{digest(*fields)[:20]}.json", store.FORMAT)


def durations(folder: Path) -> Mapping[tuple[str, str, str], float]:
    """Seconds by project, lane and case: the median of recent runs, with all of a lane's toolchains together."""
    seen: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for snapshot in _snapshots(folder, _runs(folder)[-_RUNS_FOR_DURATIONS:]):
        if isinstance(snapshot, Damaged):
            continue
        totals: dict[tuple[str, str, str], float] = defaultdict(float)
        for outcome in snapshot.outcomes:
            if outcome.seconds is not None and not outcome.cached:
                totals[outcome.project, outcome.lane, outcome.case] += outcome.seconds
        for key, seconds in totals.items():
            seen[key].append(seconds)
    return {key: statistics.median(times) for key, times in seen.items()}


def snapshots_before(folder: Path, started: str) -> Iterator[Snapshot | Damaged]:
    """The runs that began before `started`, oldest first, read one at a time."""
    limit = store.stamp(started)
    return _snapshots(folder, tuple(run for run in _runs(folder) if run < limit))


def _runs(folder: Path) -> tuple[str, ...]:
    return store.names_in(folder / "runs", ".zip")


def _snapshots(folder: Path, runs: tuple[str, ...]) -> Iterator[Snapshot | Damaged]:
    for run in runs:
        try:
            yield store.read_snapshot(folder / "runs" / run)
        except store.DamagedError as error:
            _warn_once(f"{folder / 'runs' / run}: is damaged: {error}")
            yield Damaged(f"runs/{run}", str(error))


# Files never change, so what was read of a list of names holds for as long as the list does.
@functools.lru_cache(maxsize=16)
def _port_past(folder: Path, runs: tuple[str, ...], key: PortKey) -> Mapping[str, Measurements]:
    found = {}
    for run in runs:
        try:
            found[run] = store.read_measurements(folder / "runs" / run, key)
        except store.DamagedError as error:
            _warn_once(f"{folder / 'runs' / run}: is damaged: {error}")
    return found


@functools.lru_cache(maxsize=4)
def _acceptances(folder: Path, names: tuple[str, ...]) -> tuple[_Acceptance, ...]:
    found = []
    for name in names:
        try:
            found.append(records.load(_Acceptance, folder / name, store.FORMAT))
        except UsageError as error:
            _warn_once(str(error))
    return tuple(found)


def _reasons(folder: Path, key: PortKey, case: str) -> dict[str, str]:
    """Why `case` was accepted, by run."""
    reasons: dict[str, list[str]] = defaultdict(list)
    for mark in _acceptances(folder / "accepted", store.names_in(folder / "accepted", ".json")):
        if (mark.project, mark.lane, mark.variant, mark.case) == (*key, case):
            reasons[mark.run].append(mark.reason)
    return {run: "; ".join(sorted(given)) for run, given in reasons.items()}


@functools.cache
def _warn_once(message: str) -> None:
    log.warn(f"{message}; history goes on without that file")
