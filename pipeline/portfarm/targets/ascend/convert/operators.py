"""A project's operators: one for each kernel, and for each instantiation of a template, however many units have it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from portfarm.executors.base import Environment
from portfarm.targets.ascend.convert.functions import Definition, DeviceCode, parameter_name
from portfarm.targets.ascend.convert.reading import Reader
from portfarm.targets.ascend.convert.survey import Unit
from portfarm.targets.ascend.translate import Kernel, Parameter, Refusal, Translation, Unreadable
from portfarm.targets.hip.source.tree import SourceTree

Outcome = Translation | Refusal
_ELEMENTS = {"float": "float32", "half": "float16", "__half": "float16", "__nv_bfloat16": "bfloat16", "int": "int32"}


@dataclass
class Operators:
    by_name: dict[str, Outcome] = field(default_factory=dict)
    of_unit: dict[Unit, list[str]] = field(default_factory=dict)
    unreadable: list[Unreadable] = field(default_factory=list)

    def add(self, outcome: Outcome) -> str:
        """The name that it has, which is that of an equal one if there is any."""
        same = (name for name, each in self.by_name.items() if _essence(each) == _essence(outcome))
        name = next(same, outcome.kernel.name)
        self.by_name.setdefault(name, outcome)
        return name


def find_operators(
    units: Sequence[Unit], tree: SourceTree, code: DeviceCode, env: Environment, built: Path, flags: Sequence[str]
) -> Operators:
    """`built` is a copy of the tree to read them in, with a free place beside it."""
    found, reader = Operators(), Reader(tree, env, built)
    for unit in units:
        top = unit.part.source if unit.part else unit.source
        reach = tree.reach([tree.files[top]]) if top in tree.files else tree.files.values()
        kernels = [each for file in reach for each in code.definitions[file] if each.is_kernel]
        outcomes: Sequence[Outcome] = ()
        try:
            if kernels or "-include" in unit.flags:
                outcomes = reader.read(unit, flags, tuple(found.by_name))
        except Unreadable as error:
            found.unreadable.append(error)
            outcomes = list(_unread(kernels, error, set(found.by_name)))
        found.of_unit[unit] = [found.add(outcome) for outcome in outcomes]
    return found


def _essence(outcome: Outcome) -> tuple[object, ...]:
    kernel = outcome.kernel
    text = outcome.source + outcome.reference if isinstance(outcome, Translation) else outcome.reason
    spellings = "|".join(map(re.escape, (kernel.name, kernel.name.title().replace("_", ""))))
    stem = re.sub(r"_?\d+$", "", kernel.name)
    nameless = re.sub(rf"{spellings}|{re.escape(stem)}", "", text, flags=re.IGNORECASE)
    return kernel.symbol, kernel.file, kernel.line, kernel.parameters, nameless


def _unread(kernels: Sequence[Definition], error: Unreadable, taken: set[str]) -> Iterator[Refusal]:
    """What the tokens alone say of each plain kernel, which is enough for a hand port to take its place."""
    for each in sorted(kernels, key=lambda each: (each.name.file.path, each.name.start)):
        if "template" in each.head.texts or each.name.directive:
            continue
        name, file = re.sub(r"\W", "_", each.name.text, flags=re.ASCII), each.name.file.path
        while name in taken:
            name += "_"
        taken.add(name)
        signature = f"{each.name.text}({', '.join(' '.join(part.texts) for part in each.parameter_list)})"
        parameters = []
        for index, part in enumerate(each.parameter_list):
            place, named = parameter_name(part)
            kind = "void*" if {"*", "["} & set(part.texts) else "struct"
            element = next((_ELEMENTS[word] for word in part.texts if word in _ELEMENTS and kind == "void*"), None)
            name_given = place.text if named else f"argument{index}"
            parameters.append(Parameter(name_given, kind, 0, element, True, "const" not in part.texts[:2]))
        kernel = Kernel("", signature, name, file, each.name.line, tuple(parameters), ())
        yield Refusal(kernel, error.file, error.line, f"its file cannot be read: {error.reason}")
