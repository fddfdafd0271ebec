"""Matmul gives exact products in each type and layout, with the tilings that the model's host interface chooses."""

import pytest


@pytest.mark.parametrize(("program", "products"), [("cube.asc", 17), ("fused.asc", 1)])
def test_products_are_right(built, program, products):
    ran = built(program).run("./main products")
    assert ran.output.splitlines() == ["checked"] * products
    assert not ran.events("fault", "gap", "warning", "launch_error")


def test_the_work_of_the_cube_is_counted(built):
    (work,) = built("cube.asc").run("./main counted").work.values()
    assert (work["cores"], work["cube_operations"], work["load"]) == (2, 16 * 4 * 2, work["capacity"])
    assert (work["bytes_read"], work["bytes_written"]) == (2 * 32 * (256 + 2 * 64), 4 * 256 * 64)
