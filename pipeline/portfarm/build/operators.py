"""Builds a project's operators into as few programs as will build, so that a broken one costs no other."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

from portfarm import cache
from portfarm.build import bare, systems
from portfarm.build.bundle import Bundle, Failure
from portfarm.build.outcome import failure_of
from portfarm.build.provenance import Provenance
from portfarm.build.python_kernels import CompileError, PythonKernels
from portfarm.build.shell import BuildError, ExitedError, Shell
from portfarm.build.unbuilt import failed_targets
from portfarm.elf import inspect_binary
from portfarm.errors import PortfarmError
from portfarm.files import make_way
from portfarm.jobs import status_of
from portfarm.lanes import BASELINE
from portfarm.load.snapshot import Snapshot
from portfarm.model.operator import Operator
from portfarm.model.project import Project
from portfarm.model.status import Status
from portfarm.operators import driver

_DROP_UNUSED = ("-Xcompiler=-ffunction-sections", "-Xlinker=--gc-sections")
"""A kernel's file may hold host code that calls into the rest of the project."""


def with_driver(project: Project, snapshot: Snapshot) -> Snapshot:
    """Adds the driver to the snapshot's files, though not to those that a baseline depends on."""
    if project.operators:
        driver.write_driver(driver.operators_of(project), snapshot.root / snapshot.base / project.source.subdir)
    return snapshot


def own_build(project: Project, shell: Shell, command: str | None) -> systems.Built:
    """The project's own build, which must not see the driver. Operators need none, and outlive its failure."""
    folder = shell.folder / driver.FOLDER
    if not (project.operators and folder.is_dir()):
        return systems.build(shell, command, find_cases=not project.cases)
    nothing = systems.Built(shell.in_tree(), (), {})
    with cache.workspace() as aside:
        shutil.move(folder, aside)
        try:
            has_one = command or systems.detect(shell.folder) or bare.has_main(shell.folder)
            return systems.build(shell, command, find_cases=not project.cases) if has_one else nothing
        except BuildError as error:
            if not failed_targets(shell.read_log()):
                with shell.log.open("a", errors="replace") as log:
                    log.write(f"error: {error}\nmake: *** [the project] Error 1\n")
            return replace(nothing, error=ExitedError(str(error)))
        finally:
            shutil.move(aside / driver.FOLDER, make_way(folder, shell.site.tree.host))


def add_operators(bundle: Bundle, project: Project, shell: Shell, snapshot: Snapshot) -> Bundle:
    """`bundle`, whose own build is accounted for, with a case for each operator."""
    if bundle.failure:
        return bundle
    if clash := {case.name for case in project.operators} & {case.name for case in bundle.cases}:
        return bundle.failed(Status.FAILED, f"the build has a case '{min(clash)}'; give the operator another name")
    builder = _Builder(bundle, project, shell, snapshot)
    builder.build_all()
    home, failures = shell.in_tree(driver.FOLDER), builder.failures
    names = {case.operator.key: case.name for case in project.operators if case.operator}
    links = {f"{home}/{driver.program_of(each)}": each for each in builder.operators if each.key not in failures}
    kernels = (*builder.bundle.port.kernels, *builder.python.kernels.values())
    binaries = [inspect_binary(path) for path in {(shell.site.tree.host / link).resolve() for link in links}]
    return replace(
        builder.bundle,
        port=replace(builder.bundle.port, kernels=kernels),
        cases=(*bundle.cases, *(replace(case, cwd=home) for case in project.operators)),
        cases_were_found=bundle.cases_were_found and bool(bundle.cases or bundle.unbuilt),
        executables=(*bundle.executables, *(link for link in links if (shell.site.tree.host / link).is_symlink())),
        needs=tuple(sorted({*bundle.needs, *(name for binary in binaries if binary for name in binary.needs)})),
        programs={**bundle.programs, **{link: builder.files_of(operator) for link, operator in links.items()}},
        unbuilt={**bundle.unbuilt, **{f"operator {names[key]}": failure for key, failure in failures.items()}},
        awaiting={**bundle.awaiting, **{f"case {names[key]}": (f"operator {names[key]}",) for key in failures}},
    )


class _Builder:
    def __init__(self, bundle: Bundle, project: Project, shell: Shell, snapshot: Snapshot) -> None:
        self.bundle = bundle
        self.operators = [case.operator.alone_on(bundle.port.target) for case in project.operators if case.operator]
        self.python = PythonKernels(shell, bundle.port.lane)
        self._in_driver = driver.operators_of(project)
        self.failures: dict[str, Failure] = {}
        """By the operator's key."""
        self._shell, self._snapshot, self._target = shell, snapshot, bundle.port.target
        self._options = project.options_for(self._target)
        self._provenance = Provenance(shell, snapshot)
        self._programs = 0
        # Only where there is no build file are the lane's options the compiler's.
        is_bare = not (shell.lane.build or systems.detect(shell.folder))
        self._flags = bare.flags_for(shell.folder, shell.site.libraries, shell.options if is_bare else ())

    def files_of(self, operator: Operator) -> tuple[str, ...]:
        return self._provenance.of_source(self._shell.in_tree(operator.implementation.source))

    def build_all(self) -> None:
        by_options: dict[tuple[str, ...], list[Operator]] = {}
        for operator in self.operators:
            code = operator.implementation
            if self._options.subdir or not (self._options.is_converted or self._target == BASELINE.target):
                self._refuse(operator, "operators need a port that Portfarm converts, with no `subdir`")
            elif not (self._shell.folder / code.source).is_file():
                self._refuse(operator, f"there is no file {code.source}")
            elif code.language != "cuda":
                self._build_python(operator)
            else:
                by_options.setdefault(code.options, []).append(operator)
        for operators in by_options.values():
            self._build(sorted(operators, key=lambda operator: operator.implementation.source))

    def _refuse(self, operator: Operator, why: str) -> None:
        self.failures[operator.key] = Failure(Status.FAILED, why, ())

    def _build(self, operators: Sequence[Operator]) -> None:
        """If they do not build together, each half is tried, and a file's operators part last."""
        self._programs += 1
        program = f"program-{self._programs}"
        words = [*self._own_flags(operators[0]), *self._flags, *_DROP_UNUSED]
        words += driver.selection(self._in_driver, operators)
        log = self._shell.attempt(driver.compiler_line(words, driver.SOURCE, program))
        if log is None:
            for operator in operators:
                self._link(operator, program)
        elif len(operators) == 1:
            self._blame(operators[0], log)
        else:
            sources = [operator.implementation.source for operator in operators]
            cuts = [place for place in range(1, len(sources)) if sources[place] != sources[place - 1]]
            middle = cuts[len(cuts) // 2] if cuts else len(operators) // 2
            self._build(operators[:middle])
            self._build(operators[middle:])

    def _build_python(self, operator: Operator) -> None:
        try:
            if program := self.python.build(operator, self._own_flags(operator)):
                self._link(operator, program)
        except CompileError as error:
            self._blame(operator, str(error))
        except PortfarmError as error:
            self.failures[operator.key] = Failure(status_of(error, required=False), str(error), ())

    def _own_flags(self, operator: Operator) -> list[str]:
        return [word.replace("$PWD", self._shell.inside()) for word in operator.implementation.options]

    def _link(self, operator: Operator, program: str) -> None:
        link = self._shell.folder / driver.FOLDER / driver.program_of(operator)
        make_way(link, self._shell.site.tree.host).symlink_to(f"../{program}")

    def _blame(self, operator: Operator, log: str) -> None:
        name, files = operator.implementation.kernel, self.files_of(operator)
        self.bundle, self.failures[operator.key] = failure_of(
            name, log, files, self.bundle, self._shell, self._snapshot
        )
