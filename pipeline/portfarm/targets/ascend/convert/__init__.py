"""Turns a copy of a CUDA source tree into an Ascend port: the host's program, and an operator for each kernel."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from portfarm import cache
from portfarm.errors import ProjectError
from portfarm.executors.base import Environment
from portfarm.files import make_way
from portfarm.model.findings import Finding
from portfarm.model.project import TargetOptions
from portfarm.spelling import suggest
from portfarm.targets.ascend import findings
from portfarm.targets.ascend.convert.functions import Definition, DeviceCode
from portfarm.targets.ascend.convert.operators import Operators, find_operators
from portfarm.targets.ascend.convert.rewrite import Binding, rewrite
from portfarm.targets.ascend.convert.survey import survey
from portfarm.targets.ascend.convert.tables import write_tables
from portfarm.targets.ascend.deliver.operator import KERNEL, write_operator
from portfarm.targets.ascend.host.build import PORT_FOLDER, write_host_side
from portfarm.targets.ascend.translate import Refusal
from portfarm.targets.base import Recipe
from portfarm.targets.hip.source.launches import launches
from portfarm.targets.hip.source.tree import SourceTree
from portfarm.targets.nvcc.driver import hip_flags, to_ascend

_LENT = ("cudaMallocManaged", "cudaHostGetDevicePointer")


def convert(root: Path, options: TargetOptions, recipe: Recipe, env: Environment, log: Path) -> tuple[Finding, ...]:
    """Convert `root` in place. A refused kernel's scaffold is also left beside `log`."""
    port = root / PORT_FOLDER
    if port.exists():
        raise ProjectError(f"the source has a {PORT_FOLDER} already, so it looks like a port; convert the original")
    tree = SourceTree(root)
    code = DeviceCode(tree)
    with cache.workspace() as scratch:
        built, units = survey(root, recipe, env, scratch, log)
        write_host_side(make_way(built / PORT_FOLDER, built))
        flags = [to_ascend.MARK, *hip_flags.LENIENCE, "-idirafter", f"{PORT_FOLDER}/include"]
        operators = find_operators(units, tree, code, env, built, flags)
    for name in options.kernels.keys() - operators.by_name.keys():
        raise ProjectError(f"ascend.kernels: there is no operator '{name}'; {suggest(name, operators.by_name)}")

    rewrite(tree, code, lambda definition: _binding(definition, operators))
    write_host_side(port)
    write_tables(port, operators, tree)
    for name, outcome in operators.by_name.items():
        folder = port / to_ascend.OPERATORS / name
        write_operator(folder, outcome, options.kernels.get(name))
        if isinstance(outcome, Refusal) and name not in options.kernels:
            shutil.copyfile(folder / KERNEL, log.with_name(f"scaffold-{name}.cpp"))
    found = [*_of_operators(operators, options, tree, code), *_of_host(operators, tree)]
    return tuple(sorted(set(found), key=lambda each: (each.file, each.line, each.code, each.reason)))


def _binding(definition: Definition, operators: Operators) -> Binding:
    file = definition.name.file
    lines = range(definition.head.first.line, definition.opening.line + 1)
    kernels = [each.kernel for each in operators.by_name.values()]
    kernels = [each for each in kernels if each.file == file.path and each.line in lines]
    alone = len(kernels) == 1 and _plain_name(kernels[0].signature) == definition.name.text
    direct = alone and "template" not in definition.head.texts and not definition.name.directive
    return Binding(
        kernels[0].name if direct else None, [each.name for each in kernels[0].parameters] if kernels else ()
    )


def _plain_name(signature: str) -> str:
    name = signature.replace("(anonymous namespace)::", "").partition("(")[0].partition("<")[0]
    return name.rpartition(" ")[2].rpartition(":")[2]


def _of_operators(
    operators: Operators, options: TargetOptions, tree: SourceTree, code: DeviceCode
) -> Iterator[Finding]:
    pasted = any(each.kernel.previous.text == "##" for file in tree.files.values() for each in launches(file))
    for name, outcome in operators.by_name.items():
        kernel = outcome.kernel
        if name in options.kernels:
            yield findings.supplied(name, kernel.file, kernel.line)
        elif isinstance(outcome, Refusal):
            mentions = set(tree.find(_plain_name(kernel.signature)))
            launched = pasted or not mentions or not mentions <= code.kernel_names
            place = (outcome.file, outcome.line) if outcome.file in tree.files else (kernel.file, kernel.line)
            yield findings.refused(name, *place, outcome.reason, launched=launched)
        else:
            yield findings.translated(name, kernel.file, kernel.line, outcome.kind)
            yield from (findings.differs(name, kernel.file, kernel.line, note) for note in outcome.notes)


def _of_host(operators: Operators, tree: SourceTree) -> Iterator[Finding]:
    for error in operators.unreadable:
        yield findings.unreadable(error.file, error.line, error.reason)
    for file in tree.files.values():
        yield from (findings.lent(file.path, use.line, use.text) for use in file.find(*_LENT)[:1])
