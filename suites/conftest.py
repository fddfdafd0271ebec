"""Turns the plan that `portfarm run` or `portfarm test` wrote into pytest items.

The process that only deals items out to workers never reads the plan, and so imports next to nothing of Portfarm.
"""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from portfarm import records
from portfarm.executors.lifeline import die_with_parent
from portfarm.files import write_atomically
from portfarm.model.status import Status
from portfarm.startup import collector_paused

if TYPE_CHECKING:
    from portfarm.run.plan import Item, Plan

_PLAN = pytest.StashKey["Plan"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--portfarm-plan", type=Path, help="the plan that portfarm wrote")
    parser.addoption("--portfarm-parent", type=int, help="the id of the process that wrote it")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("portfarm_plan") is None:
        raise pytest.UsageError("these suites test built ports; start them with `portfarm run`, which takes -k and -j")
    die_with_parent(None if hasattr(config, "workerinput") else config.getoption("portfarm_parent"))


def _plan(config: pytest.Config) -> "Plan":
    if _PLAN not in config.stash:
        with collector_paused():
            from portfarm.run.plan import Plan

            config.stash[_PLAN] = records.load(Plan, config.getoption("portfarm_plan"))
    return config.stash[_PLAN]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    for kind in ("case", "operator", "benchmark"):
        if kind in metafunc.fixturenames:
            every = _plan(metafunc.config).items
            items = [item for item in every if ("operator" if item.is_operator else item.kind) == kind]
            metafunc.parametrize(kind, items, ids=[item.label for item in items])


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> Generator[None]:
    """Note what -k left, so that an item whose worker dies is missed."""
    from portfarm.run.plan import Item

    # A suite with no item gets a placeholder, which would take a real one's turn on a worker.
    items[:] = [test for test in items if any(isinstance(value, Item) for value in test.callspec.params.values())]
    yield
    chosen = [value.key for test in items for value in test.callspec.params.values() if isinstance(value, Item)]
    write_atomically(_plan(config).selection_file, "\n".join(chosen))


@pytest.fixture
def verify(request: pytest.FixtureRequest) -> Callable[["Item"], None]:
    """Runs an item, and ends the test as its result says."""
    from portfarm.run.worker import perform

    def verify(item: "Item") -> None:
        result = perform(_plan(request.config), item)
        if result.status in (Status.UNVERIFIED, Status.SKIPPED) or result.accepted:
            pytest.skip(f"{result.status}: {result.message}")
        if result.status != Status.PASSED:
            pytest.fail(f"{result.status}: {result.message}", pytrace=False)

    return verify
