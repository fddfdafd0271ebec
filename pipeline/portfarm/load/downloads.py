"""Files from the network, fetched into the user's cache before any command of the project runs."""

import functools
import http.client
import os
import shutil
import tarfile
import urllib.error
import urllib.request
from collections.abc import Mapping
from pathlib import Path

from portfarm import cache, log, trust
from portfarm.archives import ArchiveError, unpack_tar, unpack_zip
from portfarm.errors import FarmError, ProjectError
from portfarm.files import file_digest, tree_digest
from portfarm.limits import Tally
from portfarm.model.project import Download

_FILE, _FILES, _SEAL = "file", "files", "seal"
_SILENT_SECONDS = 60


def fetch(download: Download) -> Path:
    """The file, or the folder that it unpacks to. Its checksum holds, whatever became of the cache."""
    trust.check_address(download.url)
    return _fetched(download, cache.root())


def add_downloads(downloads: Mapping[str, Download], folder: Path) -> dict[str, str]:
    """Copy each to its place in `folder`, and give what a baseline knows them by."""
    for place, download in sorted(downloads.items()):
        _copy(fetch(download), folder / place, Tally(_shown(download)))
    return {place: identity(download) for place, download in downloads.items()}


def identity(download: Download) -> str:
    """Its URL has no part in this, so a mirror can stand in."""
    return download.sha256 + " unpacked" * download.unpack


@functools.cache
def _fetched(download: Download, _cache: Path) -> Path:
    def whole(entry: Path) -> bool:
        return (entry / _FILE).is_file() and file_digest(entry / _FILE) == download.sha256

    def sealed(entry: Path) -> bool:
        return (entry / _SEAL).is_file() and (entry / _SEAL).read_text() == tree_digest(entry / _FILES)

    def file() -> Path:
        return cache.ensure(name, lambda entry: _download(download, entry / _FILE), intact=whole) / _FILE

    name = f"downloads/{download.sha256}"
    if not download.unpack:
        return file()
    files = cache.ensure(f"{name}-unpacked", lambda entry: _unpack(download, file(), entry), intact=sealed) / _FILES
    only, *others = [*files.iterdir()] or [files]
    return only if only.is_dir() and not others else files


def _shown(download: Download) -> str:
    return download.url.partition("?")[0]  # A query may hold a signature.


def _download(download: Download, file: Path) -> None:
    request = urllib.request.Request(download.url, headers={"User-Agent": "portfarm"})
    try:
        with (
            log.step(f"Fetching {_shown(download)}"),
            urllib.request.urlopen(request, timeout=_SILENT_SECONDS) as response,
            file.open("wb") as stream,
        ):
            shutil.copyfileobj(response, stream)
            if getattr(response, "length", None):
                raise FarmError(f"could not fetch {_shown(download)}: it broke off after {stream.tell():,} bytes")
    except urllib.error.HTTPError as error:
        error.close()
        kind = ProjectError if error.code in (404, 410) else FarmError
        raise kind(f"could not fetch {_shown(download)}: {error}") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        by_hand = cache.root() / "downloads" / download.sha256 / _FILE
        raise FarmError(f"could not fetch {_shown(download)}: {error}. With no network, put it at {by_hand}") from error
    if (found := file_digest(file)) != download.sha256:
        raise ProjectError(f"{_shown(download)} has the sha256 {found}, and the manifest says {download.sha256}")


def _unpack(download: Download, archive: Path, entry: Path) -> None:
    files = entry / _FILES
    try:
        (unpack_tar if tarfile.is_tarfile(archive) else unpack_zip)(archive, files)
    except (ArchiveError, EOFError) as error:
        raise ProjectError(f"{_shown(download)} does not unpack as a tar or zip archive: {error}") from error
    (entry / _SEAL).write_text(tree_digest(files))


def _copy(source: Path, to: Path, tally: Tally, above: tuple[Path, ...] = ()) -> None:
    """A source tree holds no links, so each is followed, unless it leads nowhere or back up."""
    if os.path.isfile(source):
        tally.add(source.stat().st_size)
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, to)
    elif os.path.isdir(source) and source.resolve() not in above:
        tally.enter(source.resolve(), len(above))
        to.mkdir(parents=True, exist_ok=True)
        for child in source.iterdir():
            _copy(child, to / child.name, tally, (*above, source.resolve()))
