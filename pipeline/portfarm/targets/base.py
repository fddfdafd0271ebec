"""What the general stages ask of a vendor."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from portfarm.executors.base import Environment, Mount
from portfarm.model.findings import Diagnostic, Finding
from portfarm.model.machine import KernelResources
from portfarm.model.operator import Operator
from portfarm.model.project import LaneOptions, TargetOptions


@dataclass(frozen=True)
class Recipe:
    """How a tree will be built, for a conversion that depends on what the compiler is told."""

    subdir: str = "."
    lanes: tuple[LaneOptions, ...] = (LaneOptions(),)
    """Each way in which one of the target's lanes builds it."""
    operators: tuple[Operator, ...] = ()
    """Those that the driver in `subdir` was written for."""

    @property
    def packages(self) -> LaneOptions:
        return LaneOptions(packages=tuple(dict.fromkeys(name for lane in self.lanes for name in lane.packages)))


PLAIN = Recipe()


class Target(Protocol):
    """Turns the CUDA source into the source that a vendor's compiler takes."""

    @property
    def arch(self) -> str:
        """The architecture to build for, unless the manifest names another."""
        ...

    @property
    def converters(self) -> tuple[str, ...]:
        """The values that a manifest's `converter` may take."""
        ...

    def assess(self, tree: Path, options: TargetOptions) -> tuple[Finding, ...]:
        """Read `tree`, with no toolchain."""
        ...

    def convert(
        self, tree: Path, options: TargetOptions, executor: str, log: Path, recipe: Recipe = PLAIN
    ) -> tuple[Finding, ...]:
        """Convert a private copy of the source in place."""
        ...

    def libraries(self, tree: Path) -> tuple[str, ...]:
        """The toolchains' optional libraries that the unconverted `tree` needs."""
        ...

    def lacking(self, tree: Path, libraries: Sequence[str], toolchain: str) -> tuple[Finding, ...]:
        """What it means for the unconverted `tree` that `toolchain` lacks `libraries`."""
        ...

    def causes(self, diagnostics: Sequence[Diagnostic]) -> tuple[Finding, ...]:
        """What a failed build's errors show."""
        ...


@dataclass(frozen=True)
class BuildSite:
    """Where one port is built."""

    env: Environment
    tree: Mount
    scratch: Mount
    """Empty, writable, and gone after the build."""
    arch: str
    report: str
    """A file, as commands see it, for what the compiler says of each kernel's resources."""
    libraries: tuple[str, ...] = ()
    """The toolchain's optional ones that the project needs."""
    compile_flags: tuple[str, ...] = ()
    """What the lane's emulator needs of the compiler."""
    emulated: bool = False
    own_port: bool = False
    """The source was not converted, so its build files may call the vendor's compiler themselves."""
    own_build: bool = False
    """They are the vendor's alone, and need no stand-in for the baseline's compiler."""


@dataclass(frozen=True)
class PyTorch:
    """The build of it that serves a lane."""

    title: str
    platform: str
    """The attribute of `torch.version` that it sets."""
    capability: str
    """The compute capability that a setup.py learns, such as 90."""
    image: str
    """Its makers'."""
    env: Mapping[str, str]
    """What makes it build for the lane's architecture."""


@dataclass(frozen=True)
class Signs:
    """By which a project is seen to have a port of its own."""

    title: str
    text: re.Pattern[str]
    suffix: str
    packages: str
    """A regular expression for CMake's names of those that come with the target's toolchain."""


ABSOLUTE = r"""(?:(?<![\w)}./~$*`-])(?<![\w)}]["'])|(?<=-[IL])|(?<=:-))"""
"""In a pattern: where a path starts that is not the tail of another."""
SYSTEM_FOLDER = r"/(?:usr|opt|home|apps?|sw|soft|software|cm|shared?|pkgs?|global|mnt)(?:/[\w.+-]+)*?"


@dataclass(frozen=True)
class Respelling:
    """What to write in place of something that a build file has from its author's machine."""

    pattern: re.Pattern[str]
    """Its group `old` is what goes."""
    new: str
    if_absent: bool = False
    """Only where the toolchain has no such path or command."""


@dataclass(frozen=True)
class BuildSetup:
    """What makes a project's own build files use the lane's compiler."""

    env: Mapping[str, str] = field(default_factory=dict)
    prepend: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    mounts: tuple[Mount, ...] = ()
    cmake_args: tuple[str, ...] = ()
    preamble: str = ""
    """Shell commands that run before each build command."""
    respellings: tuple[Respelling, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    """For each folder that only this build has, the name that it goes by in cases and reports on every lane."""
    device_marks: tuple[bytes, ...] = ()
    """A program or library that uses the device holds one of these."""
    pytorch: PyTorch | None = None
    advice: Mapping[str, str] = field(default_factory=dict)
    """What would mend a build, by a regular expression that finds the fault in its log."""
    gap: re.Pattern[str] | None = None
    """What, in the log of a failed build, shows that the emulator is at fault and not the project."""


class Builder(Protocol):
    def prepare(self, site: BuildSite) -> BuildSetup: ...

    def kernels(self, report: str) -> tuple[KernelResources, ...]:
        """Read the text that the build left in `BuildSite.report`."""
        ...
