"""The instructions that touch neither memory nor other threads."""

from collections.abc import Sequence

from portfarm.targets.ascend.translate.algebra import floats, integers
from portfarm.targets.ascend.translate.algebra.data import Tensor, is_null, load, whole
from portfarm.targets.ascend.translate.algebra.exponents import reshifted
from portfarm.targets.ascend.translate.algebra.logic import both, either, eq, ge, less, negate, select
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.term import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    expand,
    find,
    integer,
    make,
    walk,
)
from portfarm.targets.ascend.translate.front.ir import Instruction, Type
from portfarm.targets.ascend.translate.lift.access import from_bits
from portfarm.targets.ascend.translate.lift.maths import float_comparison
from portfarm.targets.ascend.translate.lift.values import FLOATS, Choice, Pack, Pointer, Value, element_of
from portfarm.targets.ascend.translate.result import Refused

_FLOAT_OPS = {"fadd": floats.add, "fsub": floats.sub, "fmul": floats.mul, "fdiv": floats.fdiv}
_BIT_OPS = {"and": "and_bits", "or": "or_bits", "xor": "xor_bits", "shl": "shl", "ashr": "shr", "lshr": "shr"}
_BITS_OF_A_FLOAT = "it computes on the bits of a float"
_LARGEST_STRIDE = 1 << 24


def number(value: Value) -> Term:
    if not isinstance(value, Term):
        raise Refused(_BITS_OF_A_FLOAT if isinstance(value, Pack) else "it computes on the bits of a pointer")
    return value


def widened(term: Term, kind: Type, *, unsigned: bool) -> Term:
    """The value that a register of type `kind` stands for. Arithmetic leaves its high bits unspecified."""
    if term.kind == "bool":
        return select(term, ONE if unsigned else -ONE, ZERO)
    if term.kind == "float":
        raise Refused(_BITS_OF_A_FLOAT)
    bits = 8 * element_of(kind).size
    if bits < 32 or term.number is not None:
        return integers.wrap(term, whole(bits, unsigned=unsigned))
    if unsigned and any(
        abs(factor) > _LARGEST_STRIDE for each in find("sum", term) for factor in expand(each).values()
    ):
        raise Refused("its unsigned arithmetic wraps round, and the vector unit has none")
    return term


def _is_data(term: Term) -> bool:
    """It comes of values in memory, with no index added."""
    return "load" in term.ops and all(each.op != "variable" for each in walk(term, into=lambda part: part.op != "load"))


def _may_overflow(term: Term) -> bool:
    """Whether it computes on data of 32 bits, and so may need more."""
    parts = walk(term, into=lambda part: part.kind == "int" and part.op not in ("load", "reduce"))
    return any(each.op == "load" and each.kind == "int" and each.data.element.size == 4 for each in parts)


def _exact(term: Term, kind: Type, *, unsigned: bool) -> Term:
    """As `widened`, and data of 32 bits may also be read with the other sign than it was declared with."""
    term = widened(term, kind, unsigned=unsigned)
    if kind == "i64" and term.op in ("sum", "reduce"):
        sums = (each.args[0] for each in find("reduce", term) if each.data == "add" and each.kind == "int")
        if any(load.kind == "int" and load.data.element.size >= 4 for load in find("load", *sums)):
            raise Refused("it adds up integers in 64 bits, and the vector unit has nothing of 64 bits")
        return make("wrap", "int", (term,), whole(64)) if _is_data(term) and _may_overflow(term) else term
    if kind != "i32" or not _is_data(term):
        return term
    loads = (each for each in walk(term, into=lambda part: part.op != "load") if each.op == "load")
    mixed = unsigned or any(each.data.element == whole(32, unsigned=True) for each in loads)
    return integers.wrap(term, whole(32, unsigned=unsigned)) if mixed else term


def _unsigned_less(a: Term, b: Term) -> Term:
    """A negative number is a large one."""
    if _is_data(b) and not nonnegative(b) and (a.invariant or _is_data(a)):
        return select(ge(b), both(ge(a), less(a, b)), either(ge(a), less(a, b)))
    if a.invariant or nonnegative(a):
        return less(a, b)
    return both(ge(a), less(a, b))


def _pointer_comparison(predicate: str, a: Value, b: Value) -> Term:
    for index, side in enumerate((a, b)):
        if isinstance(side, Choice):
            arms = (_pointer_comparison(predicate, *((arm, b), (a, arm))[index]) for arm in (side.a, side.b))
            return select(side.condition, *arms)
    if isinstance(a, Pointer) and isinstance(b, Pointer):
        if a.buffer == b.buffer:
            return _comparison(predicate.replace("u", "s"), a.offset, b.offset, "i64")
        real, null = (b, a) if a.buffer.space == "null" else (a, b)
        if null.buffer.space == "null" and predicate in ("eq", "ne"):
            absent = is_null(real.buffer.field) if real.buffer.space == "global" else FALSE
            return absent if predicate == "eq" else negate(absent)
    raise Refused("it compares pointers into different arrays")


def _comparison(predicate: str, left: Term, right: Term, kind: Type) -> Term:
    if left is right and predicate in ("eq", "ne"):
        return TRUE if predicate == "eq" else FALSE
    unsigned = predicate[0] == "u" or (predicate in ("eq", "ne") and left.op == "load" and left.data.element.unsigned)
    a, b = ((widened if unsigned else _exact)(side, kind, unsigned=unsigned) for side in (left, right))
    if predicate in ("eq", "ne"):
        return eq(a - b) if predicate == "eq" else negate(eq(a - b))
    smaller = _unsigned_less if unsigned else less
    return {
        "lt": lambda: smaller(a, b),
        "gt": lambda: smaller(b, a),
        "ge": lambda: negate(smaller(a, b)),
        "le": lambda: negate(smaller(b, a)),
    }[predicate[1:]]()


def _integer_operation(op: str, a: Term, b: Term, kind: Type) -> Term:
    if kind == "i1":
        return {"and": both(a, b), "or": either(a, b), "xor": select(a, negate(b), b)}[op]
    if "float" in (a.kind, b.kind):
        raise Refused(_BITS_OF_A_FLOAT)
    if op in ("add", "sub", "mul"):
        return a + b if op == "add" else a - b if op == "sub" else a * b
    if op in ("udiv", "urem", "sdiv", "srem", "lshr", "ashr"):
        unsigned = op[0] in "ul"
        a, b = ((widened if unsigned else _exact)(side, kind, unsigned=unsigned) for side in (a, b))
    if op in ("udiv", "urem", "lshr") and "load" in a.ops and not nonnegative(a):
        raise Refused("it divides or shifts a signed value as unsigned")
    if op in _BIT_OPS:
        return integers.bits(_BIT_OPS[op], a, b)
    return integers.div(a, b) if op.endswith("div") else integers.mod(a, b)


def _as_pack(value: Value, kind: Type, size: int) -> list[Term | None]:
    if isinstance(value, Pack) and value.size == size:
        return list(value.items)
    if isinstance(value, Term) and (value is ZERO or value.op == "undefined"):
        return [None] * (element_of(kind).size // size)
    if isinstance(value, Term) and element_of(kind).size == size:
        return [value]
    raise Refused(_BITS_OF_A_FLOAT)


def _on_packs(step: Instruction, args: Sequence[Value], size: int) -> Value:
    """The shifts and masks with which the compiler moves small elements in one register."""
    items = _as_pack(args[0], step.types[0], size)
    count, other = element_of(step.type).size // size, args[-1].number if isinstance(args[-1], Term) else None
    if step.op in ("lshr", "shl") and other is not None and other % (8 * size) == 0:
        by = other // (8 * size)
        items = items[by:] if step.op == "lshr" else [None] * by + items
    elif step.op == "and" and other is not None:
        full = (1 << 8 * size) - 1
        masks = [other >> 8 * size * index & full for index in range(count)]
        if set(masks) - {0, full}:
            raise Refused(_BITS_OF_A_FLOAT)
        items = [item if mask else None for item, mask in zip(items, masks, strict=True)]
    elif step.op == "or":
        pairs = list(zip(items, _as_pack(args[1], step.types[1], size), strict=True))
        if any(a and b for a, b in pairs):
            raise Refused(_BITS_OF_A_FLOAT)
        items = [a or b for a, b in pairs]
    elif step.op not in ("trunc", "zext") or not count:
        raise Refused(_BITS_OF_A_FLOAT)
    items = (items + [None] * count)[:count]
    return (items[0] or ZERO) if count == 1 else Pack(tuple(items), size)


def _pack_size(step: Instruction, args: Sequence[Value]) -> int | None:
    if step.op == "zext" and isinstance(args[0], Term) and args[0].kind == "float":
        return element_of(step.types[0]).size
    return next((arg.size for arg in args if isinstance(arg, Pack)), None)


def _bitcast(value: Term, kind: Type) -> Term:
    """A float keeps its term in an integer register, since it is nearly always only on its way somewhere."""
    if kind not in FLOATS or value.kind == "float" or value.op == "undefined":
        return value
    if value.number is not None:
        return from_bits(value.number, element_of(kind))
    if value.op == "load":
        return load(Tensor(value.data.pointer, element_of(kind)), value.args[0])
    raise Refused(_BITS_OF_A_FLOAT)


def _conversion(step: Instruction, value: Term) -> Term:
    if step.op in ("zext", "sext"):
        return widened(value, step.types[0], unsigned=step.op == "zext")
    if step.op == "trunc":
        return negate(eq(value)) if step.type == "i1" else value
    if step.op in ("sitofp", "uitofp"):
        whole_number = _exact(value, step.types[0], unsigned=step.op == "uitofp")
        return floats.rounded(floats.to_float(whole_number), element_of(step.type))
    if step.op in ("fptosi", "fptoui"):
        return floats.to_int(value)
    if step.op == "fptrunc":
        return floats.rounded(value, element_of(step.type))
    if step.op == "fneg":
        return floats.neg(value)
    if step.op in ("bitcast", "fpext"):
        return _bitcast(value, step.type)
    raise Refused(f"it uses the instruction {step.op}, which has no translation")


def constant(step: Instruction) -> Term:
    if step.type == "i1":
        return TRUE if step.detail else FALSE
    return floats.real(step.detail or 0) if step.type in FLOATS else integer(step.detail or 0)


def compute(step: Instruction, args: Sequence[Value]) -> Value:
    if (size := _pack_size(step, args)) is not None:
        return _on_packs(step, args, size)
    if step.op == "icmp" and step.types[0] == "ptr":
        return _pointer_comparison(step.detail, *args)
    terms = [number(arg) for arg in args]
    if len(terms) == 1:
        return _conversion(step, terms[0])
    if step.op == "icmp":
        return _comparison(step.detail, terms[0], terms[1], step.types[0])
    if step.op == "fcmp":
        return float_comparison(step.detail, terms[0], terms[1])
    if step.op in _FLOAT_OPS or step.op == "frem":
        result = _FLOAT_OPS[step.op](*terms) if step.op in _FLOAT_OPS else floats.call("fmod", *terms)
        return floats.rounded(reshifted(result), element_of(step.type))
    if step.op in _BIT_OPS or step.op in ("add", "sub", "mul", "udiv", "urem", "sdiv", "srem"):
        return _integer_operation(step.op, terms[0], terms[1], step.type)
    raise Refused(f"it uses the instruction {step.op}, which has no translation")
