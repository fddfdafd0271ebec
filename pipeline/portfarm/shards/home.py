"""Where a workflow can get Portfarm from. It has no address of its own, so this goes by how it was installed."""

import json
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from portfarm.errors import UsageError
from portfarm.git import ask_git

_NAME = r"[A-Za-z0-9][\w-]*/[\w.-]+?"
_ON_GITHUB = re.compile(rf"(?:[a-z+]+://)?(?:[^/@]+@)?github\.com[:/]({_NAME})(?:\.git)?/?", re.ASCII)
_REPOSITORY = re.compile(rf"({_NAME})@(\w[\w./-]*)", re.ASCII)


@dataclass(frozen=True)
class Home:
    repository: tuple[str, str] | None = None
    """The GitHub repository that holds the reusable workflows, and its commit, tag or branch."""
    install: str | None = None
    """A requirement for pip."""


def find_home(repository: str | None, install: str | None) -> Home:
    """What the arguments leave open comes from this installation."""
    if repository is None:
        found = _installed_from()
    elif named := _REPOSITORY.fullmatch(repository):
        found = _on_github(named[1], named[2])
    else:
        raise UsageError(f"--repository takes OWNER/NAME@COMMIT, not '{repository}'")
    return Home(found.repository, install or found.install)


def _installed_from() -> Home:
    try:
        origin = json.loads(metadata.distribution("portfarm").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return Home()
    url = urlsplit(origin.get("url", ""))
    if url.scheme == "file":
        folder = Path(unquote(url.path))
        if not (folder / ".git").exists():
            return Home()
        # The newest commit that the remote is known to have.
        return _from_git(ask_git(folder, "remote", "get-url", "origin"), ask_git(folder, "rev-parse", "@{upstream}"))
    if "vcs_info" in origin:
        return _from_git(url.geturl(), origin["vcs_info"].get("commit_id", ""))
    return Home(install=url.geturl()) if _is_plain(url.geturl()) else Home()


def _from_git(url: str, commit: str) -> Home:
    if commit and (hosted := _ON_GITHUB.fullmatch(url)):
        return _on_github(hosted[1], commit)
    return Home(install=f"git+{url}@{commit}") if commit and _is_plain(url) else Home()


def _on_github(name: str, ref: str) -> Home:
    return Home((name, ref), f"git+https://github.com/{name}@{ref}")


def _is_plain(url: str) -> bool:
    """A runner can fetch it, and it holds nothing that could be a secret."""
    parts = urlsplit(url)
    return parts.scheme == "https" and "@" not in parts.netloc and not parts.query
