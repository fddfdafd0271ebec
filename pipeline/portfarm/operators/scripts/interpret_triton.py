"""REQUEST INPUTS OUTPUTS: the driver's work, for a Triton kernel under Triton's interpreter.

It writes the launch trace that an emulator would, and adds a check that each access lies within a tensor.
"""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import TensorHandle, interpreter_builder

from portfarm.devices.base import TRACE_VARIABLE
from portfarm.operators import exchange
from portfarm.operators.request import Call, Request, Tensor, read_request
from portfarm.operators.scripts.loading import GapError, load, place_of, root_of
from portfarm.operators.scripts.triton_calls import Pointer, bound
from portfarm.operators.tensors import Array

_ACCESSES = {
    "create_masked_load": "read",
    "create_masked_store": "write",
    "create_atomic_rmw": "atomic",
    "create_atomic_cas": "atomic",
}
_ARITHMETIC = ("binary_op", "ternary_op", "unary_op", "create_dot")


class _StrayError(Exception):
    """An access outside every tensor."""


class _Memory:
    """The tensors of the trial that is running, each between its guard zones."""

    def __init__(self) -> None:
        self.spans: dict[str, tuple[int, int]] = {}

    def checked(self, method: Callable[..., Any], access: str) -> Callable[..., Any]:
        signature = inspect.signature(method)

        @functools.wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            given = signature.bind(*arguments, **keywords).arguments
            pointers, mask = given["ptrs" if "ptrs" in given else "ptr"], given.get("mask")
            addresses = (
                pointers.data if mask is None else pointers.data[np.broadcast_to(mask.data, pointers.data.shape)]
            )
            self._check(addresses.astype(np.int64).ravel(), access)
            return method(*arguments, **keywords)

        return call

    def _check(self, addresses: Array, access: str) -> None:
        for start, end in self.spans.values():
            addresses = addresses[(addresses < start) | (addresses >= end)]
        if len(addresses):
            stray = int(addresses[0])
            name, (start, end) = min(self.spans.items(), key=lambda each: min(abs(stray - edge) for edge in each[1]))
            where = f"{start - stray} bytes before the start" if stray < start else f"{stray - end} bytes past the end"
            raise _StrayError(f"out-of-bounds {access}, {where} of {name}")


def _without_bfloat16(method: Callable[..., Any]) -> Callable[..., Any]:
    """The interpreter would work on a bfloat16's bits as if they were an integer."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        moves = any(each is np.where for each in arguments)
        if not moves and any(isinstance(each, TensorHandle) and each.dtype.scalar == tl.bfloat16 for each in arguments):
            raise GapError("Triton's interpreter has no arithmetic in bfloat16; convert with .to(tl.float32) first")
        return method(*arguments, **keywords)

    return call


def main(request: Request, inputs: Path, outputs: Path) -> None:
    memory = _Memory()
    for name, access in _ACCESSES.items():
        setattr(interpreter_builder, name, memory.checked(getattr(interpreter_builder, name), access))
    for name in _ARITHMETIC:
        setattr(interpreter_builder, name, _without_bfloat16(getattr(interpreter_builder, name)))
    _note(event="device", name="Triton's interpreter")
    with outputs.open("wb") as stream:
        stream.write(exchange.WHOLE)
        try:
            kernel = load(request.source, request.kernel)
            for call, blobs in zip(request.calls, exchange.read_tensors(inputs), strict=True):
                _run(kernel, call, blobs, memory)
                stream.writelines(blob.tobytes() for blob in blobs.values())
                stream.flush()
        except Exception as error:
            root = root_of(error)
            # The kernel has been compiled, so any other error is the interpreter's own.
            is_fault = isinstance(root, _StrayError | AssertionError)
            said = root if is_fault or isinstance(root, GapError) else f"Triton's interpreter cannot run it: {root}"
            _note(event="fault" if is_fault else "gap", detail=f"{said}, at {place_of(error, request.source)}")
            sys.exit(1)
    print(f"{len(request.calls)} shapes ran")


def _run(kernel: Any, call: Call, blobs: Mapping[int, Array], memory: _Memory) -> None:
    starts = {place: blob.ctypes.data + exchange.GUARD_BYTES for place, blob in blobs.items()}
    tensors = [each for each in call.arguments if isinstance(each, Tensor)]
    memory.spans = {each.name: (starts[each.place], starts[each.place] + Pointer(each).ptr_range()) for each in tensors}
    function, given = bound(kernel, call)
    notes = inspect.get_annotations(function.fn)
    given = {name: _as_compiled(value, str(notes.get(name, "")), starts) for name, value in given.items()}
    _note(event="launch", kernel=function.fn.__name__, count=1)
    with np.errstate(all="ignore"):
        function.run(grid=call.grid, warmup=False, **given)


def _as_compiled(value: Any, annotation: str, starts: Mapping[int, int]) -> Any:
    """Left as it is, a float would take the type of whatever it met, and an integer would ignore its annotation."""
    if isinstance(value, Pointer):
        kind, number = tl.pointer_type(value.dtype), np.uint64(starts[value.tensor.place])
        return tl.tensor(TensorHandle(np.array([number]), kind), kind)
    if "constexpr" in annotation or not isinstance(value, int | float):
        return value
    name = annotation.removeprefix("tl.").replace("fp", "float")
    name = name if name in ("float16", "float64", "int64", "uint32", "uint64") else "float32" * isinstance(value, float)
    return tl.tensor(TensorHandle(np.array([value], name), getattr(tl, name)), getattr(tl, name)) if name else value


def _note(**event: object) -> None:
    with open(os.environ[TRACE_VARIABLE], "a") as trace:
        trace.write(json.dumps(event) + "\n")


if __name__ == "__main__":
    main(read_request(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
