"""Work that fills a folder, using whichever toolchains it likes. It is done again if one of those has changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from portfarm.errors import PortfarmError
from portfarm.incremental.keys import key_of
from portfarm.incremental.store import Store
from portfarm.model.machine import ToolchainInfo
from portfarm.toolchains import Opening, noting_openings

T = TypeVar("T")


@dataclass(frozen=True)
class _Needs:
    openings: tuple[Opening, ...]


def is_sealed(toolchain: ToolchainInfo | None) -> bool:
    """Whether commands there see only what Portfarm shows them. On the host they can read anything."""
    return bool(toolchain and toolchain.digest)


def remembered(
    store: Store, key: str, kind: type[T], folder: Path, work: Callable[[], T], *, keeps: Callable[[T], bool]
) -> tuple[T, bool]:
    """What `work` gives as it makes `folder`, and whether that came from `store`."""
    needs = store.record(key, _Needs)
    here = _toolchains_here(needs.openings) if needs else None
    if here is not None and (found := store.get(key_of(key, here), kind, folder)) is not None:
        return found, True
    with noting_openings() as opened:
        value = work()
    used = [toolchain for _, toolchain in opened]
    if all(map(is_sealed, used)) and keeps(value):
        store.put(key_of(key, used), value, folder)
        store.put(key, _Needs(tuple(opening for opening, _ in opened)))
    return value, False


def _toolchains_here(openings: Sequence[Opening]) -> list[ToolchainInfo] | None:
    try:
        return [opening.open().info for opening in openings]
    except PortfarmError:
        return None
