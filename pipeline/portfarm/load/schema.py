"""The keys of `portfarm.yaml`, and the values that each takes."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from portfarm.load.fields import (
    FORMS,
    Inside,
    Name,
    Positive,
    Seconds,
    Section,
    Text,
    Words,
    form,
    listed,
    matrix_values,
    one_line,
    words,
)
from portfarm.load.fields import MOST_CASES as MOST_CASES
from portfarm.load.operator_schema import OperatorSection
from portfarm.model.checks import chosen_checks
from portfarm.model.project import DEFAULT_TARGETS
from portfarm.spelling import suggest

DTYPES = (
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)


def _commas(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"'{text}' is not a regular expression: {error}") from error
    return text


def _metric(text: str) -> str:
    if not re.compile(text).groups:
        raise ValueError(r"needs a group around the number, as in 'time: ([\d.]+) ms'")
    return text


def _fraction(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        if value.endswith("%"):
            return float(value[:-1]) / 100
        ambiguous = float(value) >= 1
    except ValueError as error:
        raise ValueError(f"'{value}' is not a percentage such as 5%") from error
    if ambiguous:
        raise ValueError(f"'{value}' is ambiguous; write a percentage such as 5%")
    return value


def _dtype(text: str) -> str:
    if text not in DTYPES:
        raise ValueError(f"'{text}' is not a type; {suggest(text, DTYPES)}")
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise ValueError(f"'{text}' is not a name for an environment variable")
    return text


def _package(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*[a-z0-9+]", text):
        raise ValueError(f"'{text}' is not the name of a Debian package")
    return text


def _image(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w./:@-]*", text, re.ASCII):
        raise ValueError(f"'{text}' is not the name of an image, such as team/builder:1.2")
    return text


Texts = Annotated[tuple[Text, ...], BeforeValidator(listed)]
Pattern = Annotated[Text, AfterValidator(_pattern)]
Patterns = Annotated[tuple[Pattern, ...], BeforeValidator(listed)]
Variable = Annotated[str, AfterValidator(_variable)]
Variables = dict[Variable, Annotated[str, Field(pattern=r"^[^\x00]*$")]]
ExitCode = Annotated[int, Field(ge=0, le=255)]
Run = Annotated[Annotated[Text, Tag(FORMS[0])] | Annotated[dict[str, Text], Tag(FORMS[1])], Discriminator(form)]
Values = Annotated[
    tuple[Annotated[str, AfterValidator(one_line)], ...], Field(min_length=1), BeforeValidator(matrix_values)
]
Axes = dict[Variable, Values]
Matrix = Annotated[Annotated[tuple[Axes, ...], Tag(FORMS[0])] | Annotated[Axes, Tag(FORMS[1])], Discriminator(form)]


class RuleSection(Section):
    rtol: float = Field(1e-6, ge=0)
    atol: float = Field(1e-6, ge=0)
    ignore: Patterns = ()
    format: Literal["auto", "text", "npy", "raw"] = "auto"
    dtype: Annotated[str, AfterValidator(_dtype)] | None = None
    unordered: bool = False
    command: Text | None = None

    @model_validator(mode="after")
    def _command_decides_alone(self) -> Self:
        if self.command and (others := sorted(self.model_fields_set - {"command", "ignore"})):
            raise ValueError(f"`command` decides alone, so `{others[0]}` would do nothing")
        if self.command and not all(re.search(rf"\$\{{?{name}\b", self.command) for name in ("BASELINE", "PORT")):
            raise ValueError('`command` must name both files, as in: cmp "$BASELINE" "$PORT"')
        return self


class CommandSection(Section):
    name: Name
    run: Run
    matrix: Matrix = ()
    cwd: Inside = "."
    env: Variables = {}
    timeout: Seconds | None = None
    cards: int = Field(1, ge=1)


class EmulatedSection(Section):
    run: Run | None = None
    matrix: Matrix = ()
    env: Variables = {}
    timeout: Seconds | None = None

    @model_validator(mode="after")
    def _changes_the_work(self) -> Self:
        if not (self.run or self.matrix or self.env):
            raise ValueError("needs a `run`, `matrix` or `env` that makes the work smaller")
        return self


Emulated = Annotated[
    Annotated[Literal["skip"], Tag(FORMS[0])] | Annotated[EmulatedSection, Tag(FORMS[1])], Discriminator(form)
]


class CaseSection(CommandSection):
    emulated: Emulated | None = None
    junit: Inside | None = None
    compare: dict[Inside, RuleSection] = {}
    exit_code: ExitCode = 0
    pass_patterns: Patterns = ()
    fail_patterns: Patterns = ()
    skip_codes: Annotated[tuple[Annotated[ExitCode, Field(ge=1)], ...], BeforeValidator(listed)] = ()


class BenchmarkSection(CommandSection):
    metric: Annotated[Pattern, AfterValidator(_metric)] | None = None
    unit: Name = "ms"
    kernels: Pattern | None = None
    max_slowdown: Annotated[Positive, BeforeValidator(_fraction)] = 0.05
    max_ratio_to_cuda: Positive | None = None
    bytes: Positive | None = None
    flops: Positive | None = None
    precision: Literal["fp64", "fp32", "fp16", "fp8"] = "fp32"


def _source(value: object) -> object:
    if not isinstance(value, str):
        return value
    return {"git" if re.match(r"[a-z+]+://|[\w.-]+@[\w.-]+:", value) else "path": value}


class SourceSection(Section):
    path: Text | None = None
    git: Text | None = None
    ref: Text | None = None
    subdir: Inside = "."

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.git and self.path:
            raise ValueError("takes `git` or `path`, not both")
        if self.ref and not self.git:
            raise ValueError("has a `ref` but no `git`")
        return self


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or not re.fullmatch(r"[!-~]+", text):
        raise ValueError("must be an http or https URL, with any space or other such character percent-encoded")
    if "@" in parts.netloc:
        raise ValueError("must hold no user or password, as bundles and reports would show them")
    return text


def _sha256(text: str) -> str:
    if not (found := re.fullmatch(r"(?:sha256[:=])?([0-9a-f]{64})", text.lower())):
        raise ValueError("must be the 64 hexadecimal digits that `sha256sum FILE` prints")
    return found[1]


def _below(text: str) -> str:
    if text == ".":
        raise ValueError("must name a file or folder inside the source")
    return text


def _in_place(value: object) -> object:
    """A path alone is data that the source already holds there."""
    paths = listed(value)
    return dict.fromkeys(paths) if isinstance(paths, list) and all(isinstance(each, str) for each in paths) else value


class DownloadSection(Section):
    url: Annotated[str, AfterValidator(_url)]
    sha256: Annotated[str, AfterValidator(_sha256)]
    unpack: bool = False


Place = Annotated[Inside, AfterValidator(_below)]
Origin = Annotated[
    Annotated[Text | None, Tag(FORMS[0])] | Annotated[DownloadSection, Tag(FORMS[1])], Discriminator(form)
]


class LaneSection(Section):
    build: Text | None = None
    options: Words = ()
    env: Variables = {}
    packages: Annotated[tuple[Annotated[str, AfterValidator(_package)], ...], BeforeValidator(words)] = ()
    image: Annotated[str, AfterValidator(_image)] | None = None
    checks: Annotated[tuple[str, ...], BeforeValidator(_commas), AfterValidator(chosen_checks)] | None = None


class TargetSection(LaneSection):
    arch: Annotated[str, Field(pattern=r"^[\w:+-]+$")] | None = None
    toolchains: Texts = ()
    converter: Text | None = None
    warp_size: Annotated[Literal[32, 64], BeforeValidator(lambda size: {"32": 32, "64": 64}.get(str(size), size))] = 32
    subdir: Inside | None = None
    accept: dict[Text, Text] = {}
    convert: Literal["auto", "none"] | None = None


class AscendSection(TargetSection):
    kernels: dict[Text, Text] = {}


class SmallerSection(Section):
    options: Words = ()
    env: Variables = {}
    patches: Texts = ()


class Manifest(LaneSection):
    version: Annotated[int, Field(ge=1)] = 1
    name: Name | None = None
    source: Annotated[SourceSection, BeforeValidator(_source)] = SourceSection()
    targets: Annotated[Texts, Field(min_length=1)] = DEFAULT_TARGETS
    convert: Literal["auto", "none"] = "auto"
    patches: dict[str, Texts] = {}
    cuda: TargetSection = TargetSection()
    hip: TargetSection = TargetSection()
    ascend: AscendSection = AscendSection()
    downloads: dict[Place, DownloadSection] = {}
    data: Annotated[dict[Place, Origin], BeforeValidator(_in_place)] = {}
    lanes: dict[str, LaneSection] = {}
    emulated: SmallerSection = SmallerSection()
    cases: tuple[CaseSection, ...] = ()
    benchmarks: tuple[BenchmarkSection, ...] = ()
    operators: tuple[OperatorSection, ...] = ()
