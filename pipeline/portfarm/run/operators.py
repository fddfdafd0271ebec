"""Where a case that tests an operator parts from the others. NumPy is slow to import, so that waits until then."""

import os
from collections.abc import Sequence
from dataclasses import replace

from portfarm.build.bundle import TREE
from portfarm.model.comparison import Baseline, Stale, Verdict
from portfarm.model.observation import Observation
from portfarm.model.project import Case
from portfarm.operators.driver import OUTPUTS
from portfarm.run.plan import Plan
from portfarm.run.station import Station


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
    return judge_operator(case, station.lane.target, observed, baseline, home, is_baseline=is_baseline)


def to_record(case: Case, runs: Sequence[Observation]) -> Sequence[Observation]:
    """The baseline's `runs`, less an operator's inputs and guard zones."""
    if not case.operator or any(OUTPUTS not in run.outputs for run in runs):
        return runs
    from portfarm.operators.exchange import keep_outputs

    kept = (keep_outputs(case.operator, run.outputs[OUTPUTS], run.stderr.with_name("kept")) for run in runs)
    return [replace(run, outputs={**run.outputs, OUTPUTS: file}) for run, file in zip(runs, kept, strict=True)]
