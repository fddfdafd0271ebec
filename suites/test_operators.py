"""Every operator, on every lane and at every shape, gives the reference's answers and the baseline's."""

from collections.abc import Callable

from portfarm.run.plan import Item


def test_op(operator: Item, verify: Callable[[Item], None]) -> None:
    verify(operator)
