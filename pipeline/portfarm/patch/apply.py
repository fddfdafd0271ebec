"""Applies patches to a tree whose files may have moved on since."""

from collections.abc import Sequence
from pathlib import Path

from portfarm.errors import ProjectError
from portfarm.files import read_source, split_lines, stays_in, write_source
from portfarm.patch.parse import FilePatch, Hunk, read_patch

_MAX_FUZZ = 3
_BOM = "\ufeff"


def apply_patches(patches: Sequence[Path], folder: Path, root: Path) -> None:
    """Names in a patch are relative to `folder`, after any `a/` or `b/`, and may not lead out of `root`."""
    for patch in patches:
        for change in read_patch(patch):
            name, path = _target(change, folder)
            where = f"{patch.name}: {name}"
            if not stays_in(path, root):
                raise ProjectError(f"{where}: lies outside the project")
            if path.is_file() != (change.old is not None):
                raise ProjectError(f"{where}: {'no such file' if change.old else 'is to be created, but exists'}")
            text = patched(read_source(path) if change.old else "", change.hunks, where)
            if change.new is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_source(path, text)


def _target(change: FilePatch, folder: Path) -> tuple[str, Path]:
    names = [name for name in (change.new, change.old) if name]
    candidates = [*(name.partition("/")[2] or name for name in names), *names] or ["."]
    name = next((name for name in candidates if change.old and (folder / name).is_file()), candidates[0])
    return name, folder / name


def patched(text: str, hunks: Sequence[Hunk], where: str) -> str:
    """`text` with `hunks` applied. Its BOM and line endings stay as they are."""
    bom = _BOM if text.startswith(_BOM) else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = split_lines(text.removeprefix(_BOM))
    keys = [_key(line) for line in lines]
    result: list[str] = []
    done = drift = 0
    for number, hunk in enumerate(hunks, 1):
        try:
            at, body, drift = _place(hunk, keys, done, drift)
        except LookupError as reason:
            raise ProjectError(f"{where}: hunk {number} ({hunk.header}) no longer applies: {reason}") from None
        result += lines[done:at]
        for sign, line in body:
            if sign != "-":
                result.append(lines[at] if sign == " " else line.removeprefix(_BOM) + newline)
            at += sign != "+"
        done = at
        if hunk.ends_without_newline and done == len(lines) and result:
            result[-1] = result[-1].rstrip("\r\n")
    result += lines[done:]
    whole = [line if line.endswith("\n") else line + newline for line in result[:-1]]
    return bom + "".join(whole + result[-1:])


def _key(line: str) -> str:
    return line.removeprefix(_BOM).rstrip()


def _place(hunk: Hunk, keys: list[str], first: int, drift: int) -> tuple[int, Sequence[tuple[str, str]], int]:
    """Where the hunk goes, the part of it that matched, and how far that is from where it says.

    It may have moved, and the outer lines of its context may have changed, so long as only one place fits.
    """
    changed = [index for index, (sign, _) in enumerate(hunk.lines) if sign != " "] or [0]
    for fuzz in range(_MAX_FUZZ + 1):
        lead, tail = min(fuzz, changed[0]), min(fuzz, len(hunk.lines) - 1 - changed[-1])
        body = hunk.lines[lead : len(hunk.lines) - tail]
        wanted = [_key(line) for sign, line in body if sign != "+"]
        if fuzz and not any(character.isalnum() for line in wanted for character in line):
            break
        places = [at for at in range(first, len(keys) - len(wanted) + 1) if keys[at : at + len(wanted)] == wanted]
        if not fuzz and hunk.start + drift in places:
            return hunk.start + drift, body, drift
        if len(places) == 1:
            return places[0], body, places[0] - lead - hunk.start
        if places:
            raise LookupError(f"it fits at both line {places[0] + 1} and line {places[1] + 1}")
    present = set(keys)
    by_importance = sorted((entry for entry in hunk.lines if entry[0] != "+"), key=lambda entry: entry[0] == " ")
    missing = next((line for _, line in by_importance if _key(line) not in present), None)
    raise LookupError(f"the line `{missing.strip()}` is not there" if missing else "its lines no longer stand together")
