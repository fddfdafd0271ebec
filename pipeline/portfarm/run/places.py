"""Turns the places that a trace names, in the files that were compiled, into the user's own files and lines."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from portfarm.convert.changes import line_among
from portfarm.errors import ProjectError
from portfarm.files import ends_with
from portfarm.model.observation import Trace
from portfarm.patch.parse import Hunk, read_patch

_PLACE = re.compile(r"`([^`]+):(\d+)`")


def at_original_lines(trace: Trace, sources: Collection[str], diff: Path) -> Trace:
    """`sources` are the project's files, by the user's names for them, and `diff` made the port from them."""
    if not (trace.faults or trace.warnings):
        return trace
    try:
        changed = {str(each.new).removeprefix("b/"): each.hunks for each in read_patch(diff)} if diff.is_file() else {}
    except ProjectError:
        changed = {}

    def restate(place: re.Match[str]) -> str:
        fitting = [name for name in sources if ends_with(place[1], name)]
        if not fitting:
            return f"{place[1]}:{place[2]}"
        name = max(fitting, key=len)
        return f"{name}:{_line_before(changed.get(name, ()), int(place[2]))}"

    faults, warnings = (tuple(_PLACE.sub(restate, text) for text in each) for each in (trace.faults, trace.warnings))
    return replace(trace, faults=faults, warnings=warnings)


def _line_before(hunks: Sequence[Hunk], line: int) -> int:
    for hunk in hunks:
        before, after = ([text for sign, text in hunk.lines if sign != absent] for absent in "+-")
        if line <= hunk.start:
            break
        if line <= hunk.start + len(after):
            return hunk.start + line_among(before, after, line - hunk.start)
        line += len(before) - len(after)
    return line
