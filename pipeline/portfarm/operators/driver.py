"""An ordinary CUDA program that launches a project's operators, for every lane to convert and build like any other."""

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from portfarm.errors import ProjectError
from portfarm.files import read_source, write_source
from portfarm.model.operator import Argument, Operator
from portfarm.model.project import Case, Project, Rule
from portfarm.operators import expressions
from portfarm.operators.dtypes import DTYPES
from portfarm.operators.trials import trials

FOLDER = "portfarm-operators"
SOURCE = "driver.cu"
INPUTS, OUTPUTS = "inputs", "outputs"
MAIN_OPENS = ("int main(int argc, char** argv) {", "  const portfarm_operators::Entry entries[] = {")
MAIN_CLOSES = ("    {nullptr, nullptr}};", "  return portfarm_operators::run(argc, argv, entries);", "}")
_HEADER = Path(__file__).with_name("driver.h")
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_SOME = "PORTFARM_SOME"


def program_of(operator: Operator) -> str:
    """Relative to FOLDER. The build makes it lead to whichever program holds the operator."""
    return f"bin/{operator.key}"


def case_of(name: str, operator: Operator, family: str, timeout: float | None) -> Case:
    command = f"./{program_of(operator)} {INPUTS} {OUTPUTS}"
    compare = {OUTPUTS: Rule(format="raw")}
    return Case(name, command, FOLDER, timeout=timeout, compare=compare, family=family, operator=operator)


def operators_of(project: Project) -> list[Operator]:
    """Each of the project's, once for each of its implementations."""
    own = [case.operator for case in project.operators if case.operator]
    return [*(replace(each, ports={}) for each in own), *(each.alone_on(to) for each in own for to in each.ports)]


def compiler_line(words: Sequence[str], source: str, program: str) -> str:
    """Both files are in FOLDER."""
    flags, links = ([word for word in words if word.startswith("-l") == wanted] for wanted in (False, True))
    return shlex.join(["nvcc", *flags, f"./{FOLDER}/{source}", *links, "-o", f"./{FOLDER}/{program}"])


def write_driver(operators: Sequence[Operator], folder: Path) -> None:
    """Add FOLDER to `folder`, a private copy of the folder to build."""
    if (folder / FOLDER).exists():
        raise ProjectError(f"the source has a {FOLDER} of its own, and Portfarm needs that name")
    (folder / FOLDER).mkdir()
    shutil.copyfile(_HEADER, folder / FOLDER / _HEADER.name)
    write_source(folder / FOLDER / SOURCE, "\n".join(_lines(operators, folder)) + "\n")


def selection(operators: Sequence[Operator], chosen: Sequence[Operator]) -> list[str]:
    """The compiler's flags for a program with only `chosen`, out of the `operators` that the driver was written for."""
    numbers = [number for number, operator in enumerate(operators) if operator in chosen]
    return [] if len(numbers) == len(operators) else [f"-D{_SOME}", *(f"-DPORTFARM_{number}" for number in numbers)]


def _lines(operators: Sequence[Operator], folder: Path) -> Iterator[str]:
    by_source: dict[str, dict[int, Operator]] = {}
    for number, operator in enumerate(operators):
        if operator.implementation.language == "cuda":
            by_source.setdefault(operator.implementation.source, {})[number] = operator
    dtypes = {name for each in operators for name in (each.dtype, *(arg.dtype for arg in each.arguments)) if name}
    yield "// Written by Portfarm from the manifest's `operators`."
    yield from sorted({f"#include <{header}>" for name in dtypes if (header := DTYPES[name].header)})
    yield f'#include "{_HEADER.name}"'
    for source, own in by_source.items():
        yield from ("", condition(own), f"#define main portfarm_main_{min(own)}", f'#include "../{source}"')
        yield "#undef main"
        for number, operator in own.items():
            yield from (condition([number]), *_launcher(number, operator), "#endif")
        # One file's macros must not change what the next one means.
        if source.endswith(".cu") and (folder / source).is_file():
            yield from (f"#undef {name}" for name in dict.fromkeys(_DEFINE.findall(read_source(folder / source))))
        yield "#endif"
    yield from ("", *MAIN_OPENS)
    for number, operator in (entry for own in by_source.values() for entry in own.items()):
        yield from (condition([number]), f'    {{"{operator.key}", portfarm_launch_{number}}},', "#endif")
    yield from MAIN_CLOSES


def condition(numbers: Sequence[int] | dict[int, Operator]) -> str:
    """The directive that keeps what follows only in a program with one of these operators."""
    return " || ".join([f"#if !defined({_SOME})", *(f"defined(PORTFARM_{number})" for number in numbers)])


def _launcher(number: int, operator: Operator) -> Iterator[str]:
    code = operator.implementation
    block = "trial.block" if expressions.names(code.block) else f"dim3{trials(operator)[0].launch(code).block}"
    shared = "trial.shared" if expressions.names(code.shared) else trials(operator)[0].launch(code).shared
    passed = [argument for argument in operator.arguments if argument.role != "literal"]
    arguments = [str(each.value) if each.role == "literal" else passing(each, passed) for each in operator.taken]
    call = f"{code.kernel}<<<trial.grid, {block}, {shared}>>>({', '.join(arguments)});"
    yield f"static void portfarm_launch_{number}(const portfarm_operators::Trial& trial) {{"
    yield "  " + (re.sub(r"\bT\b", DTYPES[operator.dtype].c_type, call) if operator.dtype else call)
    yield "}"


def passing(argument: Argument, passed: Sequence[Argument]) -> str:
    """The C++ that gives a trial's value of `argument`."""
    usual, place = DTYPES[argument.dtype].c_type, passed.index(argument)
    if argument.is_tensor:
        return f"trial.tensor<{argument.c_type or usual}>({place})"
    value = f"trial.scalar<{usual}>({place})"
    return f"static_cast<{argument.c_type}>({value})" if argument.c_type else value
