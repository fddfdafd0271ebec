"""Past runs, in a folder that any number of writers can share and that git or an artifact can carry.

    runs/<start>-<digest>.zip    one run
    accepted/<digest>.json       one accepted change

No file is ever changed, and each is named by its content, so two copies of the folder merge by copying.
"""

from portfarm.history.entry import (
    Outcome,
    PastBenchmark,
    PastResources,
    PastWork,
    Snapshot,
    has_sound_work,
    snapshot_of,
)
from portfarm.history.queries import (
    Damaged,
    accept,
    benchmark_past,
    durations,
    resources_past,
    snapshots_before,
    work_past,
)
from portfarm.history.store import append

__all__ = [
    "Damaged",
    "Outcome",
    "PastBenchmark",
    "PastResources",
    "PastWork",
    "Snapshot",
    "accept",
    "append",
    "benchmark_past",
    "durations",
    "has_sound_work",
    "resources_past",
    "snapshot_of",
    "snapshots_before",
    "work_past",
]
