"""Where a case that tests an operator parts from the others. NumPy is slow to import, so that waits until then."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from portfarm.build.bundle import TREE
from portfarm.errors import FarmError
from portfarm.executors.base import Mount
from portfarm.files import make_way
from portfarm.model.comparison import Baseline, Stale, Verdict
from portfarm.model.observation import Observation
from portfarm.model.operator import Operator
from portfarm.model.project import Case
from portfarm.operators import python, request
from portfarm.operators.driver import FOLDER, INPUTS, OUTPUTS
from portfarm.run.plan import Plan
from portfarm.run.station import Station


def prepare(station: Station, operator: Operator, script: str, tree: Path, cwd: str) -> tuple[str, tuple[Mount, ...]]:
    """Writes its inputs into `cwd`, of `tree`. Gives what to run there in place of `script`, and its mounts."""
    from portfarm.operators.exchange import write_inputs

    write_inputs(operator, station.lane.target, make_way(tree / cwd / INPUTS, tree))
    if not _is_interpreted(station, operator):
        return script, ()
    if why := request.absence("triton"):
        raise FarmError(why)
    own = operator.alone_on(station.lane.target)
    request.write_request(own, station.bundle.port.arch, make_way(tree / cwd / request.FILE, tree), emulated=True)
    interpreter = python.script("interpret_triton", station.env)
    files = (f"{FOLDER}/{name}" for name in (request.FILE, INPUTS, OUTPUTS))
    return f"cd .. && TRITON_INTERPRET=1 exec {shlex.join((*interpreter.argv, *files))}", interpreter.mounts


def _is_interpreted(station: Station, operator: Operator) -> bool:
    return station.lane.emulated and operator.on(station.lane.target).language == "triton"


def judge(
    plan: Plan,
    station: Station,
    case: Case,
    observed: Observation,
    baseline: Baseline | Stale | None,
    *,
    is_baseline: bool,
) -> Verdict:
    from portfarm.operators.reference import Home
    from portfarm.operators.verdict import judge_operator

    subdir = os.path.dirname(case.cwd) or "."
    home = Home(station.env, station.folder / TREE, subdir, case.timeout or plan.options.timeout)
    verdict = judge_operator(case, station.lane.target, observed, baseline, home, is_baseline=is_baseline)
    if case.operator and _is_interpreted(station, case.operator):
        note = f"Triton's interpreter ran it; its code for {station.bundle.port.arch} was compiled, and not run"
        return replace(verdict, message=f"{verdict.message}\n{note}")
    return verdict


def to_record(case: Case, runs: Sequence[Observation]) -> Sequence[Observation]:
    """The baseline's `runs`, less an operator's inputs and guard zones."""
    if not case.operator or any(OUTPUTS not in run.outputs for run in runs):
        return runs
    from portfarm.operators.exchange import keep_outputs

    kept = (keep_outputs(case.operator, run.outputs[OUTPUTS], run.stderr.with_name("kept")) for run in runs)
    return [replace(run, outputs={**run.outputs, OUTPUTS: file}) for run, file in zip(runs, kept, strict=True)]
