"""A bundle: one port, built, with all that it takes to test it on another machine.

    bundle.json    the record below
    tree/          the built source tree
    tools/         the probe that watches launches on a card
    notes/         the logs, and the diff from the original
    baseline/      the project's recorded baseline
    data/          the project's own data
    base/          a bundle of the base commit, to time benchmarks against

It travels as one .tar.gz file.
"""

import os
import re
import tarfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from portfarm import records, trust
from portfarm.archives import ArchiveError, unpack_tar
from portfarm.baseline import Inputs
from portfarm.errors import FarmError, ProjectError
from portfarm.files import digest, slug, stays_in, tree_digest
from portfarm.lanes import BASELINE
from portfarm.load.data import not_stowed, stow
from portfarm.load.schema import DownloadSection, LaneSection
from portfarm.model.project import Benchmark, Case, Data, LaneOptions
from portfarm.model.results import Port
from portfarm.model.status import Status, worst
from portfarm.operators.trials import fingerprint

VERSION = 1
SUFFIX = ".tar.gz"
TREE, TOOLS, NOTES, BASE = "tree", "tools", "notes", "base"
DIFF = "port.diff"
_RECORD = "bundle.json"
_SEAL = "bundle.sha256"
_MOST_QUOTED = 3


@dataclass(frozen=True)
class Failure:
    status: Status
    message: str
    files: tuple[str, ...] | None = None
    """The user's files that went into what failed. None where that is not known."""


@dataclass(frozen=True)
class Bundle:
    port: Port
    machine: str
    """The CPU architecture."""
    origin: str
    """The project's path, for a command that reproduces a result."""
    commit: str | None = None
    failure: Failure | None = None
    """Why there is nothing to run."""
    accept: Mapping[str, str] = field(default_factory=dict)
    data: Mapping[str, Data] = field(default_factory=dict)
    source_folder: str = "."
    """Relative to the tree. The places of `data` lie in it."""
    programs_in: str = "."
    """Relative to the tree. The manifest's cases are placed there."""
    builds_apart: bool = False
    """By other build files than the baseline's, which may put their programs elsewhere."""
    cases: tuple[Case, ...] = ()
    cases_were_found: bool = False
    """In the build, rather than listed in the manifest."""
    benchmarks: tuple[Benchmark, ...] = ()
    executables: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    """The shared libraries in the tree."""
    needs: tuple[str, ...] = ()
    """The shared libraries that it takes from where it runs."""
    extras: tuple[str, ...] = ()
    """The toolchain's optional libraries that it was built with."""
    sources: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    """With `sources`, what a baseline must have been recorded from."""
    options: LaneOptions = field(default_factory=LaneOptions)
    unbuilt: Mapping[str, Failure] = field(default_factory=dict)
    """The targets that failed, where others did not."""
    awaiting: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By `case NAME` or `benchmark NAME`, those of `unbuilt` that it cannot run without."""
    programs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By executable, the user's files that went into it, where a finding may be laid to one program alone."""

    @property
    def name(self) -> str:
        return ".".join(slug(part) for part in (self.port.project, self.port.lane, self.port.variant) if part)

    def inputs(self, case: Case) -> Inputs:
        data = {place: each.digest for place, each in self.data.items()}
        if case.operator:
            operator = fingerprint(case.operator, BASELINE.target)
            return replace(Inputs.of(case, self.sources, self.settings), operator=operator)
        cwd, within = "" if self.builds_apart else case.cwd, os.path.relpath(case.cwd, self.programs_in)
        return replace(Inputs.of(case, self.sources, self.settings), data=data, cwd=cwd, within=within)

    def failed(self, status: Status, message: str) -> "Bundle":
        return replace(self, failure=Failure(status, message))

    def port_within(self, files: Collection[str] | None) -> Port:
        """With only the findings in `files`, if those are known."""
        findings = tuple(each for each in self.port.findings if files is None or each.file in files)
        return replace(self.port, findings=findings)

    def port_behind(self, command: str) -> Port:
        """With only the findings in the programs that `command` names, or else in any that was built."""
        named = [
            path
            for path in self.executables
            if re.search(rf"(?<![\w.-]){re.escape(Path(path).name)}(?![\w.-])", command)
        ]
        parts = [self.programs.get(path) for path in named or self.executables]
        return self.port_within(_union(parts))


def joined(failures: Iterable[Failure]) -> Failure:
    failures = list(failures)
    message = "\n".join(dict.fromkeys(each.message for each in failures[:_MOST_QUOTED]))
    statuses = {each.status for each in failures}
    status = worst(statuses if len(statuses) == 1 else [Status.FAILED, *statuses])
    return Failure(status, message, _union([each.files for each in failures]))


def _union(parts: Sequence[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    return tuple(sorted({file for part in parts for file in part or ()})) if parts and None not in parts else None


def write_bundle(bundle: Bundle, folder: Path) -> None:
    records.save(bundle, folder / _RECORD, VERSION)


def read_bundle(folder: Path) -> Bundle:
    return records.load(Bundle, folder / _RECORD, VERSION)


def pack(folder: Path, into: Path) -> Path:
    archive = into / f"{read_bundle(folder).name}{SUFFIX}"
    into.mkdir(parents=True, exist_ok=True)
    for each in (folder, *folder.glob(BASE)):
        if not (bundle := read_bundle(each)).failure:
            stow(bundle.data, each)
    _drop_outward_links(folder)
    (folder / _SEAL).write_text(digest(tree_digest(folder)))
    partial = archive.with_name(f".{archive.name}.partial")
    with tarfile.open(partial, "w:gz", compresslevel=3) as files:
        files.add(folder, ".")
    return partial.replace(archive)


def unpack(archive: Path, folder: Path) -> None:
    try:
        unpack_tar(archive, folder)
        seal = (folder / _SEAL).read_text()
    except (ArchiveError, FileNotFoundError, ValueError) as error:
        raise FarmError(f"{archive} is damaged, or is not a bundle: {error}") from error
    except OSError as error:
        raise FarmError(f"{archive} cannot be unpacked: {error}") from error
    (folder / _SEAL).unlink()
    if seal != digest(tree_digest(folder)):
        raise FarmError(f"{archive} is damaged: its files are not those that were packed")
    for each in (folder, *folder.glob(BASE)):
        bundle = read_bundle(each)
        try:
            _vet(bundle, each)
        except (ValueError, ProjectError) as error:
            raise FarmError(f"{archive} is refused: {error}") from error


def _vet(bundle: Bundle, folder: Path) -> None:
    """A seal shows damage, but anyone can make one. What Portfarm acts on itself must pass as in a manifest."""
    LaneSection(packages=bundle.options.packages, image=bundle.options.image)
    for download in filter(None, (each.download for each in bundle.data.values())):
        if DownloadSection(**asdict(download)).sha256 != download.sha256:
            raise ValueError(f"{download.sha256!r} is not a checksum")
    if not bundle.failure:
        trust.check_data(not_stowed(bundle.data, folder))


def _drop_outward_links(folder: Path) -> None:
    """A link that a build made to its own machine means nothing on another, and would not unpack."""
    for path in list(folder.rglob("*")):
        if path.is_symlink() and (path.readlink().is_absolute() or not stays_in(path, folder)):
            path.unlink()
