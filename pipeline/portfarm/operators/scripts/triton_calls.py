"""A trial as a call of a Triton kernel, with no need of PyTorch."""

import math
from dataclasses import dataclass
from typing import Any

import triton.language as tl
from triton.runtime import Autotuner, Heuristics, KernelInterface

from portfarm.operators.dtypes import DTYPES
from portfarm.operators.request import Call, Tensor, TypeName


@dataclass(frozen=True)
class Pointer:
    """As much of a tensor as Triton, or a heuristic, looks at. Its address is aligned, as on a card."""

    tensor: Tensor

    @property
    def dtype(self) -> Any:
        return triton_type(self.tensor.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tensor.shape

    def numel(self) -> int:
        return math.prod(self.shape)

    def stride(self, axis: int | None = None) -> int | tuple[int, ...]:
        strides = tuple(math.prod(self.shape[place + 1 :]) for place in range(len(self.shape)))
        return strides if axis is None else strides[axis]

    def data_ptr(self) -> int:
        return 0

    def ptr_range(self) -> int:
        return self.numel() * DTYPES[self.tensor.dtype].size


def triton_type(dtype: str) -> Any:
    return tl.int1 if dtype == "bool" else getattr(tl, dtype)


def bound(kernel: Any, call: Call) -> tuple[Any, dict[str, Any]]:
    """The `@triton.jit` function inside `kernel`, and all that it is called with, by name.

    Tuning would need a card, and would make the answers depend on timings. So the manifest's constants stand in for it.
    """
    if not isinstance(kernel, KernelInterface):
        raise TypeError(f"{getattr(kernel, '__name__', 'the kernel')} is not a @triton.jit function")
    names = kernel.arg_names
    if len(call.arguments) > len(names):
        raise TypeError(f"the kernel takes {len(names)} arguments, and the manifest gives {len(call.arguments)}")
    given = dict(
        zip(names, (Pointer(each) if isinstance(each, Tensor) else each for each in call.arguments), strict=False)
    )
    for name, value in call.constants.items():
        if name in given:
            raise TypeError(f"the kernel's {name} is given twice: by its place in `args`, and in `constants`")
        given[name] = triton_type(value.dtype) if isinstance(value, TypeName) else value
    while isinstance(kernel, Autotuner | Heuristics):
        if isinstance(kernel, Autotuner):
            given = {**kernel.configs[0].all_kwargs(), **given}
        else:
            for name, heuristic in kernel.values.items():
                given[name] = heuristic(given)
        kernel = kernel.fn
    return kernel, given
