"""`portfarm build` and `portfarm test` as jobs of a plan, which then settles their options."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from portfarm import log, report
from portfarm.errors import FarmError, UsageError
from portfarm.lanes import BASELINE, EMULATED_BASELINE
from portfarm.load import usual_path
from portfarm.model.results import Run
from portfarm.model.status import Status
from portfarm.shards.plan import FarmPlan, load_plan
from portfarm.shards.receipts import Lost, collect, job_folders, write_receipt
from portfarm.shards.split import Share
from portfarm.spelling import suggest


@dataclass(frozen=True)
class Part:
    plan: FarmPlan
    job: str
    args: Namespace
    """The command's own, with the plan's settings."""
    share: Share | None = None

    @property
    def family_size(self) -> int:
        return sum(lane.benchmarks for lane in self.plan.lanes)

    def conclude(self, run: Run, bundles: Sequence[Path], out: Path) -> int:
        """Only `portfarm merge` speaks to the CI service, and only it can tell that nothing ran at all."""
        write_receipt(self.plan, self.job, bundles, out)
        report.publish(run, out)
        if any(result.executed or result.status not in (Status.PASSED, Status.SKIPPED) for result in run.results):
            report.print_table(run)
        log.info(f"{self.job} has reported in {out}")
        idle = run.exit_code == FarmError.exit_code and all(result.status != Status.ERROR for result in run.results)
        return 0 if idle else run.exit_code


def build_part(args: Namespace) -> Part | None:
    if args.plan is None:
        return None
    _refuse({"PATH": args.paths != [usual_path()], "--toolchains": args.toolchains, "--base": args.base}, args)
    plan = load_plan(args.plan)
    lane = next((lane for lane in plan.lanes if args.lanes == [lane.name]), None)
    if lane is None:
        raise UsageError(f"with --plan, --lanes names one of {', '.join(lane.name for lane in plan.lanes)}")
    settings = {"paths": plan.paths, "toolchains": plan.toolchains, "base": plan.base, "accept": plan.accept}
    return Part(plan, lane.build, Namespace(**vars(args) | settings))


def shard_part(args: Namespace) -> Part | None:
    if args.plan is None and args.shard is None:
        return None
    if args.plan is None or args.shard is None:
        raise UsageError("--plan and --shard go together")
    selection = {"--lanes": args.lanes, "-k": args.keyword, "--case": args.cases}
    _refuse(selection | {"--no-benchmarks": not args.benchmarks, "--record": args.record}, args)
    plan = load_plan(args.plan)
    lanes = {shard: lane for lane in plan.lanes for shard in lane.shards}
    if args.shard not in lanes:
        raise UsageError(f"{args.plan} has no shard '{args.shard}'; {suggest(args.shard, lanes)}")
    lane = lanes[args.shard]
    baselines = _baseline_folders(plan, args.baseline_from) if lane.name != BASELINE.name else []
    settings: dict[str, object] = {"lanes": [lane.name], "accept": plan.accept, "baseline_from": baselines}
    if lane.name == EMULATED_BASELINE.name:  # Only the merge can tell whether a port was compared with it.
        settings["strict"] = False
    return Part(plan, args.shard, Namespace(**vars(args) | settings), lane.shards[args.shard])


def _refuse(given: dict[str, object], args: Namespace) -> None:
    if clashes := [option for option, value in (given | {"--accept": args.accept}).items() if value]:
        raise UsageError(f"--plan settles what this job does, so it cannot take {', '.join(clashes)}")


def _baseline_folders(plan: FarmPlan, paths: Sequence[Path]) -> list[Path]:
    """Of the baseline lane's shards that reported for this plan."""
    jobs = collect(plan, job_folders(paths))
    folders = []
    for name in (name for lane in plan.lanes if lane.name == BASELINE.name for name in lane.shards):
        job = jobs[name]
        if isinstance(job, Lost):
            log.warn(f"the shard {name} {job.why}, so the recorded baseline stands in for it")
        else:
            folders.append(job.folder)
    return folders
