"""A first manifest for a folder, from its files alone."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from portfarm.build import make, pytorch, systems
from portfarm.draft import fetches, habits, packages
from portfarm.draft.sheet import Sheet
from portfarm.errors import UsageError
from portfarm.files import read_source
from portfarm.load.selection import is_tool_folder
from portfarm.model.project import DEFAULT_TARGETS
from portfarm.shards.caller import quoted

_LONGEST_NAME = 200
_OTHER_BUILDS = ("setup.py", "meson.build", "BUILD.bazel", "MODULE.bazel", "SConstruct", "configure", "build.sh")
_CTEST = re.compile(r"^\s*(add_test|gtest_discover_tests|catch_discover_tests)\s*\(", re.IGNORECASE | re.MULTILINE)
_GOAL = re.compile(r"^(run|test|check)\s*:", re.MULTILINE)
_EXAMPLES = """
# Without `cases`, they are ctest's, else `make run`, `test` or `check`, else each executable that is built.
# cases:
#   - name: sums
#     run: ./program 65536
#     emulated: {run: ./program 64}
#     compare:
#       stdout: {rtol: 1.0e-5}
# benchmarks:
#   - {name: large, run: ./program 1048576, max_slowdown: 5%}
"""


def draft_manifest(folder: Path, targets: Sequence[str] = DEFAULT_TARGETS) -> tuple[str, list[str]]:
    """Its text, and what could not be worked out."""
    files = _files(folder)
    kernels = [file for file in files if file.suffix == ".cu"]
    roots = [folder] if systems.detect(folder) else _build_roots(folder, kernels)
    if not (kernels or roots):
        raise UsageError(f"{folder}: has no CMakeLists.txt, Makefile or .cu file")
    name = "".join(letter if letter.isprintable() else "-" for letter in folder.name)[:_LONGEST_NAME] or "project"
    lines, notes = [f"name: {quoted(name)}"], []
    if not kernels:
        notes.append("Found no .cu file; check that this is the CUDA project's folder.")
    if len(roots) == 1:
        (root,) = roots
        system = systems.detect(root)
        if root != folder:
            lines.append(f"source: {{subdir: {quoted(str(root.relative_to(folder)))}}}")
        lines.append(f"build: {system}")
        if not _declares_cases(system, [file for file in files if file.is_relative_to(root)]):
            notes.append("Found no tests in the build, so each executable will run with no arguments; list `cases`.")
    else:
        notes.append(_about_build(folder, roots))
    sheet = Sheet(folder, roots[0] if len(roots) == 1 else folder, files)
    for reader in (packages, fetches, habits):
        reader.fill(sheet)
    lines.append(f"targets: [{', '.join(targets)}]")
    if keys := sheet.keys():
        lines.append(yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, width=1000).rstrip())
    notes += [*dict.fromkeys(sheet.notes), "Could not work out what to time; list `benchmarks` to gate speed."]
    return "\n".join([*lines, _EXAMPLES]), notes


def _files(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and not is_tool_folder(Path(parent, name)))
        found += [file for name in sorted(names) if (file := Path(parent, name)).is_file()]
    return found


def _build_roots(folder: Path, kernels: list[Path]) -> list[Path]:
    """For each kernel file, the outermost folder that has a build file."""
    above = {parent for file in kernels for parent in file.parents if parent.is_relative_to(folder)}
    builds = {parent for parent in above if systems.detect(parent)}
    return sorted(root for root in builds if builds.isdisjoint(root.parents))


def _declares_cases(system: str | None, files: list[Path]) -> bool:
    if system == "cmake":
        lists = (file for file in files if file.name == "CMakeLists.txt" or file.suffix == ".cmake")
        return any(_CTEST.search(read_source(file)) for file in lists)
    if system == pytorch.SYSTEM:
        return any(map(pytorch.is_test, files))
    return any(_GOAL.search(read_source(file)) for file in files if file.name in make.NAMES)


def _about_build(folder: Path, roots: list[Path]) -> str:
    if roots:
        named = ", ".join(str(root.relative_to(folder)) for root in roots[:5]) + (" and more" if roots[5:] else "")
        return f"Could not work out which folder to build, of {named}; set `source: {{subdir: FOLDER}}`."
    if other := next((name for name in _OTHER_BUILDS if (folder / name).exists()), None):
        return f"Could not work out how to build with {other}; set `build` to the command."
    return "Found no build file, so each source that defines main() becomes a program, and runs with no arguments."
