"""One benchmark on one hardware lane, through the gates."""

import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from portfarm import history, report
from portfarm.build.bundle import BASE, read_bundle
from portfarm.errors import FarmError, PortfarmError, ProjectError
from portfarm.gate import Sampler, run_benchmark
from portfarm.lanes import BASELINE
from portfarm.model.performance import Performance
from portfarm.model.project import Benchmark
from portfarm.model.results import Result
from portfarm.model.status import Status
from portfarm.run.bench import Bench, bench_for
from portfarm.run.cases import with_evidence
from portfarm.run.once import once
from portfarm.run.plan import Item, Plan
from portfarm.run.results import new_result
from portfarm.run.station import with_data


def time_benchmark(plan: Plan, item: Item) -> Result:
    return once(Result, plan.scratch / "benchmarks" / item.key, lambda folder: _measure(plan, item, folder))


def _measure(plan: Plan, item: Item, folder: Path) -> Result:
    station = plan.station(item)
    benchmark = next(each for each in station.bundle.benchmarks if each.name == item.name)
    benchmark, reference = benchmark.on(item.lane), None
    if item.lane == BASELINE.name:
        benchmark = replace(benchmark, max_ratio_to_cuda=None)
    else:
        reference = _baseline_performance(plan, item)  # Before the lease, as it may need the same card.
    result = new_result(station.bundle, "benchmark", item.name, Status.FAILED, "")
    with bench_for(station, benchmark.cards, plan.options.timeout, alone=True) as bench, ExitStack() as stack:
        start = time.monotonic()
        observed, problem = bench.check(benchmark, folder / "check")
        result = with_evidence(result, benchmark.run, observed, plan.out)
        if problem:
            return replace(result, message=problem)
        try:
            status, message, performance = run_benchmark(
                benchmark,
                stack.enter_context(bench.sampler(benchmark)),
                base=_base_sampler(bench, benchmark, folder, stack),
                past=_past(plan, item, bench),
                cuda=reference,
                peaks=bench.peaks,
                family_size=plan.options.family_size,
                accept=plan.options.accept,
            )
        except ProjectError as error:
            return replace(result, message=str(error))
    return replace(result, status=status, message=message, performance=performance, seconds=time.monotonic() - start)


def _baseline_performance(plan: Plan, item: Item) -> Performance | None:
    original = plan.original(item.project)
    if original and any(each.name == item.name for each in original.bundle.benchmarks):
        with suppress(FarmError):  # The baseline lane's own result reports that.
            return time_benchmark(
                plan, replace(item, lane=BASELINE.name, variant=original.bundle.port.variant)
            ).performance
    wanted = (item.project, BASELINE.name, "benchmark", item.name)
    others = (result for out in plan.options.baseline_from for result in report.read(out).results)
    return next(
        (each.performance for each in others if (each.project, each.lane, each.kind, each.case) == wanted), None
    )


def _base_sampler(bench: Bench, benchmark: Benchmark, folder: Path, stack: ExitStack) -> Sampler | None:
    """None unless the base commit has the same benchmark, and it works there."""
    base = bench.station.folder / BASE
    if not base.is_dir():
        return None
    try:
        bundle = with_data(base, read_bundle(base))
    except PortfarmError:
        return None
    bench = replace(bench, station=replace(bench.station, folder=base, bundle=bundle))
    lane = bench.station.lane.name
    old = next((each.on(lane) for each in bench.station.bundle.benchmarks if each.name == benchmark.name), None)
    if old is None or (old.run, old.unit, bool(old.metric)) != (benchmark.run, benchmark.unit, bool(benchmark.metric)):
        return None
    with suppress(PortfarmError):
        if bench.check(old, folder / "base")[1] is None:
            return stack.enter_context(bench.sampler(old))
    return None


def _past(plan: Plan, item: Item, bench: Bench) -> list[history.PastBenchmark]:
    """From the same model of card and the same compiler."""
    if plan.options.history is None:
        return []
    toolchain = bench.station.bundle.port.toolchain
    return [
        run
        for run in history.benchmark_past(plan.options.history, item.project, item.lane, item.variant, item.name)
        if run.card == bench.cards[0].name
        and run.toolchain
        and toolchain
        and run.toolchain.version == toolchain.version
    ]
