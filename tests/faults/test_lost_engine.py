"""A Docker engine that crashes and is started again, and containers whose run was killed."""

import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from portfarm import emulator
from portfarm.errors import FarmError
from portfarm.executors.engine import LABEL, owner
from portfarm.jobs import status_of
from portfarm.model.project import LaneOptions
from portfarm.model.status import Status
from portfarm.toolchains import open_environment
from support.command_line import command, portfarm, scripted_project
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


def builder(engine, name, mark=""):
    """An image whose make stands for the emulator's build."""
    make = f"mkdir -p lib; : >capture.so; [ -s lib/libamdhip64.so ] || echo {mark} >lib/libamdhip64.so"
    engine.api.import_image_from_data(stand_in(scripts={"usr/bin/make": make}), *name.split(":"))
    return name


def test_a_whole_run_that_loses_its_engine_or_its_life_is_red_and_leaves_no_container(tmp_path, monkeypatch):
    nap, out = f"1000.{uuid.uuid4().int % 10**9}", tmp_path / "out"
    args = ("run", tmp_path / "p", "--executor=docker", "-j1", "--out", out)

    def project(build="true", case="true"):
        cases = {"a": "true", "b": case}
        scripted_project(tmp_path, cases, build=build, image=OWN.image, targets=["hip"], convert="none")

    with private_engine() as engine:
        use(engine, monkeypatch, tmp_path / "cache")
        builder(engine, OWN.image)
        for stage, victim in [("build", "engine"), ("case", "engine"), ("case", "run")]:
            project(**{stage: f"sleep {nap}"})
            process = subprocess.Popen(command(*args))
            eventually(lambda: running(nap), 120)
            if victim == "engine":
                engine.crash()
                assert process.wait() == 3
                assert "Docker engine" in (out / "junit.xml").read_text()
                engine.restart()
            else:
                process.kill()
                process.wait()
                assert not (out / "junit.xml").exists()
            eventually(lambda: not (running(nap) or engine.api.containers(all=True)), 60)
        project()
        after = portfarm(*args[:-2], out=out)
        assert (after.code, after.statuses(kind="case")) == (0, {"a": "unverified", "b": "unverified"})


def test_what_one_projects_image_builds_serves_no_other(docker_engine, tmp_path, monkeypatch):
    use(docker_engine, monkeypatch, tmp_path / "cache")
    for mark in ("theirs", "ours"):
        own = LaneOptions(image=builder(docker_engine, f"team/{mark}:1", mark))
        folder = emulator.prepare(open_environment("rocm-debian", own=own)).mount.host
        assert (folder / "lib/libamdhip64.so").read_text() == f"{mark}\n"
