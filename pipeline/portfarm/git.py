"""The few things that Portfarm asks of git, on the host."""

import os
import subprocess
import tempfile
from pathlib import Path

from portfarm.archives import unpack_tar
from portfarm.errors import FarmError, UnavailableError, UsageError

_SECONDS = 1800


def _git(folder: Path, *args: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["git", "-C", str(folder), *args],
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except FileNotFoundError as error:
        raise UnavailableError("git is not installed; run: sudo apt-get install git") from error
    except subprocess.TimeoutExpired as error:
        raise FarmError(f"git {args[0]} did not finish in {_SECONDS} s") from error


def checkout_of(folder: Path) -> Path | None:
    """The top of the git checkout that holds `folder`."""
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def head_of(folder: Path) -> str | None:
    return ask_git(folder, "rev-parse", "--verify", "HEAD") or None


def ask_git(folder: Path, *args: str) -> str:
    """Empty if git has no answer."""
    try:
        done = _git(folder, *args)
    except UnavailableError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def clone(url: str, ref: str | None, into: Path, relative_to: Path) -> None:
    """Check out one branch, tag or commit of `url`, with its submodules."""
    if (relative_to / url).exists():
        url = str((relative_to / url).resolve())
    into.mkdir(parents=True)

    def git(*args: str) -> None:
        done = _git(into, *args)
        if done.returncode:
            raise FarmError(f"cannot check out {ref or 'the default branch'} of {url}: {done.stderr.strip()}")

    git("init", "--quiet")
    git("remote", "add", "--", "origin", url)
    wanted = "FETCH_HEAD"
    if _git(into, "fetch", "--quiet", "--depth=1", "--", "origin", ref or "HEAD").returncode:
        # Only a whole fetch can resolve an abbreviated commit.
        git("fetch", "--quiet", "--tags", "origin")
        wanted = _commit(into, ref or "HEAD", f"{url} has no branch, tag or commit '{ref or 'HEAD'}'")
    git("-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", wanted)
    git("submodule", "--quiet", "update", "--init", "--recursive")


def export(top: Path, ref: str, into: Path) -> None:
    """Write the files of one commit of a checkout, which is left untouched."""
    commit = _commit(top, ref, f"{top} has no commit '{ref}'; in a shallow clone, fetch it first")
    with tempfile.NamedTemporaryFile() as archive:
        done = _git(top, "archive", f"--output={archive.name}", commit)
        if done.returncode:
            raise FarmError(f"cannot export {ref} of {top}: {done.stderr.strip()}")
        unpack_tar(Path(archive.name), into, outward_links=True)
    for name in submodules(into):
        if (top / name / ".git").exists():
            pinned = _git(top, "rev-parse", "--verify", "--quiet", f"{commit}:{name}").stdout.strip()
            if pinned:
                export(top / name, pinned, into / name)


def submodules(top: Path) -> list[str]:
    """Their paths, relative to the top of the checkout."""
    if not (top / ".gitmodules").is_file():
        return []
    listing = _git(top, "config", "--null", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$").stdout
    paths = (Path(entry.partition("\n")[2]) for entry in listing.split("\0"))
    return [str(path) for path in paths if path.parts and not path.is_absolute() and ".." not in path.parts]


def _commit(top: Path, ref: str, problem: str) -> str:
    done = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if done.returncode:
        raise UsageError(problem)
    return done.stdout.strip()
