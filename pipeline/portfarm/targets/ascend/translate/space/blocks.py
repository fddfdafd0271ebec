"""Statements as blocks: stores that share a range of the data."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from portfarm.targets.ascend.translate.algebra.bounds import bound
from portfarm.targets.ascend.translate.algebra.data import Tensor
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, ge, without
from portfarm.targets.ascend.translate.algebra.polynomials import size
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, ZERO, Term, around, integer, variable
from portfarm.targets.ascend.translate.lift.statements import Statement
from portfarm.targets.ascend.translate.result import Place, Refused
from portfarm.targets.ascend.translate.space.reductions import fold, simplified
from portfarm.targets.ascend.translate.space.reroll import reroll
from portfarm.targets.ascend.translate.space.reshape import pin, reshape, settle
from portfarm.targets.ascend.translate.space.space import Space


@dataclass(frozen=True)
class Store:
    tensor: Tensor
    offset: Term
    value: Term
    fold: str | None
    place: Place | None


@dataclass(frozen=True)
class Block:
    vars: tuple[Term, ...]
    """The slowest in the first store's offset comes first."""
    guard: Term
    stores: tuple[Store, ...]

    @property
    def space(self) -> Space:
        offsets, values = (store.offset for store in self.stores), (store.value for store in self.stores)
        return Space(self.vars, self.guard, (*offsets, *values))

    def over(self, space: Space) -> "Block":
        count = len(self.stores)
        terms = zip(self.stores, space.terms[:count], space.terms[count:], strict=True)
        stores = tuple(replace(store, offset=offset, value=value) for store, offset, value in terms)
        return Block(space.vars, space.guard, stores)

    def mapped(self, change: Callable[[Term], Term]) -> "Block":
        return self.over(Space(self.vars, change(self.guard), tuple(map(change, self.space.terms))))


def _repeats(space: Space) -> Space | None:
    """A variable over which the same store is only made again."""
    for var in space.vars:
        limits = [bound(part, var) for part in conjuncts(space.guard) if var in part.free]
        if all(limit and limit.upper for limit in limits) and not any(var in term.free for term in space.terms):
            runs = var.extent is None or nonnegative(var.extent - 1)
            return space.having({var: ZERO}, where=TRUE if runs or var.extent is None else ge(var.extent - 1))
    return None


def _block(statement: Statement) -> Block:
    write = statement.write
    block = Block(
        write.vars, write.guard, (Store(statement.tensor, write.offset, write.value, write.fold, write.place),)
    )
    counters = [var for var in write.vars if var.extent is None]
    standard = {var: variable(f"pass{depth}", None) for depth, var in enumerate(counters)}
    space = block.space.having(standard, *standard.values())
    return block.over(settle(space, pin) if write.fold else settle(space, pin, _repeats))


def _grouped(blocks: Iterable[Block], key: Callable[[Block], object]) -> list[list[Block]]:
    groups: dict[object, list[Block]] = {}
    for block in blocks:
        groups.setdefault(key(block), []).append(block)
    return list(groups.values())


def _as_one(copies: list[Block]) -> Block | None:
    first = copies[0]
    lane = variable(f"lane{len(first.vars)}", integer(len(copies)))
    columns = zip(*((each.guard, *each.space.terms) for each in copies), strict=True)
    guard, offset, value = (reroll(column, lane) for column in columns)
    if guard and offset and value and lane in offset.free:
        return first.over(Space((lane, *first.vars), guard, (offset, value)))
    return None


def _rerolled(copies: list[Block]) -> list[Block]:
    """Stores that one loop, or several nested ones, would have made."""
    steps = {each: (each.stores[0].offset - copies[0].stores[0].offset).number for each in copies}
    if None not in steps.values():
        copies = sorted(copies, key=lambda each: steps[each] or 0)
    for length in (length for length in range(len(copies), 1, -1) if len(copies) % length == 0):
        runs = (copies[start : start + length] for start in range(0, len(copies), length))
        if len(loops := list(takewhile(bool, map(_as_one, runs)))) * length == len(copies):
            return _rerolled(list(filter(None, loops)))
    return copies


def _atomic(block: Block) -> Block:
    """What goes to one element is reduced first."""
    if block.stores[0].offset.free:
        block = block.over(reshape(block.space))
    (store,) = block.stores
    assert store.fold
    together = tuple(var for var in block.vars if var not in store.offset.free)
    inside = [part for part in conjuncts(block.guard) if part.free & set(together)]
    guard, apart = without(block.guard, inside), tuple(var for var in block.vars if var not in together)
    value = fold(store.fold, Space(together, both(*inside), (store.value,)), guard)
    return Block(apart, guard, (replace(store, value=value),))


def standard(block: Block) -> Block:
    """With standard names, so that blocks over the same rows have the same variables."""
    offset = block.stores[0].offset
    order = sorted(block.vars, key=lambda var: size((around(offset, var) or (offset, offset))[0]), reverse=True)
    seen: Counter[Term | None] = Counter()
    fresh = {}
    for var in order:
        fresh[var] = variable(f"i{seen[var.extent]}", var.extent)
        seen[var.extent] += 1
    return block.over(block.space.having(fresh, *fresh.values()))


def _plain(blocks: list[Block]) -> Block:
    block = replace(blocks[0], stores=tuple(store for each in blocks for store in each.stores))
    block = block.over(settle(reshape(block.space), _repeats))
    values = (replace(store, value=simplified(store.value, block.guard)) for store in block.stores)
    block = Block(block.vars, simplified(block.guard, TRUE), tuple(values))
    for store in block.stores:
        if set(block.vars) - store.offset.free:
            raise Refused(f"several threads or iterations store to one element of {store.tensor}", store.place)
    return block


def gather(statements: Sequence[Statement]) -> list[Block]:
    single = [_block(statement) for statement in statements]
    ordinary = [block for block in single if not block.stores[0].fold]
    copies = _grouped(ordinary, lambda block: (frozenset(block.vars), block.stores[0].tensor))
    rolled = [block for group in copies for block in _rerolled(group)]
    joint = _grouped(rolled, lambda block: (frozenset(block.vars), block.guard))
    blocks = [_plain(group) for group in joint]
    blocks += [_atomic(block) for block in single if block.stores[0].fold]
    for block in blocks:
        if any(var.extent is None for var in block.vars):
            raise Refused("how many elements it stores depends on data", block.stores[0].place)
    return [standard(block) for block in blocks if block.guard is not FALSE]
