"""Terms as scalar C++. Integers are int64_t, and floats are float."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from portfarm.targets.ascend.translate.algebra.logic import conjuncts
from portfarm.targets.ascend.translate.algebra.term import FALSE, ONE, TRUE, Kind, Term, expand, make, polynomial
from portfarm.targets.ascend.translate.emit.code import Code
from portfarm.targets.ascend.translate.plan.loops import Loop

TYPES: dict[Kind, str] = {"int": "int64_t", "float": "float", "bool": "bool"}
_INFIX = {
    **dict.fromkeys(("add", "sum"), "+"),
    "mul": "*",
    "fdiv": "/",
    "lt": "<",
    "le": "<=",
    "feq": "==",
    "and": "&&",
    "or": "||",
    "and_bits": "&",
    "or_bits": "|",
    "xor_bits": "^",
    "shl": "<<",
    "shr": ">>",
}
_LONGEST_INLINE = 70


def literal(term: Term) -> str:
    if term.kind != "float":
        return str(term.data).lower() if abs(term.data) < 1 << 63 else f"static_cast<int64_t>({term.data % (1 << 64)}u)"
    if math.isnan(term.data):
        return '__builtin_nanf("")'
    if math.isinf(term.data):
        return f"{'-' * (term.data < 0)}__builtin_inff()"
    return f"{np.float32(term.data)!s}f"


def sides(term: Term) -> tuple[Term, Term]:
    """`a` and `b`, with no negative factors, such that `term` is `a - b`."""
    parts = expand(term).items()
    a, b = (polynomial({atoms: factor * sign for atoms, factor in parts if factor * sign > 0}) for sign in (1, -1))
    return a, b


def reads_memory(term: Term) -> bool:
    return not term.ops.isdisjoint(("load", "reduce"))


class Scalars(ABC):
    """What differs between the host and a core is left to `special`."""

    def __init__(self, code: Code) -> None:
        self.code = code

    @abstractmethod
    def special(self, term: Term) -> str | None:
        """The text of a term that needs more than C++'s operators."""

    def text(self, term: Term) -> str:
        """An expression, without brackets round it. What it needs first is added to the code."""
        if term in self.code.known:
            return self.code.known[term]
        if term.op == "constant":
            return literal(term)
        text = self.special(term) or self._plain(term)
        return self.named(term, text) if len(text) > _LONGEST_INLINE or term.op == "load" else text

    def operand(self, term: Term) -> str:
        text, depth = self.text(term), 0
        for character in text:
            depth += (character in "([") - (character in ")]")
            if character == " " and depth == 0:
                return f"({text})"
        return f"({text})" if text[0] == "-" else text

    def name(self, term: Term) -> str:
        """As `text`, but worked out here and once."""
        text = self.text(term)
        return text if text.replace(".", "").isidentifier() or term.op == "constant" else self.named(term, text)

    def named(self, term: Term, text: str) -> str:
        name = self.code.known[term] = self.code.names.numbered("s")
        self.code.line(f"const {TYPES[term.kind]} {name} = {text};")
        return name

    def declare(self, kind: Kind, value: str, stem: str = "s") -> str:
        name = self.code.names.numbered(stem)
        self.code.line(f"{TYPES[kind]} {name} = {value};")
        return name

    def products(self, term: Term) -> list[tuple[int, Sequence[Term]]]:
        return [(factor, atoms) for atoms, factor in expand(term).items()]

    def _sum(self, term: Term) -> str:
        text = ""
        for factor, atoms in sorted(self.products(term), key=lambda each: (each[0] < 0, -len(each[1]))):
            factors = [*map(self.operand, atoms), *([str(abs(factor))] if abs(factor) != 1 or not atoms else [])]
            text += f" {'-' if factor < 0 else '+'} {' * '.join(factors)}"
        return text[3:] if text[1] == "+" else f"-{text[3:]}"

    def _choice(self, term: Term) -> str:
        condition, a, b = term.args
        if not (reads_memory(a) or reads_memory(b)):
            return f"{self.operand(condition)} ? {self.operand(a)} : {self.operand(b)}"
        test, name = self.text(condition), self.declare(term.kind, "{}")
        for head, arm in ((f"if ({test})", a), ("else", b)):
            with self.code.block(head):
                self.code.line(f"{name} = {self.text(arm)};")
        self.code.known[term] = name
        return name

    def _logic(self, term: Term) -> str:
        """What reads memory is asked last, and only if it must be."""
        *first, last = sorted(term.args, key=reads_memory)
        if not reads_memory(last):
            return f" {_INFIX[term.op]} ".join(map(self.operand, term.args))
        head = first[0] if len(first) == 1 else make(term.op, "bool", first)
        return self._choice(make("select", "bool", (head, last, FALSE) if term.op == "and" else (head, TRUE, last)))

    def _comparison(self, term: Term) -> str:
        a, b = sides(term.args[0])
        if term.op == "ge" and expand(b).get(()) == 1:
            return f"{self.operand(b - ONE)} < {self.operand(a)}"
        return f"{self.operand(a)} {'>=' if term.op == 'ge' else '=='} {self.operand(b)}"

    def _plain(self, term: Term) -> str:
        forms = {"sum": self._sum, "select": self._choice, "and": self._logic, "or": self._logic}
        if form := (forms | dict.fromkeys(("ge", "eq"), self._comparison)).get(term.op):
            return form(term)
        if term.op == "add" and term.args[1].op == "neg":
            return f"{self.operand(term.args[0])} - {self.operand(term.args[1].args[0])}"
        if term.op in _INFIX or (term.op == "div" and term.args[1].number):
            return f" {_INFIX.get(term.op, '/')} ".join(map(self.operand, term.args))
        if term.op in ("neg", "not"):
            return f"{'-' if term.op == 'neg' else '!'}{self.operand(term.args[0])}"
        called = {
            "div": "Quotient",
            "min": f"Least<{TYPES[term.kind]}>",
            "max": f"Greatest<{TYPES[term.kind]}>",
            "to_float": "static_cast<float>",
            "to_int": "Truncated",
        }
        name = f"Wrapped<{term.data.c}>" if term.op == "wrap" else called[term.op]
        return f"{name}({', '.join(map(self.text, term.args))})"

    def folded(self, op: str, kind: Kind, name: str, value: str) -> str:
        """The statement that takes `value` into the running result `name`."""
        if op == "add":
            return f"{name} += {value};"
        return f"{name} = {'Least' if op == 'min' else 'Greatest'}<{TYPES[kind]}>({name}, {value});"

    @contextmanager
    def where(self, condition: Term) -> Iterator[None]:
        with ExitStack() as stack:
            parts = conjuncts(condition)
            plain = [part for part in parts if not reads_memory(part)]
            first = [make("and", "bool", plain)] if len(plain) > 1 else plain
            for test in (*first, *filter(reads_memory, parts)):
                stack.enter_context(self.code.block(f"if ({self.text(test)})"))
            yield

    @contextmanager
    def within(self, loops: Sequence[Loop]) -> Iterator[None]:
        with ExitStack() as stack:
            for loop in loops:
                first, end, name = self.text(loop.first), self.name(loop.end), self.code.names.numbered("i")
                stack.enter_context(self.code.block(f"for (int64_t {name} = {first}; {name} < {end}; ++{name})"))
                self.bind(loop.var, name)
                stack.enter_context(self.where(loop.test))
            yield

    def bind(self, var: Term, name: str) -> None:
        assert var not in self.code.known, "A reduction has the variable of one around it."
        self.code.known[var] = name
