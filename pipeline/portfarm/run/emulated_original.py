"""The original under emulation: the baseline where no card has given one, and a second opinion on a port's faults."""

from dataclasses import replace
from pathlib import Path

from portfarm import baseline
from portfarm.baseline import Baseline
from portfarm.compare import examine
from portfarm.lanes import EMULATED_BASELINE
from portfarm.model.comparison import Comparison
from portfarm.model.observation import Observation
from portfarm.model.project import Case
from portfarm.model.results import Result
from portfarm.model.status import Status
from portfarm.run.bench import bench_for
from portfarm.run.once import once
from portfarm.run.plan import Item, Plan
from portfarm.run.station import Station


def emulate(plan: Plan, station: Station, case: Case, *, repeated: bool = False) -> Baseline:
    """Emulation is slow, so it runs once. `repeated` adds runs that show its spread, while its time limit lasts."""

    def measure(folder: Path) -> Baseline:
        runs: list[Observation] = list(emulate(plan, station, case).runs) if repeated else []
        limit = case.timeout or plan.options.timeout
        with bench_for(station, case.cards, plan.options.timeout, checks=plan.options.checks) as bench:
            runs.append(bench.observe(case, folder / str(len(runs))))
            while repeated and len(runs) < baseline.RUNS and sum(run.completion.seconds for run in runs) < limit:
                runs.append(bench.observe(case, folder / str(len(runs))))
        return Baseline.live(EMULATED_BASELINE.name, [_blame_memory(run) for run in runs])

    item = Item(station.bundle.port.project, EMULATED_BASELINE.name, station.bundle.port.variant, "case", case.name)
    return once(Baseline, plan.scratch / "baselines" / f"{item.key}-{int(repeated)}", measure)


def _blame_memory(run: Observation) -> Observation:
    if not run.completion.out_of_memory:
        return run
    gap = "ran out of memory under emulation, where the host holds the device's memory"
    return replace(run, trace=replace(run.trace, gaps=(*run.trace.gaps, gap)))


def is_sound(case: Case, original: Baseline) -> bool:
    health = examine(case, original.runs[0])
    return not (health.gap or health.failure)


def whose_fault(original: Baseline, message: str) -> str | None:
    """For a port in which the checks found a bug, and whose result says `message` so far."""
    trace = original.runs[0].trace
    if trace.faults:
        detail = "" if trace.faults[0] in message else f": {trace.faults[0]}"
        return f"the bug is in the original too, on {original.lane}{detail}"
    return None if trace.gaps else f"the original shows no bug on {original.lane}"


def agreeing_copies(case: Case, observed: Observation, original: Baseline | None) -> Comparison | None:
    theirs = original.runs[0].copies if original else None
    if not (original and theirs and observed.copies and is_sound(case, original)):
        return None
    from portfarm.compare.copies import agreement  # NumPy is slow to import.

    return agreement(theirs, observed.copies, original.lane)


def with_copies(result: Result, observed: Observation, original: Baseline, *, exact: bool) -> Result:
    """`result`, and where the port's copies to the host part from the original's. With `exact`, that fails it."""
    theirs = original.runs[0].copies
    if not (observed.copies and theirs) or result.status in (Status.ERROR, Status.SKIPPED):
        return result
    from portfarm.compare.copies import first_parting  # NumPy is slow to import.

    parting = first_parting(theirs, observed.copies)
    if not parting:
        return result
    if result.status not in (Status.PASSED, Status.UNVERIFIED):
        return replace(result, message=f"{result.message}\n{parting.message}")
    if parting.damning or exact:
        return replace(result, status=Status.FAILED, message=f"{parting.message}\notherwise: {result.message}")
    message = f"{result.message}\nwarning: {parting.message}"
    return replace(result, message=message, warnings=(*result.warnings, parting.message))


def beside_a_card(result: Result, *, found_bug: bool, required: bool) -> Result:
    """The emulated original's own result, where a card's baseline serves. Only a bug that it names counts as one."""
    if found_bug or result.status not in (Status.FAILED, Status.ERROR, Status.UNVERIFIED):
        return result
    message = result.message
    if result.status == Status.FAILED:
        message = f"the emulated original does not do what it did on a card: {message}"
    if not required:
        return replace(
            result, status=Status.SKIPPED, message=f"no port needs it, as a card's baseline serves; {message}"
        )
    return replace(result, status=Status.ERROR, message=message) if result.status == Status.FAILED else result
