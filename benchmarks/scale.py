"""How a run's time and memory grow with its projects and its cases.

    python benchmarks/scale.py [--projects 10] [--cases 100] [-j N]

It runs each number, and then ten times that, so `--cases 1000` ends in 10,000.
Builds and cases are shell commands that do next to nothing, so that all of the time is Portfarm's. The memory is the
most that Portfarm and all of its processes were seen to hold together.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from incremental import LANES, begin, command_line, timed

LAUNCH = """echo '{"event": "launch", "kernel": "k", "count": 1}' >>"$PORTFARM_TRACE" """


def write_projects(top: Path, projects: int, cases: int) -> None:
    for number in range(projects):
        listed = [{"name": f"c{case}", "run": f"{LAUNCH}; echo sum {case}"} for case in range(cases)]
        (top / f"p{number}").mkdir(parents=True)
        (top / f"p{number}/portfarm.yaml").write_text(json.dumps({"build": "true", "cases": listed}, indent=1))


def resident(pid: str, parents_command: bytes = b"") -> int:
    """Bytes, of a process and its descendants. A page that they share counts for each."""
    with suppress(OSError):
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        # Between vfork and exec, a child shows all of its parent's memory as its own.
        own = 0 if command == parents_command else pages * os.sysconf("SC_PAGE_SIZE")
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(resident(child, command) for each in lists for child in each.read_text().split())
    return 0


def measure(projects: int, cases: int, options: argparse.Namespace, beside: tuple[float, float] | None = None):
    with tempfile.TemporaryDirectory() as name, open(f"{name}/log", "w+") as log:
        scratch, peaks = Path(name), [0]
        write_projects(scratch / "projects", projects, cases)
        work = (f"--lanes={options.lanes}", f"-j{options.jobs}", f"--out={scratch / 'out'}")
        argv, env = command_line(scratch, "run", scratch / "projects", *work)

        def run() -> None:
            with subprocess.Popen(argv, env=env, stdout=log, stderr=log) as process:
                while process.poll() is None:
                    peaks.append(resident(str(process.pid)))
                    time.sleep(0.1)
            if process.returncode:
                sys.exit(Path(log.name).read_text()[-4000:])

        cold = timed(f"{projects:,} projects of {cases:,} cases", run, beside)
        timed("  unchanged, over cold", run, cold)
        results = len(json.loads((scratch / "out/results.json").read_text())["results"])
        print(f"  {results:,} results, in at most {max(peaks) / 1e6:,.0f} MB")
    return cold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--projects", type=int, default=10, help="0 leaves this part out")
    parser.add_argument("--cases", type=int, default=100, help="0 leaves this part out")
    parser.add_argument("--lanes", default="hip-emu", help=f"{LANES} compares each case with the original's")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    begin()
    if options.projects:
        measure(10 * options.projects, 1, options, measure(options.projects, 1, options))
    if options.cases:
        measure(1, 10 * options.cases, options, measure(1, options.cases, options))


if __name__ == "__main__":
    main()
