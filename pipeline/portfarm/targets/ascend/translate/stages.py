"""Takes one kernel through the stages: lift, space, plan and emit."""

import posixpath
from collections.abc import Iterator, Sequence

from portfarm.targets.ascend.translate.algebra.effort import Exhausted, effort
from portfarm.targets.ascend.translate.algebra.proof import conditions
from portfarm.targets.ascend.translate.algebra.term import find
from portfarm.targets.ascend.translate.emit.reference import reference
from portfarm.targets.ascend.translate.emit.source import source
from portfarm.targets.ascend.translate.front.ir import Function
from portfarm.targets.ascend.translate.kernels import describe
from portfarm.targets.ascend.translate.plan.nests import Nest, plan
from portfarm.targets.ascend.translate.plan.products import product
from portfarm.targets.ascend.translate.result import Refusal, Refused, Translation
from portfarm.targets.ascend.translate.shapes import INTRICATE, read
from portfarm.targets.ascend.translate.space.blocks import Block

_MOST_STEPS = 2_000_000


def _kind(blocks: Sequence[Block], nests: Sequence[Nest]) -> str:
    if any(nest.across for nest in nests):
        return "transpose"
    stores = [store for block in blocks for store in block.stores]
    if any(store.fold for store in stores) or any(
        not block.vars and "reduce" in block.stores[0].value.ops for block in blocks
    ):
        return "reduction"
    return "row" if any("reduce" in store.value.ops for store in stores) else "element-wise"


def _notes(function: Function) -> Iterator[str]:
    steps = (step for block in function.blocks.values() for step in block)
    if lines := sorted({step.place for step in steps if step.type == "double" and step.place}):
        places = ", ".join(f"{posixpath.normpath(file)}:{line}" for file, line in lines[:3])
        yield f"the 910B has no double, so what {places} computes in double is computed in float"
    carried = (step.type for header in function.loops for step in function.blocks[header] if step.op == "phi")
    if any(kind in ("half", "bfloat") for kind in carried):
        yield "a result that it gathers in 16 bits is gathered in float, and so is rounded less often"


def _translation(function: Function, name: str) -> Translation:
    form = read(function)
    loads = find("load", *(term for block in form.blocks for term in (block.guard, *block.space.terms)))
    stores = [store for block in form.blocks for store in block.stores]
    reads = [*(load.data for load in loads), *(store.tensor for store in stores if store.fold)]
    kernel = describe(function, name, reads, [store.tensor for store in stores])
    with conditions() as needed, effort(_MOST_STEPS):
        needed.update(form.conditions)
        plain = reference(kernel, form.blocks, needed)
        cube = product(form.blocks)
        nests = plan(form.blocks if cube is None else [cube.rest] if cube.rest else [])
        kind = "matrix multiply" if cube else _kind(form.blocks, nests)
        return Translation(kernel, kind, source(kernel, cube, nests, needed), plain, tuple(_notes(function)))


def translate_kernel(function: Function, name: str) -> Translation | Refusal:
    try:
        return _translation(function, name)
    except Refused as refused:
        reason, (file, line) = refused.reason, refused.place or function.place
    except (Exhausted, RecursionError):
        reason, (file, line) = INTRICATE, function.place
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        reason, (file, line) = f"the translator fails on it, which is Portfarm's bug ({error!r:.200})", function.place
    return Refusal(describe(function, name), posixpath.normpath(file), line, reason)
