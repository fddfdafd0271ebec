"""`portfarm test`: runs bundles that were built elsewhere."""

from argparse import Namespace
from dataclasses import replace

from portfarm.build.bundle import read_bundle
from portfarm.commands import steps
from portfarm.errors import UsageError
from portfarm.jobs import check_names
from portfarm.lanes import EMULATED_BASELINE
from portfarm.run.farm import run_bundles
from portfarm.shards.parts import shard_part


def main(args: Namespace) -> int:
    with steps.sitting_for(args, keep_bundles=True) as here:
        if part := shard_part(args):
            args = part.args
        check_names(args.lanes)
        options = steps.run_options(args)
        if part:
            options = replace(options, share=part.share, family_size=part.family_size)
        bundles = steps.open_bundles(args.paths, here.scratch, args.lanes)
        present = {read_bundle(folder).port.lane for folder in bundles}
        if absent := [lane for lane in args.lanes if lane not in present]:
            raise UsageError(f"there is no bundle for {', '.join(absent)}; `portfarm build --lanes` makes them")
        reserves = []
        if args.lanes and EMULATED_BASELINE.name not in args.lanes:
            reserves = steps.open_bundles(args.paths, here.scratch / "reserve", [EMULATED_BASELINE.name])
        outcome = run_bundles(bundles, here.out, here.scratch, options, reserves, here.store)
        run = here.record(outcome.results, outcome.ports, bundles, strict=args.strict)
        if part:
            return part.conclude(run, bundles, here.out)
        return steps.conclude(run, here.out, args.history, record=args.record)
