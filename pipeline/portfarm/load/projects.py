"""The projects that the command line's paths name."""

from collections.abc import Sequence
from pathlib import Path

from portfarm import git, trust
from portfarm.errors import UsageError
from portfarm.load import MANIFEST_NAMES
from portfarm.load.manifest import read_manifest
from portfarm.load.selection import MAKEFILES
from portfarm.model.project import Project, Source

_BUILD_FILES = ("CMakeLists.txt", *MAKEFILES)


def load_projects(paths: Sequence[Path]) -> tuple[Project, ...]:
    """Each path is a project's folder, its manifest, or a folder of projects."""
    projects: dict[str, Project] = {}
    for project in (project for path in paths for project in _projects_at(path)):
        other = projects.setdefault(project.name, project)
        if other != project:
            raise UsageError(
                f"{other.folder} and {project.folder} are both called '{project.name}'; "
                "give one another `name` in its portfarm.yaml"
            )
    return tuple(projects.values())


def _projects_at(path: Path) -> list[Project]:
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
        return [read_manifest(path)]
    if not path.is_dir():
        problem = "is a file; name the folder that holds it" if path.exists() else "there is no such folder"
        raise UsageError(f"{path}: {problem}")
    if _manifest_in(path) or _holds_a_build(path):
        return [_project_in(path)]
    children = sorted(child for child in path.iterdir() if child.is_dir() and not child.name.startswith("."))
    if any(map(_manifest_in, children)):
        return [_project_in(child, path) for child in children if _manifest_in(child) or _holds_a_build(child)]
    if not any(path.rglob("*.cu")):
        raise UsageError(f"{path}: has no portfarm.yaml, CMakeLists.txt, Makefile or .cu file")
    return [_project_in(path)]


def _manifest_in(folder: Path) -> Path | None:
    """One that is nearly named right is refused, as the project would otherwise run without its cases."""
    found = next((folder / name for name in MANIFEST_NAMES if (folder / name).is_file()), None)
    misnamed = (path for path in folder.glob("[Pp]*.*") if path.name.lower().removesuffix(".txt") in MANIFEST_NAMES)
    if not found and (path := next(misnamed, None)):
        raise UsageError(f"{path}: rename it to {MANIFEST_NAMES[0]}")
    return found


def _holds_a_build(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _BUILD_FILES) or any(folder.glob("*.cu"))


def _project_in(folder: Path, named: Path | None = None) -> Project:
    """`named` is the folder of projects that holds it."""
    manifest, named = _manifest_in(folder), (named or folder).resolve()
    for path in filter(None, (folder, manifest)):
        trust.check_path(path, git.checkout_of(named) or named)
    if manifest:
        return read_manifest(manifest)
    folder = folder.resolve()
    return Project(folder.name.encode(errors="replace").decode(), folder, Source(folder))
