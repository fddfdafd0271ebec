"""`portfarm baseline`: runs the original on a GPU, and stores what it gave beside each project."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from portfarm import baseline, git, log, output
from portfarm.build.bundle import read_bundle
from portfarm.build.farm import BuildOptions
from portfarm.commands import steps
from portfarm.errors import UsageError
from portfarm.files import slug, stays_in, walk
from portfarm.jobs import plan_jobs
from portfarm.lanes import BASELINE
from portfarm.load.projects import load_projects
from portfarm.model.project import Project
from portfarm.model.results import Result
from portfarm.model.status import Status
from portfarm.run.farm import run_bundles
from portfarm.run.plan import DEFAULT_TIMEOUT, RunOptions
from portfarm.run.station import with_data


def main(args: Namespace) -> int:
    options = RunOptions(
        args.executor,
        args.jobs,
        required=True,
        keyword=args.keyword,
        cases=tuple(args.cases),
        benchmarks=False,
        timeout=args.timeout or DEFAULT_TIMEOUT,
    )
    with steps.sitting_for(args, keep_bundles=True) as here:
        loaded = load_projects(args.paths)
        projects = {size.name: size for project in loaded for size in project.sizes}
        for project in projects.values():
            _check_room(project)
        unserved: list[Result] = []
        if args.bundles:
            folders = _bundles_of(projects, args.bundles, here.scratch)
        else:
            jobs = plan_jobs(loaded, [BASELINE.name], args.toolchains)
            jobs, unserved = steps.with_cards(jobs, required=True)
            building = BuildOptions(args.executor, args.jobs, required=True, store=here.store)
            folders = steps.build(jobs, here.scratch, building)
        outcome = run_bundles(folders, here.out, here.scratch, options)
        # The first toolchain's bundle is the one that ran as the baseline.
        for name, folder in {read_bundle(folder).port.project: folder for folder in reversed(folders)}.items():
            _store(projects[name], folder, outcome.results, here.out)
        return steps.conclude(here.record([*unserved, *outcome.results], outcome.ports, folders), here.out)


def _check_room(project: Project) -> None:
    folder = project.records_in / baseline.FOLDER
    if not stays_in(folder, git.checkout_of(project.folder) or project.folder):
        raise UsageError(f"{folder} is a link that leads out of the project, and the baseline would go there")
    if folder.exists() and not baseline.recorded_cases(project.records_in) and (folder.is_file() or walk(folder)):
        raise UsageError(
            f"{folder} is the project's own, and the baseline would go there; "
            "put a portfarm.yaml in another folder, with `source` naming this project"
        )


def _bundles_of(projects: dict[str, Project], path: Path, scratch: Path) -> list[Path]:
    names = {
        folder: read_bundle(folder).port.project for folder in steps.open_bundles([path], scratch, [BASELINE.name])
    }
    if absent := sorted(set(projects) - set(names.values())):
        raise UsageError(f"{path} has no {BASELINE.name} bundle of {', '.join(absent)}")
    return [folder for folder, name in names.items() if name in projects]


def _store(project: Project, folder: Path, results: Sequence[Result], out: Path) -> None:
    """A case that failed is not recorded, and keeps any recording that it had."""
    bundle = read_bundle(folder)
    sound = {
        result.case
        for result in results
        if (result.project, result.lane, result.variant) == bundle.port.identity
        and result.status in (Status.PASSED, Status.UNVERIFIED, Status.SKIPPED)
    }
    recorded = 0
    bundle = with_data(folder, bundle) if sound & {case.name for case in bundle.cases} else bundle
    for case in (case for case in bundle.cases if case.name in sound):
        fresh = baseline.lookup(output.baselines_folder(out) / slug(project.name), case.name, bundle.inputs(case))
        if isinstance(fresh, baseline.Baseline):
            baseline.record(project.records_in, case, bundle.inputs(case), fresh.lane, fresh.runs)
            recorded += 1
    if recorded and not bundle.unbuilt:
        baseline.prune(project.records_in, [case.name for case in bundle.cases])
    log.info(f"recorded {recorded} of {len(bundle.cases)} cases in {project.records_in / baseline.FOLDER}")
