"""`portfarm report`: the views of a run, again."""

from argparse import Namespace

from portfarm import output, report
from portfarm.commands import steps


def main(args: Namespace) -> int:
    steps.check_history(args)
    report.read(args.out)  # Nothing is made in a folder that holds no run.
    with output.hold(args.out):
        return steps.conclude(report.read(args.out), args.out, args.history, record=args.record)
