"""`portfarm accept`: an intended change of speed, resources or work."""

from argparse import Namespace

from portfarm import history, log


def main(args: Namespace) -> int:
    history.accept(args.history, args.project, args.lane, args.case, args.reason)
    log.info(f"the latest {args.case} of {args.project} on {args.lane} is now the reference")
    return 0
