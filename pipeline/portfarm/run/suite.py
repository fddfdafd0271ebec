"""Hands a plan to pytest, which selects its items and spreads them over workers."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from portfarm import log, records, resources
from portfarm.errors import FarmError, UsageError
from portfarm.files import read_excerpt
from portfarm.model.results import Result
from portfarm.model.status import Status
from portfarm.output import FILES
from portfarm.run.plan import Item, Performed, Plan
from portfarm.run.results import new_result
from portfarm.run.station import Station

_LOG = "pytest.log"
_POLL_SECONDS = 0.2
_BATCH = 2000
"""Items for one run of pytest, each of whose processes holds some kilobytes for every item."""
_USAGE_ERROR = 4
"""pytest's exit code. Only its own process imports it, which takes a while."""

_Given = dict[Item, tuple[Result, ...]]


def run_suites(plan: Plan) -> list[Result]:
    """A result for every item that was selected, whatever became of its worker."""
    return [result for results in perform_all(plan).values() for result in results]


def perform_all(plan: Plan) -> dict[Item, tuple[Result, ...]]:
    given: _Given = {}
    chosen = [item for batch in _batches(plan) for item in _through_pytest(batch, given)]
    return {item: given.get(item) or (_lost(plan, item),) for item in chosen}


def selected(plan: Plan) -> tuple[Item, ...]:
    """The items that `-k` leaves. None of them runs."""
    return _through_pytest(replace(plan, options=replace(plan.options, jobs=1)), {}, "--collect-only")


def _batches(plan: Plan) -> Iterator[Plan]:
    family_size = plan.options.family_size or sum(item.kind == "benchmark" for item in plan.items)
    options = replace(plan.options, family_size=family_size)
    for start in range(0, len(plan.items), _BATCH):
        items = plan.items[start : start + _BATCH]
        yield replace(plan, options=options, items=items, stations=tuple(_serving(plan.stations, items)))


def _serving(stations: Sequence[Station], items: Sequence[Item]) -> Iterator[Station]:
    """Those of the items' projects, with the cases of their names. An item leans on the same case of another lane."""
    names = {(item.project, item.name) for item in items}
    projects = {project for project, _ in names}
    for station in stations:
        if (project := station.bundle.port.project) in projects:
            cases = tuple(case for case in station.bundle.cases if (project, case.name) in names)
            yield replace(station, bundle=replace(station.bundle, cases=cases))


def _through_pytest(plan: Plan, given: _Given, *more: str) -> tuple[Item, ...]:
    """The items that it selected. Their results go into `given`."""
    if not plan.items:
        return ()
    records.save(plan, plan.scratch / "plan.json")
    plan.selection_file.unlink(missing_ok=True)
    code = _pytest(plan, given, more)
    if not plan.selection_file.exists():
        output = read_excerpt(plan.out / FILES / _LOG, 4000).strip()
        if code == _USAGE_ERROR:
            raise UsageError(output.removeprefix("ERROR: "))
        raise FarmError(f"pytest did not start the suites:\n{output}")
    by_key = {item.key: item for item in plan.items}
    in_turn = dict.fromkeys(by_key[key] for key in plan.selection_file.read_text().split())
    # xdist replaces a worker that is killed. With none, the first item with no result was killed, and is not retried.
    if code < 0 and _workers(plan) == 1 and not more:
        rest = [item for item in in_turn if item not in given][1:]
        _through_pytest(replace(plan, items=tuple(rest)), given)
    return tuple(item for item in plan.items if item in in_turn)


def _workers(plan: Plan) -> int:
    return min(plan.options.jobs, len(plan.items))


def _arguments(plan: Plan) -> Iterator[str]:
    suites = resources.folder("suites")
    yield from (str(suites), "-c", str(suites / "pytest.ini"), f"--portfarm-plan={plan.scratch / 'plan.json'}")
    yield f"--portfarm-parent={os.getpid()}"
    if plan.options.keyword:
        yield f"-k={plan.options.keyword}"
    if (workers := _workers(plan)) > 1:
        yield from (
            "-p",
            "xdist.plugin",
            f"-n{workers}",
            "--maxschedchunk=1",
            f"--max-worker-restart={len(plan.items)}",
        )


def _pytest(plan: Plan, given: _Given, more: Sequence[str]) -> int:
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    if search := env.get("PYTHONPATH"):  # From another folder, a relative one could lead to another Portfarm.
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search.split(os.pathsep)))
    waiting = {item.key: item for item in plan.items}
    with (plan.out / FILES / _LOG).open("ab") as output:
        # In a scratch folder, so that no module of the user's project can shadow one of ours.
        process = subprocess.Popen(
            [sys.executable, "-m", "pytest", *_arguments(plan), *more],
            cwd=plan.scratch,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                _take(plan, waiting, given)
        finally:
            _stop(process)
    return process.returncode


def _take(plan: Plan, waiting: dict[str, Item], given: _Given) -> None:
    """Each file goes once it is read, so that a look costs no more late in a run than early."""
    for path in plan.result_file(plan.items[0]).parent.glob("*"):
        if item := waiting.pop(path.name, None):
            given[item] = records.load(Performed, path).results
            path.unlink()
            log.info(f"{item.label}: {given[item][0].status}")


def _stop(process: subprocess.Popen[bytes]) -> None:
    """An interrupt lets the workers remove their containers."""
    if process.poll() is None:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _lost(plan: Plan, item: Item) -> Result:
    message = f"its worker ended without a result; see {FILES}/{_LOG}"
    return new_result(plan.station(item).bundle, item.kind, item.name, Status.ERROR, message)
