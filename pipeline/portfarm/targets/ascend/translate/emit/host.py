"""Scalar code for the host, which has a launch's arguments."""

from collections.abc import Mapping

from portfarm.targets.ascend.translate.algebra.data import BFLOAT, HALF, Element, Field
from portfarm.targets.ascend.translate.algebra.logic import negate
from portfarm.targets.ascend.translate.algebra.term import Term
from portfarm.targets.ascend.translate.emit.code import Code, c_string
from portfarm.targets.ascend.translate.emit.scalars import TYPES, Scalars

_NARROW = {HALF: "Half", BFLOAT: "Brain"}


def stored_as(element: Element) -> str:
    return "uint16_t" if element in _NARROW else element.c


def widened(element: Element, text: str) -> str:
    if element in _NARROW:
        return f"From{_NARROW[element]}({text})"
    return text if element.c == TYPES[element.kind] else f"static_cast<{TYPES[element.kind]}>({text})"


def narrowed(element: Element, text: str) -> str:
    return f"To{_NARROW[element]}({text})" if element in _NARROW else f"static_cast<{element.c}>({text})"


class Host(Scalars):
    """`head` declares the arguments, before all else."""

    def __init__(self) -> None:
        super().__init__(Code())
        self.head = Code()

    def _argument(self, key: object, field: Field, declared: str, stored: str, element: Element | None = None) -> str:
        if key not in self.head.known:
            name = self.head.known[key] = self.code.names.exact(f"{field.name}_{'arg' if element else 'gm'}")
            value = f"Argument<{stored}>(arguments[{field.index}]{f', {field.offset}' * bool(field.offset)})"
            self.head.line(f"{declared} {name} = {widened(element, value) if element else value};")
        return self.head.known[key]

    def pointer(self, field: Field) -> str:
        return self._argument(field, field, "uint8_t* const", "uint8_t*")

    def special(self, term: Term) -> str | None:
        if term.op == "argument":
            field, element = term.data
            return self._argument(term, field, f"const {TYPES[term.kind]}", stored_as(element), element)
        if term.op == "dimension":
            return "cores" if term.data[0] == "cores" else f"int64_t{{{term.data[0]}[{term.data[1]}]}}"
        if term.op == "null":
            return f"{self.pointer(term.data)} == nullptr"
        if term.op == "same":
            a, b = map(self.pointer, term.data)
            return f"{a} != nullptr && {a} == {b}"
        if term.op == "round":
            return widened(term.data, narrowed(term.data, self.text(term.args[0])))
        if term.op == "call":
            return f"{'fabs' if term.data == 'abs' else term.data}f({', '.join(map(self.text, term.args))})"
        return None

    def check(self, conditions: Mapping[Term, str]) -> None:
        for condition, otherwise in conditions.items():
            self.code.line(f"if ({self.text(negate(condition))}) return {c_string(otherwise)};")

    @property
    def body(self) -> str:
        return self.head.text + self.code.text
