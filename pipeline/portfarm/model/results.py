"""`results.json`, the one record of a run. Every path in it is relative to the folder that holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from portfarm.model.comparison import Comparison
from portfarm.model.findings import Diagnostic, Finding
from portfarm.model.machine import Card, KernelResources, ToolchainInfo
from portfarm.model.operator import OperatorOutcome
from portfarm.model.performance import Performance
from portfarm.model.status import Status
from portfarm.model.work import KernelWork

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class BaselineUsed:
    kind: Literal["live", "recorded"]
    """`live` ran in this run."""
    lane: str
    device: str
    stdout: str | None = None


@dataclass(frozen=True)
class Result:
    """Unique by project, lane, variant, kind and case."""

    project: str
    lane: str
    case: str
    status: Status
    message: str
    stdout: str | None = None
    stderr: str | None = None
    kind: Literal["case", "benchmark", "port"] = "case"
    """`port` speaks of the whole port: it did not build, say, or its lane is not served."""
    variant: str = ""
    """The toolchain's name, where one lane builds with several."""
    emulated: bool = False
    executed: bool = False
    accepted: str | None = None
    """The manifest's reason for accepting a `blocked` result."""
    seconds: float = 0.0
    command: str | None = None
    reproduce: str | None = None
    exit_code: int | None = None
    self_check: Literal["pass", "fail", "skip"] | None = None
    baseline: BaselineUsed | None = None
    comparisons: tuple[Comparison, ...] = ()
    kernels_launched: tuple[str, ...] = ()
    toolchain: ToolchainInfo | None = None
    cards: tuple[Card, ...] = ()
    backtrace: str | None = None
    performance: Performance | None = None
    part_of: str | None = None
    """For a test that was imported from JUnit, the case that ran it."""
    warnings: tuple[str, ...] = ()
    """What the checks found that is no failure."""
    cached: bool = False
    """An earlier run gave it, from the same inputs. It has no `seconds`."""
    operator: OperatorOutcome | None = None
    work: tuple[KernelWork, ...] = ()
    """Only on a lane whose emulator counts it."""

    @property
    def is_emulated_reference(self) -> bool:
        """It is the original under emulation, with no card's baseline to be verified against."""
        return self.emulated and self.baseline is not None and self.baseline.lane == self.lane


@dataclass(frozen=True)
class Port:
    """One project, as converted and built for one lane."""

    project: str
    lane: str
    variant: str = ""
    target: str = ""
    arch: str = ""
    toolchain: ToolchainInfo | None = None
    source_root: str | None = None
    """Where the files that findings and diagnostics name lie, relative to the top of their git checkout."""
    diff: str | None = None
    logs: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    kernels: tuple[KernelResources, ...] = ()
    """Every kernel that was compiled."""
    patches: tuple[str, ...] = ()
    """The names of the project's own patches."""
    defines: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By source file, those that the build gave it."""
    cached: bool = False
    """An earlier run built it, from the same inputs."""

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.project, self.lane, self.variant


@dataclass(frozen=True)
class Run:
    results: tuple[Result, ...]
    ports: tuple[Port, ...] = ()
    started: str = ""
    """ISO 8601, in UTC."""
    seconds: float = 0.0
    portfarm_version: str = ""
    commit: str | None = None
    strict: bool = False

    @property
    def doubts(self) -> tuple[Result, ...]:
        """The unverified results. An emulated reference is not one, once a port has been compared with it."""
        used = {
            (each.project, each.baseline.lane)
            for each in self.results
            if each.baseline and each.baseline.lane != each.lane
        }
        return tuple(
            each
            for each in self.results
            if each.status == Status.UNVERIFIED
            and not (each.is_emulated_reference and (each.project, each.lane) in used)
        )

    @property
    def exit_code(self) -> int:
        statuses = {result.status for result in self.results if not result.accepted}
        if Status.ERROR in statuses:
            return 3
        if statuses & {Status.FAILED, Status.BLOCKED} or (self.strict and self.doubts):
            return 1
        ran = any(result.executed and result.status != Status.SKIPPED for result in self.results)
        return 0 if ran else 3
