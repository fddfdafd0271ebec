"""Fixtures for every area: the real toolchains, from the user's cache, and a real Docker engine."""

import os
from collections.abc import Iterator

import pytest
from hypothesis import HealthCheck, settings

from portfarm.executors.base import Environment
from portfarm.toolchains import open_environment
from support.engine import PrivateEngine, private_engine

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")

os.environ["PORTFARM_NO_PULL"] = "1"
os.environ["PORTFARM_CACHE_SIZE"] = "0"  # No test takes another's work. `support.command_line` gives each run its own.


@pytest.fixture(scope="session")
def rocm() -> Environment:
    return open_environment("rocm-debian")


@pytest.fixture(scope="session")
def cuda() -> Environment:
    return open_environment("cuda-13")


@pytest.fixture(scope="session")
def docker_engine() -> Iterator[PrivateEngine]:
    """Portfarm uses it only where its `env` is set."""
    with private_engine() as engine:
        yield engine
