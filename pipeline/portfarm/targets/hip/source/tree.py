"""Which files of a tree are sources, and which of them include which."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath

from portfarm.errors import ProjectError
from portfarm.files import ends_with, read_source, walk
from portfarm.targets.hip.source.file import Directive, SourceFile, Token

_UNIT_SUFFIXES = frozenset({".cu", ".c", ".cc", ".cpp", ".cxx", ".c++", ".hip"})
_HEADER_SUFFIXES = frozenset({".cuh", ".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".tpp", ".ipp", ".tcc"})
_BUILD_FILE = re.compile(r"(?i)(gnu)?makefile.*|make\..*|cmakelists\.txt|portfarm\.yaml|.*\.(mk|cmake|sh|py|ninja)")
_WILDCARD = re.compile(r"\*\.|\bwildcard\b|\bGLOB|(?i:aux_source_directory)|\bfind\b|\bglob\b")
_TOOLKIT_HEADER = re.compile(
    r"(cuda(_runtime|_runtime_api|_fp16|_bf16|_fp8)?|cu(blas|rand|fft|sparse|dnn|Complex)(_v2|_kernel)?|nccl|mma"
    r"|cooperative_groups|math_constants|(vector|driver|texture)_types|(device|math|vector)_functions)\.h"
)
"""A project may have a header of such a name in a folder that is not on its include path."""
_TOP_FOLDER_FLAG = re.compile(r"-I\s*(\./?|\$.(CURDIR|PWD).)(?!\S)|directories\s*\([^)]*(SOURCE_DIR\}|[\s(]\.)[\s)\"]")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class SourceTree:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        entries = [entry.as_posix() for entry in walk(root) if ".git" not in entry.parts]
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            self._by_name[posixpath.basename(entry)].append(entry)
        self._build_files = [entry for entry in entries if _BUILD_FILE.fullmatch(posixpath.basename(entry))]
        self.files: dict[str, SourceFile] = {}
        self.targets: dict[Token, list[SourceFile]] = {}
        """The project's own files that each header name may mean."""
        self._wide: list[str] = []
        self._company: dict[SourceFile, frozenset[SourceFile]] = {}
        self._users: dict[re.Pattern[str], frozenset[SourceFile]] = {}
        self._load([entry for entry in entries if _is_source(entry)])

    def _load(self, entries: list[str]) -> None:
        resolved: dict[Token, list[str]] = {}
        pending = [path for entry in entries if (path := self._real(entry))]
        while pending:
            path = pending.pop()
            if path in self.files or path in self._wide:
                continue
            data = (self.root / path).read_bytes()
            if data.startswith(_UTF16_MARKS):
                self._wide.append(path)
                continue
            file = self.files[path] = SourceFile(path, data.decode("latin-1"))
            for header in file.includes:
                resolved[header] = self._resolve(header)
                pending += resolved[header]
        self.files = dict(sorted(self.files.items()))
        for header, paths in resolved.items():
            for path in paths:
                if path in self._wide:
                    raise ProjectError(_wide_message(path))
            self.targets[header] = [self.files[path] for path in paths]
        for path in sorted(self._wide):
            if is_unit(path) and self.may_build(path):
                raise ProjectError(_wide_message(path))

    def _real(self, entry: str) -> str | None:
        """The path of the file itself, or of the link where that leaves the tree. None if there is no file."""
        path = self.root / entry
        if not path.is_file():
            return None
        real = path.resolve()
        if real.is_relative_to(self.root):
            return real.relative_to(self.root).as_posix()
        return entry if path.parent.resolve().is_relative_to(self.root) else None

    def _resolve(self, header: Token) -> list[str]:
        """With no include path to go by: the file beside the includer, else the nearest whose path ends so."""
        name = header.text[1:-1].encode("latin-1").decode(errors="surrogateescape")
        if "\0" in name or len(name) > 255 or name.startswith("/"):
            return []
        own = header.file.path
        neighbour = posixpath.normpath(posixpath.join(posixpath.dirname(own), name))
        if header.text[0] == '"' and (beside := self._real(neighbour)) not in (None, own):
            return [beside]
        entries = [entry for entry in self._by_name.get(posixpath.basename(name), ()) if ends_with(entry, name)]
        if not PurePosixPath(name).suffix and header.text[0] == "<":
            entries = [entry for entry in entries if "include" in entry]
        elif _TOOLKIT_HEADER.fullmatch(name):
            entries = [entry for entry in entries if self._is_on_include_path(posixpath.dirname(entry))]
        found = {path for entry in entries if (path := self._real(entry)) not in (None, own)}
        nearness = {path: len(posixpath.commonpath([own, path])) for path in found}
        return sorted(path for path in found if nearness[path] == max(nearness.values()))

    def _is_on_include_path(self, folder: str) -> bool:
        if not folder:
            return _TOP_FOLDER_FLAG.search(self.build_text) is not None
        flag = rf"(-I\s*\S*?|(?i:include_directories)\s*\([^)]*\b){re.escape(posixpath.basename(folder))}/?(?![\w/.])"
        return re.search(flag, self.build_text) is not None

    @cached_property
    def build_files(self) -> dict[str, str]:
        """The text of each, with comment lines emptied."""
        present = (entry for entry in self._build_files if (self.root / entry).is_file())
        return {entry: re.sub(r"(?m)^[ \t]*#.*", "", read_source(self.root / entry)) for entry in present}

    @cached_property
    def build_text(self) -> str:
        return "\n".join(self.build_files.values())

    @cached_property
    def build_words(self) -> frozenset[str]:
        """Every name that a build file mentions, and so might define."""
        return frozenset(re.findall(r"(?:-D)?(\w+)", self.build_text))

    @cached_property
    def _builds_everything(self) -> bool:
        names = {PurePosixPath(path).stem for path in (*self.files, *self._wide) if is_unit(path)}
        return not names & self.build_words or _WILDCARD.search(self.build_text) is not None

    def may_build(self, path: str) -> bool:
        """Whether the build may compile this translation unit."""
        return self._builds_everything or PurePosixPath(path).stem in self.build_text

    @cached_property
    def macros(self) -> dict[str, list[Directive]]:
        found = defaultdict(list)
        for file in self.files.values():
            for macro in file.macros:
                found[macro.subject.text].append(macro)
        return dict(found)

    @cached_property
    def _holders(self) -> dict[str, list[SourceFile]]:
        found = defaultdict(list)
        for file in self.files.values():
            for text in file.index:
                found[text].append(file)
        return dict(found)

    @property
    def spellings(self) -> Iterable[str]:
        return self._holders.keys()

    def holders(self, text: str) -> list[SourceFile]:
        return self._holders.get(text, [])

    def find(self, *texts: str) -> list[Token]:
        return [token for text in texts for file in self.holders(text) for token in file.find(text)]

    def find_matching(self, pattern: re.Pattern[str]) -> list[Token]:
        return self.find(*sorted(filter(pattern.fullmatch, self._holders)))

    @cached_property
    def includers(self) -> dict[SourceFile, list[Token]]:
        """The header names that may mean each file."""
        found: dict[SourceFile, list[Token]] = {file: [] for file in self.files.values()}
        for file in self.files.values():
            for header in file.includes:
                for target in self.targets[header]:
                    found[target].append(header)
        return found

    def reach(self, files: Iterable[SourceFile], follow: Callable[[Token], bool] = bool) -> frozenset[SourceFile]:
        """`files` and all that they include, by the header names that `follow` accepts."""
        return _closure(files, lambda file: [to for name in file.includes if follow(name) for to in self.targets[name]])

    @cached_property
    def only_in_cuda_units(self) -> frozenset[SourceFile]:
        """The files that the host's compiler never reads."""
        others = [file for path, file in self.files.items() if is_unit(path) and not path.endswith(".cu")]
        return frozenset(self.files.values()) - self.reach(others)

    def company(self, file: SourceFile) -> frozenset[SourceFile]:
        """The files that may share a translation unit with `file`."""
        if file not in self._company:
            above = _closure([file], lambda each: [name.file for name in self.includers[each]])
            self._company[file] = self.reach(above)
        return self._company[file]

    def sees(self, file: SourceFile, headers: re.Pattern[str]) -> bool:
        """Whether one of these headers from outside the project may share a translation unit with `file`."""
        if headers not in self._users:
            names = self.external_includes(self.files.values())
            self._users[headers] = frozenset(name.file for name in names if headers.fullmatch(name.text[1:-1]))
        return not self._users[headers].isdisjoint(self.company(file))

    @cached_property
    def undefined(self) -> frozenset[str]:
        """The names of every #undef."""
        return frozenset(token.next.text for token in self.find("undef"))

    def macros_at(self, token: Token) -> list[Directive]:
        """The definitions that `token` may be a use of."""
        macros = self.macros.get(token.text, ())
        return [macro for macro in macros if macro.hash.file in self.company(token.file)]

    def external_includes(self, files: Iterable[SourceFile]) -> list[Token]:
        return [header for file in files for header in file.includes if not self.targets[header]]


def is_unit(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _UNIT_SUFFIXES


def _is_source(path: str) -> bool:
    """By its name, less the `.in` of a template that the build fills in."""
    name = path.removesuffix(".in")
    return is_unit(name) or PurePosixPath(name).suffix.lower() in _HEADER_SUFFIXES


def _wide_message(path: str) -> str:
    return f"{path} is encoded in UTF-16, which the compilers cannot read: save it as UTF-8"


def _closure(
    files: Iterable[SourceFile], neighbours: Callable[[SourceFile], list[SourceFile]]
) -> frozenset[SourceFile]:
    found = set(files)
    pending = list(found)
    while pending:
        fresh = set(neighbours(pending.pop())) - found
        found |= fresh
        pending += fresh
    return frozenset(found)
