"""Commands run under bubblewrap, over a root file system in a folder."""

import functools
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from portfarm import cache
from portfarm.errors import FarmError
from portfarm.executors import local, session
from portfarm.executors.base import Command, Mount
from portfarm.files import read_excerpt
from portfarm.model.machine import ToolchainInfo
from portfarm.model.observation import Completion

_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--hostname", "portfarm")
_SYSTEM = ("--proc", "/proc", "--dev", "/dev")
_NOT_FROM_ROOT = {Path("/proc"), Path("/dev"), Path("/sys"), Path("/tmp")}


@dataclass(frozen=True)
class Sandbox:
    info: ToolchainInfo
    env: Mapping[str, str]
    root: Path

    def locate(self, mount: Mount) -> str:
        return mount.inside

    def run(self, command: Command) -> Completion:
        with cache.workspace() as scratch, (scratch / "status").open("w+") as status:
            (scratch / "tmp").mkdir()
            argv = [shutil.which("bwrap") or "bwrap", "--json-status-fd", str(status.fileno())]
            argv += [*self._options(command, scratch / "tmp"), "--", *local.LAUNCHER, *command.argv]
            # What is inside can read bubblewrap's environment, so it gets none.
            completion = local.supervise(command, argv, {}, scratch, wrapper=True, pass_fds=[status.fileno()])
            status.seek(0)
            # It reports an exit code only for a command that it started, and exits with 1 when it could not.
            if completion.exit_code == 1 and "exit-code" not in status.read():
                said = read_excerpt(command.stderr or command.stdout).strip().rpartition("\n")[2]
                raise FarmError(f"the sandbox did not start: {said}")
        return completion

    def _options(self, command: Command, temporary: Path) -> Iterator[str]:
        devices = command.devices
        mounts = session.ordered((Mount(temporary, "/tmp", writable=True), *devices.mounts, *command.mounts))
        missing = [Path(mount.inside) for mount in mounts if not os.path.lexists(f"{self.root}{mount.inside}")]
        yield from _ISOLATION
        yield from _show(self.root, Path("/"), missing)
        yield from _SYSTEM
        if devices.nodes:
            yield from ("--ro-bind", "/sys", "/sys")
        for node in devices.nodes:
            yield from ("--dev-bind", node, node)
        for mount in mounts:
            yield from ("--bind" if mount.writable else "--ro-bind", str(mount.host.absolute()), mount.inside)
        yield from ("--remount-ro", "/", "--chdir", command.cwd)
        for name, value in session.variables(self.env, devices.env, command).items():
            yield from ("--setenv", name, value)


def _show(root: Path, folder: Path, missing: Sequence[Path]) -> Iterator[str]:
    """Options that show `folder` of `root` entry by entry, which leaves room in it for the `missing` mount points."""
    for entry in sorted((root / folder.relative_to("/")).iterdir()):
        inside = folder / entry.name
        if inside in _NOT_FROM_ROOT:
            continue
        if entry.is_symlink():
            yield from ("--symlink", str(entry.readlink()), str(inside))
        elif entry.is_dir() and any(point.is_relative_to(inside) for point in missing):
            yield from _show(root, inside, missing)
        else:
            yield from ("--ro-bind", str(entry), str(inside))


def obstacle() -> str | None:
    """Why bubblewrap does not work here, if it is installed and does not."""
    program = shutil.which("bwrap")
    return _trial(program) if program else None


@functools.cache
def _trial(program: str) -> str | None:
    argv = [program, *_ISOLATION, "--ro-bind", "/", "/", *_SYSTEM, "/bin/true"]
    trial = subprocess.run(argv, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if trial.returncode == 0:
        return None
    if trial.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL):  # As an obstacle, it would skip a lane.
        raise FarmError("the trial of bubblewrap was killed")
    reason = f"bubblewrap cannot make a sandbox here ({trial.stderr.strip()})"
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if read_excerpt(restriction).strip() == "1":
        return f"{reason}. To allow it: sudo sysctl kernel.{restriction.name}=0"
    return f"{reason}; it needs user namespaces, which most containers lack"
