"""Running the real compiler."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import delegate


def run(argv: Sequence[str], private_folder: Path | None = None) -> tuple[int, str]:
    """The exit code, and what it wrote to stderr. In a folder of our own, its stdout is taken as well."""
    if (said := delegate.ask([] if private_folder else argv)) is not None:
        return 0, said
    stdout = subprocess.PIPE if private_folder else None
    done = subprocess.run(argv, cwd=private_folder, stdout=stdout, stderr=subprocess.PIPE, check=False)
    messages = ((done.stdout or b"") + done.stderr).decode(errors="replace")
    return (128 - done.returncode if done.returncode < 0 else done.returncode), messages


def relay(messages: str, resources: re.Pattern[str], report: str) -> None:
    """Pass the compiler's messages on, but for those on kernel resources, which go to the file `report`."""
    if report:
        with open(report, "ab", buffering=0) as stream:  # One write, as compilers run side by side.
            stream.write("".join(found["fact"] + "\n" for found in resources.finditer(messages)).encode())
        messages = resources.sub("", messages)
    sys.stderr.write(messages)
