"""How a port's files differ from the originals."""

import difflib
import filecmp
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from portfarm.files import read_source, split_lines


def lines_of(path: Path) -> list[str]:
    """A missing file has none."""
    return split_lines(read_source(path)) if path.is_file() else []


def unified_diff(old: Path, new: Path, names: Iterable[str]) -> str:
    """A patch that turns the files `names` under `old` into those under `new`."""
    return "".join(line for name in names for line in _file_diff(old / name, new / name, name))


def _file_diff(old: Path, new: Path, name: str) -> Iterator[str]:
    if old.is_file() and new.is_file() and filecmp.cmp(old, new, shallow=False):
        return
    before = f"a/{name}" if old.is_file() else "/dev/null"
    after = f"b/{name}" if new.is_file() else "/dev/null"
    for line in difflib.unified_diff(lines_of(old), lines_of(new), before, after):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def original_line(old: Path, new: Path, line: int) -> int:
    """The line of `old` that `line` of `new` came from, or else the one that it was added after."""
    return line_among(lines_of(old), lines_of(new), line)


def line_among(before: Sequence[str], after: Sequence[str], line: int) -> int:
    for _, start, end, first, last in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if not first < line <= last:
            continue
        if end - start == last - first:
            return start + line - first
        likeness = {at: difflib.SequenceMatcher(None, before[at], after[line - 1]).ratio() for at in range(start, end)}
        return max(likeness, key=likeness.__getitem__) + 1 if likeness else max(start, 1)
    return max(len(before), 1)
