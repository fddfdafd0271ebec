"""Finds a matrix product for the cube unit: a sum of products of two loads, each along one of the result's axes."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from portfarm.targets.ascend.translate.algebra import rewrite
from portfarm.targets.ascend.translate.algebra.aliases import require_apart
from portfarm.targets.ascend.translate.algebra.data import BFLOAT, FLOAT, HALF, Field, Tensor, load
from portfarm.targets.ascend.translate.algebra.folds import reduction
from portfarm.targets.ascend.translate.algebra.integers import div, mod
from portfarm.targets.ascend.translate.algebra.logic import ge
from portfarm.targets.ascend.translate.algebra.polynomials import quotient
from portfarm.targets.ascend.translate.algebra.proof import require
from portfarm.targets.ascend.translate.algebra.rewrite import substitute
from portfarm.targets.ascend.translate.algebra.term import TRUE, ZERO, Term, affine, around, find, integer
from portfarm.targets.ascend.translate.plan.cases import certain
from portfarm.targets.ascend.translate.plan.hazards import check_stores, whole
from portfarm.targets.ascend.translate.plan.vectors import length
from portfarm.targets.ascend.translate.space.blocks import Block, standard
from portfarm.targets.ascend.translate.space.reshape import reshape, unsplit
from portfarm.targets.ascend.translate.space.space import Space

SUMS = Tensor(Field(-1, 0, "sums"), FLOAT)
"""The launcher's own memory for the product, where more is done with it."""
_FRACTAL_ROWS, _FRACTAL_BYTES = 16, 32
_LEAST_SIDE = 8


@dataclass(frozen=True)
class Matrix:
    tensor: Tensor
    base: Term
    """It may depend on the batch."""
    pitch: Term
    """From one stored row to the next, or in FRACTAL_NZ the padded number of rows."""
    transposed: bool = False
    fractal: bool = False


@dataclass(frozen=True)
class Product:
    a: Matrix
    b: Matrix
    c: Matrix
    m: Term
    n: Term
    k: Term
    batch: tuple[Term, ...]
    rest: Block | None
    """The element-wise work on SUMS."""

    @property
    def elements(self) -> Term:
        total = self.m * self.n
        for var in self.batch:
            total *= var.data[1]
        return total


def _matrix(tensor: Tensor, offset: Term, row: Term, column: Term, batch: Sequence[Term]) -> Matrix | None:
    base = substitute(offset, {row: ZERO, column: ZERO})
    if not base.free <= set(batch) or "load" in offset.ops:
        return None
    for transposed, (slow, fast) in enumerate(((row, column), (column, row))):
        parts = affine(offset - base - fast, slow)
        if parts and parts[0].invariant and parts[1] is ZERO:
            return Matrix(tensor, base, parts[0], bool(transposed))
    width = _FRACTAL_BYTES // tensor.element.size
    strip = div(column, width)
    parts = around(offset - base - row * width - mod(column, width), strip) if strip.op == "div" else None
    rows = quotient(parts[0], integer(width)) if parts and parts[1] is ZERO and parts[0].invariant else None
    return None if rows is None else Matrix(tensor, base, rows, fractal=True)


def _factors(block: Block) -> tuple[Term, Term, Term] | None:
    """The block's one reduction, and the two loads that it multiplies."""
    totals = find("reduce", block.guard, *block.space.terms)
    if len(totals) != 1 or not any(totals[0] in certain(store.value) for store in block.stores):
        return None
    body, guard, *over = totals[0].args
    if totals[0].data != "add" or body.op != "mul" or guard is not TRUE or len(over) != 1 or over[0].extent is None:
        return None
    a, b = body.args
    fit = a.op == b.op == "load" and a.data.element == b.data.element and a.data.element in (FLOAT, HALF, BFLOAT)
    changed = {store.tensor.pointer for store in block.stores}
    return (totals[0], a, b) if fit and not changed & {a.data.pointer, b.data.pointer} else None


def _check(matrix: Matrix, rows: Term, columns: Term) -> None:
    name = matrix.tensor
    if matrix.fractal:
        padded = div(rows + _FRACTAL_ROWS - 1, _FRACTAL_ROWS) * _FRACTAL_ROWS
        require(ge(matrix.pitch - padded), f"{name} has fewer rows than FRACTAL_NZ pads it to")
        require(ge(padded - matrix.pitch), f"{name} has more rows than FRACTAL_NZ pads it to")
    else:
        require(ge(matrix.pitch - (rows if matrix.transposed else columns)), f"the rows of {name} overlap")


def _result(block: Block, total: Term, m: Term, n: Term, batch: Sequence[Term]) -> tuple[Matrix, Block | None]:
    store, *others = block.stores
    plain = not others and not store.fold and block.guard is TRUE and store.value.args[:1] == (total,)
    if (plain and store.value.op == "round") or (block.guard is TRUE and not others and store.value is total):
        direct = _matrix(store.tensor, store.offset, m, n, batch)
        if direct and not (direct.transposed or direct.fractal or store.fold) and store.tensor.element.size <= 4:
            check_stores([block])
            return direct, None
    base = ZERO
    for var in batch:
        base = base * var.data[1] + var
    base *= m.data[1] * n.data[1]
    held = load(SUMS, base + m * n.data[1] + n)
    rest = block.mapped(lambda term: rewrite.replace(term, {total: held}))
    return Matrix(SUMS, base, n.data[1]), standard(rest.over(reshape(rest.space)))


def _unsplit(block: Block) -> Block:
    """FRACTAL_NZ divides its indices, and that has split them."""

    def step(term: Term, _: object) -> Term | None:
        if term.op != "reduce":
            return None
        space = unsplit(Space(term.args[2:], term.args[1], term.args[:1]))
        return reduction(term.data, space.terms[0], space.guard, space.vars)

    joined = block.over(unsplit(block.space)).mapped(lambda term: rewrite.transform(term, step))
    return standard(joined)


def product(blocks: Sequence[Block]) -> Product | None:
    if len(blocks) != 1 or not find("reduce", *blocks[0].space.terms):
        return None
    return _product(_unsplit(blocks[0]))


def _product(block: Block) -> Product | None:
    if (found := _factors(block)) is None:
        return None
    total, *loads = found
    k = total.args[2]
    for m, n in permutations(block.vars, 2):
        batch = tuple(var for var in block.vars if var not in (m, n))
        if block.vars.index(m) > block.vars.index(n) or min(map(length, (m, n, k))) < _LEAST_SIDE:
            continue
        for left, right in permutations(loads):
            a, b = _matrix(left.data, left.args[0], m, k, batch), _matrix(right.data, right.args[0], k, n, batch)
            if a and b and {m, k} <= left.free and {k, n} <= right.free:
                filled = whole(block)
                if filled.guard is not TRUE:
                    return None
                sizes = [var.data[1] for var in (m, n, k)]
                _check(a, sizes[0], sizes[2])
                _check(b, sizes[2], sizes[1])
                for store, factor in itertools.product(block.stores, (a, b)):
                    require_apart(store.tensor.pointer, factor.tensor.pointer)
                c, rest = _result(filled, total, m, n, batch)
                return Product(a, b, c, sizes[0], sizes[1], sizes[2], batch, rest)
    return None
