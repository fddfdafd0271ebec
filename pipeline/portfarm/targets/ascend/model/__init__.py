"""Portfarm's own model of the Ascend C and ACL interfaces, in host C++. It is not CANN, and holds none of its code.

`toolkit/` is laid out as CANN is, with stand-ins for its compiler, headers and CMake files. `native/` is the library
behind those headers, and the compiler's plugin. A ROCm toolchain builds them, for the sake of its clang.
"""

import functools
import os
import platform
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from portfarm import cache, devices, log
from portfarm.errors import FarmError
from portfarm.executors.base import Command, Environment, Mount
from portfarm.executors.identity import compiler_of
from portfarm.files import digest, read_excerpt, shipped_digest

__all__ = ["Model", "prepare"]

_HERE = Path(__file__).resolve().parent
_NATIVE, _TOOLKIT, _PROBE = _HERE / "native", _HERE / "toolkit", Path(devices.__file__).with_name("probe")
_INSIDE = "/opt/portfarm-ascend"
_SHARED_HEADERS = ("acl", "kernel_tiling", "portfarm/calls.h", "portfarm/cube_calls.h")
_COMPILED = {
    "lib64/plugin.so": (_NATIVE / "Makefile", _NATIVE / "plugin.cpp", _TOOLKIT / "include/portfarm/kernel_types.h"),
    "lib64/libascendcl.so": (_NATIVE, _PROBE, *(_TOOLKIT / "include" / each for each in _SHARED_HEADERS)),
}
"""The slow parts, each with what it is made from."""


@dataclass(frozen=True)
class Model:
    mount: Mount
    """What stands for CANN's folder."""

    def compile_flags(self, env: Environment) -> tuple[str, ...]:
        return ()

    def run_env(self, env: Environment, *, threads: int, devices: int = 1) -> dict[str, str]:
        """The cores of a kernel run in turn, on one thread."""
        return {"LD_LIBRARY_PATH": f"{env.locate(self.mount)}/lib64"}


def prepare(env: Environment, _built_by: Environment | None = None) -> Model:
    """The model for the ROCm toolchain `env`, built into the user's cache if it is not there."""
    compiler = digest(platform.machine(), compiler_of(env))

    def cached(name: str, inputs: Sequence[Path], build: Callable[[Path], None], products: Sequence[str]) -> Path:
        key = digest(compiler, *map(shipped_digest, inputs))
        return cache.ensure(
            f"ascend-model/{name}-{key[:16]}", build, intact=lambda at: all((at / each).is_file() for each in products)
        )

    def assemble(folder: Path) -> None:
        shutil.copytree(_TOOLKIT, folder, dirs_exist_ok=True)
        for product, inputs in _COMPILED.items():
            part = cached(Path(product).stem, inputs, functools.partial(_make, env, product), (product,))
            shutil.copytree(part, folder, dirs_exist_ok=True)
        _make(env, "commands", folder)

    return Model(Mount(cached("toolkit", (_NATIVE, _TOOLKIT, _PROBE), assemble, ("bin/bisheng", *_COMPILED)), _INSIDE))


def _make(env: Environment, target: str, folder: Path) -> None:
    """Add `target` to what `folder` holds."""
    with log.step(f"Building the model of Ascend C: {Path(target).name}"), cache.workspace() as scratch:
        for source in (_NATIVE, _TOOLKIT, _PROBE):
            shutil.copytree(source, scratch / source.name)
        work, output = Mount(scratch, _INSIDE, writable=True), scratch / "build.log"
        make = ("make", "-s", "-f", "native/Makefile", f"-j{min(4, len(os.sched_getaffinity(0)))}", f"made/{target}")
        if env.run(Command(make, output, cwd=env.locate(work), mounts=(work,))).exit_code != 0:
            needs = f"the model of Ascend C does not build with {env.info.name}; it needs make and LLVM's headers"
            raise FarmError(f"{needs}\n{read_excerpt(output, 4096)}")
        shutil.copytree(scratch / "made", folder, symlinks=True, dirs_exist_ok=True)
