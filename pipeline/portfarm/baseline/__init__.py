"""Baselines recorded beside a project, so that a machine with no GPU has the original's answers."""

from portfarm.baseline.inputs import Inputs
from portfarm.baseline.store import FOLDER, copy_recordings, lookup, prune, record, recorded_cases
from portfarm.model.comparison import Baseline, Stale

RUNS = 5
"""How often the original runs, so that a baseline knows its own spread."""

__all__ = [
    "FOLDER",
    "RUNS",
    "Baseline",
    "Inputs",
    "Stale",
    "copy_recordings",
    "lookup",
    "prune",
    "record",
    "recorded_cases",
]
