"""What a script is told of a Triton or TileLang kernel: how each trial calls it."""

import ast
import importlib.util
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from portfarm.model.operator import Argument, Language, Operator
from portfarm.operators.trials import Trial, Triple, trials

TITLES = {"triton": "Triton", "tilelang": "TileLang"}
FILE = "request"
GAP = "Portfarm cannot serve this kernel: "
"""Starts a script's last line where the kernel may be sound."""


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    place: int
    """Among the trial's values."""


@dataclass(frozen=True)
class TypeName:
    dtype: str


@dataclass(frozen=True)
class Call:
    label: str
    grid: Triple
    sizes: Mapping[str, int]
    arguments: tuple[object, ...]
    """In the kernel's order: each a Tensor, a number or a literal's value."""
    constants: Mapping[str, object]
    """Each a number, a string or a TypeName."""


@dataclass(frozen=True)
class Request:
    source: str
    kernel: str
    arch: str
    emulated: bool
    calls: tuple[Call, ...]

    @property
    def is_for_amd(self) -> bool:
        return self.arch.startswith("gfx")


def absence(language: Language) -> str | None:
    """What to say if Portfarm's Python lacks the extra."""
    if importlib.util.find_spec(language):
        return None
    return f"{TITLES[language]} is not installed; in Portfarm's checkout, run: pip install '.[{language}]'"


def write_request(operator: Operator, arch: str, path: Path, *, emulated: bool) -> None:
    """It goes to a script on this same Python, and never the other way."""
    code, calls = operator.implementation, tuple(map(_call, trials(operator)))
    path.write_bytes(pickle.dumps(Request(code.source, code.kernel, arch, emulated, calls)))


def read_request(path: str) -> Request:
    request: Request = pickle.loads(Path(path).read_bytes())
    return request


def _call(trial: Trial) -> Call:
    code = trial.operator.implementation
    numbers = trial.constants(code)
    constants = {name: numbers.get(name, TypeName(str(trial.operator.dtype))) for name in code.constants}
    arguments = tuple(_passed(argument, trial) for argument in trial.operator.taken)
    return Call(trial.label, trial.launch(code).grid, dict(trial.sizes), arguments, {**constants, **code.texts})


def _passed(argument: Argument, trial: Trial) -> object:
    from portfarm.operators import tensors  # NumPy is slow to import.

    if argument.role == "literal":
        return ast.literal_eval(str(argument.value))
    place, value = next((place, each) for place, each in enumerate(trial.values) if each.argument == argument)
    if argument.is_tensor:
        return Tensor(argument.name, argument.dtype, value.stored_shape, place)
    number = tensors.decode(tensors.initial(trial, value), argument.dtype).item()
    return bool(number) if argument.dtype == "bool" else number
