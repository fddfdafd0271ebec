"""The folder of earlier work. An entry is one file, which is replaced in a single step, so runs need no lock.

    checksum    64 hexadecimal digits, over the entry's key and all that follows
    record      one line of JSON
    files       a tar archive, if it has any

Only Portfarm's own process opens the folder. No command is ever shown it.
"""

import hashlib
import json
import os
import re
import tarfile
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO, TypeVar

from portfarm import cache, log, records
from portfarm.archives import ArchiveError, unpack_tar
from portfarm.errors import UsageError

T = TypeVar("T")

FOLDER = "portfarm-cache-1"
"""Its name holds the version of its format."""
_TAG = "CACHEDIR.TAG"
_SIGNATURE = "Signature: 8a477f597d28d172789f06886806bc55\n"
_SEAL_BYTES = 64
_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:([KMGT])i?)?B?", re.IGNORECASE)
_OURS = re.compile(r"[0-9a-f]{64}|[0-9a-f]{32}\.partial")
_ABANDONED_SECONDS = 3600


class Store:
    """Trouble with it is never a run's failure: what cannot be read is made again, and what cannot be kept is not."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.folder, self.limit = folder, limit
        self._written = 0
        self._warned = False
        self._lock = Lock()

    def record(self, key: str, kind: type[T]) -> T | None:
        return self.get(key, kind, None)

    def get(self, key: str, kind: type[T], into: Path | None) -> T | None:
        """The entry's record, if it is there and whole. Its files go `into` a folder that this makes."""
        try:
            with (self.folder / key).open("rb") as stream:
                if stream.read(_SEAL_BYTES) != _checksum(key, stream):
                    raise ValueError("its checksum does not match")
                stream.seek(_SEAL_BYTES)
                record = records.adapter(kind).validate_python(json.loads(stream.readline()))
                if into:
                    _extract(stream, into)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, ArchiveError) as error:
            log.warn(f"the cache's entry {self.folder / key} is of no use, and will be made again: {error}")
            cache.remove(self.folder / key)
            return None
        with suppress(OSError):
            os.utime(self.folder / key)
        return record

    def put(self, key: str, record: object, files: Path | None = None) -> None:
        """Links among `files` are kept as links. Nothing may be writing there."""
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            if not (self.folder / _TAG).exists():
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                (self.folder / _TAG).write_text(_SIGNATURE)
            with partial.open("w+b") as stream:
                stream.write(bytes(_SEAL_BYTES) + json.dumps(records.plain(record)).encode() + b"\n")
                if files:
                    _archive(files, stream, self.limit // 2)
                size = stream.tell()
                seal = _checksum(key, stream)
                stream.seek(0)
                stream.write(seal)
            partial.replace(self.folder / key)
            self._note(size)
        except (_TooLargeError, RecursionError):
            pass
        except OSError as error:
            if not self._warned:
                self._warned = True
                log.warn(f"cannot keep work in {self.folder}: {error}")
        finally:
            with suppress(OSError):
                partial.unlink()

    def trim(self) -> None:
        """Drop the entries that were used longest ago, until the rest fit."""
        room = self.limit
        for used, size, name in sorted(self._entries(), reverse=True):
            if name.endswith(".partial"):
                goes = used < time.time() - _ABANDONED_SECONDS
            else:
                room -= size
                goes = room < 0
            if goes:
                with suppress(OSError):
                    (self.folder / name).unlink()

    def _entries(self) -> Iterator[tuple[float, int, str]]:
        with suppress(OSError), os.scandir(self.folder) as entries:
            for entry in (entry for entry in entries if _OURS.fullmatch(entry.name)):
                with suppress(FileNotFoundError):
                    status = entry.stat(follow_symlinks=False)
                    yield status.st_mtime, max(status.st_size, status.st_blocks * 512), entry.name

    def _note(self, size: int) -> None:
        with self._lock:
            self._written += size
            if self._written > self.limit // 10:
                self._written = 0
                self.trim()


def chosen_store() -> Store | None:
    """As the environment sets it up. None where that gives it no room."""
    text = os.environ.get("PORTFARM_CACHE_SIZE") or "5G"
    if not (size := _SIZE.fullmatch(text.strip())):
        raise UsageError(f"PORTFARM_CACHE_SIZE: expected a size such as 500M or 20G, or 0, not '{text}'")
    limit = int(float(size[1]) * 1024 ** " KMGT".index((size[2] or " ").upper()))
    folder = Path(os.environ.get("PORTFARM_WORK_CACHE") or cache.root()).expanduser().absolute()
    return Store(folder / FOLDER, limit) if limit else None


class _TooLargeError(Exception):
    pass


def _checksum(key: str, stream: BinaryIO) -> bytes:
    stream.seek(_SEAL_BYTES)
    checksum = hashlib.sha256(key.encode())
    while block := stream.read(1 << 18):
        checksum.update(block)
    return checksum.hexdigest().encode()


def _archive(folder: Path, stream: BinaryIO, limit: int) -> None:
    def admit(member: tarfile.TarInfo) -> tarfile.TarInfo:
        if stream.tell() + member.size > limit:
            raise _TooLargeError
        return member

    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.add(folder, ".", filter=admit)


def _extract(stream: BinaryIO, into: Path) -> None:
    into.mkdir(parents=True)
    try:
        if stream.peek(1):  # type: ignore[attr-defined]
            unpack_tar(stream, into, outward_links=True)
    except BaseException:
        cache.remove(into)
        raise
