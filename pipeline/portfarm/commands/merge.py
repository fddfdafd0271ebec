"""`portfarm merge`: one report from the jobs of a plan."""

from argparse import Namespace
from dataclasses import replace
from datetime import UTC, datetime

from portfarm.commands import steps
from portfarm.errors import UsageError
from portfarm.shards.merge import merge
from portfarm.shards.plan import load_plan
from portfarm.shards.receipts import collect, job_folders


def main(args: Namespace) -> int:
    folders = job_folders(args.paths)
    if args.out.resolve() in folders:
        raise UsageError("--out is cleared, so it must not be one of the jobs' folders")
    with steps.sitting_for(args) as here:
        steps.check_history(args)
        plan = load_plan(args.plan)
        outcome = merge(plan, collect(plan, folders), here.out)
        commits = set(plan.commits.values())
        run = replace(
            here.record(outcome.results, outcome.ports, (), strict=args.strict),
            started=plan.started,
            seconds=(datetime.now(UTC) - datetime.fromisoformat(plan.started)).total_seconds(),
            commit=commits.pop() if len(commits) == 1 else None,
        )
        return steps.conclude(run, here.out, args.history, record=args.record)
