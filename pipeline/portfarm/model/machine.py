"""What a result was built with and ran on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ToolchainInfo:
    name: str
    """Such as `cuda-13`."""
    version: str
    """What its compiler says of itself, in one line."""
    executor: str
    digest: str | None = None
    """Of the image or root file system. None for the host's own tools."""


@dataclass(frozen=True)
class Card:
    vendor: str
    index: int
    uuid: str
    name: str
    driver: str
    memory_bytes: int | None = None
    arch: str | None = None
    nodes: tuple[str, ...] = ()
    """The device files that are this card's alone."""


@dataclass(frozen=True)
class KernelResources:
    """What the compiler reports of one kernel. None where it does not say."""

    name: str
    """Mangled."""
    registers: int | None = None
    scalar_registers: int | None = None
    spill_bytes: int | None = None
    scratch_bytes: int | None = None
    shared_bytes: int | None = None
    occupancy: float | None = None
    """The share of a compute unit's thread slots that the kernel can fill, from 0 to 1."""
