"""Load: from a path to projects, and from a project to a private copy of its source."""

import os
from pathlib import Path

MANIFEST_NAMES = ("portfarm.yaml", "portfarm.yml")


def usual_path() -> Path:
    """What a command takes if it is given no PATH."""
    is_project = any(map(os.path.isfile, MANIFEST_NAMES)) and not os.path.isdir("projects")
    return Path() if is_project else Path("projects")
