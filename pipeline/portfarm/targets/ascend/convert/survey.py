"""Which CUDA files a project's build compiles, and how. A kernel depends on its macros, so they must be known first.

The build is run on a copy, with compilers that only note their calls.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from portfarm.build import bare, systems
from portfarm.build.respell import Respelt
from portfarm.build.shell import BuildError, Shell
from portfarm.executors.base import Environment, Mount
from portfarm.model.project import LaneOptions
from portfarm.targets.ascend.host.build import as_toolkit, write_toolkit
from portfarm.targets.base import BuildSetup, BuildSite
from portfarm.targets.nvcc import toolkit
from portfarm.targets.nvcc.driver import hip_flags, journal, to_ascend
from portfarm.targets.nvcc.driver.options import INPUT, CommandLine, parse
from portfarm.targets.nvcc.driver.settings import Settings

_PATHS = {"include-path": "-I", "system-include": "-isystem", "pre-include": "-include"}


@dataclass(frozen=True)
class Unit:
    source: str
    """Relative to the tree, as are the paths in its flags."""
    flags: tuple[str, ...]
    macros: tuple[str, ...]
    """Those of its flags that define or undefine one."""


def survey(
    tree: Path, subdir: str, lanes: Sequence[LaneOptions], env: Environment, scratch: Path, log: Path
) -> tuple[Path, list[Unit]]:
    """Also gives the copy, which has the headers that the build writes."""
    copy = Mount(scratch / "tree", "/portfarm/tree", writable=True)
    units: list[Unit] = []
    for number, lane in enumerate(lanes):
        shutil.rmtree(copy.host, ignore_errors=True)
        shutil.copytree(tree, copy.host)
        work = Mount(scratch / f"survey{number}", "/portfarm/scratch", writable=True)
        work.host.mkdir()
        for cwd, line in _calls(BuildSite(env, copy, work, "", ""), subdir, lane, log):
            units += _units(line, _placer(cwd, env.locate(copy)))
    return copy.host, [unit for unit in dict.fromkeys(units) if (tree / unit.source).is_file()]


def _calls(site: BuildSite, subdir: str, lane: LaneOptions, log: Path) -> list[tuple[str, CommandLine]]:
    folder = Mount(site.scratch.host / "toolkit", toolkit.HOME)
    shell = Shell(site, as_toolkit(BuildSetup(), folder, site), (), subdir, log, 1, lane)
    with suppress(BuildError):  # The real build will say why.
        if shell.folder.is_dir() and systems.chosen(shell, lane.build) is None:
            steps = bare.commands(shell.folder, (), shell.options)
            return [(shell.inside(), parse(words[1:])) for words in steps if words[0] == "nvcc"]
        write_toolkit(folder.host, Settings("none", ""))
        toolkit.write_idle_compilers(folder.host)
        systems.build(shell, Respelt(shell, lane.build).command, find_cases=True)
    inside = site.env.locate(site.tree)
    return list(journal.calls(shell.journal, lambda path: site.tree.host / os.path.relpath(path, inside)))


def _placer(cwd: str, tree: str) -> Callable[[str], str | None]:
    """What makes a path relative to the tree. One outside it is the toolchain's, but for the stand-in's own."""

    def placed(name: str) -> str | None:
        path = Path(os.path.normpath(os.path.join(cwd, name)))
        if path.is_relative_to(tree):
            return str(path.relative_to(tree))
        return None if path.is_relative_to(toolkit.HOME) or "toolkit" in path.parts else str(path)

    return placed


def _units(line: CommandLine, placed: Callable[[str], str | None]) -> Iterator[Unit]:
    if line.has("preprocess", "generate-dependencies", "generate-nonsystem-dependencies"):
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
