"""What history keeps of a run: a snapshot of every result, and each port's measurements."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from portfarm.model.machine import KernelResources, ToolchainInfo
from portfarm.model.performance import Estimate, Gate, Performance
from portfarm.model.results import Port, Result, Run
from portfarm.model.status import Status, worst
from portfarm.model.work import KernelWork

RESOURCES = "resources"
"""The name of the gate on kernels' resources, and of the case that stands for it."""

WORK = "work"
"""The name of the gate on a case's counted work."""

PortKey = tuple[str, str, str]
"""Project, lane and variant."""

Figures = tuple[float, float, float]
"""An estimate's value, low and high, in the form that is quickest to read back a year of."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """The little of one result that trends and sharding need."""

    project: str
    lane: str
    variant: str
    kind: str
    case: str
    status: Status
    tolerated: bool = False
    """Blocked, and accepted by the manifest."""
    emulated: bool = False
    seconds: float | None = None
    """None if it did not execute."""
    setting: str = ""
    """The card, driver and toolchain, in words."""
    estimate: Figures | None = None
    unit: str = "s"
    to_baseline: Figures | None = None
    """This lane's time over the baseline lane's."""
    cached: bool = False


@dataclass(frozen=True)
class Snapshot:
    started: str
    commit: str | None
    outcomes: tuple[Outcome, ...]


@dataclass(frozen=True, slots=True)
class PastBenchmark:
    started: str
    commit: str | None
    status: Status
    card: str = ""
    driver: str = ""
    toolchain: ToolchainInfo | None = None
    samples: tuple[float, ...] = ()
    unit: str = "s"
    estimate: Estimate | None = None
    gates: tuple[Gate, ...] = ()
    accepted: str | None = None
    """The reason, if someone made this measurement the new reference."""


@dataclass(frozen=True, slots=True)
class PastResources:
    started: str
    commit: str | None
    toolchain: ToolchainInfo | None
    kernels: tuple[KernelResources, ...]
    status: Status | None = None
    """Of the `resources` gate. None if it did not judge that run."""
    accepted: str | None = None


@dataclass(frozen=True, slots=True)
class PastWork:
    started: str
    commit: str | None
    command: str | None
    kernels: tuple[KernelWork, ...]
    status: Status | None = None
    """Of the `work` gate. None if it did not judge that run."""
    accepted: str | None = None


@dataclass(frozen=True)
class Measurements:
    """Of one port in one run."""

    benchmarks: Mapping[str, PastBenchmark] = field(default_factory=dict)
    resources: PastResources | None = None
    work: Mapping[str, PastWork] = field(default_factory=dict)
    """By case."""


def snapshot_of(run: Run) -> Snapshot:
    return Snapshot(run.started, run.commit, tuple(_outcome(result) for result in run.results))


def measurements_of(run: Run) -> dict[PortKey, Measurements]:
    results: dict[PortKey, list[Result]] = defaultdict(list)
    for result in run.results:
        results[result.project, result.lane, result.variant].append(result)
    ports = {port.identity: port for port in run.ports if port.kernels}
    found = {}
    for key in sorted({*results, *ports}):
        benchmarks = {r.case: _benchmark(run, r, timed) for r in results[key] if (timed := _timing(r))}
        resources = _resources(run, ports[key], results[key]) if key in ports else None
        work = {r.case: _work(run, r) for r in results[key] if has_sound_work(r)}
        if benchmarks or resources or work:
            found[key] = Measurements(benchmarks, resources, work)
    return found


def has_sound_work(result: Result) -> bool:
    """A case that crashed or gave wrong answers may have left work out, so it sets no standard."""
    ran_well = result.status in (Status.PASSED, Status.UNVERIFIED) or _work_gate(result) is not None
    return result.kind == "case" and bool(result.work) and ran_well


def _work_gate(result: Result) -> Gate | None:
    return next((gate for gate in result.performance.gates if gate.name == WORK), None) if result.performance else None


def _work(run: Run, result: Result) -> PastWork:
    gate = _work_gate(result)
    verdict = (gate.status, gate.accepted) if gate else (None, None)
    return PastWork(run.started, run.commit, result.command, result.work, *verdict)


def _timing(result: Result) -> Performance | None:
    """What was measured on a card. An emulator's times are never kept, so that no gate can meet one."""
    performance = result.performance
    if result.emulated or not performance or not (performance.samples or performance.estimate):
        return None
    return performance


def _outcome(result: Result) -> Outcome:
    timing = _timing(result)
    setting = [f"{card.name}, driver {card.driver}" for card in result.cards[:1]]
    if result.toolchain:
        setting.append(f"{result.toolchain.name} ({result.toolchain.version})")
    return Outcome(
        result.project,
        result.lane,
        result.variant,
        result.kind,
        result.case,
        result.status,
        tolerated=bool(result.accepted),
        emulated=result.emulated,
        seconds=round(result.seconds, 3) if result.executed else None,
        cached=result.cached,
        setting=", ".join(setting),
        estimate=_brief(timing.estimate) if timing else None,
        unit=timing.unit if timing else "s",
        to_baseline=next((_brief(g.ratio) for g in timing.gates if g.name == "cuda"), None) if timing else None,
    )


def _brief(estimate: Estimate | None) -> Figures | None:
    if estimate is None:
        return None
    return (float(f"{estimate.value:.5g}"), float(f"{estimate.low:.5g}"), float(f"{estimate.high:.5g}"))


def _benchmark(run: Run, result: Result, timing: Performance) -> PastBenchmark:
    return PastBenchmark(
        run.started,
        run.commit,
        result.status,
        card=result.cards[0].name if result.cards else "",
        driver=result.cards[0].driver if result.cards else "",
        toolchain=result.toolchain,
        samples=timing.samples,
        unit=timing.unit,
        estimate=timing.estimate,
        gates=timing.gates,
    )


def _resources(run: Run, port: Port, results: list[Result]) -> PastResources:
    gates = [gate for result in results if result.performance for gate in result.performance.gates]
    gates = [gate for gate in gates if gate.name == RESOURCES]
    status = worst(gate.status for gate in gates) if gates else None
    accepted = next((gate.accepted for gate in gates if gate.accepted), None)
    return PastResources(run.started, run.commit, port.toolchain, port.kernels, status, accepted)
