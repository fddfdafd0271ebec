"""Runs a build's commands in the lane's toolchain."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from portfarm import cache
from portfarm.errors import ProjectError
from portfarm.executors.base import Command, Limits, Mount, with_variables
from portfarm.files import own_file, read_excerpt, stays_in
from portfarm.limits import settle
from portfarm.model.findings import Finding
from portfarm.model.observation import Completion
from portfarm.model.project import LaneOptions
from portfarm.targets.base import BuildSetup, BuildSite
from portfarm.targets.nvcc.driver import journal
from portfarm.targets.nvcc.driver.options import CommandLine

# make goes on past a target that fails, and keeps each one's messages together.
_VARIABLES = {"MAKEFLAGS": "-k -Otarget", "MAKELEVEL": "0", "CMAKE_POLICY_VERSION_MINIMUM": "3.5"}
_JOURNAL = "journal"
_LOG_BYTES = 16 << 20


class BuildError(ProjectError):
    """A build command failed. Its log says why, unless a finding does."""

    def __init__(self, message: str, finding: Finding | None = None) -> None:
        super().__init__(message)
        self.finding = finding


class ExitedError(BuildError):
    """It ran to its end, so some of its targets may have been built."""


@dataclass(frozen=True)
class Shell:
    site: BuildSite
    setup: BuildSetup
    mounts: tuple[Mount, ...]
    subdir: str
    log: Path
    jobs: int
    lane: LaneOptions = field(default_factory=LaneOptions)

    @property
    def options(self) -> list[str]:
        """The manifest's arguments for the build."""
        return [word.replace("$PWD", self.inside()) for word in self.lane.options]

    @property
    def folder(self) -> Path:
        """The folder being built, on the host."""
        return self.site.tree.host / self.subdir

    @property
    def journal(self) -> Path:
        """The folder, on the host, where the compilers note how they were called."""
        return self.site.scratch.host / _JOURNAL

    @property
    def _journal_inside(self) -> str:
        return f"{self.site.env.locate(self.site.scratch)}/{_JOURNAL}"

    def inside(self, relative: str = ".") -> str:
        """A path relative to the folder being built, as commands see it."""
        return os.path.normpath(f"{self.site.env.locate(self.site.tree)}/{self.subdir}/{relative}")

    def in_tree(self, relative: str = ".") -> str:
        return os.path.normpath(f"{self.subdir}/{relative}")

    def relative(self, text: str, cwd: str) -> str:
        """`text` with its absolute paths into the tree made relative to `cwd`, as commands see that."""
        tree = self.site.env.locate(self.site.tree)
        for folder, alias in self.setup.aliases.items():
            text = text.replace(folder, alias)
        return text.replace(f"{cwd}/", "./").replace(tree, os.path.relpath(tree, cwd))

    def run(self, script: str) -> None:
        with self.log.open("a", errors="replace") as log:
            log.write(f"$ {script}\n")
        done = self._execute(script, self.log)
        if done.timed_out:
            raise BuildError(f"the build did not end in {Limits().seconds:.0f} s")
        if done.flooded or done.out_of_memory:
            raise BuildError(f"the build {'printed too much' if done.flooded else 'ran out of memory'}")
        if done.exit_code:
            raise ExitedError(f"the build exited with {done.exit_code}")

    def attempt(self, script: str) -> str | None:
        """What `script` alone added to the log, if it failed."""
        with cache.workspace() as scratch:
            apart = replace(self, log=scratch / "log")
            try:
                apart.run(script)
            except BuildError as error:
                return apart.read_log() if isinstance(error, ExitedError) else f"error: {error}"
            finally:
                with self.log.open("a", errors="replace") as log:
                    log.write(apart.read_log())
        return None

    def read_log(self) -> str:
        return read_excerpt(self.log, _LOG_BYTES)

    def calls(self) -> Iterator[tuple[str, CommandLine]]:
        """The folder and command line of each call that the compilers noted."""

        def options_file(path: str) -> Path:
            tree = self.site.tree.host
            file = tree / os.path.relpath(path, self.site.env.locate(self.site.tree))
            return file if own_file(file, tree) else Path(os.devnull)

        return journal.calls(self.journal, options_file)

    def ask(self, *argv: str) -> str | None:
        """What a command prints, or None if it fails."""
        answer = self.log.with_name("answer")
        try:
            done = self._execute(f"{shlex.join(argv)} 2>/dev/null", answer)
            return None if done.exit_code else answer.read_text(errors="surrogateescape")
        finally:
            answer.unlink(missing_ok=True)

    def _execute(self, script: str, output: Path) -> Completion:
        self.journal.mkdir(exist_ok=True)
        command = Command(
            ("bash", "-c", f"{self.setup.preamble}\nset -e\n{script}"),
            stdout=output,
            cwd=self.inside(),
            env={**self.setup.env, **_VARIABLES, journal.VARIABLE: self._journal_inside},
            prepend=self.setup.prepend,
            mounts=(self.site.tree, self.site.scratch, *self.setup.mounts, *self.mounts),
        )
        done = self.site.env.run(with_variables(command, self.lane.env))
        try:
            settle(self.journal, "the compilers' journal", links=False)
            settle(self.site.tree.host, "the built tree")
            if not stays_in(self.folder, self.site.tree.host):
                raise ProjectError(f"the build replaced {self.subdir} with a link that leads out of its tree")
        except ProjectError as error:
            cache.remove(self.site.tree.host)  # Some callers go on after a build that failed.
            self.folder.mkdir(parents=True)
            raise BuildError(str(error)) from error
        return done
