"""Lines of C++, and the names that are in scope."""

import re
from collections import ChainMap
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

_SUPPORT = Path(__file__).with_name("support")
_DEFINED = re.compile(r"^(?:class|struct) (\w+)|^\S.*?\b([A-Z]\w+)\(", re.MULTILINE)


class Names:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def exact(self, name: str) -> str:
        """`name`, or as near as is free."""
        return self.numbered(f"{name}_") if name in self._taken else self._take(name)

    def numbered(self, stem: str) -> str:
        return self._take(next(name for number in count() if (name := f"{stem}{number}") not in self._taken))

    def _take(self, name: str) -> str:
        self._taken.add(name)
        return name


class Code:
    def __init__(self, depth: int = 1) -> None:
        self.lines: list[str] = []
        self.known: ChainMap[Hashable, str] = ChainMap()
        self.names = Names()
        self.loops: list[range] = []
        """The lines of each."""
        self._depth = depth

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        start = len(self.lines)
        if head == "else":
            self.lines[-1] += " else {"
        else:
            self.line(f"{head} {{".lstrip())
        self._depth, self.known = self._depth + 1, self.known.new_child()
        yield
        self._depth, self.known = self._depth - 1, self.known.parents
        self.line("}")
        if head.startswith("for"):
            self.loops.append(range(start, len(self.lines)))

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)


def c_string(text: str) -> str:
    return (
        '"' + re.sub(r'[^ -~]|["\\?]', lambda found: "".join(f"\\{byte:03o}" for byte in found[0].encode()), text) + '"'
    )


def comment(text: str) -> str:
    return "// " + re.sub(r"[^ -~]|\\|\?\?", "_", text)


def support(file: str, users: str) -> str:
    """The definitions in a file of helpers that `users` needs. Two empty lines part them, and none uses a later one."""
    kept: list[str] = []
    for piece in reversed((_SUPPORT / file).read_text().strip().split("\n\n\n")):
        found = _DEFINED.search(re.sub(r"//.*", "", piece))
        assert found, piece
        if re.search(rf"\b{found[1] or found[2]}\b", users):
            kept.append(piece)
            users += re.sub(r"//.*", "", piece)
    return "".join(f"{piece}\n\n" for piece in reversed(kept))
