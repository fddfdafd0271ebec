"""Sees to it that the order of the stores cannot matter, since the cores keep none."""

from collections.abc import Sequence
from itertools import combinations, permutations, product

from portfarm.targets.ascend.translate.algebra.aliases import require_apart
from portfarm.targets.ascend.translate.algebra.bounds import largest
from portfarm.targets.ascend.translate.algebra.data import Tensor
from portfarm.targets.ascend.translate.algebra.integers import below, extreme
from portfarm.targets.ascend.translate.algebra.logic import both, either, ge, less
from portfarm.targets.ascend.translate.algebra.polynomials import quotient, size
from portfarm.targets.ascend.translate.algebra.proof import nonnegative, require
from portfarm.targets.ascend.translate.algebra.rewrite import replace, substitute
from portfarm.targets.ascend.translate.algebra.term import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    affine,
    find,
    make,
    variable,
    walk,
)
from portfarm.targets.ascend.translate.result import Refused
from portfarm.targets.ascend.translate.space.blocks import Block, Store

Axis = tuple[Term, Term]
"""A stride and an extent."""
Together = Sequence[tuple[Block, Term]]
"""Blocks, each with its vector variable."""
_MOST_ORDERS = 3


def _holds(term: Term) -> Term:
    return TRUE if nonnegative(term) else ge(term)


def _magnitude(term: Term) -> Term:
    return term if nonnegative(term) else extreme("max", term, -term)


def _nested(axes: Sequence[Axis]) -> Term:
    """Each stride passes all that the axes before it reach."""
    reach, tests = ZERO, []
    for step, extent in axes:
        tests.append(either(_holds(step - reach - 1), _holds(ONE - extent)))
        reach += step * (extent - 1)
    return both(*tests)


def _distinct(axes: Sequence[Axis]) -> Term:
    axes = sorted(((_magnitude(step), extent) for step, extent in axes), key=lambda axis: size(axis[0]))
    orders = [_nested(order) for order in (permutations(axes) if len(axes) <= _MOST_ORDERS else (axes,))]
    return TRUE if TRUE in orders else either(*orders, *(less(extent, ONE) for _, extent in axes))


def _axes(offset: Term, over: Sequence[Term]) -> list[Axis] | None:
    """A row that is named by data is taken to be named once, as it must be for threads not to race."""
    named = {
        load: variable("named", ONE) for load in walk(offset, into=lambda term: term.op != "load") if load.op == "load"
    }
    offset = replace(offset, named)
    slopes = [(affine(offset, var), var.extent) for var in over if var in offset.free]
    axes = [(parts[0], extent) for parts, extent in slopes if parts and parts[0].invariant and extent]
    return axes if len(axes) == len(slopes) else None


def _apart(a: tuple[Block, Store], b: tuple[Block, Store]) -> Term:
    (one, first), (other, second) = a, b
    gap = second.offset - first.offset
    if set(one.vars) == set(other.vars) and gap.invariant and (axes := _axes(first.offset, one.vars)) is not None:
        return FALSE if gap is ZERO else _distinct([*axes, (gap, ONE + 1)])
    tests = []
    for low, high in permutations((first.offset, second.offset)):
        if (top := largest(low)) is not None and (bottom := largest(-high)) is not None:
            tests.append(_holds(-bottom - top - 1))
    empty = (less(var.extent, ONE) for var in (*one.vars, *other.vars) if var.extent)
    return either(*tests, *empty) if tests else FALSE


def _demand(condition: Term, store: Store) -> None:
    reason = f"its stores to {store.tensor} may overlap, and then their order matters"
    if condition is FALSE:
        raise Refused(reason, store.place)
    require(condition, reason)


def check_stores(blocks: Sequence[Block]) -> None:
    """No element is stored twice."""
    stores = [(block, store) for block in blocks for store in block.stores if not store.fold]
    for block, store in stores:
        axes = _axes(store.offset, block.vars)
        _demand(FALSE if axes is None else _distinct(axes), store)
    for a, b in combinations(stores, 2):
        if a[1].tensor.pointer == b[1].tensor.pointer:
            _demand(_apart(a, b) if a[1].tensor == b[1].tensor else FALSE, b[1])
        else:
            require_apart(a[1].tensor.pointer, b[1].tensor.pointer)


def _in_row(load: Term, store: Store, var: Term) -> bool:
    parts = affine(store.offset, var)
    if parts is None or store.tensor != load.data or var.extent is None or var in load.free:
        return False
    along = load.args[0] - parts[1]
    index = along if along is ZERO else quotient(along, parts[0])
    return index is ZERO or (index is not None and below(index, var.extent))


def _comes_first(load: Term, block: Block, together: Together, *, rows: bool) -> bool:
    """Whether the core that stores the element has read it before."""
    stores = [(each, store, var) for each, var in together for store in each.stores if not store.fold]
    own = any(each is block and (store.tensor, store.offset) == (load.data, *load.args) for each, store, _ in stores)
    return own or (rows and any(_in_row(load, store, var) for _, store, var in stores))


def check_loads(together: Together, everything: Sequence[Block], *, rows: bool) -> None:
    """`together` are the blocks of one nest. With `rows`, a core takes whole rows."""
    changed = dict.fromkeys(store.tensor.pointer for block in everything for store in block.stores)
    alone = rows and len(together) == len(everything) and all({*block.vars} <= {var} for block, var in together)
    for block, var in together:
        for load, pointer in product(find("load", block.guard, *block.space.terms), changed):
            as_stored = make("load", load.kind, load.args, Tensor(pointer, load.data.element))
            ahead = rows and (pointer == load.data.pointer or not load.free <= set(block.vars))
            if _comes_first(as_stored, block, together, rows=ahead) or (alone and ahead and var not in load.free):
                continue
            if pointer == load.data.pointer:
                reason = f"it reads elements of {load.data} that another thread or iteration may have stored"
                raise Refused(reason, block.stores[0].place)
            require_apart(pointer, load.data.pointer)


def whole(block: Block) -> Block:
    """Less a guard that only cuts the last row short, as `i < rows * cols` could. A launch must then fill it."""
    corner = {var: var.extent - 1 for var in block.vars if var.extent}
    parts = [affine(block.guard.args[0], var) for var in block.vars] if block.guard.op == "ge" else []
    slopes = {-each[0]: var for each, var in zip(parts, block.vars, strict=False) if each and each[0] is not ZERO}
    step = ONE
    while step in slopes:
        step *= slopes.pop(step).data[1]
    if slopes or not parts or None in parts or "load" in block.guard.ops:
        return block
    require(substitute(block.guard, corner), "its threads end within a row of the matrix")
    return Block(block.vars, TRUE, block.stores)
