"""Which of a user's files are the project's source.

What an earlier build left behind is not: make would take a stale CUDA binary for an up-to-date port.
"""

import mmap
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from portfarm import log
from portfarm.elf import inspect_binary
from portfarm.files import read_source, stays_in
from portfarm.incremental import store
from portfarm.limits import Tally
from portfarm.output import is_published

MEMORY = ".portfarm-port"
"""Marks a port that was handed over, and holds its files as they were then."""

_TOOL_FOLDERS = {
    ".git",
    ".hg",
    ".svn",
    ".nox",
    ".tox",
    ".idea",
    ".vscode",
    "__pycache__",
    ".pytest_cache",
    "CMakeFiles",
    store.FOLDER,
}
_LEFT_BY_BUILDS = {"CMakeCache.txt", "cmake_install.cmake", "CTestTestfile.cmake", ".DS_Store"}
_CODE = {".cu", ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".c", ".cc", ".cpp", ".cxx"}
_BUILD_FILE = re.compile(r"(?i)(gnu)?makefile.*|make\..*|cmakelists\.txt|setup\.py|configure|.*\.(mk|mak|cmake|sh)")
_UPWARD = re.compile(r"(?<![\w./])(?:-[IL]|\$[({]\w+[)}]/)?((?:\.\./)*\.\.(?:/[\w.+@/-]*)?)")
_NAMED_FOLDER = re.compile(
    r"(?:^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*[:?]?=|(?i:set|get_filename_component)\s*\(\s*(\w+))"
    r"[ \t\"]*(?:\$\((?:abspath|realpath) +)?(?:\$[({]\w+[)}]/)?((?:\.\./)*\.\.[\w.+@/-]*)",
    re.MULTILINE,
)
_UNDER_NAME = re.compile(r"\$[({]?(\w+)[)}]?\"?/([\w.+@/-]+)")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]', re.MULTILINE)
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_REACH_WITHOUT_GIT = 3


def select_files(folder: Path, boundary: Path, skip: Collection[Path]) -> list[Path]:
    """The files under `folder`, and those within `boundary` that its includes and build files reach by `..`."""
    found: dict[Path, None] = {}
    include_roots: set[Path] = set()
    includes: set[str] = set()
    build_files = _BuildFiles(folder)
    pending, tally = [folder], Tally("the source")
    walked = {folder}
    while pending:
        for file in _files_at(pending.pop(), _Reach(folder, boundary, skip, tally)):
            if file in found:
                continue
            found[file] = None
            tally.add(file.stat().st_size)
            reached = []
            if file.suffix in _CODE:
                names = INCLUDE.findall(read_source(file))
                includes.update(names)
                reached = [file.parent / name for name in names]
            elif is_build_file(file) and (file.is_relative_to(folder) or file.suffix in (".mk", ".cmake", ".txt")):
                reached = build_files.read(file)
            for path in map(_normal, reached):
                if folder.is_relative_to(path):
                    include_roots.add(path)  # As in `-I..`: only what is included from there comes along.
                elif path not in walked and not path.is_relative_to(folder) and _may_reach(path, folder, boundary):
                    walked.add(path)
                    pending.append(path)
        if not pending:
            candidates = {_normal(root / name) for root in include_roots for name in includes}
            pending = [
                path for path in candidates - {*found, *skip} if path.is_file() and _may_reach(path, folder, boundary)
            ]
            includes.clear()
    return sorted(found)


class _BuildFiles:
    """The paths that they name by `..`, also by way of a variable that one of them sets and another uses."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._variables: dict[str, set[Path]] = defaultdict(set)
        self._uses: set[tuple[str, str]] = set()
        self._given: set[Path] = set()

    def read(self, file: Path) -> list[Path]:
        """Those that `file` adds."""
        text = read_source(file)
        # make reads an included file's paths from the folder that it runs in.
        starts = {file.parent, self._folder} if file.suffix == ".mk" else {file.parent}
        for in_make, in_cmake, path in _NAMED_FOLDER.findall(text):
            self._variables[in_make or in_cmake].update(start / path for start in starts)
        self._uses.update(_UNDER_NAME.findall(text))
        paths = {start / name for start in starts for name in _UPWARD.findall(text)}
        paths |= {top / tail for name, tail in self._uses for top in self._variables.get(name, ())}
        paths -= self._given
        self._given |= paths
        return sorted(paths)


def top_of(folder: Path, files: Collection[Path]) -> Path:
    """The folder that a copy of `files` starts at. A project may also reach its own files by `../its-name/`."""
    way_back = os.fsencode(f"../{folder.name}/")
    returns = any(is_editable(file) and holds(file, way_back) for file in files)
    return Path(os.path.commonpath([folder.parent if returns else folder, *(file.parent for file in files)]))


def boundary_of(folder: Path, checkout: Path | None) -> Path:
    """How far outside its folder a project may reach: its checkout, or a few levels short of a home folder or /."""
    if checkout:
        return checkout
    for _ in range(_REACH_WITHOUT_GIT):
        if Path.home().is_relative_to(folder.parent):
            break
        folder = folder.parent
    return folder


def is_editable(file: Path) -> bool:
    """Whether its name is that of code or of a build file."""
    return file.suffix in _CODE or is_build_file(file)


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _may_reach(path: Path, folder: Path, boundary: Path) -> bool:
    if not (os.path.exists(path) and path.is_relative_to(boundary) and stays_in(path, boundary)):
        return False
    shared = Path(os.path.commonpath([path, folder]))
    return not any(part.startswith(".") for part in path.relative_to(shared).parts)


def is_build_file(file: Path) -> bool:
    return _BUILD_FILE.fullmatch(file.name) is not None


@dataclass(frozen=True)
class _Reach:
    folder: Path
    boundary: Path
    skip: Collection[Path]
    tally: Tally

    def refusal(self, link: Path) -> str | None:
        """Why `link` is not followed."""
        if not stays_in(link, self.boundary):
            return f"it links outside {self.boundary}"
        real = link.resolve()
        if ".git" in real.relative_to(self.boundary).parts:
            return None if "/.git/annex/objects/" in str(real) else "it links into git's own folder"
        if real.is_relative_to(self.folder):
            return None
        if link.readlink().is_absolute() and not (self.boundary / ".git").exists():
            return f"it is an absolute link out of {self.folder}, which is in no git checkout"
        return None if _may_reach(real, self.folder, self.boundary) else "it links to a hidden file outside the project"


def _files_at(path: Path, reach: _Reach, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, as far as the boundary."""
    if path in reach.skip or is_published(path) or not os.path.exists(path):
        return
    here = above[-1] / path.name if above else path
    is_link = here.is_symlink()
    real = here.resolve() if is_link or not above else here
    if is_link and (refusal := reach.refusal(here)):
        log.warn(f"{path} is left out: {refusal}")
    elif path.is_file():
        if not _is_build_product(real):
            yield path
    elif path.is_dir() and not _leads_back(real, above) and not (above and is_tool_folder(path)):
        reach.tally.enter(real, len(above))
        for child in sorted(path.iterdir()):
            yield from _files_at(child, reach, (*above, real))


def _leads_back(folder: Path, above: tuple[Path, ...]) -> bool:
    start = os.path.join(folder, "")
    return any(f"{seen}/".startswith(start) for seen in above)


def is_tool_folder(folder: Path) -> bool:
    cmake_build = (folder / "CMakeCache.txt").exists() and not (folder / "CMakeLists.txt").exists()
    marked = any((folder / mark).exists() for mark in ("pyvenv.cfg", MEMORY))
    return folder.name in (*_TOOL_FOLDERS, MEMORY) or cmake_build or marked


def _is_build_product(file: Path) -> bool:
    if file.name in _LEFT_BY_BUILDS or file.name == ".git":
        return True
    binary = inspect_binary(file)
    if binary and binary.kind != "library":
        return True
    # A library with no device code in it may be a dependency that the project ships.
    return (binary is not None or file.suffix == ".a") and holds(file, b".nv_fatbin")


def holds(file: Path, marker: bytes) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(marker) >= 0
