"""REQUEST FOLDER: compiles a Triton kernel for each trial, with no card, as Triton's own launch would specialise it.

FOLDER gets N.bin for each distinct kernel, and launches.json, which says how each trial launches one.
"""

import contextlib
import io
import json
import os
import re
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget

from portfarm.operators.request import Request, read_request
from portfarm.operators.scripts.loading import GapError, as_compiler, load, place_of
from portfarm.operators.scripts.triton_calls import Pointer, bound

_FLOATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}
_WORD = (1 << 64) - 1


@dataclass(frozen=True)
class _AbsentCard:
    """Takes the place of Triton's driver."""

    target: Any

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int | None = None) -> int:
        return 0


def main(request: Request, folder: Path) -> None:
    if request.is_for_amd:
        target = GPUTarget("hip", request.arch, 64 if request.arch.startswith("gfx9") else 32)
    else:
        target = GPUTarget("cuda", int(re.sub(r"\D", "", request.arch)), 32)
    triton.runtime.driver.set_active(_AbsentCard(target))
    triton.knobs.nvidia.dump_ptxas_log = True
    with as_compiler(request.source):
        kernel = load(request.source, request.kernel)
    files: dict[str, str] = {}
    launches = []
    for call in request.calls:
        with as_compiler(request.source, call.label, lambda error, file: _place(error, file, kernel)):
            function, given = bound(kernel, call)
            with contextlib.redirect_stdout(io.StringIO()) as said:
                compiled = function.run(grid=call.grid, warmup=True, **given)
            launch = _launch(compiled, function, given)
        if compiled.hash not in files:
            files[compiled.hash] = f"{len(files)}.bin"
            (folder / files[compiled.hash]).write_bytes(compiled.kernel)
            # Of its registers and spills: what ptxas said, or the notes at the end of AMD's assembly.
            launch["report"] = said.getvalue() + compiled.asm.get("amdgcn", "").rpartition(".amdgpu_metadata")[2]
        launches.append({**launch, "file": files[compiled.hash]})
    (folder / "launches.json").write_text(json.dumps(launches))


def _launch(compiled: Any, function: Any, given: dict[str, Any]) -> dict[str, Any]:
    facts = compiled.metadata
    if getattr(facts, "num_ctas", 1) > 1 or getattr(facts, "launch_cooperative_grid", False):
        raise GapError("it runs in clusters, or as a cooperative grid")
    values = {**{each.name: each.default for each in function.params}, **given}
    kinds = {name: kind for name, kind in compiled.src.signature.items() if kind != "constexpr"}
    return {
        "name": facts.name,
        "threads": facts.num_warps * facts.target.warp_size,
        "shared": facts.shared,
        "scratch": getattr(facts, "global_scratch_size", 0) or 0,
        "parameters": [_parameter(name, kind, values[name]) for name, kind in kinds.items()],
    }


def _parameter(name: str, kind: object, value: Any) -> tuple[int, int]:
    """A tensor's place, or else -1 and a scalar's bits."""
    if isinstance(value, Pointer):
        return value.tensor.place, 0
    if isinstance(kind, str) and kind in _FLOATS:
        return -1, int.from_bytes(struct.pack(_FLOATS[kind], value), "little")
    if isinstance(kind, str) and re.fullmatch(r"[iu]\d+", kind):
        return -1, int(value) & _WORD
    raise GapError(f"its argument {name} has the type {kind}")


def _place(error: BaseException, file: str, kernel: Any) -> str:
    """Triton counts the lines of its own errors from the kernel's `def`."""
    while not isinstance(kernel, triton.JITFunction) and hasattr(kernel, "fn"):
        kernel = kernel.fn
    if not (isinstance(kernel, triton.JITFunction) and getattr(error, "src", None) == kernel.src):
        return place_of(error, file)
    decorators = next(number for number, text in enumerate(kernel.raw_src) if text.lstrip().startswith("def "))
    line = kernel.starting_line_number + decorators + getattr(getattr(error, "node", None), "lineno", 1) - 1
    return f"{os.path.relpath(kernel.fn.__code__.co_filename)}:{line}"


if __name__ == "__main__":
    main(read_request(sys.argv[1]), Path(sys.argv[2]))
