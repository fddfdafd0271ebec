"""The manifest's expressions. Python's parser reads them, and only what is listed here is ever carried out."""

import ast
import functools
import math
import operator
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from portfarm.spelling import suggest

_LONGEST = 2000
_LARGEST = 1 << 64


class ExpressionError(ValueError):
    """The message can follow the name of the key that holds the expression."""


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and exponent > 64:
        raise OverflowError("the power is too large")
    return base**exponent


def _cdiv(a: int, b: int) -> int:
    return -(-a // b)


FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "cdiv": _cdiv,
    "round_up": lambda a, b: _cdiv(a, b) * b,
    "next_pow2": lambda a: 1 << (operator.index(a) - 1).bit_length(),
    "min": min,
    "max": max,
    "abs": abs,
    "sqrt": math.sqrt,
}
_OPERATORS: Mapping[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.MatMult: operator.matmul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_STRUCTURE = (ast.Name, ast.Load, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Tuple, ast.Subscript, ast.Slice, ast.keyword)
_CONSTANTS = {"pi": math.pi, "inf": math.inf, "nan": math.nan, "true": True, "false": False}


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> ast.expr:
    if len(text) > _LONGEST:
        raise ExpressionError(f"is longer than {_LONGEST:,} characters")
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ExpressionError(f"'{text}' is not an expression: {getattr(error, 'msg', error)}") from error
    for node in ast.walk(tree):
        if not _is_allowed(node):
            part = ast.get_source_segment(" ".join(text.split()), node) or text
            hint = "; call functions by their bare names, as in exp(x)" if isinstance(node, ast.Call) else ""
            raise ExpressionError(f"'{part}' cannot stand in an expression{hint}")
    return tree


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value):
            return value is None or isinstance(value, int | float)
        case ast.Call(function, _, keywords):
            return isinstance(function, ast.Name) and all(each.arg in ("axis", "keepdims") for each in keywords)
        case ast.Compare(_, comparisons):
            return len(comparisons) == 1
    return isinstance(node, _STRUCTURE) or type(node) in _OPERATORS


def names(text: str) -> list[str]:
    """The variables that it reads, from left to right."""
    nodes = list(ast.walk(parse(text)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    read = sorted((node for node in nodes if isinstance(node, ast.Name)), key=lambda node: node.col_offset)
    return list(dict.fromkeys(node.id for node in read if node not in called and node.id not in _CONSTANTS))


def check(text: str, variables: Collection[str], functions: Collection[str] = tuple(FUNCTIONS)) -> None:
    for name in names(text):
        if name not in variables:
            raise ExpressionError(f"'{name}' is not known here; {suggest(name, variables)}")
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) not in functions:
            raise ExpressionError(f"'{name}' is not a function; {suggest(name, functions)}")


def evaluate(
    text: str,
    scope: Mapping[str, Any],
    functions: Mapping[str, Callable[..., Any]] = FUNCTIONS,
    admit: Callable[[Callable[..., Any], list[Any]], None] = lambda *_: None,
) -> Any:
    """`admit` sees each operation with its operands beforehand, and may refuse it with a ValueError."""
    check(text, scope, functions)

    try:
        return _Evaluator(scope, functions, admit).value(parse(text))
    except (ArithmeticError, TypeError, ValueError, IndexError, RecursionError, MemoryError) as error:
        raise ExpressionError(f"'{text}' cannot be worked out: {error}") from error


@dataclass(frozen=True)
class _Evaluator:
    scope: Mapping[str, Any]
    functions: Mapping[str, Callable[..., Any]]
    admit: Callable[[Callable[..., Any], list[Any]], None]

    def apply(self, function: Callable[..., Any], *operands: ast.expr, **keywords: Any) -> Any:
        values = [self.value(operand) for operand in operands]
        if function in _OPERATORS.values() and any(isinstance(each, tuple) for each in values):
            raise TypeError("a list takes no arithmetic")
        self.admit(function, values)
        result = function(*values, **keywords)
        if isinstance(result, complex) or (isinstance(result, int) and abs(result) > _LARGEST):
            raise OverflowError("the result is out of range")
        return result

    def value(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return self.scope[name] if name in self.scope else _CONSTANTS[name]
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return self.apply(_OPERATORS[type(sign)], left, right)
            case ast.UnaryOp(prefix, operand):
                return self.apply(_OPERATORS[type(prefix)], operand)
            case ast.IfExp(condition, then, otherwise):
                return self.value(then if self.value(condition) else otherwise)
            case ast.Call(ast.Name(name), operands, keywords):
                return self.apply(
                    self.functions[name], *operands, **{str(each.arg): self.value(each.value) for each in keywords}
                )
            case ast.Subscript(whole, index):
                return self.apply(operator.getitem, whole, index)
            case ast.Slice(start, stop, step):
                return slice(self.value(start), self.value(stop), self.value(step))
            case ast.Tuple(items):
                return tuple(map(self.value, items))
        return None


def numbers(text: str, scope: Mapping[str, Any]) -> tuple[int | float, ...]:
    """One, or several with commas between them."""
    found = evaluate(text, scope)
    found = found if isinstance(found, tuple) else (found,)
    if not all(isinstance(each, int | float) for each in found):
        raise ExpressionError(f"'{text}' does not give plain numbers")
    return tuple(found)


def number(text: str, scope: Mapping[str, Any]) -> int | float:
    found = numbers(text, scope)
    if len(found) != 1:
        raise ExpressionError(f"'{text}' must be one number")
    return found[0]


def counts(text: str, scope: Mapping[str, Any], least: int = 1) -> tuple[int, ...]:
    found = numbers(text, scope)
    for each in found:
        if not isinstance(each, int):
            raise ExpressionError(f"'{text}' gives {each}, not a whole number; divide with // or cdiv(a, b)")
        if each < least:
            raise ExpressionError(f"'{text}' gives {each}, and must be at least {least}")
    return tuple(map(int, found))
