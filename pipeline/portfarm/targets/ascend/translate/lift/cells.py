"""Shared memory cell by cell, for as long as each address depends only on the thread."""

from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.logic import conjuncts, implies
from portfarm.targets.ascend.translate.algebra.term import Term
from portfarm.targets.ascend.translate.lift.collectives import Source
from portfarm.targets.ascend.translate.lift.threads import Threads


@dataclass(frozen=True)
class _Cell:
    value: Term
    thread: int
    context: Term
    """What held for the whole warp when it was written, and must hold for its reader."""


Cells = dict[int, _Cell]


def written(cells: Cells, threads: Threads, offset: Term, value: Term, guard: Term, context: Term) -> Cells:
    addresses = threads.values(offset)
    return cells | {addresses[thread]: _Cell(value, thread, context) for thread in threads.active(guard)}


def sources(cells: Cells, threads: Threads, offset: Term, known: Term) -> list[Source] | None:
    """What each thread finds at `offset`, or None where no thread finds anything."""
    found: list[Source] = [None] * threads.count
    addresses = threads.values(offset)
    holds: dict[Term, list[list[int]] | None] = {}
    for thread in threads.active(known):
        if (cell := cells.get(addresses[thread])) is None:
            continue
        if cell.context not in holds:
            varying = [threads.digits[var] for var in threads.vars if var in cell.context.free]
            holds[cell.context] = varying if all(implies(known, part) for part in conjuncts(cell.context)) else None
        columns = holds[cell.context]
        if columns is not None and all(column[thread] == column[cell.thread] for column in columns):
            found[thread] = (cell.value, cell.thread)
    return found if any(found) else None
