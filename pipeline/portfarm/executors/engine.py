"""The Docker engine of this machine."""

import contextlib
import os
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from portfarm.errors import FarmError, UnavailableError

if TYPE_CHECKING:
    from docker import APIClient

LABEL = "portfarm.command"
"""On every container that Portfarm runs. Its value is `owner()`."""

_ANSWER_SECONDS = 20
_WORK_SECONDS = 3600
_START_SECONDS = 300


@dataclass(frozen=True)
class Engine:
    path: str
    """Of its socket."""
    version: str = "auto"
    user: str = ""
    """The calling user, as its containers name them."""

    @contextlib.contextmanager
    def client(
        self, failure: str, kind: type[FarmError] = FarmError, timeout: int = _WORK_SECONDS
    ) -> Iterator["APIClient"]:
        """A connection for one thread. The engine's errors become `kind`, with a message that starts with `failure`."""
        import docker
        import docker.errors
        import requests
        import urllib3.exceptions

        # One that has answered before is lost, which is no reason to skip a lane.
        lost = FarmError if self.user else kind
        # The SDK buries this error, and leaks the socket.
        if number := self._knock():
            raise lost(f"{failure}: {os.strerror(number)}")
        try:
            with docker.APIClient(f"unix://{self.path}", self.version, timeout) as api:
                yield api
        except docker.errors.DockerException as error:
            said = getattr(error, "explanation", None) or error
            raise (lost if self._knock() else kind)(f"{failure}: {said}") from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise lost(f"{failure}: {error}") from error

    def _knock(self) -> int:
        """Zero if its socket takes calls, or else the error's number."""
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(self.path)

    def remove(self, container: str) -> None:
        """It may be gone already, or going, or the engine may be."""
        with contextlib.suppress(FarmError), self.client("cannot remove a container") as api:
            api.remove_container(container, force=True, v=True)

    def sweep(self, older_than: float = _START_SECONDS) -> None:
        """Remove the containers of killed runs: those whose owner is gone, and old ones that are not running."""
        with self.client("the Docker engine cannot list its containers", UnavailableError) as api:
            ours = api.containers(all=True, filters={"label": LABEL})
        for found in ours:
            idle = found["State"] in ("created", "exited", "dead") and time.time() - found["Created"] > older_than
            if idle or _is_gone(found["Labels"][LABEL]):
                self.remove(found["Id"])


def owner() -> str:
    """This process: its id, and the namespace in which that holds."""
    return f"{os.getpid()}@{os.readlink('/proc/self/ns/pid')}"


def _is_gone(other: str) -> bool:
    pid, _, namespace = other.partition("@")
    if not (pid.isdecimal() and owner().endswith(f"@{namespace}")):
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


_greeted: dict[str, Engine] = {}


def connect() -> Engine:
    """The engine that $DOCKER_HOST names. Raises UnavailableError unless it answers and sees the same files."""
    address = os.environ.get("DOCKER_HOST") or "unix:///var/run/docker.sock"
    if not address.startswith("unix://"):
        raise UnavailableError(f"the Docker engine at {address} is not local, so it cannot mount this machine's files")
    path = "/" + address.removeprefix("unix://").lstrip("/")
    if path in _greeted:
        return _greeted[path]
    if not os.path.exists(path):
        raise UnavailableError(f"no Docker engine answers at {path}. To get one: sudo apt-get install docker.io")
    if not os.access(path, os.W_OK):
        raise UnavailableError(f"this user may not use {path}. To allow it: sudo usermod -aG docker $USER")
    return _greeted.setdefault(path, _greet(path))


def _greet(path: str) -> Engine:
    with Engine(path).client(f"no Docker engine answers at {path}", UnavailableError, _ANSWER_SECONDS) as api:
        facts, version = api.info(), api.api_version
    in_container = os.path.exists("/.dockerenv") or os.path.exists("/run/.containerenv")
    if in_container and facts["Name"] != socket.gethostname():
        raise UnavailableError(f"the Docker engine at {path} is outside this container, and cannot mount its files")
    rootless = "name=rootless" in (facts.get("SecurityOptions") or ())
    engine = Engine(path, version, "0:0" if rootless else f"{os.getuid()}:{os.getgid()}")
    engine.sweep()
    return engine
