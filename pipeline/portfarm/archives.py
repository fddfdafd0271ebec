"""Unpacks archives from anywhere into one folder, and nowhere else.

tarfile's own filters are missing from Debian 12's Python, and in many later ones a chain of links gets past them.
"""

import gzip
import lzma
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from portfarm.errors import ProjectError
from portfarm.files import stays_in
from portfarm.limits import Tally

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError)
_IMPOSSIBLE = (FileExistsError, IsADirectoryError, NotADirectoryError, ValueError, OverflowError, RuntimeError)


class ArchiveError(ProjectError):
    """It is damaged, or holds what it must not. Trouble with this machine, such as a full disk, is an OSError."""


def unpack_tar(archive: Path | IO[bytes], folder: Path, *, outward_links: bool = False) -> None:
    """Into a new or empty `folder`. With `outward_links` those are made too, but nothing is written through one."""
    name, stream = (archive, None) if isinstance(archive, Path) else (None, archive)
    with _unpacking(folder) as tally, tarfile.open(name, "r:" if stream else "r", stream) as tar:
        links = []
        for member in tar:
            path = _place(folder, member.name, member.size, tally)
            if member.issym():
                links.append((path, member))
            elif member.isdir():
                path.mkdir(exist_ok=True)
            elif member.islnk():
                if not (original := _place(folder, member.linkname, 0, tally)).is_file():
                    raise ArchiveError(f"{member.name!r} is a link to {member.linkname!r}, which is not there")
                if original != path:
                    path.unlink(missing_ok=True)
                    os.link(original, path)
            elif member.isreg() and (content := tar.extractfile(member)):
                _write(content, path, member.mode)
                os.utime(path, (member.mtime, member.mtime))
            else:
                raise ArchiveError(f"{member.name!r} is a special file")
        # Last, when every folder that holds one is a real folder already.
        for path, member in links:
            path.symlink_to(member.linkname)
        for path, member in () if outward_links else links:
            if os.path.isabs(member.linkname) or not stays_in(path, folder):
                raise ArchiveError(f"{member.name!r} is a link to {member.linkname!r}, outside the destination")


def unpack_zip(archive: Path, folder: Path) -> None:
    with _unpacking(folder) as tally, zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            path = _place(folder, member.filename, member.file_size, tally)
            if member.is_dir():
                path.mkdir(exist_ok=True)
            else:
                _write(zipped.open(member), path, 0o755 if member.external_attr >> 16 & 0o100 else 0o644)


@contextmanager
def _unpacking(folder: Path) -> Iterator[Tally]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield Tally("it")
    except (ProjectError, *_DAMAGE, *_IMPOSSIBLE) as error:
        raise ArchiveError(str(error).partition("\n")[0].removesuffix(":")) from error


def _place(folder: Path, name: str, size: int, tally: Tally) -> Path:
    parts = PurePosixPath(name.lstrip("/")).parts
    if ".." in parts:
        raise ArchiveError(f"{name!r} would lie outside the destination")
    tally.add(size, len(parts))
    folder.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
    return folder.joinpath(*parts)


def _write(content: IO[bytes], path: Path, mode: int) -> None:
    path.unlink(missing_ok=True)
    with content, path.open("xb") as stream:
        shutil.copyfileobj(content, stream, 1 << 20)
    path.chmod(mode & 0o755 | 0o600)
