"""Finds a kernel's blocks for as many shapes of its thread block as one translation can serve.

Threads that exchange values can only be followed for a given shape. Each likely one is tried.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from portfarm.targets.ascend.translate.algebra.effort import Exhausted, effort
from portfarm.targets.ascend.translate.algebra.logic import eq
from portfarm.targets.ascend.translate.algebra.proof import conditions, require
from portfarm.targets.ascend.translate.algebra.term import Term, find
from portfarm.targets.ascend.translate.forms import BLOCK, Form, for_most
from portfarm.targets.ascend.translate.front.ir import Function, Instruction
from portfarm.targets.ascend.translate.lift.arguments import registers
from portfarm.targets.ascend.translate.lift.collectives import EXCHANGE
from portfarm.targets.ascend.translate.lift.machine import shuffles
from portfarm.targets.ascend.translate.lift.recurrences import UNEVEN
from portfarm.targets.ascend.translate.lift.statements import lift
from portfarm.targets.ascend.translate.lift.threads import WARP, Threads
from portfarm.targets.ascend.translate.result import Refused, Shape
from portfarm.targets.ascend.translate.space.blocks import gather

_FLAT = (256, 128, 1024, 512, 64, 32, 96, 160, 192, 224, 320, 384, 640, 768, 16, 8, 4, 2, 1)
_SQUARE = (
    (32, 8),
    (16, 16),
    (32, 32),
    (32, 4),
    (32, 2),
    (32, 16),
    (32, 1),
    (8, 8),
    (64, 4),
    (16, 8),
    (16, 4),
    (64, 16),
)
_DEPTHS, _MOST_THREADS = (4, 1, 2, 8, 16, 32), 1024
_DIVISIONS: dict[str, Callable[[int], int]] = {
    **dict.fromkeys(("udiv", "urem", "sdiv", "srem"), int),
    **dict.fromkeys(("lshr", "ashr"), lambda by: 1 << by),
    "and": lambda mask: mask + 1,
}
_CUTS = ((WARP,), (16, WARP), (8, WARP), (4, WARP))
_MOST_STEPS, _MOST_STEPS_IN_VAIN = 600_000, 300_000
INTRICATE = "its indexing is too intricate to follow"


def _divisors(function: Function, width: int) -> tuple[int, ...]:
    """The constants that the kernel may divide threadIdx.x by. Each divides the next."""
    steps = (step for block in function.blocks.values() for step in block if step.op in _DIVISIONS)
    constants = ((step.op, by.detail) for step in steps if isinstance(by := step.operands[1], Instruction))
    found = {_DIVISIONS[op](by) for op, by in constants if isinstance(by, int) and 0 < by < 32 * WARP}
    cuts = [WARP]
    for cut in sorted(found):
        if 1 < cut < width and width % cut == 0 and all(cut % each == 0 or each % cut == 0 for each in cuts):
            cuts.append(cut)
    return tuple(sorted(set(cuts)))


def _form(function: Function, shape: Shape | None, width: Term | None = None, steps: int = _MOST_STEPS) -> Form:
    """`width` is an argument that repeats blockDim.x."""
    refusals: list[Refused] = []
    finer = (_divisors(function, shape[0]),) if shape else ()
    for cuts in dict.fromkeys((_CUTS[0], *finer, *_CUTS)):
        if refusals and cuts not in finer and not (refusals[0].reason == EXCHANGE and shuffles(function.calls)):
            break
        try:
            with conditions() as needed, effort(steps):
                if width:
                    require(eq(width - BLOCK[0]), f"{width.data[0]} is not the size of the block")
                return Form(tuple(gather(lift(function, Threads(shape, cuts), width))), needed)
        except Exhausted:
            raise Refused(INTRICATE) from None
        except Refused as refused:
            refusals.append(refused)
    raise refusals[0]


def _forms(function: Function, width: Term | None) -> dict[Shape, Form]:
    forms: dict[Shape, Form] = {}
    refusals: list[Refused] = []
    with effort(_MOST_STEPS * len(_FLAT)) as spent:
        for shape in _likely(function):
            try:
                forms[shape] = _form(function, shape, width)
            except Refused as refused:
                refusals.append(refused)
                if shape in function.launches:
                    raise
                if not forms and (spent() > _MOST_STEPS_IN_VAIN or width):
                    break
    if not forms:
        raise refusals[0] if refusals else Refused("the shape of its block is not a constant, nor a usual one")
    return forms


def _any_forms(function: Function) -> dict[Shape, Form]:
    try:
        return _forms(function, None)
    except Refused as refused:
        whole = (each for each in registers(function).values() if isinstance(each, Term) and each.kind == "int")
        for width in whole if refused.reason == UNEVEN and _cooperates(function) else ():
            with suppress(Refused):
                return _forms(function, width)
        raise


def _cooperates(function: Function) -> bool:
    return shuffles(function.calls) or any("barrier" in name for name in function.calls)


def _likely(function: Function) -> list[Shape]:
    known = [(x, y, z) for x, y, z in function.launches if x and y and z]
    if known and len(known) == len(function.launches):
        return list(dict.fromkeys(known))
    flat, square = [(x, 1, 1) for x in _FLAT], [(x, y, 1) for x, y in _SQUARE]
    shapes = square + flat if any(name.endswith("tid.y") for name in function.calls) else flat
    fits = (shape for shape in shapes if not function.launches or any(_fits(shape, each) for each in function.launches))
    partly = [launch for launch in function.launches if launch.count(None) == 1 and launch[0]]
    filled = ((x or size, y or size, z or size) for x, y, z in partly for size in _DEPTHS)
    return [shape for shape in dict.fromkeys((*known, *fits, *filled)) if math.prod(shape) <= _MOST_THREADS]


def _fits(shape: Shape, launch: Sequence[int | None]) -> bool:
    return all(size in (None, own) for own, size in zip(shape, launch, strict=True))


def _by_shape(function: Function) -> Form:
    return for_most(_any_forms(function), function.launches)


def _is_open(form: Form) -> bool:
    """Whether a loop is left over a block's threads, which a known shape may well merge with another."""
    totals = find("reduce", *(term for block in form.blocks for term in block.space.terms))
    loops = (*(var for block in form.blocks for var in block.vars), *(var for each in totals for var in each.args[2:]))
    return any(var.extent in BLOCK for var in loops)


def _for_any_shape(function: Function) -> Form | None:
    """A tree of a fixed size can be followed for any shape too, but only as one term for each of its leaves."""
    if not _cooperates(function):
        return _form(function, None)
    loads = sum(step.op == "load" for block in function.blocks.values() for step in block)
    with suppress(Refused):
        form = None if shuffles(function.calls) else _form(function, None, steps=_MOST_STEPS_IN_VAIN // 10)
        if form and len(find("load", *(term for block in form.blocks for term in block.space.terms))) <= loads:
            return form
    return None


def read(function: Function) -> Form:
    try:
        form = _for_any_shape(function)
    except Refused:
        if not any(map(all, function.launches)):
            raise
        form = None
    if form is None:
        return _by_shape(function)
    if _is_open(form) and function.launches and all(map(all, function.launches)):
        with suppress(Refused):
            return _by_shape(function)
    return form
