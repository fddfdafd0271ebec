"""Keys. Each holds what it is given, and also Portfarm itself and the machine, on which all work depends."""

import dataclasses
import functools
import os
import platform
import stat
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import portfarm
from portfarm import resources
from portfarm.files import digest, file_digest

_NO_INPUT = {"PORTFARM_CACHE", "PORTFARM_CACHE_SIZE", "PORTFARM_WORK_CACHE", "PORTFARM_LEASES", "PORTFARM_NO_PULL"}


def key_of(*parts: object) -> str:
    """Of records, whatever fields they gain. A path among them counts by its content, and not by its place."""
    variables = {name: value for name, value in os.environ.items() if name.startswith("PORTFARM_")}
    settings = sorted(each for each in variables.items() if each[0] not in _NO_INPUT)
    return digest(_installation(), ascii(settings), ascii(_described(parts)))


def content_of(path: Path, but: Collection[str] = ()) -> str:
    """A hash of the names, bytes, links and modes of everything at `path`, `but` for some names at any depth."""
    if not path.is_dir():
        return file_digest(path) if path.is_file() else ""
    return digest(*_contents(str(path), but, read=True))


def outline_of(path: Path) -> str:
    """The same without the bytes, for what has a digest of those already."""
    return digest(path.name, str(_kind(path.stat().st_mode)), *(_contents(str(path), ()) if path.is_dir() else ()))


def _kind(mode: int) -> int:
    return stat.S_IFMT(mode) | mode & stat.S_IXUSR


def _contents(top: str, but: Collection[str], *, read: bool = False) -> Iterator[str]:
    pending = [top]
    while pending:
        with os.scandir(pending.pop()) as listing:
            entries = sorted((entry for entry in listing if entry.name not in but), key=lambda entry: entry.name)
        for entry in entries:
            mode = entry.stat(follow_symlinks=False).st_mode
            yield f"{_kind(mode)} {entry.path.removeprefix(top)}"
            if stat.S_ISDIR(mode):
                pending.append(entry.path)
            elif stat.S_ISLNK(mode):
                yield os.readlink(entry.path)
            elif read and stat.S_ISREG(mode):
                yield file_digest(Path(entry.path))


def _described(value: object) -> object:
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if dataclasses.is_dataclass(value):
        return [type(value).__name__, *(_described(getattr(value, each.name)) for each in dataclasses.fields(value))]
    if isinstance(value, Mapping):
        return [(_described(name), _described(each)) for name, each in value.items()]
    if isinstance(value, tuple | list):
        return [_described(each) for each in value]
    if isinstance(value, Path):
        return value.name, content_of(value)
    if isinstance(value, set | frozenset):
        return sorted(ascii(_described(each)) for each in value)
    return repr(value)  # At worst it holds an address, and so never matches.


@functools.cache
def _installation() -> str:
    folders = (Path(portfarm.__file__).parent, resources.folder("suites"), resources.folder("images"))
    code = (content_of(folder, but=("__pycache__", "_data")) for folder in folders)
    return digest(*code, sys.version, *_packages(), platform.machine(), _processor())


def _packages() -> list[str]:
    """Python's, with their versions."""
    found: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            found.update(name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info")))
    return sorted(found)


def _processor() -> str:
    """Its features, which `-march=native` and the emulators both go by."""
    with suppress(OSError), open("/proc/cpuinfo", errors="replace") as facts:
        return next((line for line in facts if line.startswith(("flags", "Features"))), "")
    return ""
