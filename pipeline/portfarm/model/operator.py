"""An operator under test, and what a lane made of it. Every expression is text for `operators.expressions`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

Role = Literal["scalar", "literal", "in", "out", "inout"]
Language = Literal["cuda", "triton", "tilelang"]


@dataclass(frozen=True)
class Argument:
    name: str
    role: Role
    dtype: str = ""
    shape: str = ""
    layout: Literal["nd", "nz"] = "nd"
    value: str | None = None
    """A scalar's, or that of every element. For a literal, the C++ that is passed."""
    range: str | None = None
    """The two ends of random values."""
    c_type: str | None = None
    """What the kernel takes it as, or a pointer to, where that is not its dtype's usual type."""

    @property
    def is_tensor(self) -> bool:
        return self.role in ("in", "out", "inout")

    @property
    def is_output(self) -> bool:
        return self.role in ("out", "inout")


@dataclass(frozen=True)
class Implementation:
    source: str
    """Relative to the folder to build."""
    kernel: str
    language: Language = "cuda"
    grid: str = "1"
    block: str = "1"
    shared: str = "0"
    options: tuple[str, ...] = ()
    """For the compiler."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """What a kernel in Python is specialised for. `T` alone is the operator's dtype."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """Those of its constants that are strings."""
    order: tuple[str, ...] | None = None
    """The arguments that it takes, where those are not the operator's own in their order."""


@dataclass(frozen=True)
class Operator:
    key: str
    """Unique in its project, and safe as a file's name."""
    implementation: Implementation
    arguments: tuple[Argument, ...]
    shapes: tuple[Mapping[str, int], ...]
    """The sizes of each trial."""
    dtype: str | None = None
    """What `T` stands for."""
    ports: Mapping[str, Implementation] = field(default_factory=dict)
    """By target, what stands in the implementation's place."""
    formulas: Mapping[str, str] = field(default_factory=dict)
    """The reference: an expression for each output, and for any steps on the way."""
    function: str | None = None
    """Or the reference as FILE:NAME."""
    seed: int = 0
    rtol: float | None = None
    atol: float | None = None
    sum_of: str | None = None
    """How many terms are added up into each output."""

    @property
    def has_reference(self) -> bool:
        return bool(self.formulas or self.function)

    @property
    def outputs(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.is_output)

    def on(self, target: str) -> Implementation:
        return self.ports.get(target, self.implementation)

    def alone_on(self, target: str) -> "Operator":
        """As if it had only the implementation that `target` uses."""
        return replace(self, implementation=self.on(target), ports={})

    @property
    def taken(self) -> tuple[Argument, ...]:
        """The arguments of its implementation, in that one's order."""
        order, by_name = self.implementation.order, {argument.name: argument for argument in self.arguments}
        return self.arguments if order is None else tuple(by_name[name] for name in order)


@dataclass(frozen=True)
class Element:
    """One element, as each side has it."""

    where: str
    value: str
    reference: str | None = None
    baseline: str | None = None


@dataclass(frozen=True)
class Measured:
    """One output at one shape. An error is the largest of any element, as a share of its tolerance."""

    shape: str
    output: str
    elements: int
    rtol: float
    atol: float
    last: Element
    error: float | None = None
    """Against the reference, or else the baseline."""
    baseline_error: float | None = None
    """The baseline's own, against the reference."""
    fault: str | None = None
    first_wrong: Element | None = None


@dataclass(frozen=True)
class OperatorOutcome:
    kernel: str
    language: Language
    reference: str | None
    measured: tuple[Measured, ...] = ()
    """The smallest shape first."""
    failing_shape: str | None = None
    """The smallest."""
    is_wrong: bool = False
    """It failed in a trial that ran to its end."""
