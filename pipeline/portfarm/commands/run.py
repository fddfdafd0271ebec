"""`portfarm run`: the whole pipeline."""

from argparse import Namespace

from portfarm.build.farm import BuildOptions
from portfarm.commands import steps
from portfarm.jobs import plan_jobs
from portfarm.load.projects import load_projects
from portfarm.run.farm import run_bundles


def main(args: Namespace) -> int:
    with steps.sitting_for(args) as here:
        options = steps.run_options(args)
        jobs = plan_jobs(load_projects(args.paths), args.lanes, args.toolchains)
        jobs, unserved = steps.with_cards(jobs, required=options.required)
        building = BuildOptions(args.executor, args.jobs, options.required, here.store)
        bundles = steps.build(jobs, here.scratch, building, args.base)
        outcome = run_bundles(bundles, here.out, here.scratch, options, store=here.store)
        run = here.record([*unserved, *outcome.results], outcome.ports, bundles, strict=args.strict)
        return steps.conclude(run, here.out, args.history, record=args.record)
