"""Writes a port out, and remembers how it was, so that a user's edits can be told apart later."""

import os
import shlex
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from portfarm import log, records
from portfarm.archives import ArchiveError, unpack_tar
from portfarm.build import bare, systems
from portfarm.build.operators import with_driver
from portfarm.convert.port import Converted, convert, patch
from portfarm.errors import UsageError
from portfarm.files import walk
from portfarm.handover.rehearsal import rehearse
from portfarm.lanes import LANES, REHEARSED, STAND_ALONE, TARGETS
from portfarm.load.selection import MEMORY, is_editable, select_files
from portfarm.load.snapshot import take_snapshot
from portfarm.model.project import Project
from portfarm.operators import driver

_VERSION = 1
_RECORD = "port.json"
_PRISTINE = "pristine.tar.gz"


@dataclass(frozen=True)
class Handed:
    project: str
    """Its manifest or folder, relative to the port."""
    target: str
    base: str
    """The source folder, relative to the port."""
    glue: tuple[str, ...]
    """The files that only the port needs, to build by itself."""


def hand_over(project: Project, target: str, into: Path, executor: str, scratch: Path) -> Converted:
    _check_destination(project, into, scratch)
    snapshot = with_driver(project, take_snapshot(project, scratch))
    converted = convert(project, snapshot, target, executor, scratch / "port", scratch / "convert.log")
    patch(project, snapshot, target, converted)
    tree, options = converted.tree, project.options_for(target)
    folder = tree / converted.subdir
    emulated, add_tests = REHEARSED.get(target, (None, None))
    recorded = rehearse(project, converted, emulated, executor, scratch / "rehearsal") if emulated else None
    if project.operators:  # Its launches have told the conversion which kernels there are, and in what shapes.
        shutil.rmtree(folder / driver.FOLDER)
    own = set(walk(tree))
    lane = project.options_on(next(name for name, each in LANES.items() if each.target == target))
    system = lane.build or systems.detect(folder)
    if system is None and (project.operators or add_tests) and not bare.has_main(folder):
        system = "true"
    elif system is None:
        system = "make"
        _write_makefile(folder, TARGETS[target].libraries(snapshot.root), lane.options)
    elif lane.options:
        log.info(f"give its build the manifest's options: {shlex.join(lane.options)}")
    STAND_ALONE[target](tree, folder, system, options.arch or TARGETS[target].arch)
    if add_tests and recorded:
        add_tests(tree, recorded)
    glue = tuple(str(file) for file in walk(tree) if file not in own)
    origin = os.path.relpath(project.manifest or project.folder, into)
    records.save(Handed(origin, target, snapshot.base, glue), tree / MEMORY / _RECORD, _VERSION)
    remember(tree)
    for entry in into.iterdir() if into.exists() else ():
        if entry.name != ".git":
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    shutil.copytree(tree, into, dirs_exist_ok=True)
    return converted


def recall(port: Path, pristine: Path) -> Handed:
    """Unpack into `pristine` the files of `port` as they were when it was written, or its edits were last saved."""
    if not (port / MEMORY / _RECORD).is_file():
        raise UsageError(f"{port} is not a tree that `portfarm port` wrote")
    handed = records.load(Handed, port / MEMORY / _RECORD, _VERSION)
    try:
        unpack_tar(port / MEMORY / _PRISTINE, pristine)
    except (OSError, ArchiveError) as error:
        raise UsageError(f"{port / MEMORY / _PRISTINE} cannot be read: {error}") from error
    return handed


def remember(port: Path) -> None:
    partial = port / MEMORY / f"{_PRISTINE}.partial"
    with tarfile.open(partial, "w:gz", compresslevel=3, dereference=True) as archive:
        for file in files_of(port):
            archive.add(port / file, file)
    partial.replace(port / MEMORY / _PRISTINE)


def files_of(port: Path) -> list[str]:
    """All but what a build made."""
    return [str(file.relative_to(port)) for file in select_files(port, port, ())]


def changed_files(port: Path, pristine: Path) -> list[str]:
    names = sorted({*files_of(port), *map(str, walk(pristine))})
    return [name for name in names if _content(port / name) != _content(pristine / name)]


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _check_destination(project: Project, into: Path, scratch: Path) -> None:
    if project.folder.is_relative_to(into) or (project.source.path and project.source.path.is_relative_to(into)):
        raise UsageError(f"{into} holds the project itself; name another folder with -o")
    if not into.exists() or (into.is_dir() and not any(entry.name != ".git" for entry in into.iterdir())):
        return
    if not (into / MEMORY).is_dir():
        raise UsageError(f"{into} is not empty; name a new folder with -o")
    recall(into, scratch / "pristine")
    if changed := changed_files(into, scratch / "pristine"):
        advice = "save the edits with `portfarm patch`, " if any(is_editable(Path(name)) for name in changed) else ""
        raise UsageError(f"{into} has changes that would be lost, such as {changed[0]}; {advice}or remove it")


def _write_makefile(folder: Path, libraries: tuple[str, ...], options: tuple[str, ...]) -> None:
    recipe = "".join(
        f"\t{shlex.join(words).replace('$', '$$')}\n" for words in bare.commands(folder, libraries, options)
    )
    (folder / "Makefile").write_text(f".PHONY: all\nall:\n{recipe}", errors="surrogateescape")
