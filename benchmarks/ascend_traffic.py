"""The bytes that translated kernels move on ascend-emu, beside the bytes that their tensors hold.

    python benchmarks/ascend_traffic.py

It runs the element-wise, row, reduction and transposing operators of projects/operators, each at one shape of about a
million elements. Reading each input once and writing each output once is the least that any kernel could move.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from portfarm.load.manifest import read_manifest
from portfarm.model.operator import Operator
from portfarm.operators.dtypes import DTYPES
from portfarm.operators.trials import trials

PROJECT = Path(__file__).parents[1] / "projects/operators"
SIZES = {
    "n": 1_000_003,
    **dict.fromkeys(("rows", "tokens"), 1025),
    **dict.fromkeys(("cols", "d", "dim", "pixels"), 1027),
    "images": 33,
    "channels": 31,
    "heads": 4,
    "length": 513,
    "streams": 4,
    "vectors": 257,
}
LEFT_OUT = ("embedding", "index-select", "cast-bf16", "rotary-table")
"""What a gather must read depends on its data. The cast has no reference to judge a new shape by, and the table's does
not round a large angle to float as the kernel does."""


def operators_of(manifest: Path) -> dict[str, Operator]:
    return {case.name: case.operator for case in read_manifest(manifest).operators if case.operator}


def large_copy(folder: Path) -> dict[str, Operator]:
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("baseline"))
    manifest = folder / "portfarm.yaml"
    names = {name.partition("[")[0]: each.shapes[0].keys() for name, each in operators_of(manifest).items()}
    document = yaml.safe_load(manifest.read_text())
    document["operators"] = [
        {**each, "shapes": [{name: SIZES[name] for name in names[each["name"]]}]}
        for each in document["operators"]
        if each["name"] not in LEFT_OUT and names[each["name"]] <= SIZES.keys()
    ]
    manifest.write_text(yaml.safe_dump(document, sort_keys=False))
    return operators_of(manifest)


def necessary(operator: Operator) -> tuple[int, int]:
    """Bytes, and the elements of the largest tensor."""
    tensors = [value for value in trials(operator)[0].values if value.argument.is_tensor]
    passes = (2 if value.argument.role == "inout" else 1 for value in tensors)
    sizes = (math.prod(value.shape) * DTYPES[value.argument.dtype].size for value in tensors)
    return sum(a * b for a, b in zip(passes, sizes, strict=True)), max(math.prod(value.shape) for value in tensors)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        operators = large_copy(folder / "operators")
        command = ["run", folder / "operators", "--lanes=ascend-emu", "--no-cache", f"--out={folder / 'out'}"]
        subprocess.run([sys.executable, "-m", "portfarm", *map(str, command)], check=False, stdout=sys.stderr)
        results = json.loads((folder / "out/results.json").read_text())["results"]
    by_case = {result["case"]: result for result in results}
    print(f"{'operator':28}{'status':>10}{'bytes':>8}{'scalar accesses':>18}{'cores':>7}{'balance':>9}")
    for case, operator in operators.items():
        result = by_case[case]
        (work,), (least, elements) = result["work"], necessary(operator)
        moved, scalar = (work["bytes_read"] + work["bytes_written"]) / least, work["scalar_accesses"] / elements
        print(f"{case:28}{result['status']:>10}{moved:8.3f}{scalar:18.4f}{work['cores']:7}{work['balance']:9.2f}")


if __name__ == "__main__":
    main()
