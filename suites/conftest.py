"""Turns the plan that `portfarm run` or `portfarm test` wrote into pytest items."""

from collections.abc import Callable, Generator
from pathlib import Path

import pytest

from portfarm import records
from portfarm.executors.lifeline import die_with_parent
from portfarm.files import write_atomically
from portfarm.model.status import Status
from portfarm.run.plan import Item, Plan
from portfarm.run.worker import perform

_PLAN = pytest.StashKey[Plan]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--portfarm-plan", type=Path, help="the plan that portfarm wrote")
    parser.addoption("--portfarm-parent", type=int, help="the id of the process that wrote it")


def pytest_configure(config: pytest.Config) -> None:
    path = config.getoption("portfarm_plan")
    if path is None:
        raise pytest.UsageError("these suites test built ports; start them with `portfarm run`, which takes -k and -j")
    die_with_parent(None if hasattr(config, "workerinput") else config.getoption("portfarm_parent"))
    config.stash[_PLAN] = records.load(Plan, path)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    for kind in ("case", "operator", "benchmark"):
        if kind in metafunc.fixturenames:
            every = metafunc.config.stash[_PLAN].items
            items = [item for item in every if ("operator" if item.is_operator else item.kind) == kind]
            metafunc.parametrize(kind, items, ids=[item.label for item in items])


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> Generator[None]:
    """Note what -k left, so that an item whose worker dies is missed."""
    yield
    chosen = [value.key for test in items for value in test.callspec.params.values() if isinstance(value, Item)]
    write_atomically(config.stash[_PLAN].selection_file, "\n".join(chosen))


@pytest.fixture
def verify(request: pytest.FixtureRequest) -> Callable[[Item], None]:
    """Runs an item, and ends the test as its result says."""

    def verify(item: Item) -> None:
        result = perform(request.config.stash[_PLAN], item)
        if result.status in (Status.UNVERIFIED, Status.SKIPPED) or result.accepted:
            pytest.skip(f"{result.status}: {result.message}")
        if result.status != Status.PASSED:
            pytest.fail(f"{result.status}: {result.message}", pytrace=False)

    return verify
