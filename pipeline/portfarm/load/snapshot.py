"""A private copy of a project's source. The user's tree is read once, here, and never written to."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from portfarm import baseline, git, trust
from portfarm.errors import ProjectError, UsageError
from portfarm.files import file_digest
from portfarm.lanes import BASELINE
from portfarm.load import MANIFEST_NAMES
from portfarm.load.downloads import add_downloads
from portfarm.load.selection import boundary_of, select_files, top_of
from portfarm.model.project import SMALLER_RECORDS, Project
from portfarm.patch.apply import apply_patches

_PROSE = re.compile(r"(^|/)(\.git[^/]*(/.*)?|(README|LICEN[CS]E|COPYING|NOTICE)(\.txt)?|[^/]*(\.md|\.rst|\.swp|~))$")
"""Files whose changes leave a baseline fresh."""


@dataclass(frozen=True)
class Snapshot:
    root: Path
    base: str
    """The source folder, relative to `root`. It is not `.` where the project reaches outside that folder."""
    digests: Mapping[str, str]
    """Of what the baseline depends on, by path relative to the source folder."""
    place_in_checkout: str | None
    hints: tuple[str, ...] = ()
    """What the source lacks, which may be why it does not build."""

    def name_of(self, path: str) -> str:
        """The name that the user knows a file by, from its path relative to `root`."""
        return os.path.relpath(self.root / path, self.root / self.base)


def take_snapshot(project: Project, scratch: Path) -> Snapshot:
    trust.check_project(project)
    source = project.source
    if source.path:
        folder, checkout = source.path, git.checkout_of(source.path)
        boundary = trust.home_of(project, folder) if trust.withheld() else boundary_of(folder, checkout)
    else:
        folder = boundary = scratch.resolve() / "clone"
        checkout = None
        git.clone(source.git or "", source.ref, folder, project.folder)
        if not (folder / source.subdir).is_dir():
            raise UsageError(f"{source.git} has no folder '{source.subdir}'")
    root = scratch / "source"
    try:
        files = select_files(folder, boundary, _not_source(project) | _provided(project, folder))
        top = top_of(folder, files)
        (root / folder.relative_to(top)).mkdir(parents=True)
        for file in files:
            _copy(file, root / file.relative_to(top))
    except PermissionError as error:
        raise ProjectError(f"{error.filename}: cannot be read: {error.strerror}") from error
    hand_ports = [folder / subdir for subdir in project.unseen_by(BASELINE.target, BASELINE.target)]
    digests = {
        name: file_digest(root / file.relative_to(top))
        for file in files
        if not _PROSE.search(name := os.path.relpath(file, folder)) and not any(map(file.is_relative_to, hand_ports))
    }
    digests |= add_downloads(project.downloads, root / folder.relative_to(top))
    if project.is_smaller:
        apply_patches(project.size_patches, root / folder.relative_to(top), root)
        digests |= {f"{patch.name}, patch {n}": file_digest(patch) for n, patch in enumerate(project.size_patches, 1)}
    place = str(folder.relative_to(checkout)) if checkout else None
    return Snapshot(root, str(folder.relative_to(top)), digests, place, _absent_submodules(boundary))


def _absent_submodules(top: Path) -> tuple[str, ...]:
    empty = [name for name in git.submodules(top) if not any((top / name).glob("*"))]
    return tuple(f"the submodule {name} is empty; run `git submodule update --init --recursive`" for name in empty)


def _not_source(project: Project) -> set[Path]:
    patches = {patch.resolve() for options in project.options.values() for patch in options.patches}
    patches |= {file.resolve() for options in project.options.values() for file in options.kernels.values()}
    own = {project.folder / name for name in (*MANIFEST_NAMES, project.manifest or MANIFEST_NAMES[0])}
    own |= {project.folder / "patches" / target for target in project.options}
    if baseline.recorded_cases(project.folder):  # Otherwise a folder of that name is the project's own.
        own.add(project.folder / baseline.FOLDER)
    return patches | own | {project.folder / SMALLER_RECORDS, *(patch.resolve() for patch in project.size_patches)}


def _provided(project: Project, folder: Path) -> set[Path]:
    """What comes as a download or as data, even where the user's tree has a copy."""
    places = {folder / place for place in (*project.downloads, *project.data)}
    return places | {data.path for data in project.data.values() if data.path}


def _copy(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, to)
    status = file.stat()
    to.chmod(0o755 if status.st_mode & 0o100 else 0o644)
    os.utime(to, ns=(status.st_atime_ns, status.st_mtime_ns))
