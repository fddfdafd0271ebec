"""The code of one nest on a vector core."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from portfarm.targets.ascend.translate.algebra.data import BFLOAT, HALF, INT, Tensor
from portfarm.targets.ascend.translate.algebra.folds import identity
from portfarm.targets.ascend.translate.algebra.logic import either, ge, less
from portfarm.targets.ascend.translate.algebra.polynomials import strides
from portfarm.targets.ascend.translate.algebra.proof import require
from portfarm.targets.ascend.translate.algebra.rewrite import substitute
from portfarm.targets.ascend.translate.algebra.term import ONE, TRUE, ZERO, Term, walk
from portfarm.targets.ascend.translate.emit.buffers import COLUMN_PITCH, TRANSPOSED_PITCH, Buffers, Queue
from portfarm.targets.ascend.translate.emit.code import Code
from portfarm.targets.ascend.translate.emit.scalars import Scalars, reads_memory
from portfarm.targets.ascend.translate.emit.tiles import Tile
from portfarm.targets.ascend.translate.emit.tiling import Tiling
from portfarm.targets.ascend.translate.plan.cases import certain, reads
from portfarm.targets.ascend.translate.plan.loops import Loop, loops
from portfarm.targets.ascend.translate.plan.nests import Nest, Run
from portfarm.targets.ascend.translate.plan.vectors import NO_VECTOR, stride
from portfarm.targets.ascend.translate.result import Refused
from portfarm.targets.ascend.translate.space.blocks import Store

_ATOMIC = ("float", "half", "bfloat16_t", "int32_t", "uint32_t")
_LARGEST_GAP = (1 << 32) - 1


class Core(Scalars):
    def __init__(self, tiling: Tiling, nest: Nest) -> None:
        super().__init__(Code())
        self._tiling, self._nest = tiling, nest
        self.buffers = Buffers(self.code)
        self.tensors: dict[Tensor, str] = {}
        self.lengths: list[Term] = []
        """Of the rows that it reads."""
        self._ahead: list[str] = []
        """For each tile that is open, how far its inputs may be read."""

    def _address(self, tensor: Tensor, offset: Term) -> str:
        if tensor.element.c == "double":
            raise Refused(f"{tensor} holds double, which the 910B cannot compute on")
        if tensor not in self.tensors:
            self.tensors[tensor] = self.code.names.exact(f"{tensor.pointer.name}_at")
        return self.tensors[tensor] + ("" if offset is ZERO else f" + {self.operand(offset)}")

    def products(self, term: Term) -> list[tuple[int, Sequence[Term]]]:
        """With each stride as one value of the tiling."""
        return [(step.number, atoms) if step.number else (1, (*atoms, step)) for atoms, step in strides(term).items()]

    def special(self, term: Term) -> str | None:
        if term.invariant:
            return self._tiling.value(term)
        if term.op == "load":
            value, element = f"Global({self._address(term.data, term.args[0])}).GetValue(0)", term.data.element
            return (
                f"ToFloat({value})"
                if element == BFLOAT
                else f"static_cast<float>({value})"
                if element == HALF
                else value
            )
        if term.op == "reduce":
            return self._reduced(term)
        if term.op in ("call", "round"):  # The scalar unit has none of these.
            result = Tile(self, self.buffers, self._copy_in, NO_VECTOR, "1").compute(term)
            return self.named(term, f"{result}.GetValue(0)")
        return None

    def _stride(self, tensor: Tensor, offset: Term, var: Term) -> Term:
        step = stride(offset, var) if var in offset.free else ONE
        assert step
        require(either(ge(step - 1), less(var.extent or step, ONE + 1)), f"the stride of {tensor} is zero")
        require(ge(-step * tensor.element.size + _LARGEST_GAP), f"the stride of {tensor} is over 4 GiB")
        return step

    def _queue(self, tile: Tile, load: Term, step: Term, pitch: int) -> Queue:
        row = substitute(load.args[0], {tile.var: ZERO})
        return self.buffers.input((load.data, row, step, len(self._ahead)), load.data, pitch)

    def _copy_in(self, tile: Tile, load: Term) -> str:
        tensor, (offset,), element = load.data, load.args, load.data.element
        backwards = stride(-offset, tile.var) is ONE
        if not backwards and (step := self._stride(tensor, offset, tile.var)) is not ONE:
            return self._copy_column(tile, load, step)
        queue = self._queue(tile, load, -ONE if backwards else ONE, 0)
        if queue.shared and element.size == 8:
            raise Refused("it needs more queues than a core has")
        name = self.code.names.exact(f"{tensor.pointer.name}_tile")
        address = self._address(tensor, offset) + f" - ({tile.count} - 1)" * backwards
        ahead = tile.count if queue.shared or backwards else self._ahead[-1]
        self.code.line(
            f"const LocalTensor<{element.c}> {name} = {queue.name}.CopyIn({address}, {tile.count}, {ahead});"
        )
        return tile.backwards(name, element) if backwards else tile.moved(name, element.c) if queue.shared else name

    def _copy_column(self, tile: Tile, load: Term, step: Term) -> str:
        element, across = load.data.element, self._nest.across
        if across is None or len(self._ahead) > 1 or stride(load.args[0], across) is not ONE or element.size == 1:
            queue, columns = self._queue(tile, load, step, COLUMN_PITCH), "1"
        else:
            queue = self._queue(tile, load, step, TRANSPOSED_PITCH)
            columns = f"Least<int64_t>({self.text(across.data[1] - across)}, last - unit)"
        to, address = (
            self.buffers.temporary("int16_t" if element.size == 1 else element.c),
            self._address(load.data, *load.args),
        )
        self.code.line(f"{queue.name}.CopyIn({to}, {address}, {self.text(step)}, {tile.count}, {columns});")
        return tile.as_bytes(to, element.c) if element.size == 1 else to

    def _settle(self, terms: Sequence[Term], var: Term) -> None:
        """Works out, before the loop over `var`, the scalars that its vectors need."""
        for term in walk(*terms, into=lambda each: var in each.free and each.op != "reduce"):
            if var not in term.free and not term.invariant and (reads_memory(term) or term.kind == "float"):
                self.name(term)

    @contextmanager
    def _tiles(self, along: Loop, terms: Sequence[Term], window: tuple[str, str] | None = None) -> Iterator[Tile]:
        """A loop over the tiles of a range, or with a `window` the one tile that is in it."""
        if along.var is NO_VECTOR:
            with self.code.block(""):
                yield Tile(self, self.buffers, self._copy_in, NO_VECTOR, "1")
            return
        first, end = self.name(along.first), self.name(along.end)
        if window:
            first = (
                window[0] if along.first is ZERO else self.declare("int", f"Greatest<int64_t>({window[0]}, {first})")
            )
            end = self.declare("int", f"Least<int64_t>({window[1]}, {end})", "end")
        elif along.var.extent is not None:
            self.lengths.append(along.var.extent)
        with self.code.block(f"if ({first} < {end})"):
            self._settle(terms, along.var)
            index, count = first if window else self.code.names.numbered("i"), self.code.names.numbered("count")
            with self._steps(index, first, end, once=bool(window)):
                self.bind(along.var, index)
                left = f"{end} - {index}"
                self.code.line(f"const uint32_t {count} = {left if window else f'Least<int64_t>(kTile, {left})'};")
                self._ahead.append(count if window else left)
                yield Tile(self, self.buffers, self._copy_in, along.var, count)
                self._ahead.pop()

    @contextmanager
    def _steps(self, index: str, first: str, end: str, *, once: bool) -> Iterator[None]:
        if once:
            yield
        else:
            with self.code.block(f"for (int64_t {index} = {first}; {index} < {end}; {index} += kTile)"):
                yield

    def _reduced(self, term: Term) -> str:
        body, guard, *over = term.args
        for inner in reads(body):
            if inner.op == "reduce" and inner in certain(body) and inner.free.isdisjoint(over):
                self.text(inner)
        name = self.declare(term.kind, self.text(identity(term.data, term.kind)), "total")
        when, (*outer, along) = loops(over, guard)
        assert along.test is TRUE
        with self.where(when), self.within(outer), self._tiles(along, [body]) as tile:
            tile.copy_in([body])
            self.code.line(self.folded(term.data, term.kind, name, tile.reduced(term.data, body)))
        self.code.known[term] = name
        return name

    def _copy_out(self, store: Store, queue: str, tile: str, count: str, step: Term) -> None:
        address, element = self._address(store.tensor, store.offset), store.tensor.element
        operands = f"{address}, {tile}, {count}" + ("" if step is ONE else f", {self.text(step)}")
        if store.fold:
            self.code.line(f"SetAtomic{store.fold.title()}<{element.c}>();")
        self.code.line(f"{queue}.CopyOut({operands});")
        if store.fold:
            self.code.line("SetAtomicNone();")
            self.code.line("PipeBarrier<PIPE_MTE3>();")

    def _run(self, run: Run, window: tuple[str, str] | None) -> None:
        values, var = [store.value for store in run.stores], run.along.var
        with self.where(run.when), self._tiles(run.along, values, window) as tile:
            if var is not NO_VECTOR:
                self.code.line("// CopyIn")
                tile.copy_in(values)
                self.code.line("// Compute")
            filled: list[tuple[Store, str, str, str, Term]] = []
            for store in map(_as_signed, run.stores):
                step, element = self._stride(store.tensor, store.offset, var), store.tensor.element
                key = (store.tensor, step, sum(store.tensor == other.tensor for other, *_ in filled))
                queue = self.buffers.output(key, store.tensor, 0 if step is ONE else COLUMN_PITCH).name
                name = self.code.names.exact(f"{store.tensor.pointer.name}_new")
                self.code.line(f"const LocalTensor<{element.c}> {name} = {queue}.Allocate();")
                try:
                    tile.store(store.value, element, name)
                except Refused as refused:
                    raise refused.at(store.place) from None
                name = tile.as_shorts(name) if element.size == 1 and step is not ONE else name
                filled.append((store, queue, name, tile.count, step))
            if var is not NO_VECTOR:
                self.code.line("// CopyOut")
            for each in filled:
                self._copy_out(*each)

    def _row_scalar(self, scalar: Term, when: Term) -> None:
        if when is TRUE:
            self.name(scalar)
            return
        name = self.declare(scalar.kind, "0")
        with self.where(when):
            self.code.line(f"{name} = {self.text(scalar)};")
        self.code.known[scalar] = name

    def run(self, units: str, width: str) -> None:
        """Each core takes its share of the `units`: the points of the outer loops, for each tile `width` long."""
        nest, code = self._nest, self.code
        code.line(f"const int64_t last = {units} * (GetBlockIdx() + 1) / GetBlockNum();")
        with code.block(f"for (int64_t unit = {units} * GetBlockIdx() / GetBlockNum(); unit < last; ++unit)"):
            rest = "unit"
            for var in reversed(nest.outer):
                extent, name = self.text(var.data[1]), code.names.numbered("i")
                slowest = var is nest.outer[0] and nest.tiled is None
                code.line(f"const int64_t {name} = {rest if slowest else f'{rest} % {extent}'};")
                self.bind(var, name)
                rest += f" / {extent}"
            if nest.tiled is not None:
                code.line(f"const int64_t first = {rest} * {width};")
            with self.where(nest.guard):
                for scalar, when in nest.ahead:
                    self._row_scalar(scalar, when)
                for run in nest.runs:
                    try:
                        self._run(run, None if nest.tiled is None else ("first", f"first + {width}"))
                    except Refused as refused:
                        raise refused.at(run.stores[0].place) from None
        for queue in self.buffers.inputs.values():
            code.line(f"{queue.name}.Release();")


def _as_signed(store: Store) -> Store:
    """An atomic sum of unsigned integers has the same bits as one of signed."""
    element = store.tensor.element
    if not store.fold:
        return store
    if element.c not in _ATOMIC or (element.unsigned and store.fold != "add"):
        raise Refused(f"the 910B has no atomic {store.fold} of {element}", store.place)
    signed = INT if element.unsigned else element
    return Store(Tensor(store.tensor.pointer, signed), store.offset, store.value, store.fold, store.place)
