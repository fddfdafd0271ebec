"""How a port's outputs stood against the baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from portfarm.model.observation import Observation
from portfarm.model.operator import OperatorOutcome
from portfarm.model.status import Status

SelfCheck = Literal["pass", "fail", "skip"]


@dataclass(frozen=True)
class Baseline:
    """The original's runs of one case. Ports are compared with the first; the others give its spread."""

    kind: Literal["live", "recorded"]
    lane: str
    device: str
    runs: tuple[Observation, ...]

    @classmethod
    def live(cls, lane: str, runs: Sequence[Observation]) -> Self:
        return cls("live", lane, next(iter(device_names(runs)), lane), tuple(runs))


@dataclass(frozen=True)
class Stale:
    """A recorded baseline that cannot be used: its inputs changed, or it is damaged."""

    reason: str


@dataclass(frozen=True)
class Difference:
    where: str
    """Such as `line 4` or `[3, 17]`."""
    expected: str
    actual: str


@dataclass(frozen=True)
class Mask:
    """Text that was left out of a comparison."""

    line: int
    text: str
    reason: str
    side: Literal["baseline", "port"] = "port"
    column: int = 0
    """Where `text` starts, from 0. Only a hint in a line that has colour codes or a thousand fields."""


@dataclass(frozen=True)
class Comparison:
    """Of one output."""

    output: str
    outcome: Literal["match", "mismatch", "nothing", "unstable"]
    """`nothing`: the masks left nothing to compare. `unstable`: the baseline's own runs disagree."""
    message: str
    compared: int = 0
    differing: int = 0
    first: Difference | None = None
    worst: Difference | None = None
    rtol: float = 0.0
    atol: float = 0.0
    widened: str | None = None
    """How the baseline's own spread widened the tolerance, if it did."""
    masks: tuple[Mask, ...] = ()
    differing_lines: tuple[int, ...] = ()
    """Of the port's text, counted from 1; the first few hundred."""


@dataclass(frozen=True)
class Part:
    """The verdict on one test of a case's own JUnit report."""

    name: str
    status: Status
    message: str
    self_check: SelfCheck | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class Verdict:
    status: Status
    message: str
    self_check: SelfCheck | None = None
    """What the program said of itself."""
    comparisons: tuple[Comparison, ...] = ()
    parts: tuple[Part, ...] = ()
    operator: OperatorOutcome | None = None


def device_names(runs: Sequence[Observation]) -> tuple[str, ...]:
    """Every name that the devices of `runs` go by, once each."""
    names = [name for run in runs for name in (*run.trace.devices, *(card.name for card in run.cards))]
    return tuple(dict.fromkeys(name for name in names if name.strip()))
