"""A project, as its manifest and the defaults resolve it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from portfarm.model.checks import DEFAULT_CHECKS
from portfarm.model.operator import Operator

DEFAULT_TARGETS = ("cuda", "hip")
STDOUT = "stdout"
SMALLER = " (emulated size)"
"""Ends the name of a case or project that stands in for a larger one."""
SMALLER_RECORDS = "portfarm-emulated"


@dataclass(frozen=True)
class Rule:
    """How one output of a case is compared."""

    rtol: float = 1e-6
    atol: float = 1e-6
    ignore: tuple[str, ...] = ()
    """Regular expressions. A line of text that one of them finds is left out, and shown as a mask."""
    format: Literal["auto", "text", "npy", "raw"] = "auto"
    dtype: str | None = None
    """The element type of a raw file: a NumPy name or `bfloat16`. Without one, its bytes must be equal."""
    unordered: bool = False
    """Its lines, or an array's rows, may come in any order."""
    command: str | None = None
    """A shell command that compares $BASELINE with $PORT in Portfarm's place."""


@dataclass(frozen=True)
class Case:
    name: str
    run: str
    """A shell command, relative to `cwd`."""
    cwd: str = "."
    """Relative to the built tree."""
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    """Seconds. None leaves it to the lane."""
    compare: Mapping[str, Rule] = field(default_factory=dict)
    """By `stdout` or a file's path relative to `cwd`. Stdout is compared whether or not it is listed."""
    cards: int = 1
    exit_code: int = 0
    pass_patterns: tuple[str, ...] = ()
    """If there are any, the output must match one of these regular expressions."""
    fail_patterns: tuple[str, ...] = ()
    skip_codes: tuple[int, ...] = ()
    run_on: Mapping[str, str] = field(default_factory=dict)
    """By lane, its command where that is not the baseline's `run`."""
    junit: str | None = None
    """The report that the command writes, relative to `cwd`. Each of its tests gets a result."""
    emulation: Literal["runs", "replaced", "skipped"] = "runs"
    """`replaced`: a smaller case runs on emulated lanes in its place."""
    family: str = ""
    """The name of the manifest's entry, where that stands for several cases."""
    operator: Operator | None = None
    """What it tests, where its command is the generated driver."""

    @property
    def files(self) -> tuple[str, ...]:
        """Those that it must write."""
        return tuple(dict.fromkeys(name for name in (*self.compare, self.junit) if name and name != STDOUT))

    def on(self, lane: str) -> Self:
        return replace(self, run=self.run_on.get(lane, self.run))


@dataclass(frozen=True)
class Benchmark:
    name: str
    run: str
    cwd: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    cards: int = 1
    metric: str | None = None
    """A regular expression whose group is the program's own figure. None times the kernels with the vendor's tool."""
    unit: str = "ms"
    """Of `metric`: s, ms, us or ns for a time; anything else is a rate, where more is faster."""
    kernels: str | None = None
    """A regular expression that picks the kernels to time."""
    max_slowdown: float = 0.05
    max_ratio_to_cuda: float | None = None
    bytes: float | None = None
    """Moved by the timed work, for its share of the card's peak bandwidth."""
    flops: float | None = None
    precision: Literal["fp64", "fp32", "fp16", "fp8"] = "fp32"
    run_on: Mapping[str, str] = field(default_factory=dict)

    def on(self, lane: str) -> Self:
        return replace(self, run=self.run_on.get(lane, self.run))


@dataclass(frozen=True)
class Source:
    """A local folder, or a git URL. `subdir` is the folder to build, inside either."""

    path: Path | None = None
    git: str | None = None
    ref: str | None = None
    subdir: str = "."


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    unpack: bool = False


@dataclass(frozen=True)
class Data:
    """A file or folder that commands may read, and that is not copied for them. It has a `path` or a `download`."""

    path: Path | None = None
    download: Download | None = None
    travels: bool = False
    """It belongs to the project rather than the machine, so a bundle carries it."""
    digest: str = ""
    """Known once it has been found on the machine that runs."""


@dataclass(frozen=True)
class TargetOptions:
    """A project's settings for one target."""

    patches: tuple[Path, ...] = ()
    arch: str | None = None
    toolchains: tuple[str, ...] = ()
    """Each one builds the project. Empty means the lane's default."""
    converter: str | None = None
    warp_size: Literal[32, 64] = 32
    subdir: str | None = None
    """The folder of a hand-written port, built in place of the source's `subdir` with no conversion."""
    accept: Mapping[str, str] = field(default_factory=dict)
    """The reason for living with a blocking finding, by the finding's code."""
    convert: Literal["auto", "none"] = "auto"
    """`none`: the source is this target's already, and so are its build files."""
    kernels: Mapping[str, Path] = field(default_factory=dict)
    """By an operator's name, the hand-written file that takes the place of its translation."""

    @property
    def is_converted(self) -> bool:
        return self.convert == "auto" and self.subdir is None


@dataclass(frozen=True)
class LaneOptions:
    """A project's settings for one lane: its own, over its target's, over the project's."""

    build: str | None = None
    """`cmake`, `make` or a shell command. None finds out."""
    options: tuple[str, ...] = ()
    """Arguments of the build."""
    env: Mapping[str, str] = field(default_factory=dict)
    """For the build, and for all that runs."""
    packages: tuple[str, ...] = ()
    """The system's, on top of the toolchain."""
    image: str | None = None
    """In place of the toolchain's."""
    checks: tuple[str, ...] = DEFAULT_CHECKS


@dataclass(frozen=True)
class Project:
    name: str
    folder: Path
    """Holds the manifest, the patches and the recorded baseline."""
    source: Source
    build: str | None = None
    """`cmake`, `make` or a shell command. None finds out."""
    targets: tuple[str, ...] = DEFAULT_TARGETS
    options: Mapping[str, TargetOptions] = field(default_factory=dict)
    cases: tuple[Case, ...] = ()
    """Empty finds them in the build."""
    benchmarks: tuple[Benchmark, ...] = ()
    manifest: Path | None = None
    lanes: Mapping[str, LaneOptions] = field(default_factory=dict)
    downloads: Mapping[str, Download] = field(default_factory=dict)
    data: Mapping[str, Data] = field(default_factory=dict)
    """Like `downloads`, by its place in the source folder."""
    smaller: "Project | None" = None
    """The same, built at a smaller size. Emulated lanes take it in this one's place, and the baseline runs both."""
    is_smaller: bool = False
    size_patches: tuple[Path, ...] = ()
    """What makes the source smaller, before any conversion. Only the smaller project applies them."""
    operators: tuple[Case, ...] = ()
    """A case for each. They come on top of `cases`, whether those are listed or found."""

    @property
    def sizes(self) -> tuple["Project", ...]:
        return (self, self.smaller) if self.smaller else (self,)

    @property
    def records_in(self) -> Path:
        """The folder that holds its recorded baseline's."""
        return self.folder / SMALLER_RECORDS if self.is_smaller else self.folder

    def options_on(self, lane: str) -> LaneOptions:
        return self.lanes.get(lane, LaneOptions(self.build))

    def unseen_by(self, target: str, baseline: str) -> list[str]:
        """The folders of other targets' hand-written ports, which are no part of this target's tree."""
        own = Path(self.options_for(target).subdir or self.source.subdir)
        others = (each.subdir for name, each in self.options.items() if name not in (target, baseline))
        return [subdir for subdir in others if subdir and not own.is_relative_to(subdir)]

    def options_for(self, target: str) -> TargetOptions:
        return self.options.get(target, TargetOptions())
