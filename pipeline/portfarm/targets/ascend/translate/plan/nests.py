"""Puts the blocks into nests of loops. The cores share out the points of a nest's outer loops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from portfarm.targets.ascend.translate.algebra.data import load
from portfarm.targets.ascend.translate.algebra.folds import identity
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, either, less, select, without
from portfarm.targets.ascend.translate.algebra.term import ONE, TRUE, ZERO, Term, around, find, walk
from portfarm.targets.ascend.translate.plan.atomics import shared_out
from portfarm.targets.ascend.translate.plan.cases import cases, certain, reads, unclamped
from portfarm.targets.ascend.translate.plan.hazards import check_loads, check_stores, whole
from portfarm.targets.ascend.translate.plan.loops import Loop, loop
from portfarm.targets.ascend.translate.plan.vectors import NO_VECTOR, SCATTERED, arranged, choose, stride, trips
from portfarm.targets.ascend.translate.result import Refused
from portfarm.targets.ascend.translate.space.blocks import Block, Store

_MOST_SCALAR_POINTS = 64


@dataclass(frozen=True)
class Run:
    """Stores along one range of a vector variable."""

    when: Term
    along: Loop
    stores: tuple[Store, ...]


@dataclass(frozen=True)
class Nest:
    outer: tuple[Term, ...]
    """Slowest first."""
    guard: Term
    ahead: tuple[tuple[Term, Term], ...]
    """The row's own scalars, each with when it is needed. They are worked out before any store."""
    runs: tuple[Run, ...]
    tiled: Term | None
    """The vector variable, where the cores share out its tiles too."""
    across: Term | None
    """The outer variable along which a transposed input is contiguous."""


def _values(block: Block) -> list[Term]:
    return [block.guard, *(store.value for store in block.stores)]


def _row_scalars(terms: Sequence[Term], var: Term, changed: set[object]) -> list[Term]:
    """The reductions that are the same all along the row, and such loads as the row may overwrite."""
    found = []
    for term in reads(*terms):
        if term.op == "reduce":
            found += [each for each in _row_scalars(term.args[:2], var, changed) if each.free.isdisjoint(term.args[2:])]
        if var not in term.free and (term.op == "reduce" or term.data.pointer in changed):
            found.append(term)
    return list(dict.fromkeys(found))


def _runs(block: Block, var: Term) -> list[Run]:
    runs = []
    for guard, values in cases(block.guard, [store.value for store in block.stores], var):
        along, when = loop(var, arranged(guard, var))
        stores = []
        for store, value in zip(block.stores, values, strict=True):
            old = identity(store.fold, value.kind) if store.fold else load(store.tensor, store.offset)
            stores.append(replace(store, value=select(along.test, arranged(value, var), old)))
        runs.append(Run(when, replace(along, test=TRUE), tuple(stores)))
    return runs


def _needed(scalar: Term, run: Run) -> Term:
    """When `run` uses it. Only a choice between scalars is followed."""
    along = run.along
    filled = TRUE if (along.first, along.end) == (ZERO, along.var.extent) else less(along.first, along.end)
    if scalar in _row_scalars([run.when, along.first, along.end], along.var, set()):
        return both(*(part for part in conjuncts(run.when) if not reads(part)))
    return both(run.when, filled, either(*(_reached(store.value, scalar, {}) for store in run.stores)))


def _reached(term: Term, scalar: Term, done: dict[Term, Term]) -> Term:
    if term is scalar or scalar in certain(term):
        return TRUE
    if term not in done:
        parts = [_reached(arg, scalar, done) for arg in term.args]
        plain = term.op == "select" and term.args[0].free <= scalar.free and not reads(term.args[0])
        done[term] = select(term.args[0], parts[1], parts[2]) if plain else either(*parts)
    return done[term]


def _ahead(runs: Sequence[Run], changed: set[object]) -> dict[Term, Term]:
    ahead: dict[Term, list[Term]] = {}
    for run in runs:
        terms = (run.when, run.along.first, run.along.end, *(store.value for store in run.stores))
        for scalar in _row_scalars(terms, run.along.var, changed):
            ahead.setdefault(scalar, []).append(_needed(scalar, run))
    return {scalar: either(*whens) for scalar, whens in ahead.items()}


def _across(block: Block, var: Term) -> Term | None:
    strided = [term.args[0] for term in reads(*_values(block)) if term.op == "load" and var in term.free]
    offsets = [offset for offset in strided if stride(offset, var) not in (ONE, None)]
    return next((each for offset in offsets for each in block.vars if stride(offset, each) is ONE), None)


def _in_order(outer: Sequence[Term], runs: Sequence[Run], across: Term | None) -> tuple[Term, ...]:
    """What the fewest inputs depend on goes fastest, so that a tile which is read again is still there."""
    streams = [term for run in runs for term in find("load", *(store.value for store in run.stores))]
    vectors = [term for term in streams if term.free - set(outer)]
    return tuple(sorted(outer, key=lambda var: (var is across, -sum(var in term.free for term in vectors))))


def _picks_from_rows(block: Block) -> bool:
    """Whether data names one element in each row, as a label does."""
    offsets = [term.args[0] for term in find("load", *_values(block)) if "load" in term.args[0].ops]
    slopes = (around(offset, var) for offset in offsets for var in block.vars)
    return any(parts and parts[0].invariant and parts[0] not in (ZERO, ONE) for parts in slopes)


def _nest(together: list[tuple[Block, Term]], changed: set[object], *, rows: bool) -> Nest:
    block, var = together[0]
    across = None if rows or len(together) > 1 else _across(block, var)
    runs = _runs(whole(block), var) if across else [run for each in together for run in _runs(*each)]
    common = set.intersection(*(set(conjuncts(run.when)) for run in runs)) if runs else set()
    guard = both(*(part for part in common if not reads(part)))
    runs = [replace(run, when=without(run.when, conjuncts(guard))) for run in runs]
    if across and any(across in run.when.free | run.along.first.free | run.along.end.free for run in runs):
        across = None
    outer = _in_order([each for each in block.vars if each is not var], runs, across)
    ahead = _ahead(runs, changed) if rows else {}
    vectors = any(run.along.var is not NO_VECTOR for run in runs) or any(term.op == "reduce" for term in ahead)
    if runs and not vectors and not _picks_from_rows(block) and trips(outer) > _MOST_SCALAR_POINTS:
        raise Refused(SCATTERED)
    across = None if across in guard.free else across
    return Nest(outer, guard, tuple(ahead.items()), tuple(runs), None if rows else var, across)


def _is_row(block: Block, var: Term, changed: set[object]) -> bool:
    return var is NO_VECTOR or bool(_row_scalars(_values(block), var, changed))


def plan(blocks: Sequence[Block]) -> list[Nest]:
    changed: set[object] = {store.tensor.pointer for block in blocks for store in block.stores}
    chosen = []
    for block in (shared_out(each.mapped(unclamped)) for each in blocks):
        try:
            chosen.append((block, choose(block)))
        except Refused as refused:
            raise refused.at(block.stores[0].place) from None
    check_stores(blocks)
    rows = {frozenset(block.vars) - {var} for block, var in chosen if _is_row(block, var, changed)}
    groups: dict[tuple[frozenset[Term], Term | None], list[tuple[Block, Term]]] = {}
    for block, var in chosen:
        per_row = frozenset(block.vars) in rows and any(term.op == "reduce" for term in walk(*_values(block)))
        var = NO_VECTOR if per_row else var
        outer = frozenset(block.vars) - {var}
        groups.setdefault((outer, None if outer in rows else var), []).append((block, var))
    nests = []
    for (_, tiled), together in groups.items():
        try:
            check_loads(together, blocks, rows=tiled is None)
            nests.append(_nest(together, changed, rows=tiled is None))
        except Refused as refused:
            raise refused.at(together[0][0].stores[0].place) from None
    return [nest for nest in nests if nest.runs]
