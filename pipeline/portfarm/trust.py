"""What a manifest may have Portfarm itself read or fetch. Executors confine only the project's commands."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from portfarm import git
from portfarm.errors import ProjectError
from portfarm.files import stays_in
from portfarm.model.project import Data, Project

VARIABLE = "PORTFARM_UNTRUSTED"
_ALLOW = "PORTFARM_ALLOW"
_KERNELS = (Path("/proc"), Path("/sys"))


def withheld() -> bool:
    """Whether the projects are strangers'."""
    return os.environ.get(VARIABLE, "").lower() not in ("", "0", "false", "no")


def home_of(project: Project, folder: Path) -> Path:
    """How far an untrusted project reaches from its source `folder`."""
    home = _home(project)
    return home if folder.is_relative_to(home) else folder


def check_project(project: Project) -> None:
    source, home = project.source, _home(project)
    patches = [*project.size_patches, *(patch for options in project.options.values() for patch in options.patches)]
    for path in filter(None, (source.path, *patches)):
        check_path(path, home)
    if source.git and os.path.exists(project.folder / source.git):
        check_path(project.folder / source.git, home)
    elif source.git:
        check_address(source.git)
    check_data(project.data.values(), home)


def check_data(data: Iterable[Data], home: Path | None = None) -> None:
    for each in data:
        if each.path:
            path = each.path.expanduser()
            check_path(path, home)
            if os.path.isdir(path / ".git"):
                check_path(path / ".git", home)


def check_path(path: Path, home: Path | None) -> None:
    check_not_kernels(path)
    if not withheld():
        return
    # git's own folder may hold the token that fetched the checkout.
    at_home = home and stays_in(path, home) and ".git" not in path.resolve().parts
    if not (at_home or any(stays_in(path, Path(each)) for each in _allowed() if each.startswith("/"))):
        raise _refusal(f"{path} is out of the project's reach")


def check_not_kernels(path: Path) -> None:
    """These show every process's environment as plain files."""
    real = Path(os.path.realpath(path))
    if any(real.is_relative_to(folder) or folder.is_relative_to(real) for folder in _KERNELS):
        raise ProjectError(f"{path} holds the kernel's own files, which no project may read")


def check_address(address: str) -> None:
    """Of a download, a git repository or an image."""
    starts = (each.rstrip("/") for each in _allowed())
    climbs = re.search(r"(?i)(\.|%2e){2}", address)
    if withheld() and (climbs or not any(f"{address}/".startswith(f"{start}/") for start in starts if start)):
        raise _refusal(f"{address.partition('?')[0]} is not fetched")


def _home(project: Project) -> Path:
    return git.checkout_of(project.folder) or project.folder


def _allowed() -> list[str]:
    return [each.strip() for each in os.environ.get(_ALLOW, "").split(",") if each.strip()]


def _refusal(what: str) -> ProjectError:
    return ProjectError(f"{what}, as {VARIABLE} is set and {_ALLOW} does not list it")
