"""The command line. A command's module is imported only when it is chosen, so that --help is quick."""

import argparse
import importlib
import math
import os
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from portfarm import __version__, log
from portfarm.errors import FarmError, PortfarmError
from portfarm.load import usual_path
from portfarm.model.checks import chosen_checks
from portfarm.startup import collector_paused

_Group = Callable[[argparse.ArgumentParser], None]
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    # A background job starts with SIGINT ignored, and that is the signal by which all of a run is stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        with collector_paused():
            command = importlib.import_module(f"portfarm.commands.{args.command}")
        code: int = command.main(args)
    except PortfarmError as error:
        log.info(f"error: {error}")
        return error.exit_code
    except OSError as error:
        log.info(f"error: {error}")
        return FarmError.exit_code
    except KeyboardInterrupt:
        log.info("interrupted")
        return _INTERRUPTED
    return code


def _names(text: str) -> list[str]:
    if names := [name.strip() for name in text.split(",") if name.strip()]:
        return names
    raise argparse.ArgumentTypeError("expected names with commas between them")


def _checks(text: str) -> tuple[str, ...]:
    try:
        return chosen_checks(_names(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _count(text: str) -> int:
    if text == "auto":
        return len(os.sched_getaffinity(0))
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a number from 1 up, or auto, not '{text}'")


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number of seconds, not '{text}'")


def _absolute(text: str) -> Path:
    return Path(text).absolute()


def _projects(parser: argparse.ArgumentParser) -> None:
    meaning = "a project's folder or manifest, or a folder of projects (default: projects, else ./portfarm.yaml)"
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="*", default=[usual_path()], help=meaning)


def _bundles(parser: argparse.ArgumentParser) -> None:
    meaning = "a bundle, or a folder that holds some, such as the --out of `portfarm build` (default: reports)"
    parser.add_argument("paths", metavar="BUNDLE", type=Path, nargs="*", default=[Path("reports")], help=meaning)


def _lanes(parser: argparse.ArgumentParser) -> None:
    meaning = "these lanes, each of which must run (default: those of the targets that this machine can serve)"
    parser.add_argument("--lanes", metavar="A,B", type=_names, action="extend", default=[], help=meaning)


def _executor(parser: argparse.ArgumentParser) -> None:
    choices = ("auto", "docker", "sandbox", "host")
    parser.add_argument("--executor", choices=choices, default="auto", help="where commands run (default: auto)")


def _out(parser: argparse.ArgumentParser) -> None:
    meaning = "where to publish (default: reports)"
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("reports"), help=meaning)


def _work(parser: argparse.ArgumentParser) -> None:
    _out(parser)
    add = parser.add_argument
    add("-j", "--jobs", metavar="N", type=_count, default="auto", help="work at once (default: one for each core)")
    add("--no-cache", dest="cache", action="store_false", help="do all the work afresh, and keep none of it")


def _toolchains(parser: argparse.ArgumentParser) -> None:
    meaning = "build with each of these that a lane takes, such as cuda-12.9,cuda-13"
    parser.add_argument("--toolchains", metavar="A,B", type=_names, action="extend", default=[], help=meaning)


def _base(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="COMMIT", help="also build this commit, to time benchmarks against")


def _selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", dest="keyword", metavar="EXPRESSION", help="only what matches in project/lane/case, as in pytest")
    add("--case", dest="cases", metavar="NAME", action="append", default=[], help="only this case or benchmark")
    add("--timeout", metavar="SECONDS", type=_seconds, help="for a case that states none (default: 300)")


def _history(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--history", metavar="DIR", type=_absolute, help="past runs, to gate and report against")


def _leave(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--accept", metavar="REASON", help="let kernels be slower, spill or work more, for this reason")


def _record(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--record", action="store_true", help="add this run to --history")


def _strict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="exit 1 if a result is unverified")


def _verdicts(parser: argparse.ArgumentParser) -> None:
    _strict(parser)
    add = parser.add_argument
    add("--no-benchmarks", dest="benchmarks", action="store_false", help="run the cases alone")
    meaning = "the bugs to look for in device code, such as all, none or no-races (default: the manifest's)"
    add("--checks", metavar="A,B", type=_checks, help=meaning)
    meaning = "the --out of another job of this run, which ran the baseline lane"
    add("--baseline-from", metavar="DIR", type=_absolute, action="append", default=[], help=meaning)


def _baseline(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bundles", metavar="DIR", type=Path, help="run these bundles instead of building here")


def _assess(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, help="also publish the findings as a report")
    parser.add_argument("--sarif", metavar="FILE", type=Path, help="also write the findings as SARIF")


def _port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", type=Path, help="a project's folder or manifest")
    parser.add_argument("--to", metavar="TARGET", default="hip", help="what to convert to (default: hip)")
    parser.add_argument("-o", "--out", metavar="DIR", type=Path, required=True, help="a new folder, or an earlier port")


def _patch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("port", metavar="DIR", type=Path, help="a tree that `portfarm port` wrote")
    parser.add_argument("--name", default="edits", help="a few words for the patch's file name")


def _report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="DIR", type=Path, nargs="?", default=Path("reports"), help="a run's --out")


def _accept(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument("lane")
    parser.add_argument("case", help="a benchmark's name, that of a case on ascend-emu, or `resources`")
    parser.add_argument("--reason", required=True)
    parser.add_argument("--history", metavar="DIR", type=Path, required=True)


def _plan(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--lanes", metavar="A,B", type=_names, action="extend", required=True, help="these lanes, all of which must run"
    )
    add("--out", metavar="FILE", type=Path, default=Path("plan.json"), help="the plan (default: plan.json)")
    add("--shards", metavar="N", type=_count, default=1, help="at most this many for each lane (default: 1)")
    add("--no-hardware", dest="hardware", action="store_false", help="only build the lanes that need a card")


def _planned(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plan", metavar="FILE", type=Path, help="work as one job of what `portfarm plan` wrote")


def _shard(parser: argparse.ArgumentParser) -> None:
    _planned(parser)
    parser.add_argument("--shard", metavar="NAME", help="which shard of --plan to run")


def _merge(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="DIR", type=Path, nargs="+", help="a job's --out, or a folder that holds some")
    add("--plan", metavar="FILE", type=Path, required=True, help="what `portfarm plan` wrote")


def _init(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", type=Path, nargs="?", default=Path(), help="the project's folder (default: this one)")
    meaning = "the workflow's lanes, such as cuda-emu,hip-emu with no card (default: each target's card and emulator)"
    add("--lanes", metavar="A,B", type=_names, action="extend", default=[], help=meaning)
    meaning = "the GitHub repository that holds Portfarm's workflows (default: where this Portfarm came from)"
    add("--repository", metavar="OWNER/NAME@COMMIT", help=meaning)
    add("--install", metavar="REQUIREMENT", help="what pip is to install Portfarm from (default: that repository)")


_COMMANDS: dict[str, tuple[str, Sequence[_Group]]] = {
    "run": (
        "convert, build, run, compare and report",
        (_projects, _lanes, _work, _executor, _toolchains, _base, _selection, _verdicts, _leave, _history, _record),
    ),
    "assess": ("list what porting a project involves, with no build", (_projects, _assess)),
    "port": ("write a port as a tree that builds without Portfarm", (_port, _executor)),
    "patch": ("save your edits to such a tree as a patch of the project", (_patch, _executor)),
    "build": (
        "convert and build bundles, to be tested elsewhere",
        (_projects, _lanes, _work, _executor, _toolchains, _base, _leave, _history, _planned),
    ),
    "test": (
        "run bundles, compare and report",
        (_bundles, _lanes, _work, _executor, _selection, _verdicts, _leave, _history, _record, _shard),
    ),
    "plan": (
        "divide a run into jobs that build and test on different machines",
        (_projects, _plan, _toolchains, _base, _leave, _history),
    ),
    "merge": ("join the reports of a plan's jobs into one", (_merge, _out, _strict, _history, _record)),
    "baseline": (
        "record the CUDA original's outputs on this machine's GPU",
        (_projects, _baseline, _work, _executor, _toolchains, _selection),
    ),
    "report": ("write a run's views again from its results.json", (_report, _history, _record)),
    "accept": ("make the latest measurement in the history the reference", (_accept,)),
    "init": ("write a starter portfarm.yaml and a GitHub workflow", (_init,)),
    "doctor": ("say which lanes and executors work here, and why the others do not", ()),
}


def _parser() -> argparse.ArgumentParser:
    description = "Ports CUDA projects, and proves each port against the CUDA baseline."
    epilog = "Exit codes: 0 green, 1 failed or blocked, 2 bad usage or manifest, 3 the farm's error or nothing ran."
    parser = argparse.ArgumentParser(prog="portfarm", description=description, epilog=epilog, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"portfarm {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (purpose, groups) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        for add_options in groups:
            add_options(command)
    return parser
