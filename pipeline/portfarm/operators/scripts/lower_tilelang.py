"""REQUEST FOLDER: has TileLang write a kernel's CUDA or HIP source for each trial, with its own launcher and no card.

FOLDER gets launches.json: the distinct sources, the compiler's flags, and each trial's source and arguments.
"""

import inspect
import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tilelang
import torch
from tilelang import env, tvm
from tilelang.backend.target import determine_target
from tilelang.jit.adapter.wrapper import TLWrapper

from portfarm.operators.request import Call, Request, Tensor, TypeName, read_request
from portfarm.operators.scripts.loading import as_compiler, load

_WITHOUT_HOPPERS_UNITS = dict.fromkeys(
    ("tl.disable_tma_lower", "tl.disable_warp_specialized", "tl.disable_wgmma"), True
)


def main(request: Request, folder: Path) -> None:
    settings: dict[str, object] = {}
    if request.is_for_amd:
        target = determine_target({"kind": "hip", "mcpu": request.arch}, return_object=True)
    else:
        # On a card of this kind, TileLang would use all of its features too.
        arch = "sm_90a" if request.arch == "sm_90" and not request.emulated else request.arch
        target = determine_target({"kind": "cuda", "arch": arch}, return_object=True)
        settings |= _WITHOUT_HOPPERS_UNITS if request.emulated else {}
    with as_compiler(request.source):
        kernel = load(request.source, request.kernel)
    sources: list[str] = []
    launches, flags = [], list[str]()
    for call in request.calls:
        with as_compiler(request.source, call.label):
            with target:
                function = _elaborated(kernel, call)
            arguments = list(_arguments(function, call))
            passes = {
                **function.attrs.get("tilelang_pass_configs", {}),
                **(getattr(kernel, "pass_configs", None) or {}),
            }
            source = _lowered(function, target, passes | settings)
        sources += [source] * (source not in sources)
        launches.append({"source": sources.index(source), "arguments": arguments})
        flags = _flags(kernel, function, passes, target)
    (folder / "launches.json").write_text(json.dumps({"sources": sources, "flags": flags, "launches": launches}))


def _elaborated(kernel: Any, call: Call) -> Any:
    """A function that makes the kernel takes the constants, and by their names any sizes and tensors that it likes."""
    if isinstance(kernel, tvm.tirx.PrimFunc):
        return kernel
    while hasattr(kernel, "jit_impl"):  # The constants stand in for tuning, which would need a card.
        kernel = kernel.jit_impl
    is_jit = hasattr(kernel, "get_tir")
    offered: dict[str, object] = dict(call.sizes)
    for each in call.arguments:
        if isinstance(each, Tensor):
            offered[each.name] = torch.empty(each.shape, dtype=getattr(torch, each.dtype), device="meta")
    wanted = (kernel.signature if is_jit else inspect.signature(kernel)).parameters
    given = {name: value for name, value in offered.items() if name in wanted}
    given |= {name: value.dtype if isinstance(value, TypeName) else value for name, value in call.constants.items()}
    function = kernel.get_tir(**given) if is_jit else kernel(**given)
    if not isinstance(function, tvm.tirx.PrimFunc):
        raise TypeError("the kernel must be a @tilelang.jit function, a T.prim_func, or a function that returns one")
    return function


def _arguments(function: Any, call: Call) -> Iterator[Mapping[str, float]]:
    """Those of TileLang's launcher: the kernel's own, and then each size that it leaves open."""
    if len(function.params) != len(call.arguments):
        names = ", ".join(function.buffer_map.get(each, each).name for each in function.params)
        raise TypeError(f"the kernel takes ({names}), and the manifest gives {len(call.arguments)} arguments")
    sides: dict[str, int] = {}
    strides: dict[str, int] = {}
    for parameter, given in zip(function.params, call.arguments, strict=True):
        buffer = function.buffer_map.get(parameter)
        if buffer is None and isinstance(given, int | float):
            yield {"number": given}
        elif buffer is not None and isinstance(given, Tensor):
            steps = torch.empty(given.shape, device="meta").stride()
            fits = str(buffer.dtype) == given.dtype and len(buffer.shape) == len(given.shape)
            if not (fits and _bind(buffer.shape, given.shape, sides) and _bind(buffer.strides, steps, strides)):
                takes, has = f"{buffer.dtype}{list(buffer.shape)}", f"{given.dtype}{list(given.shape)}"
                raise TypeError(f"the kernel takes {buffer.name} as {takes}, and the manifest's {given.name} is {has}")
            yield {"tensor": given.place}
        else:
            name, kind = (parameter.name, "number") if buffer is None else (buffer.name, "tensor")
            raise TypeError(f"the kernel takes {name} as a {kind}, and the manifest gives something else in its place")
    own = {each.name for each in function.params if each not in function.buffer_map}
    yield from ({"number": value} for name, value in (sides | strides).items() if name not in own)


def _bind(declared: Any, actual: tuple[int, ...], symbols: dict[str, int]) -> bool:
    """Whether they agree. A symbol takes the first value that it meets."""
    for side, value in zip(declared, actual, strict=False):
        if isinstance(side, tvm.tirx.Var) and symbols.setdefault(side.name, value) != value:
            return False
        if isinstance(side, tvm.tirx.IntImm) and side.value != value:
            return False
    return True


def _lowered(function: Any, target: Any, passes: dict[str, object]) -> str:
    with tvm.transform.PassContext(opt_level=3, config=passes), target:
        artifact = tilelang.lower(function, target=target)
    wrapper = TLWrapper(target)
    wrapper.assign_optimized_module(tvm.IRModule({function.attrs["global_symbol"]: function}))
    wrapper.assign_pass_configs(passes)
    wrapper.assign_host_module(artifact.host_mod)
    wrapper.assign_device_module(artifact.device_mod)
    return str(wrapper.wrap(artifact.kernel_source))


def _flags(kernel: Any, function: Any, passes: dict[str, object], target: Any) -> list[str]:
    flags = [f"-I{env.TILELANG_TEMPLATE_PATH}", "-w"]
    if target.kind.name == "cuda":
        kind = str(target.attrs["arch"]).removeprefix("sm_")
        flags += ["-std=c++20", f"-I{env.CUTLASS_INCLUDE_DIR}", f"-gencode=arch=compute_{kind},code=sm_{kind}"]
        flags += ["--use_fast_math"] * bool(passes.get("tl.enable_fast_math"))
    for own in (function.attrs.get("tilelang_compile_flags"), getattr(kernel, "compile_flags", None)):
        flags += [word for each in ([own] if isinstance(own, str) else own or ()) for word in str(each).split()]
    return flags


if __name__ == "__main__":
    main(read_request(sys.argv[1]), Path(sys.argv[2]))
