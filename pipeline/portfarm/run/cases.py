"""One case on one lane, judged against the best baseline there is."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from portfarm import baseline, cache
from portfarm.baseline import Baseline, Stale
from portfarm.compare import examine, judge
from portfarm.errors import FarmError
from portfarm.files import slug
from portfarm.lanes import BASELINE, EMULATED_BASELINE, Lane
from portfarm.model.comparison import Comparison, Part
from portfarm.model.observation import Observation
from portfarm.model.project import STDOUT, Case
from portfarm.model.results import BaselineUsed, Result
from portfarm.model.status import Status
from portfarm.output import baselines_folder
from portfarm.run import operators
from portfarm.run.bench import STDERR_FILE, STDOUT_FILE, Bench, bench_for
from portfarm.run.emulated_original import agreeing_copies, beside_a_card, emulate, is_sound, whose_fault, with_copies
from portfarm.run.once import once
from portfarm.run.plan import Item, Plan
from portfarm.run.results import blocked_by_findings, keep, new_result, reproduction
from portfarm.run.station import Station


def run_case(plan: Plan, item: Item) -> tuple[Result, ...]:
    """Its result, and then those of the tests in its JUnit report."""
    station = plan.station(item)
    case = station.cases[item.name]
    if station.lane.emulated and case.emulation == "skipped":
        return (new_result(station.bundle, "case", case.name, Status.SKIPPED, "the manifest keeps it off emulators"),)
    if station is plan.original(item.project):
        live = _live_baseline(plan, station, case)
        return _result(plan, station, case, live.runs[0], live, is_baseline=True)
    reference = _card_baseline(plan, station, case)
    if station.lane is EMULATED_BASELINE:
        return _emulated_result(plan, station, case, reference)
    with cache.workspace() as scratch:
        with bench_for(station, case.cards, plan.options.timeout, checks=plan.options.checks) as bench:
            observed = bench.observe(case, scratch / "run")
        return _port_result(plan, station, case, observed, reference)


def _emulated_result(plan: Plan, station: Station, case: Case, card: Baseline | Stale | None) -> tuple[Result, ...]:
    own = emulate(plan, station, case)
    if not isinstance(card, Baseline):
        return _result(plan, station, case, own.runs[0], own, is_baseline=True)
    results = _result(plan, station, case, own.runs[0], card, is_baseline=False)
    found_bug = bool(own.runs[0].trace.faults)
    return tuple(beside_a_card(each, found_bug=found_bug, required=plan.options.required) for each in results)


def _port_result(
    plan: Plan, station: Station, case: Case, observed: Observation, card: Baseline | Stale | None
) -> tuple[Result, ...]:
    """The emulated original runs for a port only if there is something to learn from it."""
    twin, original = _twin(plan, station, case, EMULATED_BASELINE), None
    if twin and (observed.trace.faults or observed.copies or not isinstance(card, Baseline)):
        with suppress(FarmError):
            original = emulate(plan, *twin)
    notes: list[str | None] = []
    exact = "exact-copies" in (station.bundle.options.checks if plan.options.checks is None else plan.options.checks)
    copies = agreeing_copies(case, observed, original) if exact else None
    if not (twin and original) or isinstance(card, Baseline) or (card and not is_sound(case, original)):
        whole, *parts = _result(plan, station, case, observed, card, is_baseline=False, copies=copies)
    else:
        whole, *parts = _result(plan, station, case, observed, original, is_baseline=False, copies=copies)
        if any(each.outcome == "mismatch" for each in whole.comparisons):
            original = emulate(plan, *twin, repeated=True)
            whole, *parts = _result(plan, station, case, observed, original, is_baseline=False)
        if card:
            notes.append(f"{original.lane} stands in for the recorded baseline, which is stale: {card.reason}")
    if original and observed.trace.faults:
        notes.append(whose_fault(original, whole.message))
    if original and is_sound(case, original):
        whole = with_copies(whole, observed, original, exact=exact)
    return replace(whole, message="\n".join(filter(None, [whole.message, *notes]))), *parts


def _twin(plan: Plan, station: Station, case: Case, lane: Lane) -> tuple[Station, Case] | None:
    """The original's station and case, if `lane` does the same work in this run."""
    original = plan.original(station.bundle.port.project, lane)
    twin = original.cases.get(case.name) if original else None
    if not (original and twin and _same_work(original, twin, station, case)):
        return None
    return None if lane.emulated and twin.emulation in ("skipped", "replaced") else (original, twin)


def _card_baseline(plan: Plan, station: Station, case: Case) -> Baseline | Stale | None:
    inputs = station.bundle.inputs(case)
    project = station.bundle.port.project
    if twin := _twin(plan, station, case, BASELINE):
        # The baseline lane's own result reports a fault of the farm. A recording may still serve.
        with suppress(FarmError):
            live = _live_baseline(plan, *twin)
            if not any(run.trace.gaps for run in live.runs):
                return live
    for out in plan.options.baseline_from:
        found = baseline.lookup(baselines_folder(out) / slug(project), case.name, inputs)
        if isinstance(found, Baseline):
            return replace(found, kind="live")
    return baseline.lookup(station.folder, case.name, inputs)


def _same_work(original: Station, twin: Case, station: Station, case: Case) -> bool:
    """Bundles from different builds may meet in one `portfarm test`."""
    return original.bundle.inputs(twin).changes_since(station.bundle.inputs(case)) is None


def _live_baseline(plan: Plan, station: Station, case: Case) -> Baseline:
    def measure(folder: Path) -> Baseline:
        runs: list[Observation] = []
        with bench_for(station, case.cards, plan.options.timeout, checks=plan.options.checks) as bench:
            while len(runs) < baseline.RUNS and not (runs and examine(case, runs[-1]).failure):
                runs.append(bench.observe(case, folder / str(len(runs))))
            runs[0] = bench.sanitized(case, runs[0])
        published = baselines_folder(plan.out) / slug(project)
        baseline.record(published, case, station.bundle.inputs(case), BASELINE.name, operators.to_record(case, runs))
        return Baseline.live(BASELINE.name, runs)

    project = station.bundle.port.project
    return once(Baseline, plan.scratch / "baselines" / Item(project, "", "", "case", case.name).key, measure)


def _result(
    plan: Plan,
    station: Station,
    case: Case,
    observed: Observation,
    reference: Baseline | Stale | None,
    *,
    is_baseline: bool,
    copies: Comparison | None = None,
) -> tuple[Result, ...]:
    if case.operator:
        verdict = operators.judge(plan, station, case, observed, reference, is_baseline=is_baseline)
    else:
        with Bench(station, (), plan.options.timeout).referee(case) as referee:
            emulated = station.lane.emulated
            verdict = judge(
                case, observed, reference, is_baseline=is_baseline, emulated=emulated, referee=referee, copies=copies
            )
    message = "\n".join([verdict.message, *(f"warning: {text}" for text in observed.trace.warnings)])
    result = new_result(station.bundle, "case", case.name, verdict.status, message)
    result = with_evidence(result, case.on(station.lane.name).run, observed, plan.out)
    used = None
    if isinstance(reference, Baseline):
        stdout = None if is_baseline else keep(reference.runs[0].outputs[STDOUT], "baseline.txt", result, plan.out)
        used = BaselineUsed(reference.kind, reference.lane, reference.device, stdout)
        if reference.lane == EMULATED_BASELINE.name:
            result = replace(result, reproduce=reproduction(station.bundle, case.name, reference.lane))
    if plan.options.checks is not None:
        result = replace(result, reproduce=f"{result.reproduce} --checks {','.join(plan.options.checks) or 'none'}")
    result = replace(result, baseline=used, self_check=verdict.self_check, comparisons=verdict.comparisons)
    result = replace(result, operator=verdict.operator)
    refused = bool(observed.trace.launch_errors or observed.trace.faults)
    wrong = verdict.self_check == "fail" or any(each.outcome == "mismatch" for each in verdict.comparisons)
    wrong |= bool(verdict.operator and verdict.operator.is_wrong)
    # Nothing ties a wrong answer to a finding, so accepting the finding must not hide one.
    accept = station.bundle.accept if refused or not wrong else {}
    results = (result, *(_imported(result, part) for part in verdict.parts))
    port = station.bundle.port_behind(case.on(station.lane.name).run)
    return tuple(blocked_by_findings(each, port, accept) for each in results)


def _imported(whole: Result, part: Part) -> Result:
    """Its output is within that of the whole. Only a test that needs looking into points there."""
    result = whole if part.status not in (Status.PASSED, Status.SKIPPED) else replace(whole, stdout=None, stderr=None)
    return replace(
        result,
        case=f"{whole.case}::{part.name}",
        part_of=whole.case,
        status=part.status,
        message=part.message,
        self_check=part.self_check,
        seconds=part.seconds,
        baseline=whole.baseline and replace(whole.baseline, stdout=None),
        comparisons=(),
        kernels_launched=(),
        work=(),
        backtrace=None,
    )


def with_evidence(result: Result, command: str, observed: Observation, out: Path) -> Result:
    return replace(
        result,
        executed=True,
        command=command,
        seconds=observed.completion.seconds,
        exit_code=observed.completion.exit_code,
        stdout=keep(observed.outputs[STDOUT], STDOUT_FILE, result, out),
        stderr=keep(observed.stderr, STDERR_FILE, result, out),
        backtrace=keep(observed.backtrace, "backtrace.txt", result, out) if observed.backtrace else None,
        kernels_launched=tuple(sorted(observed.trace.launches)),
        cards=observed.cards,
        warnings=observed.trace.warnings,
        work=observed.trace.work,
    )
