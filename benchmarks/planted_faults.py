"""Plants faults in ports, and counts how many of those that change the output turn Portfarm's run red.

    python benchmarks/planted_faults.py [--seed 1] [--faults 220] [--checks A,B] [--out DIR] [PROJECT...]

The projects default to four in projects/ and those in tests/cases. A port holds all its faults, and the variable
PLANTED turns one on. The original is not touched, and is the baseline on `cuda-emu`.

Whether a fault changes the output is decided without Portfarm's checks or comparison: the port runs bare on the
emulator, and its exit code, stdout and the files that it writes are compared byte for byte with the faultless run's.
"""

import argparse
import json
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from planting import Fault, find_faults, plant

from portfarm import emulator
from portfarm.build import bundle as bundles
from portfarm.build.compile import TREE_INSIDE
from portfarm.executors.base import Command, Limits, Mount
from portfarm.model.project import Case
from portfarm.toolchains import open_environment

ROOT = Path(__file__).parents[1]
LANES = ORIGINAL, PORT = "cuda-emu", "hip-emu"
PROJECTS = ("classic-kernels", "heat-stencil", "transformer-ops", "vision-ops")
NEVER_GREEN = {"big-shared", "missing-barrier", "overrun"}
RED = {"failed", "blocked", "error"}
CPU_SECONDS = 4
"""For a bare run. One that loops for ever has changed its output."""
TIMEOUT = 60


def portfarm(*arguments: object, out: Path) -> list[dict]:
    command = [sys.executable, "-m", "portfarm", *map(str, arguments), "-j", "1", "--out", out]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if not (out / "results.json").exists():
        raise SystemExit(ran.stderr)
    return json.loads((out / "results.json").read_text())["results"]


def build(project: Path, lane: str, faults: Sequence[Fault], work: Path) -> Path:
    """The folder of an unpacked bundle."""
    source = shutil.copytree(project, work / f"{lane}-source" / project.name, ignore=shutil.ignore_patterns("baseline"))
    plant(source, faults)
    results = portfarm("build", source, "--lanes", lane, out=work / f"{lane}-built")
    if failures := [result["message"] for result in results if result["status"] in RED]:
        raise SystemExit(f"{project.name} does not build for {lane}: {failures[0]}")
    bundles.unpack(next(work.glob(f"{lane}-built/**/*{bundles.SUFFIX}")), work / lane)
    return work / lane


def bare_output(port: Path, case: Case, number: int) -> str:
    """The exit code, and a digest of stdout and of each file that the run wrote."""
    env = open_environment("rocm-debian")
    runtime, tree = emulator.prepare(env), Mount(port / bundles.TREE, TREE_INSIDE)
    folders = (f"$top/{Path(library).parent}" for library in bundles.read_bundle(port).libraries)
    script = f"""
        top=$(mktemp -d) && cp -a {shlex.quote(env.locate(tree))}/. $top && cd $top/{shlex.quote(case.cwd)} || exit
        find $top -type f -exec touch -d @1 {{}} + && ulimit -t {CPU_SECONDS} && ulimit -f 100000
        LD_LIBRARY_PATH={":".join(["$LD_LIBRARY_PATH", *folders])} sh -ec {shlex.quote(case.run)} >stdout 2>/dev/null
        echo $?; cd $top; find . -type f -newermt @2 -exec sha256sum {{}} + | sort; rm -r $top"""
    variables = {**case.env, **runtime.run_env(env, threads=1), "PORTFARM_CHECKS": "", "PLANTED": str(number)}
    log = port.with_name("bare.log")
    log.unlink(missing_ok=True)
    env.run(Command(("sh", "-c", script), log, env=variables, mounts=(tree, runtime.mount), limits=Limits(600)))
    return log.read_text()


def judge(work: Path, trials: Sequence[tuple[int, Case]], options: Sequence[str]) -> list[dict]:
    """Portfarm's result for the port in each trial, which is a fault's number and a case."""
    cases = tuple(
        replace(case, name=f"{case.name} with {number}", env={**case.env, "PLANTED": str(number)}, timeout=TIMEOUT)
        for number, case in trials
    )
    original = bundles.read_bundle(work / ORIGINAL)
    for lane in LANES:  # The port is passed off as made from the original's sources.
        bundle = replace(bundles.read_bundle(work / lane), cases=cases, benchmarks=(), sources=original.sources)
        folder = shutil.copytree(work / lane, work / "trial", symlinks=True)
        bundles.write_bundle(bundle, folder)
        bundles.pack(folder, work / "bundles")
        shutil.rmtree(folder)
    out = Path(tempfile.mkdtemp(prefix="report-", dir=work))
    results = portfarm("test", work / "bundles", "--lanes", PORT, *options, out=out)
    by_name = {result["case"]: result for result in results if result["lane"] == PORT}
    return [by_name[case.name] for case in cases]


def try_project(
    project: Path, faults: Sequence[Fault], work: Path, options: Sequence[str]
) -> Iterator[tuple[Fault, dict | None]]:
    """Each fault with Portfarm's result, or None if it changes nothing."""
    build(project, ORIGINAL, (), work)
    port = build(project, PORT, faults, work)
    cases = bundles.read_bundle(port).cases
    sound = [bare_output(port, case, 0) for case in cases]
    for case, output, result in zip(cases, sound, judge(work, [(0, case) for case in cases], options), strict=True):
        if not output.startswith("0\n") or output != bare_output(port, case, 0) or result["status"] != "passed":
            raise SystemExit(f"with no fault, {project.name}/{case.name} must repeat itself and pass: {result}")

    def changed_cases(number: int) -> Iterator[Case]:
        return (case for case, output in zip(cases, sound, strict=True) if bare_output(port, case, number) != output)

    # One red case makes the run red, so a fault's next case runs only if it has survived so far.
    alive = {number: changed_cases(number) for number in range(1, len(faults) + 1)}
    results: dict[int, dict] = {}
    while trials := [(number, case) for number, rest in alive.items() if (case := next(rest, None))]:
        results.update(zip((number for number, _ in trials), judge(work, trials, options), strict=True))
        alive = {number: alive[number] for number, _ in trials if results[number]["status"] not in RED}
    return ((fault, results.get(number)) for number, fault in enumerate(faults, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=220)
    parser.add_argument("--checks", help="as for portfarm run")
    parser.add_argument("--out", type=Path, help="a new folder in which to keep the sources and reports")
    arguments = parser.parse_args()
    ours = [*(ROOT / "projects" / name for name in PROJECTS), *ROOT.glob("tests/cases/*/")]
    projects = arguments.projects or sorted(path for path in ours if path.name not in NEVER_GREEN)
    possible = [(project, fault) for project in projects for fault in find_faults(project)]
    chosen = random.Random(arguments.seed).sample(possible, min(arguments.faults, len(possible)))
    options = ["--checks", arguments.checks] if arguments.checks else []
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for project in projects:
            faults = [fault for owner, fault in chosen if owner == project]
            work = (arguments.out or Path(scratch)).absolute() / project.name
            for fault, result in try_project(project.resolve(), faults, work, options) if faults else ():
                outcome = result["status"] if result else "unchanged"
                counts[outcome] += 1
                said = " ".join(result["message"].split()) if result else ""
                print(f"{outcome:<10} {project.name}/{fault}\n{'':<10} {said[:300]}".rstrip(), flush=True)
    changing, red = counts.total() - counts["unchanged"], sum(counts[status] for status in RED)
    print(f"{len(chosen)} faults of {len(possible)}; {changing} change the output; {red} of those are red: {counts}")


if __name__ == "__main__":
    main()
