"""CUDA's atomic operations, and the idioms that stand for those it lacks, as sums, maxima and minima."""

from portfarm.targets.ascend.translate.algebra.data import FLOAT, Element
from portfarm.targets.ascend.translate.algebra.floats import compare
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, negate, select, without
from portfarm.targets.ascend.translate.algebra.term import Term, contains
from portfarm.targets.ascend.translate.lift.recurrences import folding
from portfarm.targets.ascend.translate.result import Refused

_FOLDS = {"atomicAdd": "add", "atomicMax": "max", "atomicMin": "min"}
_OPPOSITE = {"max": "min", "min": "max"}


def _no_translation(name: str) -> Refused:
    return Refused(f"it calls {name}, and the 910B has atomic sums, maxima and minima only")


def _never_negative(term: Term) -> bool:
    if term.op in ("constant", "call"):
        return bool(term.data >= 0 if term.op == "constant" else term.data in ("abs", "exp", "sqrt"))
    if term.op in ("max", "reduce"):
        return any(map(_never_negative, term.args if term.op == "max" else term.args[:1]))
    if term.op == "mul" and term.args[0] is term.args[1]:
        return True
    return term.op in ("add", "mul", "min", "select", "round") and all(map(_never_negative, term.args[-2:]))


def atomic(name: str, element: Element, value: Term, guard: Term) -> tuple[str, Element]:
    """The operation, and the type that it works on. Floats of one sign are ordered as their bits are."""
    if name not in _FOLDS:
        raise _no_translation(name)
    op, known = _FOLDS[name], set(conjuncts(guard))
    if value.kind == element.kind:
        return op, element
    positive = {compare("le", 0, value), compare("lt", 0, value), negate(compare("lt", value, 0))}
    negative = {compare("lt", value, 0), negate(compare("le", 0, value))}
    if op != "add" and element.size == 4:
        if _never_negative(value) or (known & positive and not element.unsigned):
            return op, FLOAT
        if known & negative and element.unsigned:
            return _OPPOSITE[op], FLOAT
    raise Refused(f"it calls {name} on the bits of a float that may have either sign")


def retried(current: Term, expected: Term, new: Term, guard: Term) -> tuple[str, Term, Term]:
    """The operation, value and guard of a loop round atomicCAS. It ends as if its first try had succeeded."""
    asked = [part for part in conjuncts(guard) if contains(part, current)]
    try:
        op, value = folding(select(both(*asked), new, current), current) if expected is current else (None, None)
    except Refused:
        op = value = None
    if op is None or value is None or contains(value, current):
        raise _no_translation("atomicCAS")
    return op, value, without(guard, asked)
