"""Terms as vector instructions over one tile. Floats are computed in float, and integers in int32_t."""

from collections.abc import Callable, Sequence
from typing import Protocol

from portfarm.targets.ascend.translate.algebra.data import DOUBLE, FLOAT, INT, Element, whole
from portfarm.targets.ascend.translate.algebra.folds import identity
from portfarm.targets.ascend.translate.algebra.integers import wrap
from portfarm.targets.ascend.translate.algebra.logic import negate
from portfarm.targets.ascend.translate.algebra.term import ONE, ZERO, Term, expand, make, polynomial, walk
from portfarm.targets.ascend.translate.emit.buffers import Buffers, viewed
from portfarm.targets.ascend.translate.emit.lowering import (
    check_signed,
    fits_32_bits,
    lowered,
    lowered_test,
    numbers_only,
    small_angle,
)
from portfarm.targets.ascend.translate.emit.scalars import Scalars, sides
from portfarm.targets.ascend.translate.plan.cases import reads
from portfarm.targets.ascend.translate.plan.loops import loops
from portfarm.targets.ascend.translate.result import Refused

_TYPES = {"float": "float", "int": "int32_t"}
_BINARY = {"add": "Add", "mul": "Mul", "max": "Max", "min": "Min"}
_INSTRUCTIONS = {"abs": "Abs", "exp": "Exp", "log": "Ln", "sqrt": "Sqrt"}
_ROUNDINGS = ("ceil", "floor", "rint", "round", "trunc")
_MODES = {"lt": ("LT", "GT"), "le": ("LE", "GE"), "feq": ("EQ", "EQ")}
"""Each, and with its operands exchanged."""


class Source(Protocol):
    def __call__(self, tile: "Tile", load: Term) -> str:
        """Copies in the tile's elements, and gives them in their own type."""


class Tile:
    """`count` values of `var`, from the one that the scalar code has for it."""

    def __init__(self, scalars: Scalars, buffers: Buffers, source: Source, var: Term, count: str) -> None:
        self._scalars, self._buffers, self._source, self._code = scalars, buffers, source, scalars.code
        self.var, self.count = var, count

    def varies(self, term: Term) -> bool:
        return self.var in term.free

    def copy_in(self, terms: Sequence[Term]) -> None:
        for term in reads(*terms):
            if term.op == "load" and self.varies(term):
                self._raw(term)

    def _once(self, key: object, work: Callable[[], str]) -> str:
        if (self, key) not in self._code.known:
            self._code.known[self, key] = work()
        return self._code.known[self, key]

    def _raw(self, load: Term) -> str:
        return self._once((load,), lambda: self._source(self, load))

    def _emit(self, name: str, c_type: str, *operands: str, into: str | None = None, count: str | None = None) -> str:
        to = into or self._buffers.temporary(c_type)
        self._code.line(f"{name}({', '.join((to, *operands, count or self.count))});")
        return to

    def _cast(self, tile: str, c_type: str, mode: str = "none", into: str | None = None) -> str:
        return self._emit("Cast", c_type, tile, f"RoundMode::CAST_{mode.upper()}", into=into)

    def _scalar(self, term: Term) -> str:
        text = self._scalars.text(wrap(term, INT) if term.number is not None else term)
        return text if term.kind == "float" else f"static_cast<int32_t>({text})"

    def moved(self, tile: str, c_type: str, into: str | None = None) -> str:
        return self._emit("DataCopy", c_type, tile, into=into, count=f"Padded<{c_type}>({self.count}, 32)")

    def as_bytes(self, tile: str, c_type: str) -> str:
        """Values of 16 bits, each of which is a byte."""
        return viewed(self._cast(self._cast(tile, "half"), "uint8_t"), c_type)

    def as_shorts(self, tile: str) -> str:
        return self._cast(self._cast(viewed(tile, "uint8_t"), "half"), "int16_t", "rint")

    def backwards(self, tile: str, element: Element) -> str:
        if element.size not in (2, 4):
            raise Refused(f"it reads {element} elements backwards, and a core gathers only 16 or 32 bits")
        steps = self._emit("Muls", "int32_t", self._emit("CreateVecIndex", "int32_t", "0"), f"-{element.size}")
        offsets = self._emit("Adds", "int32_t", steps, f"static_cast<int32_t>(({self.count} - 1) * {element.size})")
        return self._emit("Gather", element.c, tile, viewed(offsets, "uint32_t"), "0")

    def value(self, term: Term, into: str | None = None) -> str:
        """The tile that holds `term`. It is `into` where an instruction can leave it there."""
        return self._once(term, lambda: self.compute(term, into) if self.varies(term) else self._filled(term, into))

    def _filled(self, term: Term, into: str | None) -> str:
        return self._emit("Duplicate", _TYPES[term.kind], self._scalar(term), into=into)

    def compute(self, term: Term, into: str | None = None) -> str:
        check_signed(term, self.var)
        if (simpler := lowered(term)) is not term:
            return self.value(simpler, into)
        if term.op in _BINARY:
            return self._binary(term, into)
        step: Callable[[Term, str | None], str] = getattr(self, f"_{term.op.removesuffix('_bits')}")
        return step(term, into)

    def _binary(self, term: Term, into: str | None) -> str:
        name, c_type = _BINARY[term.op], _TYPES[term.kind]
        a, b = sorted(term.args, key=lambda arg: not self.varies(arg))
        if term.op in ("max", "min"):
            a, b = numbers_only(a, b), b if b.op == "constant" else numbers_only(b, a)
        if not self.varies(b):
            return self._emit(f"{name}s", c_type, self.value(a), self._scalar(b), into=into)
        if term.op == "add" and b.op == "neg":
            name, b = "Sub", b.args[0]
        return self._emit(name, c_type, self.value(a), self.value(b), into=into)

    def _fdiv(self, term: Term, into: str | None) -> str:
        return self._emit("Div", "float", *map(self.value, term.args), into=into)

    def _neg(self, term: Term, into: str | None) -> str:
        return self._emit("Muls", "float", self.value(term.args[0]), "-1.0f", into=into)

    def _variable(self, term: Term, into: str | None) -> str:
        return self._emit("CreateVecIndex", "int32_t", self._scalar(term), into=into)

    def _sum(self, term: Term, into: str | None) -> str:
        """As additions and multiplications of two terms each."""
        factors: dict[tuple[Term, ...], Term] = {}
        for atoms, factor in expand(term).items():
            rest = polynomial({tuple(atom for atom in atoms if not self.varies(atom)): factor})
            varying = tuple(filter(self.varies, atoms))
            factors[varying] = factors.get(varying, ZERO) + rest
        total = None
        for atoms, scale in sorted(factors.items(), key=lambda item: not item[0]):
            product, *others = (*atoms, scale) if scale is not ONE or not atoms else atoms
            for other in others:
                product = make("mul", "int", (product, other))
            total = product if total is None else make("add", "int", (total, product))
        assert total
        return self.value(total, into)

    def _and(self, term: Term, into: str | None) -> str:
        to = into or self._buffers.temporary("int32_t")
        halves = [viewed(tile, "int16_t") for tile in (to, *map(self.value, term.args))]
        self._code.line(f"{'And' if term.op == 'and_bits' else 'Or'}({', '.join(halves)}, 2 * {self.count});")
        return to

    _or = _and

    def _shl(self, term: Term, into: str | None) -> str:
        a, b = term.args
        if self.varies(b):
            raise Refused("it shifts each element by its own distance, which the vector unit cannot")
        if term.op == "shr":
            return self._emit("ShiftRight", "int32_t", self.value(a), self._scalar(b), into=into)
        to, by = into or self._buffers.temporary("int32_t"), f"static_cast<uint32_t>({self._scalars.text(b)})"
        # As a signed value, it would keep its sign bit.
        self._emit("ShiftLeft", "", viewed(self.value(a), "uint32_t"), by, into=viewed(to, "uint32_t"))
        return to

    _shr = _shl

    def _call(self, term: Term, into: str | None) -> str:
        angles = term.data in ("sin", "cos", "tan")
        operands = [self.value(small_angle(arg) if angles else arg) for arg in term.args]
        if term.data in _ROUNDINGS:
            return self._cast(operands[0], "float", term.data, into)
        if term.data in _INSTRUCTIONS:
            return self._emit(_INSTRUCTIONS[term.data], "float", *operands, into=into)
        return self._emit(
            "Power" if term.data == "pow" else term.data.title(), "float", *operands, "scratch", into=into
        )

    def _round(self, term: Term, into: str | None) -> str:
        return self._cast(self._cast(self.value(term.args[0]), term.data.c, "rint"), "float", into=into)

    def _to_int(self, term: Term, into: str | None) -> str:
        (a,) = term.args
        rounds = a.op == "call" and a.data in _ROUNDINGS
        return self._cast(self.value(a.args[0] if rounds else a), "int32_t", a.data if rounds else "trunc", into)

    def _to_float(self, term: Term, into: str | None) -> str:
        (a,) = term.args
        if a.op == "load" and a.data.element.size == 1:
            return self._cast(self._cast(self._raw(a), "half"), "float", into=into)
        if a.op == "load" and a.data.element.c == "int16_t":
            return self._cast(self._raw(a), "float", into=into)
        return self._cast(self.value(a), "float", "rint", into)

    def _load(self, term: Term, into: str | None) -> str:
        element: Element = term.data.element
        if element.size == 8:
            raise Refused(f"it computes on the {element} of {term.data}, and the vector unit has nothing of 64 bits")
        if element.size == 4:
            return viewed(self._raw(term), "int32_t") if element.unsigned else self._raw(term)
        if element.kind == "float":
            return self._cast(self._raw(term), "float", into=into)
        if element.c != "uint16_t":
            return self._cast(self.value(make("to_float", "float", (term,))), "int32_t", "rint", into)
        signed = self._cast(self._cast(viewed(self._raw(term), "int16_t"), "float"), "int32_t", "rint")
        self._code.known[self, stand_in := make("signed", "int", (term,))] = signed
        return self.value(make("wrap", "int", (stand_in,), element), into)

    def _mask(self, test: Term) -> str:
        check_signed(test, self.var)
        test = lowered_test(test, self.var) if test.op == "ge" else test
        a, b = test.args if test.op in _MODES else sides(test.args[0])
        mode, exchanged = _MODES.get(test.op, _MODES["feq"])
        if not self.varies(a):
            a, b, mode = b, a, exchanged
        name, other = ("Compare", self.value(b)) if self.varies(b) else ("CompareScalar", self._scalar(b))
        count = f"Padded<float>({self.count}, 256)"
        return self._emit(name, "uint8_t", self.value(a), other, f"CMPMODE::{mode}", count=count)

    def _select(self, term: Term, into: str | None) -> str:
        condition, a, b = term.args
        if not self.varies(condition):
            tiles = f"{self._scalars.operand(condition)} ? {self.value(a)} : {self.value(b)}"
            return self.moved(tiles, _TYPES[term.kind], into)
        if condition.op == "not" or (condition.op == "ge" and expand(condition.args[0]).get((), 0) < 0):
            return self.value(make("select", term.kind, (negate(condition), b, a)), into)
        if condition.op in ("and", "or"):
            for part in condition.args:
                chained = make("select", term.kind, (part, a, b))
                a, b = (chained, b) if condition.op == "and" else (a, chained)
            return self.value(chained, into)
        mask = self._once(condition, lambda: self._mask(condition))
        if term.kind == "float" and not self.varies(b):
            operands, mode = [self.value(a), self._scalar(b)], "SCALAR"
        else:
            operands, mode = [self.value(a), self.value(b)], "TENSOR"
        to = into or self._buffers.temporary(_TYPES[term.kind])
        tiles_of = [tile if term.kind == "float" else viewed(tile, "float") for tile in (to, *operands)]
        self._emit("Select", "float", mask, *tiles_of[1:], f"SELMODE::VSEL_TENSOR_{mode}_MODE", into=tiles_of[0])
        return to

    def _reduce(self, term: Term, _: str | None) -> str:
        """Each element has its own result, so that whole tiles are combined."""
        body, guard, *over = term.args
        for part in walk(body, into=lambda each: bool(each.free & set(over)) and each.op != "reduce"):
            if part.kind != "bool" and self.varies(part) and reads(part) and not part.free & set(over):
                self.value(part)
        total = self._filled(identity(term.data, term.kind), None)
        when, nest = loops(over, guard)
        with self._scalars.where(when), self._scalars.within(nest):
            self.copy_in([body])
            self._emit(_BINARY[term.data], "", total, self._summand(term.data, body), into=total)
        return total

    def _summand(self, op: str, body: Term) -> str:
        return self.value(body if op == "add" else numbers_only(body, identity(op, body.kind)))

    def reduced(self, op: str, body: Term) -> str:
        """A scalar: `op` over the tile."""
        values, work = self._summand(op, body), self._buffers.temporary(_TYPES[body.kind])
        if body.kind == "int":
            return f"FoldIntegers<{('min', 'add', 'max').index(op) - 1}>({values}, {work}, {self.count})"
        return self._emit(f"Reduce{'Sum' if op == 'add' else op.title()}", "float", values, work) + ".GetValue(0)"

    def store(self, term: Term, element: Element, tile: str) -> None:
        """Leaves `term` in `tile`, as `element`."""
        if element == DOUBLE:
            raise Refused("it stores double, which the 910B cannot compute on")
        if term.op == "load" and term.data.element.size == element.size and self.varies(term):
            raw = self._raw(term)
            if element.size == 8:
                self._emit(
                    "DataCopy",
                    "",
                    viewed(raw, "int32_t"),
                    into=viewed(tile, "int32_t"),
                    count=f"Padded<int32_t>(2 * {self.count}, 32)",
                )
            else:
                self.moved(raw if term.data.element == element else viewed(raw, element.c), element.c, tile)
        elif element.size == 8:
            if not fits_32_bits(term):
                raise Refused(f"it stores {element}, and the vector unit has nothing of 64 bits")
            self._cast(self.value(term), "", into=viewed(tile, "int64_t"))
        elif element.size == 4:
            to = tile if element in (FLOAT, INT) else viewed(tile, "int32_t")
            if (result := self.value(term, to)) != to:
                self.moved(result, _TYPES[term.kind], to)
        elif element.kind == "float":
            exact = term.args[0] if term.op == "round" and term.data == element else term
            self._cast(self.value(exact), "", "rint", tile)
        elif element.size == 2:
            signed = wrap(term, whole(16))
            self._cast(self.value(signed), "", into=viewed(tile, "int16_t"))
        else:
            self._cast(self._cast(self._cast(self.value(wrap(term, element)), "float"), "half"), "", into=tile)
