"""Imports a user's Python file."""

import importlib.util
import sys
from pathlib import Path
from typing import Any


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
