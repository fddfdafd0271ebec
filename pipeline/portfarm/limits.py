"""How much Portfarm takes from a project. docs/safety.md states these, with those of a manifest and of a command."""

import functools
import os
import re
import signal
import stat
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

from portfarm.errors import ProjectError

T = TypeVar("T")

TREE_BYTES = 256 << 30
"""Of a source tree, a built one or an archive, and so of any one file."""
TREE_ENTRIES = 2_000_000
TREE_DEPTH = 400
ROUTES = 1_000
"""To one folder, by way of links. Each makes a copy."""
TEXT_BYTES = 1 << 30
"""Of a file that is read whole: a patch, a launch trace or a JUnit report."""
PATTERN_SECONDS = 30.0
"""Of processor time, for a manifest's regular expression on one text."""


class Tally:
    """Counts what a tree holds, and raises ProjectError once that is past a limit."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._entries = self._bytes = 0
        self._routes: dict[Path, int] = {}

    def add(self, size: int = 0, depth: int = 0) -> None:
        self._entries += 1
        self._bytes += size
        if self._bytes > TREE_BYTES:
            raise ProjectError(f"{self._title} is over the limit of {TREE_BYTES >> 30} GiB")
        if self._entries > TREE_ENTRIES:
            raise ProjectError(f"{self._title} is over the limit of {TREE_ENTRIES:,} files")
        if depth > TREE_DEPTH:
            raise ProjectError(f"{self._title} has folders nested more than {TREE_DEPTH} deep")

    def enter(self, real: Path, depth: int) -> None:
        """For a walk that follows links, where a few can stand for billions of files."""
        self.add(depth=depth)
        self._routes[real] = self._routes.get(real, 0) + 1
        if self._routes[real] > ROUTES:
            raise ProjectError(f"{self._title} has links that lead to {real} in more than {ROUTES:,} ways")


def check_text(path: Path, title: str) -> None:
    if path.stat().st_size > TEXT_BYTES:
        raise ProjectError(f"{title} is over the limit of {TEXT_BYTES >> 30} GiB")


def search(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return _in_time(pattern, pattern.search, text)


def find_all(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return _in_time(pattern, lambda whole: list(pattern.finditer(whole)), text)


def _in_time(pattern: re.Pattern[str], work: Callable[[str], T], text: str) -> T:
    """A pattern that backtracks can take years over a short line. Only a signal stops it, so only the main thread."""
    if threading.current_thread() is not threading.main_thread():
        return work(text)
    _heed_the_timer()
    signal.setitimer(signal.ITIMER_VIRTUAL, PATTERN_SECONDS)
    try:
        return work(text)
    except TimeoutError:
        raise ProjectError(
            f"the pattern {pattern.pattern} is over the limit of {PATTERN_SECONDS:g} s on {text[:80]!r}; "
            "write it with no repeat inside a repeat"
        ) from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@functools.cache
def _heed_the_timer() -> None:
    def expire(*_: object) -> NoReturn:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, expire)


def settle(root: Path, title: str, *, links: bool = True) -> None:
    """Make what a command left under `root` fit to be read and copied, or raise ProjectError if it is too much.

    Pipes and sockets go, since opening one can block for ever, and so do links unless they are wanted.
    """
    tally, pending = Tally(title), [(str(root), 0)] if os.path.lexists(root) else []
    while pending:
        path, depth = pending.pop()
        status = os.lstat(path)
        kind, mode = stat.S_IFMT(status.st_mode), stat.S_IMODE(status.st_mode)
        if kind not in (stat.S_IFREG, stat.S_IFDIR):
            if not (links and kind == stat.S_IFLNK):
                os.unlink(path)
            continue
        tally.add(status.st_size, depth)
        wanted = mode | 0o700 if kind == stat.S_IFDIR else mode & 0o777 | 0o400
        if wanted != mode:
            os.chmod(path, wanted)
        if kind == stat.S_IFDIR:
            pending += [(f"{path}/{name}", depth + 1) for name in os.listdir(path)]
