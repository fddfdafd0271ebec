"""A kernel's blocks for one shape of its thread block, and one form that stands for many shapes.

The block's size is put in place of constants, by guess. A guess serves each shape at which it is the very form that
was found for that shape.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from portfarm.targets.ascend.translate.algebra.data import dimension
from portfarm.targets.ascend.translate.algebra.integers import div
from portfarm.targets.ascend.translate.algebra.logic import both, either, eq
from portfarm.targets.ascend.translate.algebra.proof import conditions
from portfarm.targets.ascend.translate.algebra.rewrite import canonical, transform
from portfarm.targets.ascend.translate.algebra.term import ZERO, Term, expand, find, integer, variable, walk
from portfarm.targets.ascend.translate.lift.threads import WARP
from portfarm.targets.ascend.translate.result import Refused, Shape
from portfarm.targets.ascend.translate.space.blocks import Block

BLOCK = [dimension("block", axis) for axis in range(3)]


@dataclass(frozen=True)
class Form:
    blocks: tuple[Block, ...]
    conditions: Mapping[Term, str]

    def mapped(self, change: Callable[[Term], Term]) -> "Form":
        blocks = tuple(replace(each.mapped(change), vars=tuple(map(change, each.vars))) for each in self.blocks)
        return Form(blocks, {change(condition): why for condition, why in self.conditions.items()})


def _changed(form: Form, change: Callable[[Term, Callable[[Term], Term]], Term | None]) -> Form:
    def step(term: Term, visit: Callable[[Term], Term]) -> Term | None:
        if term.op == "variable":
            return variable(term.data[0], term.extent and visit(term.extent))
        return change(term, visit)

    with conditions():
        return form.mapped(lambda term: transform(term, step))


def _at(form: Form, shape: Shape) -> Form:
    sizes = dict(zip(BLOCK, map(integer, shape), strict=True))
    return _changed(form, lambda term, _: sizes.get(term))


def _constants(form: Form) -> set[int]:
    terms = [term for block in form.blocks for term in (block.guard, *block.vars, *block.space.terms)]
    extents = (var.extent for var in find("variable", *terms) if var.extent)
    whole = (term for term in walk(*terms, *extents) if term.kind == "int")
    return {abs(factor) for term in whole for factor in expand(term).values()}


def _opened(form: Form, size: int, meaning: Term, fixed: set[int]) -> Form:
    """With `meaning` for each `size` in its constants, but for the `fixed` ones."""

    def number(value: int) -> Term:
        times = round(value / size) if abs(value) >= size - 2 and abs(value) not in fixed else 0
        return meaning * times + (value - times * size)

    def step(term: Term, visit: Callable[[Term], Term]) -> Term | None:
        if term.kind != "int" or term.op not in ("sum", "constant"):
            return None
        total = ZERO
        for atoms, factor in expand(term).items():
            product = number(factor)
            for atom in atoms:
                product *= visit(atom)
            total += product
        return total

    return _changed(form, step)


def _guesses(shape: Shape, form: Form, fixed: set[int]) -> Iterator[Form]:
    yield form
    x, y, z = shape
    with conditions():
        meanings = [(x, BLOCK[0]), (x // WARP, div(BLOCK[0], WARP)), (y, BLOCK[1]), (x * y, BLOCK[0] * BLOCK[1])]
    for size, meaning in (*meanings, (z, BLOCK[2])):
        yield from (_opened(form, size, meaning, kept) for kept in (fixed, set[int]()) if size > 4)


def _same(a: Form, b: Form) -> bool:
    def outline(form: Form) -> object:
        blocks = (block.mapped(canonical) for block in form.blocks)
        return [(frozenset(block.vars), block.guard, block.stores) for block in blocks]

    with conditions():
        return outline(a) == outline(b) and {*b.conditions} <= {*a.conditions}


def _limited(form: Form, shapes: Sequence[Shape]) -> Form:
    tests = (both(*(eq(size - own) for size, own in zip(BLOCK, shape, strict=True))) for shape in shapes)
    names = ", ".join("x".join(map(str, shape)).removesuffix("x1").removesuffix("x1") for shape in sorted(shapes))
    return Form(form.blocks, {either(*tests): f"it was translated for blocks of {names} threads", **form.conditions})


def for_most(forms: Mapping[Shape, Form], launched: Collection[object]) -> Form:
    """The form that serves the most shapes, and all that are `launched`."""
    needed = {shape for shape in forms if shape in launched}
    exact = {shape: _at(form, shape) for shape, form in forms.items()}
    fixed = set.intersection(*map(_constants, forms.values()))
    bases = dict.fromkeys((max(forms, key=math.prod), *forms))
    best: tuple[Form, list[Shape]] | None = None
    for guess in (guess for shape in bases for guess in _guesses(shape, forms[shape], fixed)):
        served = [shape for shape, form in exact.items() if _same(_at(guess, shape), form)]
        if needed <= set(served) and len(served) > (len(best[1]) if best else 0):
            best = guess, served
        if best and 2 * len(best[1]) > len(forms):
            break
    if best is None:
        raise Refused("it does different work for each of the block shapes that it is launched with")
    with conditions():
        return _limited(*best)
