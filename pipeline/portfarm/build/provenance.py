"""Which of the user's files went into each thing that a build made, or tried to make."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path

from portfarm.build.shell import Shell
from portfarm.files import ends_with, read_source, walk
from portfarm.load.selection import INCLUDE
from portfarm.load.snapshot import Snapshot
from portfarm.targets.nvcc.driver.options import INPUT, CommandLine
from portfarm.targets.nvcc.driver.steps import PREPROCESSING

_COMPILES = ("compile", "device-c", "device-w")


class Provenance:
    """Paths are relative to the tree, and what it returns is by the user's names."""

    def __init__(self, shell: Shell, snapshot: Snapshot) -> None:
        self._shell, self._snapshot = shell, snapshot
        self._own = set(map(str, walk(snapshot.root)))
        self._inputs: dict[str, set[str]] = defaultdict(set)
        self._defines: dict[str, set[str]] = defaultdict(set)
        for cwd, line in shell.calls():
            self._add(cwd, line)

    def _in_tree(self, path: str) -> str:
        return os.path.relpath(path, self._shell.site.env.locate(self._shell.site.tree))

    def _add(self, cwd: str, line: CommandLine) -> None:
        def placed(name: str) -> str:
            return self._in_tree(os.path.join(cwd, name))

        defines = {self._shell.relative(each, self._shell.inside()) for each in line.values("define-macro")}
        for name in line.values(INPUT):
            output = line.last("output-file", f"{Path(name).stem}.o" if line.has(*_COMPILES) else "a.out")
            # FindCUDA lists an object's headers in a step of its own, which is the first to fail.
            self._inputs[placed(output.removesuffix(".NVCC-depend"))].update(
                map(placed, (name, *line.values("pre-include")))
            )
            if placed(name) in self._own and not line.has(*PREPROCESSING):
                self._defines[placed(name)] |= defines

    @property
    def defines(self) -> dict[str, tuple[str, ...]]:
        """By source file, those on its command lines."""
        return {self._snapshot.name_of(file): tuple(sorted(found)) for file, found in sorted(self._defines.items())}

    def of_target(self, name: str) -> tuple[str, ...] | None:
        """For a file that make names, from whichever folder. None if no compiler was asked for it."""
        return self._with_headers(self._sources(self._outputs_called(name))) or None

    def of_source(self, file: str) -> tuple[str, ...]:
        return self._with_headers({file} & self._own)

    def of_programs(self, programs: Collection[str], unbuilt: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """A source that is no program's own may be in a library, and so in any of them."""
        claimed = self._sources([*programs, *(output for name in unbuilt for output in self._outputs_called(name))])
        shared = self._sources(self._inputs) - claimed
        own = {program: self._sources([program]) for program in programs}
        return {program: self._with_headers(sources | shared) for program, sources in own.items() if sources}

    def _outputs_called(self, name: str) -> list[str]:
        return [output for output in self._inputs if ends_with(output, name)]

    def _sources(self, outputs: Iterable[str]) -> set[str]:
        return _closure(outputs, lambda file: self._inputs.get(file, ())) & self._own

    def _with_headers(self, sources: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(map(self._snapshot.name_of, _closure(sources, self._included))))

    def _included(self, file: str) -> list[str]:
        """With no include path to go by: the file beside the includer, else all whose paths end so."""
        found: list[str] = []
        for name in INCLUDE.findall(read_source(self._snapshot.root / file)):
            beside = os.path.normpath(os.path.join(os.path.dirname(file), name))
            alike = (each for each in self._by_name.get(os.path.basename(name), ()) if ends_with(each, name))
            found += [beside] if beside in self._own and beside != file else alike
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for file in self._own:
            found[os.path.basename(file)].append(file)
        return found


def _closure(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found: set[str] = set()
    fresh = set(start)
    while fresh:
        found |= fresh
        fresh = {other for each in fresh for other in neighbours(each)} - found
    return found
