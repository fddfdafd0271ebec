"""Fits build files that were written for another machine to the lane's toolchain, for as long as the build lasts."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from portfarm.build.findings import respelt
from portfarm.build.shell import Shell
from portfarm.files import own_file, read_source, walk, write_source
from portfarm.load.selection import is_build_file
from portfarm.model.findings import Finding
from portfarm.targets.base import ABSOLUTE, SYSTEM_FOLDER, Respelling

_END = r"(?![\w./+-])"
_CHOSEN = r"(?m)(?:^[ \t]*(?:export[ \t]+)?\w+[ \t]*[:?]?=|_COMPILER|-ccbin)[ \t=]*\"?"


def _compilers(names: str, foreign: str, new: str) -> list[Respelling]:
    """Those with a folder or a version, anywhere; the `foreign` ones also where they are chosen outright."""
    patterns = (
        rf"{ABSOLUTE}(?P<old>{SYSTEM_FOLDER}/bin/(?:{names}|{foreign})(?:-?\d[\d.]*)?){_END}",
        rf"(?<![\w./$)}}+-])(?P<old>(?:{names}|{foreign})-\d[\d.]*){_END}",
        rf"{_CHOSEN}(?P<old>{foreign}){_END}",
    )
    return [Respelling(re.compile(pattern), new, if_absent=True) for pattern in patterns]


_COMPILERS = (*_compilers(r"g\+\+", r"clang\+\+|icpc|icpx", "g++"), *_compilers("gcc", "clang|icc|icx", "gcc"))
_RETIRED_POLICY = Respelling(
    re.compile(r"(?i:cmake_policy)\s*\(\s*SET\s+CMP00(?:[0-5]\d|6[0-5])\s+(?P<old>OLD)\b"), "NEW"
)
_NO_MINIMUM = re.compile(r"(?is)\A(?!.*\bcmake_minimum_required\s*\()\ufeff?(?=.*\bproject\s*\()")
_MINIMUM = "cmake_minimum_required(VERSION 3.5)\n"
_ABSENT = 'for name; do [ -e "$name" ] || command -v "$name" >/dev/null || echo "$name"; done'


class Respelt:
    """Making one changes the tree's build files."""

    def __init__(self, shell: Shell, command: str | None) -> None:
        self._tree = shell.site.tree.host
        files = [file for file in walk(self._tree) if is_build_file(file) and not (self._tree / file).is_symlink()]
        texts = {file: read_source(self._tree / file) for file in files}
        self._rules = [*shell.setup.respellings, *_COMPILERS]
        if any(map(_RETIRED_POLICY.pattern.search, texts.values())) and _has_cmake_4(shell):
            self._rules.append(_RETIRED_POLICY)
        self._absent = _absent(shell, self._rules, [*texts.values(), command or ""])
        self._originals: dict[Path, tuple[str, str]] = {}
        self._findings: dict[tuple[str, str], Finding] = {}
        self.command = command and self._respell(command, None)
        for file, text in texts.items():
            new = self._respell(text, str(file))
            if str(file) == shell.in_tree("CMakeLists.txt"):
                new = _NO_MINIMUM.sub(_MINIMUM, new)  # CMake 4 refuses a project that states none.
            if new != text:
                self._originals[file] = text, new
                _rewrite(self._tree / file, new)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(sorted(self._findings.values(), key=lambda finding: (finding.file, finding.line)))

    def undo(self) -> None:
        """Cases run scripts too, where the build's toolkit is gone."""
        for file, (text, new) in self._originals.items():
            if own_file(self._tree / file, self._tree) and read_source(self._tree / file) == new:
                _rewrite(self._tree / file, text)

    def _respell(self, text: str, file: str | None) -> str:
        for rule in self._rules:
            for found in reversed(list(rule.pattern.finditer(text))):
                old, (start, end) = found["old"], found.span("old")
                in_comment = text[text.rfind("\n", 0, start) + 1 : start].lstrip().startswith("#")
                if old == rule.new or in_comment or (rule.if_absent and old not in self._absent):
                    continue
                if file:
                    self._findings[file, old] = respelt(file, text.count("\n", 0, start) + 1, old, rule.new)
                text = text[:start] + rule.new + text[end:]
        return text


def _absent(shell: Shell, rules: Iterable[Respelling], texts: Collection[str]) -> set[str]:
    patterns = [rule.pattern for rule in rules if rule.if_absent]
    named = sorted({found["old"] for pattern in patterns for text in texts for found in pattern.finditer(text)})
    return set((shell.ask("sh", "-c", _ABSENT, "sh", *named) or "").split()) if named else set()


def _has_cmake_4(shell: Shell) -> bool:
    return not (shell.ask("cmake", "--version") or "").startswith("cmake version 3")


def _rewrite(path: Path, text: str) -> None:
    """It keeps its time, as make would remake whatever depends on it."""
    status = path.stat()
    write_source(path, text)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
