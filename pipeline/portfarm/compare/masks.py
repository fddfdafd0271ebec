"""Turns a text output into the lines that are compared."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from portfarm.compare.identity import DEVICE, find_facts, find_names, names_pattern
from portfarm.compare.lines import read_lines
from portfarm.compare.tables import Cell, Table
from portfarm.compare.timings import Span, find_timings
from portfarm.limits import search

HOLE = "\ue000"
"""Stands where a mask was."""

_ZEROS = str.maketrans("123456789", "0" * 9)
_HAS_WORDS = re.compile(r"[^-+\d\s.,;:|()\[\]eE]")
_LONGEST_CACHED = 300


class Line(NamedTuple):
    number: int
    raw: str
    text: str
    """With a HOLE for each mask. Empty if the whole line is left out."""
    spans: Sequence[Span] = ()
    cells: Sequence[Cell] = ()
    """Its numbers, if it is a row of a table of timings."""


def masked_lines(path: Path, ignore: Sequence[str], devices: Sequence[str]) -> Iterator[Line]:
    """Every line but the blank ones."""
    patterns = [re.compile(pattern) for pattern in ignore]
    names, table = names_pattern(devices), Table()
    for number, raw in read_lines(path):
        cells = table.cells(raw)
        if not raw.strip():
            continue
        if patterns and (ignored := next((pattern for pattern in patterns if search(pattern, raw)), None)):
            yield Line(number, raw, "", [Span(0, len(raw), f"ignore: {ignored.pattern}")])
            continue
        spans = [Span(cell.start, cell.end, cell.reason) for cell in cells if cell.reason]
        if _HAS_WORDS.search(raw):
            spans += _labelled(raw)
            spans += find_names(raw, names) if names else []
        yield _apply(number, raw, spans, cells) if spans else Line(number, raw, raw)


def _labelled(line: str) -> tuple[Span, ...]:
    # No label depends on which digits a line has, so lines of one shape share the work.
    find = _find_cached if len(line) <= _LONGEST_CACHED else _find
    return find(line.translate(_ZEROS))


def _find(line: str) -> tuple[Span, ...]:
    return (*find_facts(line), *find_timings(line))


_find_cached = functools.lru_cache(maxsize=4096)(_find)


def _apply(number: int, raw: str, spans: list[Span], cells: list[Cell]) -> Line:
    kept: list[Span] = []
    text, done = "", 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.start >= done:
            kept.append(span)
            text += raw[done : span.start] + HOLE
            done = span.end
    text += raw[done:]
    only_identity = text.strip() == HOLE and kept[0].reason == DEVICE
    return Line(number, raw, "" if only_identity else text, kept, cells)
