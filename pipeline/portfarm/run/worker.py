"""What a pytest item does."""

import traceback

from portfarm import records
from portfarm.build.bundle import joined
from portfarm.errors import PortfarmError
from portfarm.jobs import status_of
from portfarm.model.results import Result
from portfarm.model.status import Status
from portfarm.run.benchmarks import time_benchmark
from portfarm.run.cases import run_case
from portfarm.run.plan import Item, Performed, Plan
from portfarm.run.results import new_result, not_built


def perform(plan: Plan, item: Item) -> Result:
    """Run one item, and leave its results for the process that started pytest."""
    bundle = plan.station(item).bundle
    results: tuple[Result, ...]
    try:
        if awaited := bundle.awaiting.get(f"{item.kind} {item.name}"):
            results = (not_built(bundle, item.kind, item.name, joined(bundle.unbuilt[name] for name in awaited)),)
        else:
            results = run_case(plan, item) if item.kind == "case" else (time_benchmark(plan, item),)
    except PortfarmError as error:
        results = (new_result(bundle, item.kind, item.name, status_of(error, required=True), str(error)),)
    except OSError as error:
        results = (new_result(bundle, item.kind, item.name, Status.ERROR, f"the run could not go on: {error}"),)
    except Exception as error:  # An item with no result is taken for one whose process was killed.
        message = f"a bug in Portfarm: {error!r}\n{traceback.format_exc(limit=-4)}"
        results = (new_result(bundle, item.kind, item.name, Status.ERROR, message),)
    records.save(Performed(results), plan.result_file(item))
    return results[0]
