"""Which shard of a lane runs which case."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from portfarm.files import digest


@dataclass(frozen=True)
class Split:
    count: int
    placed: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """The shards of the cases that were known beforehand, by project and name."""

    def shard_of(self, project: str, name: str) -> int:
        """From 1. A case that only the build finds goes by its name, on which every job agrees."""
        return self.placed.get(project, {}).get(name) or int(digest(project, name), 16) % self.count + 1


@dataclass(frozen=True)
class Share:
    """What one shard runs."""

    split: Split
    number: int

    def holds(self, project: str, name: str) -> bool:
        return self.split.shard_of(project, name) == self.number
