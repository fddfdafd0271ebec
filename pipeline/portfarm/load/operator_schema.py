"""The keys of an entry in the manifest's `operators`."""

import ast
import keyword
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from portfarm.load.fields import FORMS, Inside, Name, Seconds, Section, Text, Words, form, listed, matrix_values
from portfarm.operators import expressions
from portfarm.operators.dtypes import ALIASES, DTYPES
from portfarm.spelling import suggest

_ARGUMENT = re.compile(
    r"(?:(?P<role>in|out|inout) )?(?P<dtype>\w+)(?: ?\[(?P<shape>[^\]]+)\])?(?: (?P<layout>nz))?"
    r"(?: as (?P<as>[\w:<>, ]+?))?(?: ?= ?(?P<value>.+)| from (?P<low>.+?) to (?P<high>.+))?"
)


def _joined(value: object) -> object:
    """YAML cuts [cdiv(n, 8), 2] at each comma, and this mends it."""
    return ", ".join(value) if isinstance(value, list) and all(isinstance(each, str) for each in value) else value


def _expression(text: str) -> str:
    expressions.parse(text)
    return text


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII) or keyword.iskeyword(text):
        raise ValueError(f"'{text}' cannot be a name in an expression; it need not be the kernel's own name for it")
    return text


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][\w.-]{0,63}", text, re.ASCII):
        raise ValueError("must be at most 64 letters, digits, dots, hyphens and underscores")
    return text


def _dtype(text: str) -> str:
    if (dtype := ALIASES.get(text, text)) not in DTYPES:
        raise ValueError(f"'{text}' is not a type; {suggest(text, DTYPES)}")
    return dtype


def _file(text: str) -> str:
    if re.search(r'["\\]', text) or not text.isprintable():
        raise ValueError("cannot hold a quote, a backslash or a line break")
    return text


def _function(text: str) -> str:
    if not re.fullmatch(r"(?!/|(?:.*/)?\.\./).+\.py:\w+", text):
        raise ValueError("must be FILE.py:FUNCTION within the source, or an expression by output, as in {y: a * x}")
    return text


def _argument(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not (found := _ARGUMENT.fullmatch(" ".join(value.split()))):
        raise ValueError(f"'{value}' is not like 'int32', 'float32 = 0.5' or 'out float16[rows, cols]'")
    fields = {key: text for key, text in found.groupdict().items() if text and key not in ("low", "high")}
    return {**fields, "range": f"{found['low']}, {found['high']}"} if found["low"] else fields


def _launch(value: object) -> object:
    if not isinstance(value, str):
        return value
    found = re.fullmatch(r"<<<(.+)>>>", " ".join(value.split()))
    whole = expressions.parse(re.sub(r"\bdim3\b", "", found[1]) + ",") if found else None
    parts = whole.elts if isinstance(whole, ast.Tuple) else []
    if not 1 <= len(parts) <= 3:
        raise ValueError(f"'{value}' is not like <<<GRID, BLOCK>>> or <<<(X, Y), (X, Y), SHARED>>>")
    return dict(zip(("grid", "block", "shared"), map(ast.unparse, parts), strict=False))


Expression = Annotated[Text, AfterValidator(_expression)]
Expressions = Annotated[Expression, BeforeValidator(_joined)]
Identifier = Annotated[str, AfterValidator(_identifier)]
Dtype = Annotated[str, AfterValidator(_dtype)]
Size = Annotated[int, Field(ge=1, lt=1 << 31)]
Sizes = dict[Identifier, Annotated[tuple[Size, ...], Field(min_length=1), BeforeValidator(matrix_values)]]
Shapes = Annotated[Annotated[tuple[Sizes, ...], Tag(FORMS[0])] | Annotated[Sizes, Tag(FORMS[1])], Discriminator(form)]
Reference = Annotated[
    Annotated[Text, AfterValidator(_function), Tag(FORMS[0])] | Annotated[dict[Identifier, Expression], Tag(FORMS[1])],
    Discriminator(form),
]


class ArgumentSection(Section):
    dtype: Annotated[str, AfterValidator(lambda text: text if text == "T" else _dtype(text))] | None = None
    shape: Expressions | None = None
    role: Literal["in", "out", "inout"] | None = None
    layout: Literal["nd", "nz"] = "nd"
    value: Expression | None = None
    range: Expressions | None = None
    c_type: Name | None = Field(None, alias="as")
    literal: Name | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = self.model_fields_set
        if (self.literal and len(given) > 1) or not (self.literal or self.dtype):
            raise ValueError("takes a `dtype`, or a `literal` alone")
        if not self.shape and (others := sorted(given & {"role", "layout", "range"})):
            raise ValueError(f"has a `{others[0]}`, which is for a tensor; give its shape, as in {self.dtype}[n]")
        if self.value and self.range:
            raise ValueError("takes a `value` or a `range`, not both")
        if self.role == "out" and (self.value or self.range):
            raise ValueError("is poisoned before the launch; an output that starts with values is `inout`")
        return self


class LaunchSection(Section):
    grid: Expressions
    block: Expressions | None = None
    shared: Expression | None = None


class TextSection(Section):
    text: Name


Constant = Annotated[Annotated[Expression, Tag(FORMS[0])] | Annotated[TextSection, Tag(FORMS[1])], Discriminator(form)]


class ImplementationSection(Section):
    source: Annotated[Inside, AfterValidator(_file)]
    kernel: Name
    launch: Annotated[LaunchSection, BeforeValidator(_launch)] | None = None
    options: Words = ()
    language: Literal["cuda", "triton", "tilelang"] = "cuda"
    constants: dict[Identifier, Constant] = {}

    @model_validator(mode="after")
    def _has_what_its_language_needs(self) -> Self:
        launch, language = self.launch, self.language
        if self.source.endswith(".py") == (language == "cuda"):
            raise ValueError("needs `language: triton` or `tilelang` if its `source` is a .py file, and only then")
        if language == "cuda" and not (launch and launch.block):
            raise ValueError("needs a `launch` with a grid and a block, as in <<<cdiv(n, 256), 256>>>")
        if language == "cuda" and self.constants:
            raise ValueError("has `constants`, which are for Triton and TileLang; write template arguments in `kernel`")
        if language == "triton" and not (launch and not launch.block and not launch.shared):
            raise ValueError("needs a `launch` with a grid alone, as in <<<(rows, 2)>>>; `num_warps` is a constant")
        if language == "triton" and self.options:
            raise ValueError("has `options`, which are for nvcc; Triton's own, such as `num_warps`, are `constants`")
        if language == "tilelang" and launch:
            raise ValueError("takes no `launch`, as a TileLang kernel states its own")
        return self


class PortSection(ImplementationSection):
    args: Annotated[tuple[Identifier, ...], BeforeValidator(listed)] | None = None


class OperatorSection(ImplementationSection):
    name: Annotated[str, AfterValidator(_name)]
    dtypes: Annotated[tuple[Dtype, ...], BeforeValidator(listed)] = ()
    args: dict[Identifier, Annotated[ArgumentSection, BeforeValidator(_argument)]]
    shapes: Shapes = ()
    reference: Reference | None = None
    rtol: float | None = Field(None, ge=0)
    atol: float | None = Field(None, ge=0)
    sum_of: Expression | None = None
    seed: int = Field(0, ge=0)
    timeout: Seconds | None = None
    ports: dict[Literal["hip", "ascend"], PortSection] = {}
