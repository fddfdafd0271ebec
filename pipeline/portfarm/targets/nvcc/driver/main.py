"""The stand-in's entry point. It starts for every call, with no bytecode, so it imports only its compiler's part."""

import sys
from collections.abc import Sequence
from pathlib import Path

from . import identity, journal
from .options import OptionError, parse
from .settings import Settings


def main(toolkit: Path, words: Sequence[str]) -> int:
    settings = Settings.load(toolkit)
    try:
        line = parse(words)
        journal.note(line)
        if settings.compiler == "nvcc":
            from . import to_nvcc

            return to_nvcc.main(line, settings, toolkit)
        if settings.compiler == "bisheng":
            from . import to_ascend

            to_ascend.prepare(toolkit)
        if (answered := identity.answer(line, toolkit)) is not None:
            return answered
        if settings.compiler == "none":
            from . import idle

            return idle.pretend(line)
        if settings.compiler == "bisheng":
            return to_ascend.main(line, settings, toolkit)
        from . import to_hipcc

        return to_hipcc.main(line, settings, toolkit)
    except (OptionError, OSError) as error:
        print(f"nvcc fatal   : {error}", file=sys.stderr)
        return 1
