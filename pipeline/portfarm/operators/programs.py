"""The programs that launch Triton and TileLang kernels. Each runs its trials as the CUDA kernels' driver does."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from portfarm.operators.driver import MAIN_CLOSES, MAIN_OPENS

_C_LINKAGE = re.compile(r'^extern "C" (?:TL_EXPORT )?', re.MULTILINE)
_INCLUDES = re.compile(r"^#(?:include|if|ifdef|ifndef|elif|else|endif)\b.*", re.MULTILINE)
_ANY_POINTER = "struct AnyPointer { void* address; template <class T> operator T*() const { return (T*)address; } };"


@dataclass(frozen=True)
class TritonLaunch:
    """One trial's, as scripts/compile_triton.py gives it."""

    file: str
    name: str
    threads: int
    shared: int
    scratch: int
    parameters: tuple[tuple[int, int], ...]
    report: str = ""


@dataclass(frozen=True)
class TileLangLaunch:
    source: int
    arguments: tuple[Mapping[str, bool | int | float], ...]


@dataclass(frozen=True)
class Lowered:
    """As scripts/lower_tilelang.py gives it."""

    sources: tuple[str, ...]
    launches: tuple[TileLangLaunch, ...]
    flags: tuple[str, ...]


def triton_program(key: str, launches: Sequence[TritonLaunch], folder: str) -> str:
    """The compiled kernels lie in `folder`."""
    body = ["const portfarm_operators::Compiled kernels[] = {"]
    for each in launches:
        parameters = ", ".join(f"{{{place}, {bits}ull}}" for place, bits in each.parameters)
        facts = f'"{folder}/{each.file}", "{each.name}", {each.threads}, {each.shared}, {each.scratch}'
        body.append(f"  {{{facts}, {{{parameters}}}}},")
    body += ["};", "portfarm_operators::launch_compiled(kernels[trial.number], trial);"]
    return _program(key, ['#include "triton.h"'], body)


def tilelang_program(key: str, lowered: Lowered) -> str:
    """TileLang's sources as it wrote them, each in a namespace, as they define the same names."""
    spaces = [f"op_{re.sub(r'[^A-Za-z0-9]+', '_', key)}_{number}" for number in range(len(lowered.sources))]
    # Each header is included first outside the namespaces, and its guard then keeps it out of them.
    includes = dict.fromkeys("\n".join(_INCLUDES.findall(source)) for source in lowered.sources)
    lines = ['#include "driver.h"', _ANY_POINTER, *includes]
    for space, source in zip(spaces, lowered.sources, strict=True):
        lines += [f"namespace {space} {{", _C_LINKAGE.sub("", source), "}"]
    body = []
    for number, launch in enumerate(lowered.launches):
        space, arguments = spaces[launch.source], ", ".join(map(_argument, launch.arguments))
        launched = f"{space}::init() == 0 && {space}::call({arguments}) == 0"
        check = f'portfarm_operators::require({launched}, "the launch", {space}::get_last_error());'
        body.append(f"if (trial.number == {number}) {check}")
    return _program(key, lines, body)


def _argument(argument: Mapping[str, bool | int | float]) -> str:
    if "tensor" in argument:
        return f"AnyPointer{{trial.tensor<char>({argument['tensor']})}}"
    number = argument["number"]
    if isinstance(number, int):
        return f"{int(number)}{'ull' if number >> 63 == 1 else 'll'}"
    return number.hex() if math.isfinite(number) else f'std::strtod("{number}", nullptr)'


def _program(key: str, head: Sequence[str], body: Sequence[str]) -> str:
    launcher = [
        "static void portfarm_launch(const portfarm_operators::Trial& trial) {",
        *(f"  {each}" for each in body),
    ]
    return "\n".join([*head, *launcher, "}", *MAIN_OPENS, f'    {{"{key}", portfarm_launch}},', *MAIN_CLOSES, ""])
