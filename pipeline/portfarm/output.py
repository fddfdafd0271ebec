"""The folder that a run publishes into."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from portfarm import cache, log
from portfarm.errors import PortfarmError, UsageError, not_written
from portfarm.files import UNFINISHED, slug, stays_in

FILES = "portfarm-files"
"""Holds all that a run writes but the four views, so that clearing it cannot touch a user's own files."""
_VIEWS = ("results.json", "junit.xml", "summary.md", "index.html")
_LOCK = ".lock"


def is_published(path: Path) -> bool:
    return path.name in (*_VIEWS, FILES) and (path.parent / FILES).is_dir()


def port_folder(project: str, lane: str, variant: str) -> Path:
    """Where a port's logs and outputs go, relative to the output folder."""
    return Path(FILES, "ports", slug(project), slug(f"{lane}.{variant}" if variant else lane))


def bundles_folder(out: Path) -> Path:
    return out / FILES / "bundles"


def baselines_folder(out: Path) -> Path:
    """Holds a folder for each project, with what the baseline lane gave in this run."""
    return out / FILES / "baselines"


@contextmanager
def claim(out: Path, *, keep_bundles: bool = False) -> Iterator[Path]:
    """Hold `out` for one run, and clear the last one away: a run that is killed must not leave an old green."""
    out = out.resolve()
    with ExitStack() as stack:
        try:
            stack.enter_context(hold(out))
        except PortfarmError:
            with suppress(OSError):
                _withdraw(out)
            raise
        _withdraw(out)
        for entry in (out / FILES).iterdir():
            if entry.name != _LOCK and not (keep_bundles and entry == bundles_folder(out)):
                cache.remove(entry)
                if os.path.lexists(entry):
                    raise UsageError(f"{out}: cannot publish here: {entry} cannot be removed")
        yield out


@contextmanager
def hold(out: Path) -> Iterator[None]:
    """Keep other runs from publishing into `out`. The hold ends with its holder."""
    with ExitStack() as stack:
        try:
            for own in (out / FILES, out / FILES / _LOCK):
                if own.is_symlink():  # It came with a checkout, and what it leads to would be cleared.
                    own.unlink()
            (out / FILES).mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((out / FILES / _LOCK).open("ab"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                log.info(f"waiting for another run that publishes into {out}")
                fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            raise not_written(f"{out}: cannot publish here", error) from error
        yield


def check_spares(out: Path, paths: Iterable[Path | None]) -> None:
    """Refuse to claim `out` if that would clear one of `paths`."""
    for path in paths:
        if path and stays_in(path, out.resolve() / FILES) and not (out / FILES).is_symlink():
            raise UsageError(f"{path} lies in {out / FILES}, which every run clears; keep it elsewhere")


def _withdraw(out: Path) -> None:
    for path in (*(out / name for name in _VIEWS), *out.glob(UNFINISHED)):
        path.unlink(missing_ok=True)
