"""What every executor promises, tried on all three over the same Debian system."""

import dataclasses
import os
import pickle
import signal
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from portfarm.errors import FarmError, ProjectError
from portfarm.executors import container
from portfarm.executors.base import Command, DeviceAccess, Limits, Mount
from portfarm.executors.engine import LABEL, connect
from portfarm.executors.host import Host
from portfarm.executors.sandbox import Sandbox
from portfarm.model.machine import ToolchainInfo
from portfarm.toolchains import images, layers
from portfarm.toolchains.catalog import TOOLCHAINS
from support.shell import eventually, running, sh

DEBIAN = TOOLCHAINS["cuda-13"].layers[0]
INFO = ToolchainInfo("plain", "1", "any")
OWN = {"PATH": "/usr/bin:/bin", "OWN": "toolchain"}


@pytest.fixture(scope="module")
def host():
    return Host(INFO, OWN)


@pytest.fixture(scope="module")
def sandbox():
    return Sandbox(INFO, OWN, layers.provide(DEBIAN).files)


@pytest.fixture(scope="module")
def docker(docker_engine):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", docker_engine.address)
        engine = connect()
    return container.Container(INFO, OWN, engine, images.imported(engine, DEBIAN))


@pytest.fixture(params=["host", "sandbox", "docker"])
def env(request):
    engine = request.getfixturevalue("docker_engine") if request.param == "docker" else None
    yield request.getfixturevalue(request.param)
    if engine:
        eventually(lambda: not engine.api.containers(all=True))


@pytest.fixture(params=["sandbox", "docker"])
def isolated(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def nap():
    """A long time to sleep for, by which the sleeper can be told from every other process."""
    return f"200.{uuid.uuid4().int % 10**12}"


def test_arguments_reach_the_program_as_they_are_and_files_are_appended_to(env, tmp_path):
    out, err = tmp_path / "new" / "out", tmp_path / "err"
    err.write_text("earlier\n")
    words = ("two words", "", "$HOME", "a=b", "'\"\n", "核")
    argv = ("sh", "-c", 'printf "[%s]" "$@"; cat; echo oops >&2; exit 7', "-", *words)
    completion = env.run(Command(argv, out, err))
    assert dataclasses.astuple(completion) == (7, completion.seconds, False, False, False)
    assert out.read_text() == "".join(f"[{word}]" for word in words)
    assert err.read_text() == "earlier\noops\n"


def test_merged_output_keeps_its_order(env, tmp_path):
    ran = sh(env, tmp_path, "for i in $(seq 200); do echo $i; echo $i >&2; done")
    assert ran.output.split() == [str(number) for number in range(1, 201) for _ in "oe"]


@pytest.mark.parametrize(
    ("argv", "code"), [(("sh", "-c", "kill -SEGV $$"), 139), (("false",), 1), (("no-such-program",), 127)]
)
def test_exit_codes_are_a_shells(env, tmp_path, argv, code):
    assert env.run(Command(argv, tmp_path / "out")).exit_code == code
    said = (tmp_path / "out").read_text()
    assert "no-such-program" in said if code == 127 else said == ""


def test_variables_are_layered(env, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "leaked")
    ran = sh(
        env,
        tmp_path,
        'echo "$OWN $MINE $PATH $NEW $CARD"; cat /proc/$$/environ',
        env={"MINE": "mine"},
        prepend={"PATH": ("/a", "/b"), "NEW": ("/c",)},
        devices=DeviceAccess(env={"CARD": "alone"}, host_env={"CARD": "picked"}),
    )
    on_host = isinstance(env, Host)
    assert ran.output.startswith(f"toolchain mine /a:/b:/usr/bin:/bin /c {'picked' if on_host else 'alone'}\n")
    assert ("leaked" in ran.output) == on_host


def test_portfarms_own_pytest_does_not_configure_a_projects(host, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    assert "PYTEST_" not in sh(host, tmp_path, "env").output


def test_a_folder_with_an_awkward_name_is_mounted(env, tmp_path):
    folder = tmp_path / "a b:c,d"
    folder.mkdir()
    assert sh(env, folder, "echo made >file").completion.exit_code == 0
    assert (folder / "file").read_text() == "made\n"
    assert (folder / "file").stat().st_uid == os.getuid()


def test_a_command_out_of_time_may_clean_up_and_is_then_killed(env, tmp_path, nap):
    script = f"(trap '' TERM; exec setsid sleep {nap}) & trap 'echo bye' TERM; while :; do sleep 1 & wait $!; done"
    ran = sh(env, tmp_path, script, limits=Limits(seconds=2))
    assert ran.completion.timed_out
    assert ran.completion.exit_code == 137
    assert "bye" in ran.output
    assert not running(nap)


def test_a_daemon_ends_with_its_command(env, tmp_path, nap):
    ran = sh(env, tmp_path, f"(setsid sleep {nap} &); sleep 0.2")
    assert (ran.completion.exit_code, ran.completion.timed_out) == (0, False)
    assert not running(nap)


def test_a_flood_is_stopped_at_its_limit(env, tmp_path):
    ran = sh(env, tmp_path, "yes & yes >&2", limits=Limits(output_bytes=100_000), stderr=tmp_path / "err")
    assert (ran.completion.flooded, ran.completion.timed_out) == (True, False)
    assert len(ran.output) + (tmp_path / "err").stat().st_size == 100_000


@pytest.mark.parametrize("excess", [0, 1])
def test_output_is_whole_up_to_its_limit(env, tmp_path, excess):
    ran = sh(env, tmp_path, f"head -c {5_000_000 + excess} /dev/zero", limits=Limits(output_bytes=5_000_000))
    assert ran.completion.flooded == bool(excess)
    assert len(ran.output) == 5_000_000


def test_memory_counts_when_it_is_used_and_not_when_it_is_reserved(env, tmp_path):
    limits = Limits(memory_bytes=64 << 20)
    reserve = "python3 -c 'import mmap, time; room = mmap.mmap(-1, 1 << 30); time.sleep(0.3)'"
    assert sh(env, tmp_path, reserve, limits=limits).completion.exit_code == 0
    used = sh(env, tmp_path, "python3 -c 'import time; x = b\"x\" * (200 << 20); time.sleep(30)'", limits=limits)
    assert (used.completion.out_of_memory, used.completion.exit_code) == (True, 137)


def test_processes_are_limited(env, tmp_path, nap):
    ran = sh(env, tmp_path, f"for i in $(seq 40); do sleep {nap} & done; wait", limits=Limits(30, processes=20))
    assert ran.completion.exit_code != 0
    assert not ran.completion.timed_out
    assert "over 20 processes" in ran.output or "fork" in ran.output
    assert not running(nap)


def test_a_full_disk_is_the_farms_fault(env, nap):
    with pytest.raises(FarmError, match="No space left"):
        env.run(Command(("sh", "-c", f"echo full; sleep {nap}"), Path("/dev/full")))
    eventually(lambda: not running(nap))


def test_commands_run_side_by_side(env, tmp_path):
    def meet(own, other):
        work = Mount(tmp_path, "/portfarm/work", writable=True)
        argv = ("sh", "-c", f"touch {own}; until [ -e {other} ]; do sleep 0.05; done; echo {own}")
        return env.run(Command(argv, tmp_path / f"{own}.log", cwd=env.locate(work), mounts=(work,), limits=Limits(60)))

    with ThreadPoolExecutor() as pool:
        assert [completion.exit_code for completion in pool.map(meet, "ab", "ba")] == [0, 0]
    assert [(tmp_path / f"{name}.log").read_text() for name in "ab"] == ["a\n", "b\n"]


_CALLER = """
import pickle, signal, sys
from concurrent.futures import ThreadPoolExecutor
signal.signal(signal.SIGINT, signal.default_int_handler)
env, command = pickle.load(sys.stdin.buffer)
with ThreadPoolExecutor() as pool:
    pool.submit(env.run, command).result()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_nothing_outlives_portfarm(env, tmp_path, nap, number):
    command = Command(("sh", "-c", f"setsid sleep {nap} & sleep {nap}"), tmp_path / "out")
    argv = [sys.executable, "-c", _CALLER]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, process_group=0) as caller:
        pickle.dump((env, command), caller.stdin)
        caller.stdin.close()
        eventually(lambda: running(nap) >= 2)
        # A terminal or a CI runner signals the whole group, and `kill` only the one process.
        (os.kill if number == signal.SIGTERM else os.killpg)(caller.pid, number)
        assert caller.wait(60) == -number
    eventually(lambda: not running(nap))


def test_only_writable_mounts_and_a_fresh_tmp_can_be_written(isolated, tmp_path):
    (tmp_path / "input").mkdir()
    (tmp_path / "unseen").write_text("")
    (tmp_path / "work").mkdir()
    places = "/ /usr /usr/local/cuda /etc /portfarm /portfarm/input /portfarm/work /tmp"
    script = f'ls -A /tmp; for p in {places}; do touch "$p/new" 2>/dev/null && echo "$p"; done; ls {tmp_path}/unseen'
    for _ in range(2):
        ran = sh(isolated, tmp_path / "work", script, mounts=(Mount(tmp_path / "input", "/portfarm/input"),))
        assert ran.output.splitlines()[:-1] == ["/portfarm/work", "/tmp"]
        assert "No such file" in ran.output


def test_there_is_no_network_and_no_privilege(isolated, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "leaked")
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"import socket; print(socket.socket().connect_ex({server.getsockname()}))".replace("'", '"')
        script = f"python3 -c '{call}'; id -u; grep -E 'CapEff|NoNewPrivs' /proc/self/status; cat /proc/1/environ"
        ran = sh(isolated, tmp_path, script)
    refused = "111"
    assert ran.output.split()[:6] == [refused, str(os.getuid()), "CapEff:", "0" * 16, "NoNewPrivs:", "1"]
    assert "leaked" not in ran.output


def test_files_and_folders_mount_anywhere_and_inside_each_other(isolated, tmp_path):
    (tmp_path / "toolkit" / "inner").mkdir(parents=True)
    (tmp_path / "driver").write_text("driver\n")
    mounts = (Mount(tmp_path, "/usr/local/cuda/inner"), Mount(tmp_path / "toolkit", "/usr/local/cuda"))
    devices = DeviceAccess(mounts=(Mount(tmp_path / "driver", "/usr/local/vendor/lib64/libdriver.so.1"),))
    script = "cat /usr/local/cuda/inner/driver /usr/local/vendor/lib64/libdriver.so.1; ls -d /usr/local/bin"
    assert sh(isolated, tmp_path, script, mounts=mounts, devices=devices).output == "driver\ndriver\n/usr/local/bin\n"


def test_a_command_cannot_choose_what_the_next_one_is_shown(isolated, tmp_path):
    for folder in ("work/tools", "private"):
        (tmp_path / folder).mkdir(parents=True)
    mounts = (Mount(tmp_path / "work", "/portfarm/work", writable=True), Mount(tmp_path / "work/tools", "/tools"))
    sh(isolated, tmp_path, f"cd /portfarm/work; mv tools old; ln -s {tmp_path}/private tools", mounts=mounts)
    with pytest.raises(ProjectError, match="replaced /tools with a link"):
        sh(isolated, tmp_path, "ls /tools", mounts=mounts)


def test_a_device_is_there_only_when_granted(isolated, tmp_path):
    node = next(filter(os.path.exists, ("/dev/fuse", "/dev/net/tun", "/dev/loop-control", "/dev/autofs")))
    assert sh(isolated, tmp_path, f"test -e {node}").completion.exit_code == 1
    assert sh(isolated, tmp_path, f"test -c {node}", devices=DeviceAccess(nodes=(node,))).completion.exit_code == 0


def test_a_missing_mount_or_device_is_the_farms_fault(isolated, tmp_path):
    with pytest.raises(FarmError, match="absent"):
        sh(isolated, tmp_path, "true", mounts=(Mount(tmp_path / "absent", "/portfarm/x"),))
    with pytest.raises(FarmError, match="no-such-card"):
        sh(isolated, tmp_path, "true", devices=DeviceAccess(nodes=("/dev/no-such-card",)))


def test_a_container_runs_as_the_caller_and_logs_nothing(docker, docker_engine, tmp_path, nap):
    other = dataclasses.replace(docker, engine=dataclasses.replace(docker.engine, user="1234:5678"))
    api = docker_engine.api
    command = Command(("sh", "-c", f"id -u; id -g; touch /tmp/x && sleep {nap}"), tmp_path / "out")
    with ThreadPoolExecutor() as pool:
        result = pool.submit(other.run, command)
        eventually(lambda: running(nap))
        (found,) = api.containers()
        details = api.inspect_container(found)
        api.kill(found)
        with pytest.raises(FarmError, match="had not asked for"):
            result.result()
    assert (tmp_path / "out").read_text() == "1234\n5678\n"
    assert details["HostConfig"]["LogConfig"]["Type"] == "none"


def test_cards_of_a_gpu_runtime_are_asked_of_the_engine(docker, docker_engine, tmp_path):
    devices = DeviceAccess(nodes=("/dev/no-such-card",), runtime_ids=("GPU-no-such-card",))
    with pytest.raises(FarmError, match=r"device driver|GPU-no-such-card"):
        sh(docker, tmp_path, "true", devices=devices)
    eventually(lambda: not docker_engine.api.containers(all=True))


def test_containers_that_never_started_are_swept_and_no_others(docker, docker_engine):
    api = docker_engine.api
    api.create_container(docker.image, "true", labels=[LABEL])
    foreign = api.create_container(docker.image, "true")["Id"]
    docker.engine.sweep()
    assert len(api.containers(all=True)) == 2
    docker.engine.sweep(older_than=0)
    assert [found["Id"] for found in api.containers(all=True)] == [foreign]
    api.remove_container(foreign)
