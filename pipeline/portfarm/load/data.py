"""A project's data, which commands read where it lies. A link in their tree leads to a read-only mount of it."""

import functools
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from portfarm.errors import FarmError, ProjectError, UnavailableError
from portfarm.executors.base import Environment, Mount
from portfarm.files import digest, entry_digest, file_digest, slug, walk
from portfarm.load.downloads import fetch, identity
from portfarm.model.project import Data

_FOLDER = "data"
"""Of a bundle."""


def found_here(data: Mapping[str, Data], bundle: Path | None) -> dict[str, Data]:
    """Each with its path on this machine, and its digest. `bundle` is the folder of the one that needs them."""
    found = {}
    for place, each in data.items():
        path = _stowed(bundle, place) if bundle and _stowed(bundle, place).exists() else _path(each)
        if not path.exists():
            raise UnavailableError(f"the data {place} is to come from {path}, which this machine lacks")
        found[place] = replace(each, path=path, digest=identity(each.download) if each.download else _digest(path))
    return found


@contextmanager
def linked(data: Mapping[str, Data], folder: Path, env: Environment) -> Iterator[tuple[Mount, ...]]:
    """Link each that this machine has into `folder`, a copy of the source folder, and give the mounts for them."""
    paths = {place: path for place, each in data.items() if (path := _path(each)).exists()}
    mounts = {
        place: Mount(path.resolve(), f"/portfarm/data/{slug(place)}/{path.name}") for place, path in paths.items()
    }
    for place, mount in mounts.items():
        link = folder / place
        if os.path.lexists(link) or not link.parent.resolve().is_relative_to(folder.resolve()):
            raise ProjectError(f"the data {place} has no room, as a patch or the build put something else there")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(env.locate(mount))
    try:
        yield tuple(mounts.values())
    finally:
        for link in (folder / place for place in mounts):
            if link.is_symlink() and link.parent.resolve().is_relative_to(folder.resolve()):
                link.unlink()


def stow(data: Mapping[str, Data], bundle: Path) -> None:
    """Copy those that travel into the folder of a bundle that is about to be packed."""
    for place, each in data.items():
        if each.travels:
            path, copy = _path(each), _stowed(bundle, place)
            copy.parent.mkdir(exist_ok=True)
            try:
                _entries(path)
                shutil.copytree(path, copy, symlinks=True) if path.is_dir() else shutil.copy(path, copy)
            except OSError as error:
                raise FarmError(f"the data {place} cannot be put in its bundle: {error}") from error


def _stowed(bundle: Path, place: str) -> Path:
    return bundle / _FOLDER / slug(place)


def _path(data: Data) -> Path:
    if data.download and not data.path:
        return fetch(data.download)
    assert data.path
    return data.path.expanduser()


def _entries(folder: Path) -> list[Path]:
    """Only the folder itself is mounted, so no link may lead out of it."""
    entries = walk(folder)
    for entry in entries:
        path = folder / entry
        if path.is_symlink() and (path.readlink().is_absolute() or not _within(path, folder)):
            raise ProjectError(
                f"{path} is an absolute link or leads out of its data; name a folder that holds its file"
            )
        if not (path.is_symlink() or path.is_file()):
            raise ProjectError(f"{path} is not a plain file, so it cannot be data")
    return entries


def _within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder.resolve())


@functools.cache
def _digest(path: Path) -> str:
    try:
        if path.is_file():
            return file_digest(path)
        return digest(*(f"{entry}\0{entry_digest(path / entry)}" for entry in _entries(path)))
    except OSError as error:
        raise FarmError(f"{error.filename}: cannot be read: {error.strerror}") from error
