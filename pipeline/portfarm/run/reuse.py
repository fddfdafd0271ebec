"""Emulated results that an earlier run gave, from the same bundles and against the same baseline."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from portfarm import baseline
from portfarm.build.bundle import DIFF, NOTES, TREE
from portfarm.build.reuse import data_key
from portfarm.incremental.keys import content_of, key_of
from portfarm.incremental.memo import is_sealed
from portfarm.incremental.store import Store
from portfarm.lanes import EMULATED_BASELINE
from portfarm.model.results import Result
from portfarm.model.status import Status
from portfarm.run.plan import Item, Performed, Plan, RunOptions
from portfarm.run.results import files_folder
from portfarm.run.station import Station
from portfarm.run.suite import perform_all, selected

_Identity = tuple[str, str, str]


def run_what_changed(plan: Plan, store: Store) -> list[Result]:
    keys = _Keys(plan)
    if plan.options.keyword and any(map(keys.of, plan.items)):
        plan = replace(plan, items=selected(plan), options=replace(plan.options, keyword=None))
    done = _recall(plan, keys, store)
    fresh = perform_all(replace(plan, items=tuple(item for item in plan.items if item not in done)))
    for item, results in fresh.items():
        original = keys.original(item)
        if (key := keys.of(item)) and _lasts(results) and (not original or _lasts(fresh.get(original, ()))):
            files = plan.out / _folder(item)
            store.put(key, Performed(tuple(map(_as_cached, results))), files if files.is_dir() else None)
    done |= fresh
    return [result for item in plan.items for result in done.get(item, ())]


def _recall(plan: Plan, keys: "_Keys", store: Store) -> dict[Item, tuple[Result, ...]]:
    """A port that runs needs a run of the original, whose result shows whether that went well. So ports go first."""
    found, needed = {}, set()
    for item in sorted(plan.items, key=lambda item: keys.original(item) is None):
        key = None if item in needed else keys.of(item)
        if key and (entry := store.get(key, Performed, plan.out / _folder(item))):
            found[item] = entry.results
        else:
            needed.add(keys.original(item))
    return found


def _lasts(results: Sequence[Result]) -> bool:
    """A failure may be the machine's doing, and so may a skip or a baseline that gave nothing to compare with."""
    if not results or any(each.status in (Status.ERROR, Status.FAILED, Status.BLOCKED) for each in results):
        return False
    whole = results[0]
    explained = bool(whole.comparisons) or whole.baseline is None or whole.is_emulated_reference
    return whole.status == Status.PASSED or (whole.status == Status.UNVERIFIED and explained)


def _as_cached(result: Result) -> Result:
    return replace(result, cached=True, seconds=0.0, performance=None)


def _folder(item: Item) -> Path:
    return files_folder(item.project, item.lane, item.variant, item.kind, item.name)


class _Keys:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._options = key_of(_deciding(plan.options), len(os.sched_getaffinity(0)))
        self._stations: dict[_Identity, str | None] = {}

    def of(self, item: Item) -> str | None:
        """None for what is never cached: all that a card has a part in, be it only as the baseline."""
        plan = self._plan
        if item.kind != "case" or plan.options.baseline_from or plan.original(item.project):
            return None
        stations = [plan.station(item), *filter(None, [plan.original(item.project, EMULATED_BASELINE)])]
        keys = [self._of_station(station) for station in stations]
        cases = [station.cases.get(item.name) for station in stations]
        return key_of("result", self._options, item, keys, cases) if all(keys) else None

    def original(self, item: Item) -> Item | None:
        """The run of the emulated original that `item` may lean on."""
        station = self._plan.original(item.project, EMULATED_BASELINE)
        if not station or station is self._plan.station(item) or item.name not in station.cases:
            return None
        return Item(*station.bundle.port.identity, item.kind, item.name)

    def _of_station(self, station: Station) -> str | None:
        identity = station.bundle.port.identity
        if identity not in self._stations:
            self._stations[identity] = _station_key(station)
        return self._stations[identity]


def _deciding(options: RunOptions) -> Mapping[str, object]:
    """Without those that only choose what runs, and those of benchmarks."""
    left_out = ("jobs", "keyword", "cases", "share", "benchmarks", "history", "accept", "family_size", "baseline_from")
    return {name: value for name, value in vars(options).items() if name not in left_out}


def _station_key(station: Station) -> str | None:
    if not (station.lane.emulated and is_sealed(station.env.info)):
        return None
    bundle, folder, emulator = station.bundle, station.folder, station.emulator
    port = replace(bundle.port, cached=False, source_root=None)
    record = replace(bundle, port=port, commit=None, cases=(), benchmarks=(), data={})
    try:
        files = [content_of(folder / part) for part in (TREE, baseline.FOLDER, f"{NOTES}/{DIFF}")]
        data = {place: data_key(each) for place, each in bundle.data.items()}
        return key_of(record, files, data, station.env.info, emulator and content_of(emulator.mount.host))
    except OSError:
        return None
