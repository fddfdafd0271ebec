"""Operators from a manifest's text."""

import yaml

from portfarm.load.manifest import read_manifest
from support.sources import write_tree

DOUBLE = {
    "name": "double",
    "source": "k.cu",
    "kernel": "twice",
    "args": {"x": "float32[n]", "y": "out float32[n]", "n": "int32"},
    "launch": "<<<cdiv(n, 32), 32>>>",
    "shapes": {"n": [5000, 1, 33]},
    "reference": {"y": "2 * x"},
}


def manifest_of(*operators, **keys):
    """Each operator is what differs from DOUBLE."""
    return yaml.safe_dump({"name": "p", "operators": [DOUBLE | each for each in operators], **keys}, sort_keys=False)


def case_from(folder, **changes):
    write_tree(folder, {"portfarm.yaml": manifest_of(changes), "k.cu": "", "k.py": ""})
    return read_manifest(folder / "portfarm.yaml").operators[0]
