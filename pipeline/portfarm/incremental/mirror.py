"""A private copy of part of a tree that a build is still writing to, which tells what a command in it opened."""

import ctypes
import os
import shutil
import stat
import struct
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import Literal, NamedTuple

_SETTLED_NANOSECONDS = 2 * 10**9
"""A file that changed more lately may change again and keep its times."""
_IN_OPEN, _IN_Q_OVERFLOW = 0x20, 0x4000
_EVENT = struct.Struct("iIII")


class Entry(NamedTuple):
    kind: Literal["folder", "link", "file", "program", "other"]
    target: str = ""
    stamp: tuple[int, ...] = ()
    """It changes with every write. Its last part is when that was."""


def scan(root: Path) -> dict[str, Entry]:
    """By relative path. No link is followed, even one that takes a folder's place meanwhile."""
    found = {}
    for folder, folders, files, descriptor in os.fwalk(root):
        prefix = f"{folder}/".removeprefix(f"{root}/")
        for name in (*folders, *files):
            with suppress(FileNotFoundError):
                found[prefix + name] = _entry(name, descriptor)
    return found


def _entry(name: str, folder: int) -> Entry:
    status = os.stat(name, dir_fd=folder, follow_symlinks=False)
    if stat.S_ISDIR(status.st_mode):
        return Entry("folder")
    if stat.S_ISLNK(status.st_mode):
        return Entry("link", os.readlink(name, dir_fd=folder))
    if not stat.S_ISREG(status.st_mode):
        return Entry("other")
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return Entry("program" if status.st_mode & stat.S_IXUSR else "file", stamp=stamp)


@contextmanager
def opened(root: Path, name: str) -> Iterator[BufferedReader]:
    """The plain file `name` under `root`, reached by no link."""
    with ExitStack() as stack:
        descriptor = None
        for part in (str(root), *name.split("/")):
            descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
            stack.callback(os.close, descriptor)
        if descriptor is None or not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(f"{name} is not a plain file")
        yield stack.enter_context(open(descriptor, "rb", closefd=False))


class Mirror:
    """After an OSError it must be closed."""

    def __init__(self, source: Path, folder: Path) -> None:
        self._source, self.folder = source, folder
        self._copied: dict[str, Entry] = {}
        self._before: dict[str, Entry] = {}
        self._watched: dict[int, str] = {}
        self._system = ctypes.CDLL(None, use_errno=True)
        self._events = _checked(self._system.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    def close(self) -> None:
        os.close(self._events)

    def show(self, view: Mapping[str, Entry]) -> None:
        """Hold just these of the source's entries."""
        if not self._watched:
            self._make_folder("")
        for name in sorted((name for name in self._copied if view.get(name) != self._copied[name]), reverse=True):
            (os.rmdir if self._copied.pop(name).kind == "folder" else os.unlink)(self.folder / name)
        settled = time.time_ns() - _SETTLED_NANOSECONDS
        for name in sorted(view.keys() - self._copied.keys()):
            entry = view[name]
            if "/" in name and self._copied.get(os.path.dirname(name)) != Entry("folder"):
                raise OSError(f"{name} moved while it was being copied")
            self._add(name, entry)
            self._copied[name] = entry._replace(stamp=()) if entry.stamp and entry.stamp[-1] > settled else entry
        self._before = scan(self.folder)
        self._opens()

    def outcome(self) -> tuple[list[str], list[str]]:
        """The files that were opened since `show`, and those that were made. The caller takes those away."""
        opens, after = self._opens(), scan(self.folder)
        made = sorted(after.keys() - self._before.keys())
        if None in opens:
            raise OSError("too many files were opened to tell which")
        if not (self._before.items() <= after.items() and all(after[name].stamp for name in made)):
            raise OSError("the command did more than add files")
        return sorted(name for name, entry in self._before.items() if entry.stamp and name in opens), made

    def _add(self, name: str, entry: Entry) -> None:
        path = self.folder / name
        if entry.kind == "folder":
            self._make_folder(name)
        elif entry.kind == "link":
            path.symlink_to(entry.target)
        else:
            with opened(self._source, name) as file, path.open("xb") as copy:
                shutil.copyfileobj(file, copy)
            path.chmod(0o755 if entry.kind == "program" else 0o644)
            os.utime(path, ns=(entry.stamp[2], entry.stamp[2]))

    def _make_folder(self, name: str) -> None:
        (self.folder / name).mkdir()
        watch = self._system.inotify_add_watch(self._events, os.fsencode(self.folder / name), _IN_OPEN)
        self._watched[_checked(watch)] = name

    def _opens(self) -> set[str | None]:
        """Since it was last asked. None stands for those that the kernel had no room to note."""
        found: set[str | None] = set()
        with suppress(BlockingIOError):
            while data := os.read(self._events, 1 << 16):
                at = 0
                while at < len(data):
                    watch, mask, _, length = _EVENT.unpack_from(data, at)
                    at += _EVENT.size + length
                    name = os.fsdecode(data[at - length : at].rstrip(b"\0"))
                    found.add(None if mask & _IN_Q_OVERFLOW else os.path.join(self._watched[watch], name))
        return found


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"cannot watch files: {os.strerror(ctypes.get_errno())}")
    return result
