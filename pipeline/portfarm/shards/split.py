"""Divides a lane's cases among its shards."""

import heapq
from collections import defaultdict
from collections.abc import Mapping

from portfarm.model.share import Share, Split

__all__ = ["Share", "Split", "Unit", "balance"]

Unit = tuple[str, str]
"""A project, and the name of a case or benchmark. It stays whole, with all its toolchains and its base commit."""


def balance(seconds: Mapping[Unit, float], count: int) -> Split:
    """Longest first, each to the shard with the least work so far."""
    loads = [(0.0, 0, number) for number in range(1, count + 1)]
    placed: dict[str, dict[str, int]] = defaultdict(dict)
    for project, name in sorted(seconds, key=lambda unit: (-seconds[unit], unit)):
        load, units, number = loads[0]
        placed[project][name] = number
        heapq.heapreplace(loads, (load + seconds[project, name], units + 1, number))
    return Split(count, dict(placed))
