"""A real Docker engine that belongs to the tests."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest

from portfarm import cache
from portfarm.toolchains import system

# In namespaces of its own it has no route to a registry, and its processes, mounts and data all end with its input.
_NAMESPACES = ("unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child")
_SCRIPT = """
mount -t tmpfs tmpfs /run && echo '{}' >/run/daemon.json || exit
while
    PATH=$PATH:/usr/sbin dockerd --host="$1" --group="$2" --config-file=/run/daemon.json --data-root=/run/data \
        --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false &
    read -r signal
    [ "$signal" = crash ]
do
    kill -KILL $!
    wait
    read -r _ || exit
    rm -f /run/docker.pid /run/docker/containerd/containerd.pid
done
kill -"${signal:-TERM}" $!
wait
"""


@dataclass(frozen=True)
class PrivateEngine:
    address: str
    api: docker.APIClient
    _process: subprocess.Popen
    _log: Path

    @property
    def env(self) -> dict[str, str]:
        """The variables that send Portfarm to this engine."""
        return {"DOCKER_HOST": self.address, "PORTFARM_NO_PULL": "1"}

    def stop(self, signal: str) -> None:
        """End it early. Only for an engine that the test itself started."""
        self._process.communicate(f"{signal}\n".encode())

    def crash(self) -> None:
        """Kill the daemon alone, which leaves its containers running as on a real host."""
        self._order("crash")

    def restart(self) -> None:
        """After a crash."""
        self._log.write_bytes(b"")
        self._order("start")
        _await_start(self._process, self._log)

    def _order(self, word: str) -> None:
        self._process.stdin.write(f"{word}\n".encode())
        self._process.stdin.flush()


@contextlib.contextmanager
def private_engine() -> Iterator[PrivateEngine]:
    as_root = system.as_root()
    if as_root is None:
        pytest.skip("starting a private Docker engine takes root, or sudo with no password")
    with cache.workspace() as home, (home / "log").open("ab") as log:
        address = f"unix://{home}/socket"
        argv = [*as_root, *_NAMESPACES, "sh", "-c", _SCRIPT, "-", address, str(os.getgid())]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True) as process:
            _await_start(process, home / "log")
            with docker.APIClient(address) as api:
                yield PrivateEngine(address, api, process, home / "log")


def _await_start(process: subprocess.Popen, log: Path) -> None:
    deadline = time.monotonic() + 120
    while "API listen on" not in (said := log.read_text()):
        failed = process.poll() is not None or "failed to start daemon" in said or "dockerd: not found" in said
        assert not failed, f"dockerd did not start:\n{said}"
        assert time.monotonic() < deadline, f"dockerd is still starting:\n{said}"
        time.sleep(0.1)
