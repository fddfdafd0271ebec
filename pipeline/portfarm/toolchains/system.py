"""This machine's own programs and packages, as far as setting up a toolchain needs them."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from portfarm import cache, log
from portfarm.errors import FarmError, UnavailableError
from portfarm.executors.base import Command
from portfarm.executors.host import Host
from portfarm.files import read_excerpt
from portfarm.model.machine import ToolchainInfo

# A package manager that is told to stop needs time to take down what it had set up.
_HOST = Host(ToolchainInfo("host", "", "host"), {}, grace=60)


def run(purpose: str, *argv: str | Path) -> str:
    """What a program prints. It runs in a scratch folder, and ends with Portfarm.

    `purpose` completes "could not ...".
    """
    with cache.workspace() as scratch:
        stdout, stderr = scratch / "stdout", scratch / "stderr"
        completion = _HOST.run(Command(tuple(map(str, argv)), stdout, stderr, str(scratch)))
        if completion.exit_code or completion.timed_out:
            said = (read_excerpt(stdout) + read_excerpt(stderr)).strip().splitlines()[-12:]
            # Something killed it, which says nothing of what the machine can serve.
            if completion.exit_code - 128 in (signal.SIGKILL, signal.SIGTERM) and not completion.timed_out:
                raise FarmError(f"could not {purpose}: {argv[0]} was killed")
            raise UnavailableError("\n  ".join([f"could not {purpose}:", *said]))
        return stdout.read_text(errors="replace")


def absent(needs: Mapping[str, str]) -> list[str]:
    """The packages still to install, given a program or file that each one provides."""
    search = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin"
    return [
        package
        for package, sign in needs.items()
        if not (os.path.exists(sign) if os.path.isabs(sign) else shutil.which(sign, path=search))
    ]


def obstacle(needs: Mapping[str, str]) -> str | None:
    """Why `install` cannot work, and what would."""
    packages = absent(needs)
    if not packages or (shutil.which("apt-get") and as_root() is not None):
        return None
    return _advice(packages)


def not_installed(packages: Sequence[str]) -> str | None:
    """What to do about those of a project's `packages` that this machine lacks. Only dpkg can tell."""
    if not (packages and shutil.which("dpkg-query")):
        return None
    listing = run(
        "list the system's packages", "dpkg-query", "--show", "-f=${db:Status-Status} ${Package} ${Provides}\n"
    )
    present = {
        name
        for line in listing.splitlines()
        if line.startswith("installed ")
        for name in line.replace(",", " ").split()
    }
    missing = [name for name in packages if name not in present]
    return _advice(missing) if missing else None


def install(needs: Mapping[str, str]) -> None:
    if not absent(needs):
        return
    if reason := obstacle(needs):
        raise UnavailableError(reason)
    with cache.lock("system-packages"):
        if packages := absent(needs):
            with log.step(f"Installing {', '.join(packages)}"):
                _apt_install(packages)


def _apt_install(packages: Sequence[str]) -> None:
    apt = [*(as_root() or ()), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-oDPkg::Lock::Timeout=300"]
    # A broken source fails the update, though the packages may well come from another.
    for arguments in (["update"], ["install", "--yes", "--no-install-recommends", *packages]):
        done = subprocess.run([*apt, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2]
        raise UnavailableError(f"apt-get failed ({said}), so {_advice(packages)}")


def _advice(packages: Sequence[str]) -> str:
    names = " ".join(packages)
    if not shutil.which("apt-get"):
        return f"these are missing, by their names in Debian: {names}. Install them with the system's package manager"
    return f"system packages are missing. To install them: sudo apt-get update && sudo apt-get install {names}"


def as_root() -> tuple[str, ...] | None:
    """What to put before a command to run it as root with no prompt, if anything can."""
    if os.geteuid() == 0:
        return ()
    if shutil.which("sudo") and subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode == 0:
        return ("sudo", "-n")
    return None
