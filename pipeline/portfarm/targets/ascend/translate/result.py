"""What translation gives for each kernel."""

from dataclasses import dataclass

Shape = tuple[int, int, int]
Place = tuple[str, int]
"""A file and a line."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    """A C type, `void*` for any pointer, or `struct`."""
    size: int
    element: str | None = None
    """What a pointer points to, by NumPy's name, where that is known."""
    read: bool = False
    written: bool = False


@dataclass(frozen=True)
class Kernel:
    symbol: str
    signature: str
    name: str
    """A C identifier that no other kernel of its file has."""
    file: str
    line: int
    parameters: tuple[Parameter, ...]
    blocks: tuple[Shape, ...]
    """The constant block shapes of its launches."""
    launched: bool = True
    """Whether its file launches it."""


@dataclass(frozen=True)
class Translation:
    kernel: Kernel
    kind: str
    source: str
    """Ascend C, and its launcher."""
    reference: str
    """The same loops in plain C++."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Refusal:
    kernel: Kernel
    file: str
    line: int
    reason: str


class Unreadable(Exception):
    """clang cannot compile the file."""

    def __init__(self, file: str, line: int, reason: str, others: tuple["Unreadable", ...] = ()) -> None:
        super().__init__(f"{file}:{line}: {reason}")
        self.file, self.line, self.reason, self.others = file, line, reason, others


class Refused(Exception):
    """Raised within the translator. The innermost caller that knows the place supplies it."""

    def __init__(self, reason: str, place: Place | None = None) -> None:
        super().__init__(reason)
        self.reason, self.place = reason, place

    def at(self, place: Place | None) -> "Refused":
        self.place = self.place or place
        return self
