"""Bounds the work on one kernel, in steps, so that the outcome is the same on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LEFT: ContextVar[list[int] | None] = ContextVar("left", default=None)


class Exhausted(Exception):
    pass


@contextmanager
def effort(steps: int) -> Iterator[None]:
    token = _LEFT.set([steps])
    try:
        yield
    finally:
        _LEFT.reset(token)


def spend() -> None:
    if left := _LEFT.get():
        left[0] -= 1
        if left[0] < 0:
            raise Exhausted
