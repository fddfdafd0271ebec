"""Asks Portfarm to make a compiler's call, or to recall what it gave. Whatever it declines, the caller does itself.

A request is a line of JSON. The answer is a line of JSON that lists what was made, and then the bytes of each.
This file also runs as a program, in front of a host compiler.
"""

import functools
import json
import os
import re
import signal
import socket
import sys
from collections.abc import Sequence
from typing import Any

VARIABLE = "PORTFARM_COMPILES"
"""Names the socket."""
STDOUT, STDERR = "stdout", "stderr"

_SOURCE = re.compile(r"[^-].*\.(cu|hip|c|cc|cpp|cxx|C)$", re.DOTALL)
_NO_LINK = {"-c", "--compile", "-dc", "--device-c", "-dw", "--device-w", "-E", "-M", "-MM", "-S"}
# It reads its input, runs programs of the build's, makes a header that holds files' times, or is one of CMake's probes.
_UNFIT = re.compile(r"-$|--?(run|dryrun|v|verbose)$|-B|.*-header$|.*/CMakeFiles/(CMakeScratch|CMakeTmp|\d)")
_PRIVATE = re.compile(r"(?:^-\w*|(?<![\w./]))/(tmp|dev|proc)\b")
"""Folders that only this build sees as they are."""
_PASSING = re.compile(r"MAKE(FLAGS|LEVEL|OVERRIDES|_TERM\w+)|MFLAGS|SHLVL|OLDPWD|_|PORTFARM_JOURNAL")
_RENAMED = "portfarm-output.o"


@functools.cache
def _address() -> str:
    """The compilers that this process goes on to call do not ask again."""
    return os.environ.pop(VARIABLE, "")


def ask(argv: Sequence[str]) -> str | None:
    """What the call wrote to stderr, if it has now been made and succeeded."""
    address, words, cwd = _address(), list(argv), os.getcwd()
    env = {name: value for name, value in sorted(os.environ.items()) if not _PASSING.fullmatch(name)}
    renamed = {}
    if words[-2:-1] == ["-o"] and _PRIVATE.match(words[-1]) and not any(word.startswith("-M") for word in words):
        renamed[os.path.join(cwd, _RENAMED)], words[-1] = words[-1], _RENAMED
    sources = [word for word in words[1:] if _SOURCE.match(word)]
    texts = [*words, *(value for name, value in env.items() if name not in ("HOME", "TMPDIR"))]
    if not (address and sources) or any(map(_UNFIT.match, [*words, cwd])) or any(map(_PRIVATE.search, texts)):
        return None
    request = {"argv": words, "cwd": cwd, "env": env, "sources": sources, "links": not _NO_LINK.intersection(words)}
    if not (made := _exchange(address, request)):
        return None
    sys.stdout.buffer.write(made.pop(STDOUT)[1])
    sys.stdout.flush()
    messages = made.pop(STDERR)[1].decode(errors="replace")
    for name, (mode, data) in made.items():
        path = renamed.get(name, name)
        if os.path.lexists(path):
            os.unlink(path)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
            file.write(data)
    return messages


def _exchange(address: str, request: dict[str, Any]) -> dict[str, tuple[int, bytes]] | None:
    try:
        with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as answer:
            line.connect(address)
            line.sendall(json.dumps(request).encode() + b"\n")
            listed = json.loads(answer.readline())
            made = {name: (mode, answer.read(size)) for name, mode, size in listed}
    except (OSError, ValueError):
        return None
    return made if all(len(made[name][1]) == size for name, _, size in listed) else None


if __name__ == "__main__":
    if (said := ask(sys.argv[1:])) is None:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(sys.argv[1], sys.argv[1:])
    sys.stderr.write(said)
