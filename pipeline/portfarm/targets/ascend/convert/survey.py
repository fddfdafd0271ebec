"""Which CUDA files a project's build compiles, and how. A kernel depends on its macros, so they must be known first.

The build is run on a copy, with compilers that only note their calls.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm.build import bare, systems
from portfarm.build.respell import Respelt
from portfarm.build.shell import BuildError, Shell
from portfarm.executors.base import Environment, Mount
from portfarm.files import make_way, walk
from portfarm.model.operator import Operator
from portfarm.operators import driver
from portfarm.targets.ascend.host.build import as_toolkit, write_toolkit
from portfarm.targets.base import BuildSetup, BuildSite, Recipe
from portfarm.targets.nvcc import toolkit
from portfarm.targets.nvcc.driver import hip_flags, to_ascend
from portfarm.targets.nvcc.driver.options import INPUT, CommandLine, OptionError, parse
from portfarm.targets.nvcc.driver.settings import Settings
from portfarm.targets.nvcc.driver.steps import PREPROCESSING

_PATHS = {"include-path": "-I", "system-include": "-isystem", "pre-include": "-include"}


@dataclass(frozen=True)
class Part:
    """The operators' driver is read a source at a time, so that a file that cannot be read costs no other."""

    source: str
    condition: str
    """The directive under which a program has it."""


@dataclass(frozen=True)
class Unit:
    source: str
    """Relative to the tree, as are the paths in its flags."""
    flags: tuple[str, ...]
    macros: tuple[str, ...]
    """Those of its flags that define or undefine one."""
    part: Part | None = None


def survey(tree: Path, recipe: Recipe, env: Environment, scratch: Path, log: Path) -> tuple[Path, list[Unit]]:
    """Also gives the copy, which has the headers that the build writes."""
    copy = Mount(scratch / "tree", "/portfarm/tree", writable=True)
    units: list[Unit] = []
    drivers = Path(recipe.subdir, driver.FOLDER)
    for number, lane in enumerate(recipe.lanes):
        shutil.rmtree(copy.host, ignore_errors=True)
        shutil.copytree(tree, copy.host)
        if recipe.operators:  # The project's own build does not see it.
            shutil.rmtree(copy.host / drivers)
        work = Mount(scratch / f"survey{number}", "/portfarm/scratch", writable=True)
        work.host.mkdir()
        site, folder = BuildSite(env, copy, work, "", ""), Mount(work.host / "toolkit", toolkit.HOME)
        shell = Shell(site, as_toolkit(BuildSetup(), folder, site), (), recipe.subdir, log, 1, lane)
        for cwd, line in _calls(shell, folder.host, has_operators=bool(recipe.operators)):
            units += _units(line, _placer(cwd, env.locate(copy)))
        if recipe.operators:
            shutil.copytree(tree / drivers, make_way(copy.host / drivers, copy.host))
            units += _of_driver(recipe.operators, shell)
    return copy.host, [unit for unit in dict.fromkeys(units) if (tree / unit.source).is_file()]


def _of_driver(operators: Sequence[Operator], shell: Shell) -> Iterator[Unit]:
    groups: dict[tuple[str, tuple[str, ...]], dict[int, Operator]] = {}
    for number, operator in enumerate(operators):
        code = operator.implementation
        if code.language == "cuda" and (shell.folder / code.source).is_file():
            groups.setdefault((code.source, code.options), {})[number] = operator
    is_bare = not (shell.lane.build or systems.detect(shell.folder))
    shared = bare.flags_for(shell.folder, (), shell.options if is_bare else ())
    placed = _placer(shell.inside(), shell.site.env.locate(shell.site.tree))
    for (source, options), group in groups.items():
        own = [word.replace("$PWD", shell.inside()) for word in options]
        words = [*own, *shared, *driver.selection(operators, list(group.values())), f"{driver.FOLDER}/{driver.SOURCE}"]
        part = Part(shell.in_tree(source), driver.condition(group))
        with suppress(OptionError):  # The real build will say why.
            yield from (replace(unit, part=part) for unit in _units(parse(words), placed))


def _calls(shell: Shell, stand_in: Path, *, has_operators: bool) -> list[tuple[str, CommandLine]]:
    lane, stopped = shell.lane, True
    with suppress(BuildError, OptionError):  # The real build will say why.
        if shell.folder.is_dir() and systems.chosen(shell, lane.build) is None:
            if has_operators and not bare.has_main(shell.folder):
                return []
            steps = bare.commands(shell.folder, (), shell.options)
            return [(shell.inside(), parse(words[1:])) for words in steps if words[0] == "nvcc"]
        write_toolkit(stand_in, Settings("none", ""))
        toolkit.write_idle_compilers(stand_in)
        (stand_in / f"lib64/lib{to_ascend.LINK_NAME}.a").write_text("!<arch>\n")  # CMake's trials do link.
        stopped = bool(systems.build(shell, Respelt(shell, lane.build).command, find_cases=True).error)
    calls = list(shell.calls())
    if stopped and shell.folder.is_dir():
        # It may have needed one of its programs to work. What it never came to is read as a bare file would be.
        seen = {os.path.normpath(os.path.join(cwd, name)) for cwd, line in calls for name in line.values(INPUT)}
        sources = (str(file) for file in walk(shell.folder) if file.suffix == ".cu" and "CMakeFiles" not in file.parts)
        rest = [f"./{name}" for name in sources if shell.inside(name) not in seen]
        calls.append((shell.inside(), parse([*bare.flags_for(shell.folder, ()), *rest])))
    return calls


def _placer(cwd: str, tree: str) -> Callable[[str], str | None]:
    """What makes a path relative to the tree. One outside it is the toolchain's, but for the stand-in's own."""

    def placed(name: str) -> str | None:
        path = Path(os.path.normpath(os.path.join(cwd, name)))
        if path.is_relative_to(tree):
            return str(path.relative_to(tree))
        return None if path.is_relative_to(toolkit.HOME) or "toolkit" in path.parts else str(path)

    return placed


def _units(line: CommandLine, placed: Callable[[str], str | None]) -> Iterator[Unit]:
    if line.has(*PREPROCESSING):
        return
    macros = to_ascend.macros(line)
    flags = [hip_flags.standard(line), *macros]
    for option in line.options:
        for path in filter(None, map(placed, option.values)) if option.name in _PATHS else ():
            flags += [f"-I{path}"] if option.name == "include-path" else [_PATHS[option.name], path]
    for name in line.values(INPUT):
        is_cuda = line.last("x") == "cu" or (name.endswith(".cu") and not line.has("x"))
        if is_cuda and not name.endswith((".o", ".a", ".so")) and (source := placed(name)) and source[0] != "/":
            yield Unit(source, tuple(flags), tuple(macros))
