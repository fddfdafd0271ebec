"""Makes a target's tree."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm.build import pytorch, systems
from portfarm.lanes import BASELINE, LANES, TARGETS
from portfarm.load.snapshot import Snapshot
from portfarm.model.findings import Finding
from portfarm.model.project import Project
from portfarm.operators.driver import operators_of
from portfarm.patch.apply import apply_patches
from portfarm.targets.base import Recipe


@dataclass(frozen=True)
class Converted:
    tree: Path
    subdir: str
    """The folder to build, relative to `tree`."""
    findings: tuple[Finding, ...]


def convert(project: Project, snapshot: Snapshot, target: str, executor: str, tree: Path, log: Path) -> Converted:
    options = project.options_for(target)
    others = {snapshot.root / snapshot.base / subdir for subdir in project.unseen_by(target, BASELINE.target)}
    shutil.copytree(snapshot.root, tree, ignore=lambda at, names: [name for name in names if Path(at, name) in others])
    subdir = Path(snapshot.base, options.subdir or project.source.subdir)
    converts = is_converted(project, snapshot, target)
    findings = (
        TARGETS[target].convert(tree, options, executor, log, _recipe(project, target, subdir)) if converts else ()
    )
    return Converted(tree, str(subdir), named_for_user(findings, snapshot))


def _recipe(project: Project, target: str, subdir: Path) -> Recipe:
    lanes = [project.options_on(lane.name) for lane in LANES.values() if lane.target == target]
    ways = tuple(each for number, each in enumerate(lanes) if each not in lanes[:number])
    return Recipe(str(subdir), ways, tuple(operators_of(project)))


def is_converted(project: Project, snapshot: Snapshot, target: str) -> bool:
    """By Portfarm. PyTorch converts its extensions itself."""
    found = systems.detect(snapshot.root / snapshot.base / project.source.subdir)
    builds = (project.options_on(lane.name).build or found for lane in LANES.values() if lane.target == target)
    return project.options_for(target).is_converted and pytorch.SYSTEM not in builds


def patch(project: Project, snapshot: Snapshot, target: str, converted: Converted) -> None:
    apply_patches(project.options_for(target).patches, converted.tree / snapshot.base, converted.tree)


def named_for_user(findings: tuple[Finding, ...], snapshot: Snapshot) -> tuple[Finding, ...]:
    return tuple(replace(finding, file=snapshot.name_of(finding.file)) for finding in findings)
