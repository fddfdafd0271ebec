"""A Docker engine that crashes and is started again, and containers whose run was killed."""

import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from portfarm.errors import FarmError
from portfarm.executors.engine import LABEL, owner
from portfarm.jobs import status_of
from portfarm.model.project import LaneOptions
from portfarm.model.status import Status
from portfarm.toolchains import open_environment
from support.engine import private_engine
from support.images import stand_in, use
from support.shell import eventually, running, sh

OWN = LaneOptions(image="team/builder:1")


def test_a_crash_is_an_error_that_leaves_no_process_and_the_next_run_recovers(tmp_path, monkeypatch):
    nap = f"1000.{uuid.uuid4().int % 10**9}"
    with ThreadPoolExecutor() as pool, private_engine() as engine:
        use(engine, monkeypatch, tmp_path / "cache")
        engine.api.import_image_from_data(stand_in(), *OWN.image.split(":"))
        environment = open_environment("cuda-13", own=OWN)
        result = pool.submit(sh, environment, tmp_path, f"sleep {nap}")
        eventually(lambda: running(nap))
        engine.crash()
        with pytest.raises(FarmError, match="Docker engine"):
            result.result()
        eventually(lambda: not running(nap), 20)
        with pytest.raises(FarmError) as raised:
            open_environment("cuda-13", own=OWN)
        assert status_of(raised.value, required=False) == Status.ERROR

        engine.restart()
        assert sh(open_environment("cuda-13", own=OWN), tmp_path, "echo again").output == "again\n"
        eventually(lambda: not engine.api.containers(all=True))

        with subprocess.Popen(["true"]) as ended:
            gone = f"{ended.pid}@{owner().partition('@')[2]}"
        owners = [gone, owner(), f"{ended.pid}@pid:[1]"]
        made = [engine.api.create_container(OWN.image, "true", labels={LABEL: each})["Id"] for each in owners]
        environment.engine.sweep()
        assert {found["Id"] for found in engine.api.containers(all=True)} == set(made[1:])
