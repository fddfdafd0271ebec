"""The operators that one entry of the manifest stands for: one for each of its `dtypes`."""

import ast
import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from portfarm.load.document import Keys
from portfarm.load.operator_schema import ArgumentSection, ImplementationSection, OperatorSection, PortSection
from portfarm.model.operator import Argument, Implementation, Operator, Role
from portfarm.model.project import Case
from portfarm.operators import expressions
from portfarm.operators.driver import case_of
from portfarm.operators.trials import TrialError, trials, usual_shapes
from portfarm.spelling import suggest

_MOST_SHAPES = 1000


def cases_of(section: OperatorSection) -> Iterator[Case]:
    for dtype in dict.fromkeys(section.dtypes or (None,)):
        name = f"{section.name}[{dtype}]" if dtype else section.name
        yield case_of(name, _operator(section, dtype), section.name if dtype else "", section.timeout)


def problems(section: OperatorSection, folder: Path | None) -> Iterator[tuple[Keys, str]]:
    """By keys within `section`. One that has any cannot be expanded. `folder` is the one to build, if it is local."""
    own = [*_argument_problems(section), *_shape_problems(section), *_file_problems(section, folder)]
    own += _passing_problems(section)
    yield from own or itertools.islice(_expression_problems(section), 1)


def _argument_problems(section: OperatorSection) -> Iterator[tuple[Keys, str]]:
    generic = [name for name, argument in section.args.items() if argument.dtype == "T"]
    if generic and not section.dtypes:
        yield ("args", generic[0]), "has the type T, so the operator needs `dtypes`"
    if section.dtypes and not generic:
        yield ("dtypes",), "would change nothing, as no argument has the type T"
    if not any(argument.role in ("out", "inout") for argument in section.args.values()):
        yield ("args",), "has no output to compare; mark one, as in 'out float32[n]'"


def _passing_problems(section: OperatorSection) -> Iterator[tuple[Keys, str]]:
    for within, code in _implementations(section).items():
        order = code.args if isinstance(code, PortSection) and code.args is not None else tuple(section.args)
        for name in order:
            if name not in section.args:
                yield (*within, "args"), f"the operator has no argument '{name}'; {suggest(name, section.args)}"
            elif code.language != "cuda" and (literal := section.args[name].literal) and not _is_python(literal):
                yield ("args", name), f"goes to {code.source}, so it must be a Python literal such as None or 'relu'"


def _is_python(literal: str) -> bool:
    try:
        ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError):
        return False
    return True


def _implementations(section: OperatorSection) -> dict[Keys, ImplementationSection]:
    return {(): section, **{("ports", target): port for target, port in section.ports.items()}}


def _shape_problems(section: OperatorSection) -> Iterator[tuple[Keys, str]]:
    listed = _axes(section)
    if sum(math.prod(map(len, axes.values())) for axes in listed) > _MOST_SHAPES:
        yield ("shapes",), f"has more than {_MOST_SHAPES:,} shapes"
    if any(axes.keys() != listed[0].keys() for axes in listed):
        yield ("shapes",), "must give the same sizes in each of its entries"
    for size in _sizes(section):
        argument = section.args.get(size)
        if argument and (argument.shape or argument.value or argument.literal):
            yield ("args", size), "has the name of a size, so it must be a scalar with no value of its own"
    for name, argument in section.args.items():
        if not (argument.shape or argument.value or argument.literal or name in _sizes(section)):
            yield ("args", name), f"is not a size, so it needs a value, as in '{argument.dtype} = 1'"


def _file_problems(section: OperatorSection, folder: Path | None) -> Iterator[tuple[Keys, str]]:
    files: dict[Keys, str] = {(*within, "source"): code.source for within, code in _implementations(section).items()}
    if isinstance(section.reference, str):
        files["reference",] = section.reference.rpartition(":")[0]
    for keys, file in files.items():
        if folder and folder.is_dir() and not (folder / file).is_file():
            yield keys, f"there is no file '{file}' in {folder}"


def _expression_problems(section: OperatorSection) -> Iterator[tuple[Keys, str]]:
    for dtype in section.dtypes or (None,):
        operator = _operator(section, dtype)
        places: dict[Keys, Implementation] = {(): operator.implementation}
        places |= {("ports", target): code for target, code in operator.ports.items()}
        for within, code in places.items():
            try:
                for trial in trials(operator):
                    trial.launch(code)
            except TrialError as error:
                yield (*within, *error.keys), str(error)
    if operator.formulas:
        yield from _formula_problems(operator)


def _formula_problems(operator: Operator) -> Iterator[tuple[Keys, str]]:
    from portfarm.operators.formulas import FUNCTIONS  # NumPy is slow to import.

    known = [*operator.shapes[0], *(each.name for each in operator.arguments if each.role not in ("out", "literal"))]
    for name, text in operator.formulas.items():
        try:
            expressions.check(text, known, FUNCTIONS)
        except expressions.ExpressionError as error:
            yield ("reference", name), str(error)
        known.append(name)
    for output in operator.outputs:
        if output.name not in operator.formulas:
            yield ("reference",), f"gives nothing for the output `{output.name}`"


def _axes(section: OperatorSection) -> tuple[Mapping[str, tuple[int, ...]], ...]:
    return (section.shapes,) if isinstance(section.shapes, dict) else section.shapes


def _sizes(section: OperatorSection) -> list[str]:
    """Those that `shapes` gives; or else the names in the tensors' shapes, less the scalars that have a value."""
    if listed := _axes(section):
        return list(listed[0])
    named = [name for each in section.args.values() if each.shape for name in expressions.names(each.shape)]
    return [name for name in dict.fromkeys(named) if not (name in section.args and section.args[name].value)]


def _operator(section: OperatorSection, dtype: str | None) -> Operator:
    sizes = _sizes(section)
    rows = [row for axes in _axes(section) for row in itertools.product(*(axes[size] for size in sizes))]
    return Operator(
        key=f"{section.name}+{dtype}" if dtype else section.name,
        implementation=_implementation(section),
        arguments=tuple(_argument(name, each, dtype) for name, each in section.args.items()),
        shapes=tuple(dict(zip(sizes, row, strict=True)) for row in dict.fromkeys(rows)) or usual_shapes(sizes),
        dtype=dtype,
        ports={target: _implementation(port) for target, port in section.ports.items()},
        formulas=section.reference if isinstance(section.reference, dict) else {},
        function=section.reference if isinstance(section.reference, str) else None,
        seed=section.seed,
        rtol=section.rtol,
        atol=section.atol,
        sum_of=section.sum_of,
    )


def _implementation(section: ImplementationSection) -> Implementation:
    launch = dict(section.launch) if section.launch else {}
    fields = {name: getattr(section, name) for name in ("source", "kernel", "options", "language")}
    return Implementation(
        **fields,
        **{name: text for name, text in launch.items() if text},
        constants={name: value for name, value in section.constants.items() if isinstance(value, str)},
        texts={name: value.text for name, value in section.constants.items() if not isinstance(value, str)},
        order=section.args if isinstance(section, PortSection) else None,
    )


def _argument(name: str, section: ArgumentSection, generic: str | None) -> Argument:
    if section.literal:
        return Argument(name, "literal", value=section.literal)
    role: Role = (section.role or "in") if section.shape else "scalar"
    value = section.value or (None if section.shape else name)
    dtype = generic if section.dtype == "T" else section.dtype
    return Argument(name, role, str(dtype), section.shape or "", section.layout, value, section.range, section.c_type)
