"""Projects with no build file: each source that defines `main` becomes a program, linked with all the others."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from portfarm.build.shell import BuildError, Shell
from portfarm.files import read_source, walk
from portfarm.load.selection import INCLUDE
from portfarm.targets.nvcc.links import link_names

_SOURCES = {".cu", ".cpp", ".cc", ".cxx", ".c"}
_HEADERS = {".h", ".cuh", ".hpp", ".hh", ".hxx", ".inl"}
_NOISE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_MAIN = re.compile(r"\b(?:int|auto|void)\s+main\s*\(")
_OBJECTS = "portfarm-objects"
_MAINS = f"{_OBJECTS}/main"
_PORTS_OWN = "portfarm_"
"""Starts the name of the folder that a conversion adds, whose sources are not the program's."""


def build(shell: Shell) -> None:
    """Like `make -k`, it goes on past a program that fails, and names it."""
    lines = []
    for words in commands(shell.folder, shell.site.libraries, shell.options):
        complaint = shlex.quote(f"make: *** [{words[-1].removeprefix('./')}] Error 1")
        goes_on = f" || {{ echo {complaint}; status=1; }}" if words[-1].startswith("./") else ""
        lines.append(shlex.join(words) + (" &&" if words[-1].startswith(_MAINS) else goes_on))
    shell.run("\n".join(["status=0", *lines, "exit $status"]))


def has_main(folder: Path) -> bool:
    return any(file.suffix in _SOURCES and _defines_main(text) for file, text in _texts(folder).items())


def flags_for(folder: Path, libraries: tuple[str, ...], options: Sequence[str] = ()) -> list[str]:
    """What compiles and links one source of `folder` by itself."""
    texts = _texts(folder)
    return [*_flags(list(texts), _included(texts)), *(f"-l{name}" for name in link_names(libraries)), *options]


def commands(folder: Path, libraries: tuple[str, ...], options: Sequence[str] = ()) -> list[list[str]]:
    texts = _texts(folder)
    files, included = list(texts), _included(texts)
    whole = {Path(name).name for name in included}
    sources = [file for file in files if file.suffix in _SOURCES and file.name not in whole]
    mains = [file for file in sources if _defines_main(texts[file])]
    if not mains:
        raise BuildError("there is no CMakeLists.txt, no Makefile, and no source file that defines main()")
    others = [file for file in sources if file not in mains]

    flags = _flags(files, included)
    if any(file.suffix == ".cu" for file in others):
        flags.append("-rdc=true")
    flags += [word for word in options if not word.startswith("-l")]
    objects = [f"{_OBJECTS}/{index}.o" for index in range(len(others))]
    steps = [["mkdir", "-p", _OBJECTS]] if others else []
    steps += [["nvcc", *flags, "-c", f"./{file}", "-o", to] for file, to in zip(others, objects, strict=True)]
    links = [f"-l{name}" for name in link_names(libraries)] + [word for word in options if word.startswith("-l")]
    stems = Counter(file.stem for file in mains)
    for index, main in enumerate(mains):
        program = _program_name(main, folder, shared=stems[main.stem] > 1)
        own = f"./{main}"
        if others:  # Compiled by itself, so that an edit to one of the others costs it only a link.
            own = f"{_MAINS}{index}.o"
            steps.append(["nvcc", *flags, "-c", f"./{main}", "-o", own])
        steps.append(["nvcc", *flags, own, *objects, *links, "-o", f"./{program}"])
    return steps


def _texts(folder: Path) -> dict[Path, str]:
    files = (file for file in walk(folder) if file.suffix in _SOURCES | _HEADERS)
    own = (file for file in files if file.suffix in _HEADERS or not str(file.parent).startswith(_PORTS_OWN))
    return {file: read_source(folder / file) for file in own}


def _included(texts: dict[Path, str]) -> set[str]:
    return {name for text in texts.values() for name in INCLUDE.findall(text)}


def _defines_main(text: str) -> bool:
    return _MAIN.search(_NOISE.sub(" ", text)) is not None


def _flags(files: list[Path], included: set[str]) -> list[str]:
    threads = ["-Xcompiler=-fopenmp"] if any("omp.h" in name for name in included) else []
    return ["-O2", "--extended-lambda", "--expt-relaxed-constexpr", *_include_flags(files, included), *threads]


def _include_flags(files: list[Path], included: set[str]) -> list[str]:
    """For each folder from which an #include names one of the project's files."""
    roots = {str(root) for file in files for root in file.parents if file.relative_to(root).as_posix() in included}
    return [f"-I./{root}" for root in sorted(roots)]


def _program_name(main: Path, folder: Path, *, shared: bool) -> str:
    name = "-".join(main.parts).replace(".", "-") if shared else main.stem
    return f"{name}.out" if (folder / name).exists() else name
