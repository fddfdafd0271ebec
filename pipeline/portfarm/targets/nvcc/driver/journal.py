"""The calls that a build made to its compilers.

Each process appends to a file of its own: the number of words, its folder, and the words, each ended by a NUL.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from .options import CommandLine, OptionError, parse

VARIABLE = "PORTFARM_JOURNAL"


def note(line: CommandLine) -> None:
    """The compilers that this process goes on to call are not the build's own calls, and note nothing."""
    if folder := os.environ.pop(VARIABLE, None):
        words = [word for option in line.options for word in option.words]
        with Path(folder, str(os.getpid())).open("ab") as stream:
            stream.write(b"".join(os.fsencode(word) + b"\0" for word in (str(len(words)), os.getcwd(), *words)))


def calls(folder: Path, locate: Callable[[str], Path]) -> Iterator[tuple[str, CommandLine]]:
    """Each call's folder and command line. `locate` finds an options file by the path that the build knew."""
    for file in sorted(filter(Path.is_file, folder.glob("*"))):
        fields = iter(os.fsdecode(file.read_bytes()).split("\0"))
        while (count := next(fields, "")).isdecimal():
            cwd, words = next(fields, ""), list(islice(fields, int(count)))
            with suppress(OptionError):
                yield cwd, parse(words, partial(_located, locate, cwd))


def _located(locate: Callable[[str], Path], cwd: str, name: str) -> Path:
    return locate(os.path.join(cwd, name))
