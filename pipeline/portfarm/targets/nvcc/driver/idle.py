"""Compilers that leave empty files, for a build that is run only to learn what it would compile."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .options import INPUT, CommandLine, OptionError, parse


def pretend(line: CommandLine) -> int:
    inputs = line.values(INPUT)
    objects = [f"{Path(name).stem}.o" for name in inputs] if line.has("compile", "device-c", "device-w") else []
    for name in (line.values("output-file") or objects) + line.values("dependency-output"):
        Path(name).touch(0o755)
    return 0


def main(toolkit: Path, name: str, words: Sequence[str]) -> int:
    """For gcc and g++. They still answer questions and CMake's trials, and build one-step tools that a build runs."""
    try:
        line = parse([word for word in words if word not in ("-x", "-v")])
    except OptionError:
        line = CommandLine(())
    links = any(each.endswith((".o", ".a")) for each in line.values(INPUT))
    if "CMakeFiles" not in Path.cwd().parts and (line.has("compile") or links):
        return pretend(line)
    folders = [folder for folder in os.get_exec_path() if Path(folder).resolve() != toolkit / "bin"]
    os.environ["PATH"] = os.pathsep.join(folders)
    try:
        os.execvp(name, [name, *words])
    except OSError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 127
