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
from portfarm.files import digest, entry_digest, file_digest, slug, stays_in, walk
from portfarm.load.downloads import fetch, identity
from portfarm.model.project import Data
from portfarm.trust import check_not_kernels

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
def linked(
    data: Mapping[str, Data], folder: Path, env: Environment, tree: Path | None = None
) -> Iterator[tuple[Mount, ...]]:
    """Link each that this machine has into `folder`, a copy of the source folder, and give the mounts for them.

    `tree` holds `folder`, and is all that commands can change.
    """
    paths = {place: path for place, each in data.items() if (path := _path(each)).exists()}
    for path in paths.values():
        _check(path)
    mounts = {
        place: Mount(path.resolve(), f"/portfarm/data/{slug(place)}/{path.name}") for place, path in paths.items()
    }
    for place, mount in mounts.items():
        link = folder / place
        if os.path.lexists(link) or not stays_in(link.parent, tree or folder):
            raise ProjectError(f"the data {place} has no room, as a patch or the build put something else there")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(env.locate(mount))
    try:
        yield tuple(mounts.values())
    finally:
        for link in (folder / place for place in mounts):
            if link.is_symlink() and stays_in(link.parent, tree or folder):
                link.unlink()


def stow(data: Mapping[str, Data], bundle: Path) -> None:
    """Copy those that travel into the folder of a bundle that is about to be packed."""
    for place, each in data.items():
        if each.travels:
            path, copy = _path(each), _stowed(bundle, place)
            copy.parent.mkdir(exist_ok=True)
            try:
                _check(path)
                shutil.copytree(path, copy, symlinks=True) if path.is_dir() else shutil.copy(path, copy)
            except OSError as error:
                raise FarmError(f"the data {place} cannot be put in its bundle: {error}") from error


def not_stowed(data: Mapping[str, Data], bundle: Path) -> list[Data]:
    return [each for place, each in data.items() if not _stowed(bundle, place).exists()]


def _stowed(bundle: Path, place: str) -> Path:
    return bundle / _FOLDER / slug(place)


def _path(data: Data) -> Path:
    if data.download and not data.path:
        return fetch(data.download)
    assert data.path
    return data.path.expanduser()


@functools.cache
def _check(data: Path) -> None:
    """Only the data itself is mounted, so no link may lead out of it. A socket would take calls, read-only or not."""
    check_not_kernels(data)
    for path in (data / entry for entry in walk(data)) if data.is_dir() else [data.resolve()]:
        if path.is_symlink() and (path.readlink().is_absolute() or not stays_in(path, data)):
            raise ProjectError(
                f"{path} is an absolute link or leads out of its data; name a folder that holds its file"
            )
        if not (path.is_symlink() or path.is_file()):
            raise ProjectError(f"{path} is not a plain file, so it cannot be data")


@functools.cache
def _digest(path: Path) -> str:
    try:
        _check(path)
        if path.is_file():
            return file_digest(path)
        return digest(*(f"{entry}\0{entry_digest(path / entry)}" for entry in walk(path)))
    except OSError as error:
        raise FarmError(f"{error.filename}: cannot be read: {error.strerror}") from error
