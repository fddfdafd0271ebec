"""Commands run in containers, through the Docker SDK."""

import contextlib
import os
import select
import socket
import struct
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from portfarm import cache
from portfarm.errors import FarmError
from portfarm.executors import session
from portfarm.executors.base import Command, Mount
from portfarm.executors.engine import LABEL, Engine, owner
from portfarm.model.machine import ToolchainInfo
from portfarm.model.observation import Completion

if TYPE_CHECKING:
    from docker import APIClient
    from requests import Response

# The container's first process. Its standard input is a lifeline from Portfarm: a line asks everything to stop, and
# the end, which also comes when Portfarm is killed, stops it. The engine then removes the container.
# That input passes through the engine, and does not end if the engine crashes. So a pipe of the host is a second
# lifeline, which counts once a line has come through it.
_INIT = """
exec 3<&0 4>&{stderr} </dev/null 2>/dev/null
{{ trap '' TERM; while read -r _; do kill -TERM -1; done; kill -KILL -1; }} <&3 &
{{ trap '' TERM; read -r _ && {{ read -r _; kill -KILL -1; }}; }} <{lifeline} 3<&- 4>&- >/dev/null &
(exec "$@" 2>&4 3<&- 4>&-)
exit $?
"""
_INIT_PROCESSES = 3
_LIFELINE = "/.portfarm-lifeline"
_FRAME = struct.Struct(">BxxxL")


@dataclass(frozen=True)
class Container:
    info: ToolchainInfo
    env: Mapping[str, str]
    engine: Engine
    image: str
    foreign: bool = False
    """The image is a project's own."""

    def locate(self, mount: Mount) -> str:
        return mount.inside

    def run(self, command: Command) -> Completion:
        with session.recording(command) as output, session.Tether() as tether, _lifeline() as pipe:
            command = replace(command, mounts=(*command.mounts, pipe))
            with self.engine.client(f"the Docker engine could not run {command.argv[0]}") as api:
                configuration = self._configuration(api, command)
                name = api.create_container_from_config(configuration)["Id"]  # type: ignore[no-untyped-call]
            try:
                completion = _attend(self.engine, name, command, output, tether)
            finally:
                self.engine.remove(name)
            tether.check()
            session.check_room(command, output)
        return completion

    def _configuration(self, api: "APIClient", command: Command) -> Any:
        env = session.variables(self.env, command.devices.env, command)
        script = _INIT.format(stderr=session.STDERR if command.stderr else session.STDOUT, lifeline=_LIFELINE)
        return api.create_container_config(
            self.image,
            list(command.argv),
            entrypoint=["/bin/sh", "-c", script, "portfarm"],
            environment=env,
            working_dir=command.cwd,
            user=self.engine.user,
            hostname="portfarm",
            labels={LABEL: owner()},
            stdin_open=True,
            host_config=api.create_host_config(**_confinement(command, self.engine.user)),
        )


@contextlib.contextmanager
def _lifeline() -> Iterator[Mount]:
    with cache.workspace() as scratch:
        pipe = scratch / "lifeline"
        os.mkfifo(pipe)
        with pipe.open("r+b", buffering=0) as stream:
            stream.write(b"\n")
            pipe.chmod(0o444)
            yield Mount(pipe, _LIFELINE)


def _confinement(command: Command, user: str) -> dict[str, Any]:
    from docker import types

    limits, devices = command.limits, command.devices
    uid, gid = user.split(":")
    by_runtime = bool(devices.runtime_ids)
    nodes = () if by_runtime else devices.nodes
    mounts = session.ordered(command.mounts if by_runtime else (*devices.mounts, *command.mounts))
    requests = [types.DeviceRequest(device_ids=list(devices.runtime_ids), capabilities=[["gpu"]])]
    return {
        "auto_remove": True,
        "log_config": types.LogConfig(type="none"),
        "network_mode": "none",
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "read_only": True,
        "tmpfs": {} if any(mount.inside == "/tmp" for mount in mounts) else {"/tmp": f"exec,uid={uid},gid={gid}"},
        "mem_limit": limits.memory_bytes,
        "memswap_limit": limits.memory_bytes,
        "shm_size": limits.memory_bytes,
        "pids_limit": limits.processes + _INIT_PROCESSES,
        "ulimits": [types.Ulimit(name="core", soft=0, hard=0)],
        "mounts": [types.Mount(m.inside, str(m.host.absolute()), "bind", read_only=not m.writable) for m in mounts],
        "devices": [f"{node}:{node}:rw" for node in nodes],
        "group_add": sorted({str(os.stat(node).st_gid) for node in nodes} - {"0"}),
        "device_requests": requests if by_runtime else None,
    }


def _attend(engine: Engine, name: str, command: Command, output: session.Output, tether: session.Tether) -> Completion:
    """Start the container and stay with it to its end."""
    since = time.time()
    failure = f"the Docker engine could not run {command.argv[0]}"
    with engine.client(failure) as api, _attached(api, name) as line, _awaiting(api, name) as verdict:
        api.start(name)
        start = time.monotonic()
        timed_out = False
        frames = _Frames(line, output, tether)
        if not frames.read_until(start + command.limits.seconds):
            timed_out = not output.flooded
            with contextlib.suppress(OSError):
                line.sendall(b"\n")
            if not frames.read_until(time.monotonic() + session.GRACE_SECONDS):
                line.close()
                engine.remove(name)
        seconds = time.monotonic() - start
        ending = verdict.json()
    if trouble := (ending.get("Error") or {}).get("Message"):
        raise FarmError(f"{failure}: {trouble}")
    with engine.client(failure) as api:
        window: dict[str, Any] = {"since": f"{since:.6f}", "until": f"{time.time():.6f}"}
        events = {event["Action"] for event in api.events(**window, filters={"container": name}, decode=True)}
    if "kill" in events and not timed_out and not output.flooded:
        raise FarmError(f"the Docker engine stopped {command.argv[0]}, which Portfarm had not asked for")
    return Completion(ending["StatusCode"], seconds, timed_out, output.flooded, "oom" in events)


def _attached(api: "APIClient", name: str) -> socket.socket:
    stream: Any = api.attach_socket(name, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
    with stream._response:
        return socket.socket(fileno=os.dup(stream.fileno()))


def _awaiting(api: "APIClient", name: str) -> "Response":
    """Ask for the exit status ahead of the start, as it goes with the container. The SDK's `wait` would block."""
    url = f"{api.base_url}/v{api.api_version}/containers/{name}/wait"
    response = api.post(url, params={"condition": "removed"}, stream=True, timeout=api.timeout)
    response.raise_for_status()
    return response


class _Frames:
    """A container's output, which comes as frames that each name their stream."""

    def __init__(self, line: socket.socket, output: session.Output, tether: session.Tether) -> None:
        self._line, self._output, self._tether = line, output, tether
        self._pending = b""

    def read_until(self, deadline: float) -> bool:
        """True if the output ended, and False if time or room ran out first."""
        watch = select.poll()
        for source in (self._line, self._tether):
            watch.register(source, select.POLLIN)
        while not self._output.flooded and (left := deadline - time.monotonic()) > 0:
            for descriptor, _ in watch.poll(min(left, 60) * 1000):
                if descriptor == self._tether.fileno():
                    raise KeyboardInterrupt
                if not (data := self._line.recv(1 << 16)):
                    return True
                self._take(data)
        return False

    def _take(self, data: bytes) -> None:
        self._pending += data
        while len(self._pending) >= _FRAME.size:
            stream, length = _FRAME.unpack_from(self._pending)
            if len(self._pending) < (end := _FRAME.size + length):
                return
            self._output.write(min(stream, session.STDERR), self._pending[_FRAME.size : end])
            self._pending = self._pending[end:]
