"""Finds out how a project builds, builds it, and finds its cases."""

import os
import shlex
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm.build import bare, cmake, make, pytorch
from portfarm.build.shell import BuildError, ExitedError, Shell
from portfarm.build.unbuilt import failed_targets
from portfarm.elf import Binary, inspect_binary
from portfarm.files import read_source, walk
from portfarm.model.project import Case

NAMES = ("cmake", "make", pytorch.SYSTEM)


@dataclass(frozen=True)
class Built:
    cwd: str
    """Where cases run, relative to the tree."""
    cases: tuple[Case, ...]
    binaries: dict[str, Binary]
    """By path relative to the tree."""
    error: ExitedError | None = None
    """Some targets failed, and at least one program was built all the same."""


def detect(folder: Path) -> str | None:
    """One of NAMES, or None for bare sources. A CMakeLists.txt that is part of a larger build does not count."""
    if cmake.is_project(folder):
        return "cmake"
    makefiles = [folder / name for name in make.NAMES if (folder / name).is_file()]
    # Beside an extension, a Makefile that calls no compiler is for chores.
    if pytorch.is_extension(folder) and not any("nvcc" in read_source(file).lower() for file in makefiles):
        return pytorch.SYSTEM
    return "make" if makefiles else None


def chosen(shell: Shell, system: str | None) -> str | None:
    return system or detect(shell.folder) or ("cmake" if cmake.top_of(shell) else None)


def build(shell: Shell, system: str | None, *, find_cases: bool) -> Built:
    if not shell.folder.is_dir():
        raise BuildError(f"there is nothing to build in {shell.subdir}")
    system = chosen(shell, system)
    where = cmake.cases_folder(shell) if system == "cmake" else "."
    failure = None
    try:
        _build(shell, system)
    except ExitedError as error:
        failure = error
    binaries = _binaries(shell.site.tree.host)
    if failure and not (_one_case_each(binaries, ".") and failed_targets(shell.read_log())):
        raise failure
    cases = _declared_cases(shell, system, where, whole=not failure) if find_cases else []
    binaries = _binaries(shell.site.tree.host)
    if find_cases and not cases:
        cases = _one_case_each(binaries, shell.in_tree(where))
    return Built(shell.in_tree(where), _distinctly_named(cases), binaries, failure)


def _build(shell: Shell, system: str | None) -> None:
    if system == "cmake":
        cmake.build(shell)
    elif system == "make":
        make.build(shell)
    elif system == pytorch.SYSTEM:
        pytorch.build(shell)
    elif system:
        shell.run(f"set -- {shlex.join(shell.options)}\n{system}" if shell.options else system)
    else:
        bare.build(shell)


def _declared_cases(shell: Shell, system: str | None, where: str, *, whole: bool) -> list[Case]:
    if system == "cmake":
        return cmake.ctest_cases(shell, where)
    if system == pytorch.SYSTEM:
        return pytorch.pytest_cases(shell, shell.folder.rglob("*.so"))
    caches = sorted(shell.folder.rglob("CMakeCache.txt"), key=lambda path: (len(path.parts), path))
    if caches:
        return cmake.ctest_cases(shell, str(caches[0].parent.relative_to(shell.folder)))
    return make.goal_cases(shell, build=whole) if system and detect(shell.folder) == "make" else []


def _binaries(tree: Path) -> dict[str, Binary]:
    files = (file for file in walk(tree) if "CMakeFiles" not in file.parts and file.suffix != ".o")
    return {str(file): binary for file in files if (binary := inspect_binary(tree / file)) and binary.kind != "object"}


def _one_case_each(binaries: dict[str, Binary], cwd: str) -> list[Case]:
    programs = [os.path.relpath(path, cwd) for path, binary in binaries.items() if binary.kind == "executable"]
    return [Case(program, shlex.quote(f"./{program}"), cwd) for program in programs]


def _distinctly_named(cases: list[Case]) -> tuple[Case, ...]:
    seen: Counter[str] = Counter()
    named = []
    for case in cases:
        seen[case.name] += 1
        named.append(case if seen[case.name] == 1 else replace(case, name=f"{case.name} #{seen[case.name]}"))
    return tuple(named)
