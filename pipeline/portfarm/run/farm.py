"""Tests a set of bundles."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm import baseline, history, log, report
from portfarm.build.bundle import DIFF, NOTES, Bundle, joined, read_bundle
from portfarm.errors import PortfarmError
from portfarm.gate import check_resources
from portfarm.incremental.store import Store
from portfarm.jobs import unserved
from portfarm.lanes import BASELINE, EMULATED_BASELINE, LANES
from portfarm.model.performance import Performance
from portfarm.model.results import Port, Result
from portfarm.model.status import Status
from portfarm.output import port_folder
from portfarm.run.plan import Item, Plan, RunOptions, cases_on, items_of
from portfarm.run.results import new_result, not_built
from portfarm.run.reuse import run_what_changed
from portfarm.run.station import Station, set_up
from portfarm.run.suite import run_suites
from portfarm.run.work import with_work_gate


@dataclass(frozen=True)
class Outcome:
    results: tuple[Result, ...]
    ports: tuple[Port, ...]


def run_bundles(
    folders: Sequence[Path],
    out: Path,
    scratch: Path,
    options: RunOptions,
    reserves: Sequence[Path] = (),
    store: Store | None = None,
) -> Outcome:
    """`reserves` are bundles of the emulated baseline, which have no results, and run only if a port needs them."""
    bundles = {folder: read_bundle(folder) for folder in folders}
    results: list[Result] = []
    stations = []
    for folder, bundle in bundles.items():
        results += judge_build(bundle, options.history, options.accept)
        if bundle.failure:
            continue
        try:
            stations.append(set_up(folder, bundle, options.executor))
        except PortfarmError as error:
            port = bundle.port
            results.append(unserved(port.project, LANES[port.lane], port.variant, error, required=options.required))
    items = tuple(item for station in stations for item in _items(station.bundle, options))
    results = [_excused(result, bundles, options) for result in results]
    plan = Plan(out, scratch, options, (*stations, *_called_up(reserves, stations, options)), items)
    if not (options.keyword or options.cases):
        originals = [*bundles.values(), *map(read_bundle, reserves)]
        results += [result for station in stations for result in _lost_cases(station, originals, options)]
    ran = run_what_changed(plan, store) if store else run_suites(plan)
    results += [with_work_gate(result, options) for result in ran]
    return Outcome(tuple(results), tuple(publish_port(folder, bundle, out) for folder, bundle in bundles.items()))


def _excused(result: Result, bundles: Mapping[Path, Bundle], options: RunOptions) -> Result:
    """An emulated original that does not even build is no loss to a project that a card's baseline serves."""
    if result.lane != EMULATED_BASELINE.name or options.required:
        return result
    from portfarm.run.emulated_original import beside_a_card  # Only workers need the rest, which is slow to import.

    own = {folder: each for folder, each in bundles.items() if each.port.project == result.project}
    served = any(baseline.recorded_cases(folder) or each.port.lane == BASELINE.name for folder, each in own.items())
    return beside_a_card(result, found_bug=False, required=False) if served else result


def _called_up(reserves: Sequence[Path], stations: Sequence[Station], options: RunOptions) -> Iterator[Station]:
    for folder in reserves:
        bundle = read_bundle(folder)
        if bundle.failure or all(
            _is_recorded(each) for each in stations if each.bundle.port.project == bundle.port.project
        ):
            continue
        try:
            yield set_up(folder, bundle, options.executor)
        except PortfarmError as error:
            log.warn(f"{bundle.name} cannot serve as a baseline: {error}")


def _is_recorded(station: Station) -> bool:
    cases = cases_on(station.lane, station.bundle.cases)
    found = (baseline.lookup(station.folder, case.name, station.bundle.inputs(case)) for case in cases)
    return all(isinstance(each, baseline.Baseline) for each in found)


def judge_build(bundle: Bundle, past_runs: Path | None, accept: str | None) -> list[Result]:
    """What can be said of a bundle without running it."""
    if bundle.failure:
        return [not_built(bundle, "port", "build", bundle.failure)]
    unbuilt = [not_built(bundle, "port", f"build {name}", failure) for name, failure in bundle.unbuilt.items()]
    port = bundle.port
    if past_runs is None or port.toolchain is None:
        return unbuilt
    past = history.resources_past(past_runs, *port.identity)
    alike = [run for run in past if run.toolchain and run.toolchain.version == port.toolchain.version]
    gate = check_resources(port.kernels, alike, accept)
    result = new_result(bundle, "port", gate.name, gate.status, gate.message)
    return [*unbuilt, replace(result, performance=Performance(gates=(gate,)))]


def publish_port(folder: Path, bundle: Bundle, out: Path) -> Port:
    """Copy a bundle's logs and diff into `out`."""
    place = port_folder(*bundle.port.identity)
    shutil.copytree(folder / NOTES, out / place, dirs_exist_ok=True)
    logs = sorted((log for log in (folder / NOTES).glob("*.log") if log.stat().st_size), reverse=True)
    diff = (place / DIFF).as_posix() if (folder / NOTES / DIFF).exists() else None
    return replace(bundle.port, diff=diff, logs=tuple((place / log.name).as_posix() for log in logs))


def _items(bundle: Bundle, options: RunOptions) -> Iterator[Item]:
    items = (item for item in items_of(bundle) if options.benchmarks or item.kind == "case")
    families = {("case", case.name): case.family for case in bundle.cases}
    return (
        item for item in items if options.selects(item.project, item.name, families.get((item.kind, item.name), ""))
    )


def _lost_cases(station: Station, bundles: Iterable[Bundle], options: RunOptions) -> Iterator[Result]:
    """A port's build may leave out a program that the original's makes."""
    bundle = station.bundle
    if not bundle.cases_were_found or bundle.port.target == BASELINE.target:
        return
    original = (bundle.port.project, BASELINE.name)
    live = [case.name for each in bundles if each.port.identity[:2] == original for case in each.cases]
    elsewhere = (each for out in options.baseline_from for each in report.read(out).results if not each.part_of)
    live += [each.case for each in elsewhere if (each.project, each.lane) == original and each.kind == "case"]
    message = "the baseline has this case, and the port's build does not"
    emulated = (each for each in bundles if each.port.identity[:2] == (bundle.port.project, EMULATED_BASELINE.name))
    expected = (
        live or baseline.recorded_cases(station.folder) or [case.name for each in emulated for case in each.cases]
    )
    for name in sorted(set(expected) - {case.name for case in bundle.cases}):
        if options.selects(bundle.port.project, name):
            if bundle.unbuilt:
                yield not_built(bundle, "case", name, bundle.unbuilt.get(name) or joined(bundle.unbuilt.values()))
            else:
                yield new_result(bundle, "case", name, Status.FAILED, message)
