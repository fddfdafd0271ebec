"""Turns a user's edits to a handed-over port into one more of the project's patches."""

import os
import re
from dataclasses import replace
from pathlib import Path

from portfarm import log
from portfarm.build.operators import with_driver
from portfarm.convert.changes import unified_diff
from portfarm.convert.port import convert, patch
from portfarm.errors import ProjectError, UsageError
from portfarm.files import write_source
from portfarm.handover.listing import list_patch
from portfarm.handover.tree import changed_files, recall, remember
from portfarm.load.projects import load_projects
from portfarm.load.selection import is_editable
from portfarm.load.snapshot import take_snapshot
from portfarm.model.project import Project


def save_edits(port: Path, name: str, executor: str, scratch: Path) -> Path | None:
    """The new patch, or None if nothing was edited."""
    pristine = scratch / "pristine"
    handed = recall(port, pristine)
    origin = Path(os.path.normpath(port / handed.project))
    if not origin.exists():
        raise UsageError(f"the project of {port} is no longer at {origin}")
    (project,) = load_projects([origin])
    edited = []
    for file in changed_files(port, pristine):
        if file in handed.glue or not _is_text(port / file, new=not (pristine / file).exists()):
            log.warn(f"{file} is left out of the patch: it is not one of the project's source or build files")
        else:
            edited.append(os.path.relpath(port / file, port / handed.base))
    text = unified_diff(pristine / handed.base, port / handed.base, edited)
    if not text:
        return None
    write_source(scratch / "edits.patch", text)
    _rehearse(project, handed.target, scratch / "edits.patch", executor, scratch)
    path = _next_name(project, handed.target, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_source(path, text)
    remember(port)
    list_patch(project, handed.target, path)
    return path


def _is_text(file: Path, *, new: bool) -> bool:
    """A new file of another kind is most likely a program's output."""
    return not file.exists() or (is_editable(file) if new else b"\0" not in file.read_bytes())


def _rehearse(project: Project, target: str, new: Path, executor: str, scratch: Path) -> None:
    """Check that the patch applies to today's conversion, on top of the others."""
    options = project.options_for(target)
    project = replace(project, options={**project.options, target: replace(options, patches=(*options.patches, new))})
    snapshot = with_driver(project, take_snapshot(project, scratch))
    converted = convert(project, snapshot, target, executor, scratch / "port", scratch / "convert.log")
    try:
        patch(project, snapshot, target, converted)
    except ProjectError as error:
        raise ProjectError(f"nothing was saved, as the edits do not fit the project as it is now: {error}") from error


def _next_name(project: Project, target: str, name: str) -> Path:
    folder = project.folder / "patches" / target
    numbers = [int(found[0]) for path in folder.glob("*") if (found := re.match(r"\d+", path.name))]
    words = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60] or "edits"
    return folder / f"{max(numbers, default=0) + 1:04}-{words}.patch"
