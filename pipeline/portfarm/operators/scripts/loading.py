"""Imports a user's Python file, and lays errors to its lines."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from portfarm.operators.request import GAP


def load(file: str, name: str) -> Any:
    """What the user's `file` calls `name`. The file may import its neighbours."""
    path = Path(file).resolve()
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location("portfarm_user_code", path)
    if not (path.is_file() and spec and spec.loader):
        sys.exit(f"there is no Python file {file}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, name):
        sys.exit(f"{file} defines no {name}")
    return getattr(module, name)


class GapError(Exception):
    """The kernel may be sound, and Portfarm cannot serve it."""


def place_of(error: BaseException, file: str) -> str:
    """The innermost line of the user's code behind `error`, as FILE:LINE. `file` is the one that was loaded."""
    here, place = Path.cwd(), f"{file}:1"
    cause: BaseException | None = error
    while cause:
        lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(cause.__traceback__)]
        lines += [(cause.filename or "", cause.lineno)] if isinstance(cause, SyntaxError) else []
        for name, line in lines:
            if os.path.isabs(name) and Path(name).is_relative_to(here):
                place = f"{Path(name).relative_to(here)}:{line}"
        cause = cause.__cause__
    return place


def root_of(error: BaseException) -> BaseException:
    return root_of(error.__cause__) if error.__cause__ else error


@contextmanager
def as_compiler(file: str, label: str = "", locate: Callable[[BaseException, str], str] = place_of) -> Iterator[None]:
    """Ends the process on an exception, with a line such as a compiler prints."""
    try:
        yield
    except GapError as error:
        sys.exit(f"{GAP}{error}")
    except Exception as error:
        traceback.print_exc()
        root = root_of(error)
        said = " ".join(str(getattr(root, "error_message", None) or root).split())[:400] or type(root).__name__
        sys.exit(f"{locate(error, file)}: error: {said}{f', at {label}' if label else ''}")
