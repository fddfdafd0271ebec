"""A failed build's errors, at the user's original files and lines."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from portfarm.convert.changes import original_line
from portfarm.files import ends_with, own_file, walk
from portfarm.load.snapshot import Snapshot
from portfarm.model.findings import Diagnostic

_MOST = 20
_PLACE = r"(?P<file>[^\s:(][^:(]*?)(?::(?P<line>\d+)(?::\d+)?|\((?P<parenthesised>\d+)\))"
_ERROR = re.compile(_PLACE + r": (?:(?:fatal |catastrophic )?error(?: #\S+)?:|\*\*\* (?!\[)) *(?P<message>.*)")
_CMAKE_ERROR = re.compile(r"CMake Error at (?P<file>.+?):(?P<line>\d+) \(.*\):$")
_CONTEXT = re.compile(
    r"(?:In file included from | +from )?" + _PLACE + r"(?:[:,]$|: +(?:note: in |required |note: expanded))"
)
_UNPLACED = re.compile(
    r"undefined (reference|symbol|hidden symbol)|cannot find -l|\berror\b ?:|fatal +:|No rule to make|not found$"
)


@dataclass(frozen=True)
class _Files:
    """Finds the file that a compiler's message names."""

    tree: Path
    inside: str
    subdir: str
    originals: tuple[str, ...]

    def resolve(self, name: str) -> str | None:
        path = os.path.normpath(os.path.relpath(name, self.inside) if os.path.isabs(name) else f"{self.subdir}/{name}")
        if path in self.originals:
            return path
        # make may have been in another folder.
        fitting = [file for file in self.originals if ends_with(file, name)]
        return fitting[0] if len(fitting) == 1 and not os.path.isabs(name) else None


def diagnose(log: str, snapshot: Snapshot, tree: Path, inside: str, subdir: str) -> tuple[Diagnostic, ...]:
    """`tree` holds the source as it was compiled, and `inside` is where the compiler saw it."""
    files = _Files(tree, inside, subdir, tuple(map(str, walk(snapshot.root))))
    found: dict[Diagnostic, None] = {}
    for places, message in _errors(log.splitlines()):
        for name, line in places:
            if file := files.resolve(name):
                at = original_line(snapshot.root / file, tree / file, line) if own_file(tree / file, tree) else line
                found[Diagnostic(snapshot.name_of(file), at, message)] = None
                break
        if len(found) == _MOST:
            break
    return tuple(found)


def summarise(diagnostics: tuple[Diagnostic, ...], log: str) -> str:
    """The few lines that best say why a build failed."""
    lines = [line.strip() for line in log.splitlines() if line.strip() and not line.startswith("$ ")]
    placed = [f"{each.file}:{each.line}: {each.message}" for each in diagnostics]
    best = placed or list(dict.fromkeys(filter(_UNPLACED.search, lines))) or lines[-5:]
    return "\n".join(line[:500] for line in best[:5])


def _errors(lines: list[str]) -> Iterator[tuple[list[tuple[str, int]], str]]:
    """Each error's message, and the places that it may be laid to, best first.

    One inside a vendor's header belongs to the user's line that used or included the header.
    """
    for index, text in enumerate(lines):
        if error := _ERROR.match(text):
            after, before = lines[index + 1 : index + 60], lines[max(0, index - 29) : index]
            nearby = [*_run_of_context(after), *_run_of_context(before[::-1])]
            yield [_place(error), *nearby], error["message"].strip()
        elif error := _CMAKE_ERROR.match(text):
            block = takewhile(lambda line: not line[:1].strip(), lines[index + 1 : index + 6])
            yield [(error["file"], int(error["line"]))], " ".join(" ".join(block).split())


def _run_of_context(lines: list[str]) -> Iterator[tuple[str, int]]:
    for text in lines:
        if _ERROR.match(text) or ": warning" in text:
            return
        if context := _CONTEXT.match(text):
            yield _place(context)


def _place(match: re.Match[str]) -> tuple[str, int]:
    return match["file"], int(match["line"] or match["parenthesised"])
