"""`portfarm assess`: what porting involves, from the source alone. It exits 1 where hand work is needed."""

import os
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from portfarm import cache, log, report
from portfarm.assess import print_findings, sarif
from portfarm.commands import steps
from portfarm.convert.port import is_converted, named_for_user
from portfarm.files import write_atomically
from portfarm.lanes import BASELINE, LANES, TARGETS
from portfarm.load.projects import load_projects
from portfarm.load.snapshot import Snapshot, take_snapshot
from portfarm.model.findings import Finding
from portfarm.model.project import Project
from portfarm.model.results import Port, Result
from portfarm.model.status import Status
from portfarm.run.results import blocked_by_findings


def main(args: Namespace) -> int:
    with steps.sitting_for(args) if args.out else nullcontext() as here:
        ports, results = _assess_all(args)
        if here:
            report.publish(here.record(results, ports, ()), here.out)
    return int(any(result.status == Status.BLOCKED and not result.accepted for result in results))


def _assess_all(args: Namespace) -> tuple[list[Port], list[Result]]:
    projects = load_projects(args.paths)
    ports, results = [], []
    for project in projects:
        for port in _assess(project):
            print(log.printable(f"{project.name}, for {port.target}"))
            print_findings(port.findings)
            if port.patches:
                print(log.printable(f"These are of the original, before the patches {', '.join(port.patches)}"))
            ports.append(port)
            results.append(_result(project, port))
    if args.sarif:
        placed: dict[str, list[Finding]] = {project.name: [] for project in projects}
        for port in ports:
            placed[port.project] += [
                replace(each, file=os.path.normpath(Path(port.source_root or ".", each.file))) for each in port.findings
            ]
        write_atomically(args.sarif, sarif(placed))
    return ports, results


def _assess(project: Project) -> list[Port]:
    with cache.workspace() as scratch:
        snapshot = take_snapshot(project, scratch)
        ports = []
        for target in (name for name in project.targets if name != BASELINE.target):
            if is_converted(project, snapshot, target):
                ports.append(_port(project, target, snapshot))
            else:
                log.info(f"Portfarm does not convert {project.name} for {target}, so there is nothing to assess")
        return ports


def _port(project: Project, target: str, snapshot: Snapshot) -> Port:
    options = project.options_for(target)
    return Port(
        project.name,
        next(lane.name for lane in LANES.values() if lane.target == target),
        target=target,
        source_root=snapshot.place_in_checkout,
        findings=named_for_user(TARGETS[target].assess(snapshot.root, options), snapshot),
        patches=tuple(path.name for path in options.patches),
    )


def _result(project: Project, port: Port) -> Result:
    message = f"{len(port.findings)} findings; nothing was built"
    result = Result(project.name, port.lane, "assess", Status.UNVERIFIED, message, kind="port", executed=True)
    return blocked_by_findings(result, port, project.options_for(port.target).accept)
