"""Steps that several commands share."""

import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from portfarm import __version__, cache, history, log, output, report
from portfarm.build.base_commit import add_base_bundles
from portfarm.build.bundle import SUFFIX, read_bundle, unpack
from portfarm.build.defines import with_differences
from portfarm.build.farm import BuildOptions, build_bundles
from portfarm.errors import PortfarmError, UsageError
from portfarm.incremental.store import Store, chosen_store
from portfarm.jobs import Job, unserved
from portfarm.lanes import LANES, Hardware
from portfarm.model.results import Port, Result, Run
from portfarm.run.plan import DEFAULT_TIMEOUT, RunOptions
from portfarm.run.station import well_cards


@dataclass(frozen=True)
class Sitting:
    """One command's claim on its output folder, and its scratch space."""

    out: Path
    scratch: Path
    started: str
    clock: float
    store: Store | None = None

    def record(
        self, results: Sequence[Result], ports: Sequence[Port], bundles: Sequence[Path], *, strict: bool = False
    ) -> Run:
        commits = {read_bundle(folder).commit for folder in bundles}
        lanes = list(LANES)
        return Run(
            tuple(sorted(results, key=lambda result: (result.project, lanes.index(result.lane), result.variant))),
            with_differences(ports),
            self.started,
            time.monotonic() - self.clock,
            __version__,
            commits.pop() if len(commits) == 1 else None,
            strict,
        )


@contextmanager
def sitting(out: Path, *, keep_bundles: bool = False, cached: bool = False) -> Iterator[Sitting]:
    started, clock = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic()
    with output.claim(out, keep_bundles=keep_bundles) as claimed, cache.workspace() as scratch:
        store = chosen_store() if cached else None
        try:
            yield Sitting(claimed, scratch, started, clock, store)
        finally:
            if store:
                store.trim()


def sitting_for(args: Namespace, *, keep_bundles: bool = False) -> AbstractContextManager[Sitting]:
    """A command's first step, so that no mistake after it leaves the last run's report standing."""
    if any(folder.resolve() == args.out.resolve() for folder in getattr(args, "baseline_from", ())):
        raise UsageError("--baseline-from must be another folder than --out, which is cleared")
    output.check_spares(args.out, [getattr(args, "history", None)])
    return sitting(args.out, keep_bundles=keep_bundles, cached=getattr(args, "cache", False))


def run_options(args: Namespace) -> RunOptions:
    check_history(args)
    for folder in args.baseline_from:
        report.read(folder)
    return RunOptions(
        executor=args.executor,
        jobs=args.jobs,
        required=bool(args.lanes),
        keyword=args.keyword,
        cases=tuple(args.cases),
        benchmarks=args.benchmarks,
        timeout=args.timeout or DEFAULT_TIMEOUT,
        history=args.history,
        accept=args.accept,
        baseline_from=tuple(args.baseline_from),
        checks=args.checks,
    )


def check_history(args: Namespace) -> None:
    if args.record and args.history is None:
        raise UsageError("--record needs --history")


def with_cards(jobs: Sequence[Job], *, required: bool) -> tuple[list[Job], list[Result]]:
    """The jobs whose lanes have a card here or need none, and a result for each of the others."""
    served, others = [], []
    for job in jobs:
        try:
            if isinstance(job.lane.runs_on, Hardware):
                well_cards(job.lane.runs_on)
            served.append(job)
        except PortfarmError as error:
            others.append(unserved(job.project.name, job.lane, job.variant, error, required=required))
    return served, others


def build(jobs: Sequence[Job], scratch: Path, options: BuildOptions, base: str | None = None) -> list[Path]:
    folders = build_bundles(jobs, scratch / "build", options)
    if base:
        add_base_bundles(jobs, folders, base, scratch / "base", options)
    return folders


def open_bundles(paths: Sequence[Path], scratch: Path, lanes: Sequence[str] = ()) -> list[Path]:
    """Unpack the bundles at `paths`; only those of `lanes`, if it names any."""
    archives: dict[Path, None] = {}
    for path in paths:
        found = (
            [path] if path.is_file() else [*path.glob(f"*{SUFFIX}"), *output.bundles_folder(path).glob(f"*{SUFFIX}")]
        )
        if not found:
            raise UsageError(f"{path}: there is no bundle here; `portfarm build` makes them")
        archives |= dict.fromkeys(sorted(archive.resolve() for archive in found))
    folders: dict[tuple[str, str, str], Path] = {}
    for number, archive in enumerate(archives):
        folder = scratch / f"bundle{number}"
        unpack(archive, folder)
        port = read_bundle(folder).port
        if port.lane not in LANES:
            raise UsageError(f"{archive} is for the lane {port.lane}, which this Portfarm lacks; upgrade Portfarm")
        if (not lanes or port.lane in lanes) and folders.setdefault(port.identity, folder) != folder:
            raise UsageError(f"{archive} is a second bundle of {port.project} for {port.lane}")
    # The first bundle of the baseline lane is the baseline, so its default toolchain goes first.
    return [folders[key] for key in sorted(folders, key=lambda key: key[2] not in ("", LANES[key[1]].toolchains[0]))]


def conclude(run: Run, out: Path, past: Path | None = None, *, record: bool = False) -> int:
    """Publish `run`, and give its exit code."""
    report.publish(run, out, past)
    if record and past:
        history.append(past, run)
    report.print_table(run)
    report.announce(run, out)
    log.info(f"the report is {out / 'index.html'}")
    return run.exit_code
