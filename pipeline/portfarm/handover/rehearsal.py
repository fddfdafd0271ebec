"""Runs a project's cases on an emulated lane, to learn the shapes and arguments that its kernels are launched with."""

import shlex
from dataclasses import replace
from pathlib import Path

from portfarm import log
from portfarm.archives import unpack_tar
from portfarm.build.bundle import read_bundle
from portfarm.build.farm import BuildOptions, build_converted
from portfarm.convert.port import Converted
from portfarm.devices.base import TRACE_VARIABLE
from portfarm.errors import PortfarmError
from portfarm.jobs import plan_jobs
from portfarm.model.project import Case, Project, Rule
from portfarm.run.bench import Bench
from portfarm.run.station import set_up

_FOLDER = "portfarm-launches"
_ARCHIVE = f"{_FOLDER}.tar"
_SECONDS = 30
"""For each case. A launch is recorded before it runs, and most long cases only repeat theirs."""
_MOST_CASES = 64


def rehearse(project: Project, converted: Converted, lane: str, executor: str, scratch: Path) -> Path:
    """The folder of what the port's runtime recorded. What fails only leaves less there."""
    recorded = scratch / "launches"
    recorded.mkdir(parents=True)
    folder = build_converted(plan_jobs([project], [lane])[0], converted, scratch / "build", BuildOptions(executor))
    bundle = read_bundle(folder)
    if bundle.failure:
        log.warn(f"its launches cannot be watched on {lane}: {bundle.failure.message}")
        return recorded
    cases = [each for each in bundle.cases if each.emulation == "runs" and f"case {each.name}" not in bundle.awaiting]
    declared, others = ([each for each in cases if bool(each.operator) == wanted] for wanted in (True, False))
    try:
        bench = Bench(set_up(folder, bundle, executor), (), _SECONDS * 4)
        with log.step(f"watching the launches of {project.name} on {lane}"):
            for number, case in enumerate([*declared, *others[:_MOST_CASES]]):
                outputs = bench.observe(_recording(case.on(lane)), scratch / f"case{number}").outputs
                if _ARCHIVE in outputs:
                    unpack_tar(outputs[_ARCHIVE], recorded / f"{number:04}")
    except PortfarmError as error:
        log.warn(f"its launches cannot all be watched on {lane}: {error}")
    return recorded


def _recording(case: Case) -> Case:
    run = shlex.join(["timeout", "-s", "KILL", str(_SECONDS), "sh", "-ec", case.run])
    script = (
        f'unset {TRACE_VARIABLE}; export PORTFARM_LAUNCHES="$PWD/{_FOLDER}"; mkdir {_FOLDER}\n'
        f"{run} || true\ntar -cf {_ARCHIVE} -C {_FOLDER} ."
    )
    return replace(case, run=script, run_on={}, timeout=None, junit=None, compare={_ARCHIVE: Rule()})
