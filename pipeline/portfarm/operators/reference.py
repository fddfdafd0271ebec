"""What an operator's reference gives for each trial, in float64 or int64."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from portfarm import cache
from portfarm.errors import ProjectError
from portfarm.executors.base import Command, Environment, Limits, Mount
from portfarm.files import read_excerpt
from portfarm.limits import settle
from portfarm.model.operator import Operator
from portfarm.operators import formulas, python, tensors
from portfarm.operators.dtypes import DTYPES
from portfarm.operators.expressions import ExpressionError
from portfarm.operators.tensors import Array
from portfarm.operators.trials import Trial, Value, trials


@dataclass(frozen=True)
class Home:
    """Where a reference in Python runs."""

    env: Environment
    tree: Path
    subdir: str
    """The folder to build, relative to `tree`."""
    seconds: float


def expected(operator: Operator, home: Home) -> list[Mapping[str, Array]]:
    """Flat, by output, for each trial. Raises ProjectError if the reference does not work."""
    every = trials(operator)
    found = _call(operator, every, home) if operator.function else [_work_out(trial) for trial in every]
    return [
        {value.argument.name: _fitted(each[value.argument.name], value, trial) for value in trial.outputs}
        for trial, each in zip(every, found, strict=True)
    ]


def _scope(trial: Trial) -> dict[str, Any]:
    """What the kernel sees: a scalar or element has been rounded to its dtype."""
    scope: dict[str, Any] = dict(trial.sizes)
    for value in trial.values:
        if value.argument.role != "out":
            numbers = tensors.decode(tensors.initial(trial, value), value.argument.dtype)
            scope[value.argument.name] = numbers if value.argument.is_tensor else numbers.item()
    return scope


def _work_out(trial: Trial) -> Mapping[str, Any]:
    try:
        return formulas.work_out(trial.operator.formulas, _scope(trial))
    except ExpressionError as error:
        raise ProjectError(f"its reference fails at {trial.label}: {error}") from error


def _call(operator: Operator, every: Sequence[Trial], home: Home) -> list[Mapping[str, Any]]:
    file, _, name = str(operator.function).rpartition(":")
    outputs = [output.name for output in operator.outputs]
    script, env = python.script("call_reference", home.env), home.env
    with cache.workspace() as scratch:
        tree, work = Mount(home.tree, "/portfarm/tree"), Mount(scratch / "work", "/portfarm/work", writable=True)
        work.host.mkdir()
        for number, trial in enumerate(every):
            np.savez(work.host / f"{number}.in.npz", **{f"_{key}": value for key, value in _scope(trial).items()})
        command = Command(
            (*script.argv, file, name, env.locate(work), *outputs),
            stdout=scratch / "log",
            cwd=f"{env.locate(tree)}/{home.subdir}",
            mounts=(tree, work, *script.mounts),
            limits=Limits(seconds=home.seconds),
        )
        done = env.run(command)
        settle(work.host, "what its reference left", links=False)
        found: list[Mapping[str, Any]] = []
        for number, trial in enumerate(every):
            try:
                with np.load(work.host / f"{number}.out.npz") as archive:
                    found.append(dict(zip(outputs, archive.values(), strict=True)))
            except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
                said = read_excerpt(scratch / "log", 4096).strip().rpartition("\n")[2]
                why = "it ran out of time" if done.timed_out else said or f"it exited with {done.exit_code}"
                raise ProjectError(f"its reference {operator.function} fails at {trial.label}: {why}") from error
        return found


def _fitted(found: Any, value: Value, trial: Trial) -> Array:
    """Axes of length 1 may be left out or added, and nothing is broadcast."""
    name, dtype = value.argument.name, value.argument.dtype
    array = np.asarray(None if isinstance(found, tuple) else found)
    if array.dtype.kind not in "biuf" or array.squeeze().shape != tuple(side for side in value.shape if side != 1):
        gives = f"the shape {array.shape}" if array.dtype.kind in "biuf" else "no numbers"
        raise ProjectError(f"its reference gives {gives} for {name} at {trial.label}, where {value.shape} is declared")
    if DTYPES[dtype].is_float:
        # What is too large for the dtype is infinite there.
        rounded = tensors.decode(tensors.encode(array.ravel(), dtype), dtype)
        return np.where(np.isinf(rounded), rounded, array.ravel().astype(np.float64))
    if array.dtype.kind == "f" and not (np.isfinite(array) & (array == np.rint(array))).all():
        raise ProjectError(f"its reference gives values that are not whole for {name}, of {dtype}, at {trial.label}")
    whole = array.ravel().astype(np.int64) if array.dtype.kind == "f" else array.ravel()
    return tensors.decode(tensors.encode(whole, dtype), dtype)
