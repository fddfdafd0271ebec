"""Bounds the work on one kernel. It counts steps, since a clock would make the outcome depend on the machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LEFT: ContextVar[list[int] | None] = ContextVar("left", default=None)


class Exhausted(Exception):
    pass


@contextmanager
def effort(steps: int) -> Iterator[Callable[[], int]]:
    """Gives a way to ask how many are spent. They count against the effort around this one too."""
    outer, left = _LEFT.get(), [steps]
    token = _LEFT.set(left)
    try:
        yield lambda: steps - left[0]
    finally:
        _LEFT.reset(token)
        if outer:
            outer[0] -= steps - left[0]


def spend() -> None:
    if left := _LEFT.get():
        left[0] -= 1
        if left[0] < 0:
            raise Exhausted
