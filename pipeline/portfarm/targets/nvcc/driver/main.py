"""The stand-in's entry point."""

import sys
from collections.abc import Sequence
from pathlib import Path

from . import identity, idle, journal, to_ascend, to_hipcc, to_nvcc
from .options import OptionError, parse
from .settings import Settings


def main(toolkit: Path, words: Sequence[str]) -> int:
    settings = Settings.load(toolkit)
    try:
        line = parse(words)
        journal.note(line)
        if settings.compiler == "nvcc":
            return to_nvcc.main(line, settings, toolkit)
        if settings.compiler == "bisheng":
            to_ascend.prepare(toolkit)
        if (answered := identity.answer(line, toolkit)) is not None:
            return answered
        if settings.compiler == "none":
            return idle.pretend(line)
        steps = to_ascend.main if settings.compiler == "bisheng" else to_hipcc.main
        return steps(line, settings, toolkit)
    except (OptionError, OSError) as error:
        print(f"nvcc fatal   : {error}", file=sys.stderr)
        return 1
