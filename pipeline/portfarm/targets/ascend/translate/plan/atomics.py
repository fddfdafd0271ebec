"""Shares a reduction that ends in an atomic operation among the cores. Each adds its own part."""

from dataclasses import replace

from portfarm.targets.ascend.translate.algebra.data import CORES
from portfarm.targets.ascend.translate.algebra.folds import combine, identity, operands, reduction
from portfarm.targets.ascend.translate.algebra.integers import ceil_div
from portfarm.targets.ascend.translate.algebra.logic import both, eq, less, select
from portfarm.targets.ascend.translate.algebra.polynomials import size
from portfarm.targets.ascend.translate.algebra.rewrite import substitute
from portfarm.targets.ascend.translate.algebra.term import Term, around, find, variable
from portfarm.targets.ascend.translate.space.blocks import Block
from portfarm.targets.ascend.translate.space.reductions import scaled

_LEAST_SHARE = 1024


def _shared_out(op: str, term: Term, core: Term) -> Term:
    """The part of a whole reduction that one core takes."""
    parts = operands(op, term)
    if len(parts) > 1:
        return combine(op, *(_shared_out(op, part, core) for part in parts))
    if op == "add" and (factor := scaled(term, lambda each: "reduce" in each.ops)):
        return factor[1](_shared_out(op, factor[0], core))
    if term.op == "reduce" and term.data == op:
        body, guard, *over = term.args
        var = max(over, key=lambda each: (each.extent is not None and each.extent.number is None, _stride(body, each)))
        if var.extent is not None:
            unit = _LEAST_SHARE if len(over) == 1 and _stride(body, var) <= (0, 1) else 1
            share = ceil_div(var.extent, CORES * unit) * unit
            own = variable(var.data[0], share)
            values = {var: core * share + own}
            guard = both(substitute(guard, values), less(values[var], var.extent))
            return reduction(op, substitute(body, values), guard, [own if each is var else each for each in over])
    return select(eq(core), term, identity(op, term.kind))


def _stride(term: Term, var: Term) -> tuple[int, int]:
    offsets = [each.args[0] for each in find("load", term)] or [term] * (term.kind == "int")
    return max((size(parts[0]) for offset in offsets if (parts := around(offset, var))), default=(0, 0))


def shared_out(block: Block) -> Block:
    store, core = block.stores[0], variable("core", CORES)
    if not store.fold or "reduce" not in store.value.ops or len(block.vars) > 1:
        return block
    share = _shared_out(store.fold, store.value, core)
    return block if share.op == "select" else Block((core, *block.vars), block.guard, (replace(store, value=share),))
