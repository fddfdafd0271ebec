"""What has been read of a folder, and what has been worked out from it so far."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from portfarm.build import systems
from portfarm.files import read_source
from portfarm.lanes import OWN_PORTS
from portfarm.load.selection import is_editable

_LARGEST_READ = 4 << 20
_MOST_NAMED = 4
_CMAKE_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|#\[(=*)\[.*?\]\2\]|#[^\n]*', re.DOTALL)
_CMAKE_CALL = re.compile(r'\b(\w+)\s*\(((?:"(?:\\.|[^"\\])*+"|\([^()]*+\)|[^()"])*+)\)')
_CMAKE_WORD = re.compile(r'"((?:\\.|[^"\\])*)"|(\S+)')


@dataclass(frozen=True)
class Call:
    """Of a CMake command."""

    file: Path
    command: str
    words: list[str]
    conditional: bool

    def after(self, keyword: str) -> str | None:
        return next(iter(self.words[self.words.index(keyword) + 1 :]), None) if keyword in self.words else None


@dataclass
class Sheet:
    folder: Path
    root: Path
    """The folder to build."""
    files: Sequence[Path]
    options: list[str] = field(default_factory=list)
    packages: set[str] = field(default_factory=set)
    downloads: dict[str, dict[str, object]] = field(default_factory=dict)
    data: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def keys(self) -> dict[str, object]:
        found = {
            "options": list(dict.fromkeys(self.options)),
            "packages": sorted(self.packages),
            "downloads": self.downloads,
            "data": self.data,
        }
        return {key: value for key, value in found.items() if value}

    def name(self, file: Path) -> str:
        return str(file.relative_to(self.folder))

    def names(self, files: Sequence[Path]) -> str:
        return ", ".join(map(self.name, files[:_MOST_NAMED])) + (" and more" if files[_MOST_NAMED:] else "")

    @functools.cached_property
    def texts(self) -> dict[Path, str]:
        """Of the code, build files and scripts in the folder to build."""
        suffixes = {".sh", ".py", *(signs.suffix for signs in OWN_PORTS.values())}
        wanted = (file for file in self.files if is_editable(file) or file.suffix in suffixes)
        inside = (file for file in wanted if file.is_relative_to(self.root))
        return {file: read_source(file) for file in inside if file.stat().st_size <= _LARGEST_READ}

    @functools.cached_property
    def calls(self) -> list[Call]:
        """Empty unless CMake builds it."""
        lists = (file for file in self.texts if file.name == "CMakeLists.txt" or file.suffix == ".cmake")
        by_cmake = systems.detect(self.root) == "cmake"
        return [call for file in lists for call in _calls(file, self.texts[file])] if by_cmake else []


def _calls(file: Path, text: str) -> Iterator[Call]:
    depth = 0
    for name, arguments in _CMAKE_CALL.findall(_CMAKE_COMMENT.sub(r"\1", text)):
        command = name.lower()
        depth += (command == "if") - (command == "endif")
        yield Call(file, command, [quoted or plain for quoted, plain in _CMAKE_WORD.findall(arguments)], depth > 0)
