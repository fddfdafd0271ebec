"""What every executor needs around a command: its variables, a home for its output, and a tie to Portfarm's life."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from portfarm.errors import FarmError, ProjectError
from portfarm.executors.base import Command, Mount
from portfarm.files import stays_in

GRACE_SECONDS = 2.0
"""Between SIGTERM and SIGKILL."""

STDOUT, STDERR = 1, 2

NO_SPACE = "No space left on device"
# GCC loses the error's number, and blames an invalid argument.
_COMPLAINTS = (NO_SPACE.encode(), b"fatal error: when writing output to", b"fatal error: error writing to")
_FULL_BYTES = 1 << 20
_TIGHT_BYTES = 4 << 30


def variables(toolchain: Mapping[str, str], devices: Mapping[str, str], command: Command) -> dict[str, str]:
    env = {**toolchain, **devices, **command.env}
    for name, folders in command.prepend.items():
        if joined := ":".join(filter(None, (*folders, env.get(name)))):
            env[name] = joined
    return env


def ordered(mounts: tuple[Mount, ...]) -> list[Mount]:
    """One mount for each place, the last given, with outer ones before those inside them."""
    changeable = [mount.host for mount in mounts if mount.writable]
    for mount in mounts:
        # An earlier command could write there, and the executor would follow its link on the host.
        if any(mount.host.is_relative_to(root) and not stays_in(mount.host, root) for root in changeable):
            raise ProjectError(f"a command replaced {mount.inside} with a link that leads out of its folders")
        if not mount.host.exists():
            raise FarmError(f"cannot mount {mount.host}: it does not exist")
    return sorted({Path(mount.inside): mount for mount in mounts}.values(), key=lambda mount: Path(mount.inside).parts)


class Output:
    """The files that take a command's output, up to its limit."""

    def __init__(self, stdout: BinaryIO, stderr: BinaryIO, limit: int) -> None:
        self._files = {STDOUT: stdout, STDERR: stderr}
        self._room = limit
        self.complained_of_space = False

    @property
    def flooded(self) -> bool:
        return self._room < 0

    def write(self, stream: int, data: bytes) -> None:
        if not self.flooded:
            self._files[stream].write(data[: self._room])
            self._files[stream].flush()
            self._room -= len(data)
            self.complained_of_space |= any(each in data for each in _COMPLAINTS)


@contextmanager
def recording(command: Command) -> Iterator[Output]:
    """Open the command's output files. Trouble with the system meanwhile, such as a full disk, is the farm's."""
    try:
        with ExitStack() as stack:
            files = []
            for path in filter(None, (command.stdout, command.stderr)):
                path.parent.mkdir(parents=True, exist_ok=True)
                files.append(stack.enter_context(path.open("ab")))
            yield Output(files[0], files[-1], command.limits.output_bytes)
    except OSError as error:
        raise FarmError(f"cannot run {command.argv[0]} with its output in {command.stdout}: {error}") from error


def check_room(command: Command, output: Output, *own: Path) -> None:
    """Raise FarmError if `command` may have met a full disk, whatever it exited with: few programs check their writes.

    A compiler that does check deletes what it had written, so its word counts on a disk that is only nearly full.
    """
    for folder in (*own, *(mount.host for mount in command.mounts if mount.writable)):
        disk = os.statvfs(folder)
        free = (disk.f_bavail if os.geteuid() else disk.f_bfree) * disk.f_frsize
        short = free < (_TIGHT_BYTES if output.complained_of_space else _FULL_BYTES)
        if (disk.f_blocks and short) or (disk.f_files and not disk.f_favail):
            raise FarmError(f"{NO_SPACE} that holds {folder}. TMPDIR can name another place for scratch folders")


class Tether:
    """A pipe that ends when it is cut, when Portfarm dies, or on Ctrl-C, whichever thread holds it.

    Python shows Ctrl-C to its main thread alone, so the pipe passes through a process that the signal reaches.
    """

    def __init__(self) -> None:
        self._relay = subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={})

    def __enter__(self) -> "Tether":
        return self

    def __exit__(self, *_: object) -> None:
        self._relay.__exit__(None, None, None)

    def fileno(self) -> int:
        assert self._relay.stdout
        return self._relay.stdout.fileno()

    def cut(self) -> None:
        assert self._relay.stdin
        self._relay.stdin.close()

    def check(self) -> None:
        """Cut it, and raise KeyboardInterrupt if a signal had done so first."""
        self.cut()
        if self._relay.wait():
            raise KeyboardInterrupt
