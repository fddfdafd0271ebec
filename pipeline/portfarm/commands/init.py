"""`portfarm init`: a starter manifest and workflow. It overwrites nothing."""

import os
import re
import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from portfarm import baseline, git, log
from portfarm.draft import draft_manifest
from portfarm.errors import UsageError
from portfarm.jobs import check_names
from portfarm.lanes import BASELINE, EMULATED_BASELINE, LANES
from portfarm.load import MANIFEST_NAMES
from portfarm.load.projects import load_projects
from portfarm.model.project import Project, Source
from portfarm.shards import caller
from portfarm.shards.home import Home, find_home


def main(args: Namespace) -> int:
    folder: Path = args.path.resolve()
    if not folder.is_dir():
        raise UsageError(f"{args.path}: there is no such folder")
    check_names(args.lanes)
    home = find_home(args.repository, args.install)
    top = git.checkout_of(folder) or folder
    files: dict[Path, str] = {}
    notes: list[str] = []
    if manifests := [path for name in MANIFEST_NAMES for path in (*folder.glob(name), *folder.glob(f"*/{name}"))]:
        projects = load_projects([folder])
    else:
        projects = (Project(folder.name, folder, Source(folder)),)
    if any(project.manifest for project in projects):
        log.info(f"kept {', '.join(map(str, manifests))}")
    else:
        files[folder / MANIFEST_NAMES[0]], notes = draft_manifest(folder, _targets(args.lanes) or projects[0].targets)
    lanes = list(dict.fromkeys(args.lanes)) or _lanes(projects)
    branch = _default_branch(top)
    workflows = caller.workflow_files(home, str(folder.relative_to(top)), lanes, branch or "main")
    if not os.path.lexists(top / caller.FOLDER / caller.CALLER):
        files |= {top / caller.FOLDER / name: text for name, text in workflows.items()}
        notes += _workflow_notes(home, top, branch, lanes)
    else:
        log.info(f"kept {top / caller.FOLDER / caller.CALLER}; see that its `paths` include {folder.relative_to(top)}")
    for path, text in files.items():
        _create(path, text)
    notes += _baseline_notes(projects, lanes)
    if (top / ".git").exists() and not git.ask_git(folder, "check-ignore", "reports/index.html"):
        notes.append("Add reports/ to .gitignore, as a run publishes there.")
    lines = ["Left for you:", *(f"- {note}" for note in notes)] if notes else ["All is set."]
    print(log.printable("\n".join([*lines, f"To try it here: portfarm run {shlex.quote(str(args.path))}"])))
    return 0


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path):
            log.info(f"kept {path}")
            return
        with path.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from error
    log.info(f"wrote {path}")


def _targets(lanes: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([BASELINE.target, *(LANES[name].target for name in lanes)])) if lanes else []


def _lanes(projects: Sequence[Project]) -> list[str]:
    """Each target's own cards and emulator, for the targets that all the projects have."""
    targets = set.intersection(*(set(project.targets) for project in projects))
    lanes = [lane.name for lane in LANES.values() if lane.target in targets and lane.arch_of == lane.target]
    if not lanes:
        raise UsageError("these projects have no target in common, so one workflow cannot test them; name just one")
    return lanes


def _default_branch(top: Path) -> str:
    if not (top / ".git").exists():
        return ""
    remote = git.ask_git(top, "symbolic-ref", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    usual = (name for name in ("main", "master") if git.ask_git(top, "rev-parse", "--verify", f"refs/heads/{name}"))
    return remote or next(usual, "") or git.ask_git(top, "branch", "--show-current")


def _workflow_notes(home: Home, top: Path, branch: str, lanes: Sequence[str]) -> Iterator[str]:
    if home.repository is None:
        yield (
            "Could not work out which GitHub repository holds Portfarm, so its reusable workflows are copied here. "
            "--repository names one to call instead."
        )
    elif not re.fullmatch(r"[0-9a-f]{40}", home.repository[1]):
        yield f"'{home.repository[1]}' can move; a full commit hash would pin the workflows."
    if home.install is None:
        yield (
            f"Could not work out what to install: set the repository's variable {caller.INSTALL_VARIABLE} to a pip "
            "requirement for Portfarm, such as git+https://HOST/OWNER/NAME@COMMIT or the path of a wheel that you "
            "commit. The workflow fails until then."
        )
    if not branch:
        yield f"Could not work out the default branch of {top}; the workflow takes it for main."
    if hardware := [name for name in lanes if not LANES[name].emulated]:
        yield (
            f"Add self-hosted runners with the labels {', '.join(hardware)}, or drop those lanes from the workflow: "
            "each merge would wait a day for them."
        )


def _baseline_notes(projects: Sequence[Project], lanes: Sequence[str]) -> Iterator[str]:
    if unrecorded := [
        project.name for project in projects if not baseline.recorded_cases(project.sizes[-1].records_in)
    ]:
        without = "has nothing to compare with, and fails"
        if EMULATED_BASELINE.name in lanes:
            without = f"is compared with the original on {EMULATED_BASELINE.name}"
        yield (
            f"No baseline is recorded for {', '.join(unrecorded)}, so a pull request {without}. "
            "`portfarm baseline` records one to commit, on a machine with the card."
        )
