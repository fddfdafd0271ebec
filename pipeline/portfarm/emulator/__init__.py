"""The emulator of the `hip-emu` and `cuda-emu` lanes, which runs device code on the CPU.

For HIP, a compiler plugin keeps the device bitcode inside the real code objects; nvcc keeps PTX there by itself. A
stand-in for the vendor's runtime compiles each kernel for the CPU when it is first launched. All of it is built from
the C++ in `native/`, by a ROCm toolchain, for the sake of its LLVM.
"""

import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from portfarm import cache, log
from portfarm.errors import FarmError
from portfarm.executors.base import Command, Environment, Mount
from portfarm.executors.identity import compiler_of
from portfarm.files import digest, shipped_digest

__all__ = ["PACKAGES", "Emulator", "prepare"]

PACKAGES = {"blas": "libopenblas0-serial"}
"""By optional library, the Debian package that its stand-in runs on."""

_SOURCES = Path(__file__).resolve().parent / "native"
_INSIDE = "/opt/portfarm-emulator"
_PLUGIN = "capture.so"
_PRODUCTS = {"hip": (_PLUGIN, "lib/libamdhip64.so"), "cuda": ("lib/libcudart.so",)}
_LOG_LINES = 30


@dataclass(frozen=True)
class Emulator:
    mount: Mount

    def compile_flags(self, env: Environment) -> tuple[str, ...]:
        """For every call of hipcc. What it builds still runs on a card. The checks need the line tables."""
        return (f"-fpass-plugin={env.locate(self.mount)}/{_PLUGIN}", "-Xarch_device", "-gline-tables-only")

    def run_env(self, env: Environment, *, threads: int, devices: int = 1) -> dict[str, str]:
        """Under which a program runs its kernels on `threads` cores."""
        return {
            "LD_LIBRARY_PATH": f"{env.locate(self.mount)}/lib",
            "PORTFARM_EMU_THREADS": str(threads),
            "PORTFARM_EMU_DEVICES": str(devices),
            "HIPRTC_COMPILE_OPTIONS_APPEND": " ".join(self.compile_flags(env)),
        }


def prepare(env: Environment, cuda: Environment | None = None) -> Emulator:
    """The emulator that runs in the ROCm toolchain `env`, built into the user's cache if it is not there.

    It serves programs that `env` itself built, or else those of the toolchain `cuda`.
    """
    vendor, served = ("cuda", cuda.info) if cuda else ("hip", env.info)
    # The slow part depends on the compilers alone, so it is shared by all sets of libraries.
    key = digest(shipped_digest(_SOURCES), platform.machine(), compiler_of(env), compiler_of(cuda or env))

    def intact(folder: Path) -> bool:
        return all((folder / name).is_file() for name in _PRODUCTS[vendor])

    def build_runtime(folder: Path) -> None:
        with log.step(f"Building the emulator for {served.name}"):
            _make(env, cuda, "runtime", folder)

    def add_libraries(folder: Path) -> None:
        _copy_products(cache.ensure(f"emulator/runtime-{key[:16]}", build_runtime, intact=intact), folder)
        _make(env, cuda, "libraries", folder)

    name = f"emulator/{digest(key, served.digest or '')[:16]}"
    return Emulator(Mount(cache.ensure(name, add_libraries, intact=intact), _INSIDE))


def _copy_products(source: Path, destination: Path) -> None:
    if (source / _PLUGIN).exists():
        shutil.copy(source / _PLUGIN, destination)
    shutil.rmtree(destination / "lib", ignore_errors=True)
    shutil.copytree(source / "lib", destination / "lib", symlinks=True)


def _make(env: Environment, cuda: Environment | None, target: str, folder: Path) -> None:
    """Add `target` to what `folder` holds. Make works on copies, as it cannot take a path with a space in it."""
    with cache.workspace() as scratch:
        shutil.copytree(_SOURCES, scratch / "source")
        shutil.copytree(folder, scratch, symlinks=True, dirs_exist_ok=True)
        make = ["make", "-f", "source/Makefile", f"-j{min(4, len(os.sched_getaffinity(0)))}", target]
        if cuda:
            _run(cuda, ["sh", "source/cuda/survey.sh"], scratch, "nvcc and binutils")
            make.append("VENDOR=cuda")
        _run(env, make, scratch, "make and the headers of hipcc's LLVM")
        _copy_products(scratch, folder)


def _run(env: Environment, argv: list[str], folder: Path, needs: str) -> None:
    work, output = Mount(folder, _INSIDE, writable=True), folder / "build.log"
    if env.run(Command(tuple(argv), output, cwd=env.locate(work), mounts=(work,))).exit_code != 0:
        lines = output.read_text(errors="replace").splitlines()[-_LOG_LINES:]
        raise FarmError("\n".join([f"the emulator does not build with {env.info.name}; it needs {needs}", *lines]))
