"""FILE NAME FOLDER OUTPUT...: calls a user's reference on each N.in.npz of FOLDER, and writes N.out.npz."""

import inspect
import itertools
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from portfarm.operators.scripts.loading import load


def main(file: str, name: str, folder: str, *outputs: str) -> None:
    function = load(file, name)
    parameters = inspect.signature(function).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    for number in itertools.takewhile(lambda number: Path(folder, f"{number}.in.npz").exists(), itertools.count()):
        with np.load(Path(folder, f"{number}.in.npz")) as archive:
            offered = {key.removeprefix("_"): value if value.ndim else value.item() for key, value in archive.items()}
        found = function(**{key: value for key, value in offered.items() if takes_all or key in parameters})
        if isinstance(found, Mapping):
            found = tuple(found[output] for output in outputs if output in found)
        arrays = [np.asarray(each) for each in (found if isinstance(found, tuple) else (found,))]
        if len(arrays) != len(outputs) or any(each.dtype.kind not in "biuf" for each in arrays):
            sys.exit(f"{name} must return real numbers for {', '.join(outputs)}: an array, a tuple or a dict")
        np.savez(Path(folder, f"{number}.out.npz"), *arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
