"""Running a process of this machine under a warden."""

import marshal
import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from portfarm.errors import FarmError
from portfarm.executors import warden
from portfarm.executors.base import Command
from portfarm.executors.session import GRACE_SECONDS, STDERR, STDOUT, Output, Tether, check_room, recording
from portfarm.model.observation import Completion

LAUNCHER = ("/bin/sh", "-c", 'ulimit -c 0; exec "$@"', "portfarm")
"""Finds the program on the command's own PATH, and exits as a shell does if there is none."""


def supervise(
    command: Command,
    argv: Sequence[str],
    env: Mapping[str, str],
    scratch: Path,
    *,
    cwd: str = "/",
    wrapper: bool = False,
    grace: float = GRACE_SECONDS,
    pass_fds: Sequence[int] = (),
) -> Completion:
    """Run `argv` with the limits and output files of `command`. A `wrapper` is no part of the command."""
    limits = command.limits
    processes = limits.processes + (2 if wrapper else 0)
    orders = (list(argv), dict(env), limits.seconds, limits.memory_bytes, processes, grace, wrapper)
    with recording(command) as output, Tether() as tether:
        (scratch / warden.ORDERS).write_bytes(marshal.dumps(orders))
        with subprocess.Popen(
            [sys.executable, "-I", "-S", warden.__file__, scratch],
            stdin=tether.fileno(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if command.stderr else subprocess.STDOUT,
            cwd=cwd,
            start_new_session=True,
            pass_fds=pass_fds,
        ) as process:
            try:
                _drain(process, output, tether)
            finally:
                tether.cut()
                process.wait()
                if process.returncode:
                    _end_session(process.pid)
        tether.check()
        check_room(command, output, scratch)
        if process.returncode:
            raise FarmError(f"the process that watched {command.argv[0]} ended with status {process.returncode}")
        exit_code, seconds, reason = marshal.loads((scratch / warden.REPORT).read_bytes())
        if reason == "processes":
            output.write(STDERR, f"portfarm: stopped for having over {limits.processes} processes\n".encode())
    return Completion(exit_code, seconds, reason == "time", output.flooded, reason == "memory")


def _end_session(leader: int) -> None:
    """What a warden that was killed had started."""
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with suppress(OSError):
            if os.getsid(pid) == leader:
                os.killpg(os.getpgid(pid), signal.SIGKILL)


def _drain(process: subprocess.Popen[bytes], output: Output, tether: Tether) -> None:
    with selectors.DefaultSelector() as selector:
        for stream, pipe in ((STDOUT, process.stdout), (STDERR, process.stderr)):
            if pipe:
                selector.register(pipe, selectors.EVENT_READ, stream)
        # The warden holds the pipes open to its end. Only if it is killed can anything else hold them longer.
        while selector.get_map() and not process.poll():
            for key, _ in selector.select(timeout=1):
                if data := os.read(key.fd, 1 << 16):
                    output.write(key.data, data)
                else:
                    selector.unregister(key.fileobj)
            if output.flooded:
                tether.cut()
