"""What one run of one case did, before anything judges it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from portfarm.model.machine import Card, ToolchainInfo
from portfarm.model.work import KernelWork


@dataclass(frozen=True)
class Completion:
    """How a command ended."""

    exit_code: int
    """128 + N after signal N, as a shell gives it."""
    seconds: float = 0.0
    timed_out: bool = False
    flooded: bool = False
    """Stopped for writing more than its limit."""
    out_of_memory: bool = False


@dataclass(frozen=True)
class Trace:
    """What the emulator, or the probe on a card, saw the program ask of the device."""

    devices: tuple[str, ...] = ()
    launches: Mapping[str, int] = field(default_factory=dict)
    """By mangled kernel name."""
    launch_errors: tuple[str, ...] = ()
    """Failed launches that the program ignored, each naming its kernel and cause."""
    faults: tuple[str, ...] = ()
    """The program's own bugs in device code."""
    gaps: tuple[str, ...] = ()
    """What the farm could not do: an emulator gap, an exhausted budget, a probe that did not attach."""
    warnings: tuple[str, ...] = ()
    """Device code that works, but only by luck or by habit of the hardware."""
    work: tuple[KernelWork, ...] = ()


@dataclass(frozen=True)
class Observation:
    completion: Completion
    trace: Trace
    outputs: Mapping[str, Path]
    """`stdout`, and each file of the case's `compare` that the program wrote."""
    stderr: Path
    toolchain: ToolchainInfo | None = None
    cards: tuple[Card, ...] = ()
    backtrace: Path | None = None
    copies: Path | None = None
    """Samples of what an emulated run copied back from the device."""
