"""Unified diffs, as git and diff -u write them."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from portfarm.errors import ProjectError
from portfarm.limits import check_text

_HUNK = re.compile(r"@@ -(\d{1,18})(?:,(\d{1,18}))? \+\d+(?:,(\d{1,18}))? @@")
_UNSUPPORTED = ("GIT binary patch", "Binary files ", "rename from ", "copy from ")


@dataclass(frozen=True)
class Hunk:
    header: str
    start: int
    """The index of its first line in the file that it was made from."""
    lines: tuple[tuple[str, str], ...]
    """Each a sign (space, `-` or `+`) and its text, with no line ending."""
    ends_without_newline: bool = False


@dataclass(frozen=True)
class FilePatch:
    old: str | None
    """None creates the file."""
    new: str | None
    """None deletes it."""
    hunks: tuple[Hunk, ...]


def read_patch(path: Path) -> list[FilePatch]:
    check_text(path, path.name)
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As PowerShell redirects it.
        data = data.decode("utf-16", errors="replace").encode()
    text = data.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    lines = [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")]
    files: list[tuple[str | None, str | None, list[Hunk]]] = []
    at = 0
    while at < len(lines):
        if lines[at].startswith(_UNSUPPORTED):
            raise ProjectError(
                f"{path.name}:{at + 1}: only changes to text apply; write it with `git diff --no-renames`"
            )
        if lines[at].startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ "):
            try:
                files.append((_name(lines[at]), _name(lines[at + 1]), []))
            except ValueError as error:
                raise ProjectError(f"{path.name}:{at + 1}: this file's name is damaged") from error
            at += 2
        elif files and lines[at].startswith("@@"):
            hunk, at = _hunk(lines, at, path)
            files[-1][2].append(hunk)
        else:
            at += 1
    if not files or not all(hunks for _, _, hunks in files):
        raise ProjectError(f"{path.name}: is not a unified diff; write it with `git diff` or `diff -u`")
    return [FilePatch(old, new, tuple(hunks)) for old, new, hunks in files]


def _name(line: str) -> str | None:
    name = line[4:].partition("\t")[0].rstrip()
    if name.startswith('"'):  # git quotes a name that is not ASCII.
        escaped = name[1:-1].encode(errors="surrogateescape")
        name = escaped.decode("unicode_escape").encode("latin-1").decode(errors="surrogateescape")
    if "\0" in name:
        raise ValueError(name)
    return None if name == "/dev/null" else name


def _hunk(lines: list[str], at: int, path: Path) -> tuple[Hunk, int]:
    """The hunk whose header is `lines[at]`, and the index of the line after it."""
    header = _HUNK.match(lines[at])
    if not header:
        raise ProjectError(f"{path.name}:{at + 1}: this hunk's header is damaged")
    old, new = int(header[2] or 1), int(header[3] or 1)
    start = int(header[1]) - (1 if old else 0)
    body: list[tuple[str, str]] = []
    unterminated = False
    at += 1
    while at < len(lines) and (old > 0 or new > 0 or lines[at].startswith("\\")):
        sign = lines[at][:1] or " "  # Editors strip the space from a blank line of context.
        if sign == "\\":
            unterminated = bool(body) and body[-1][0] != "-"
        elif sign in " -+":
            body.append((sign, lines[at][1:]))
            old, new = old - (sign != "+"), new - (sign != "-")
        else:
            break
        at += 1
    following = "".join(lines[at : at + 1])
    if old or new or (following.startswith(("+", "-")) and not following.startswith("--")):
        raise ProjectError(f"{path.name}:{at}: hunk {header[0]} does not have the number of lines that it states")
    return Hunk(header[0], start, tuple(body), unterminated), at
