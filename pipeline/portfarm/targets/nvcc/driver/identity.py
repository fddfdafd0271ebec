"""Answers, in place of the nvcc that an AMD toolchain lacks, for build systems that ask what it is."""

import os
import subprocess
import sys
from pathlib import Path

from .options import INPUT, CommandLine

MAJOR, MINOR, BUILD = 12, 9, 86
CAPABILITY = 90
VERSION_MACROS = [f"-D__CUDACC_VER_{part}__={n}" for part, n in (("MAJOR", MAJOR), ("MINOR", MINOR), ("BUILD", BUILD))]

_VERSION = f"""nvcc: NVIDIA (R) Cuda compiler driver
A stand-in that runs hipcc
Cuda compilation tools, release {MAJOR}.{MINOR}, V{MAJOR}.{MINOR}.{BUILD}
"""
_CMAKE_PROBES = ("CMakeCUDACompilerId.cu", "CMakeCUDACompilerABI.cu")


def answer(line: CommandLine, toolkit: Path) -> int | None:
    """The exit code if `line` is such a question, else None."""
    inputs = line.values(INPUT)
    if line.has("version"):
        print(_VERSION, end="")
        return 0
    if line.has("list-gpu-code", "list-gpu-arch"):
        print(f"{'sm' if line.has('list-gpu-code') else 'compute'}_{CAPABILITY}")
        return 0
    if line.has("verbose", "dryrun"):
        sys.stderr.write(_layout(toolkit))
    if line.has("dryrun"):
        return 0
    if len(inputs) == 1 and Path(inputs[0]).name in _CMAKE_PROBES:
        return _compile_probe(line, inputs[0], toolkit)
    return None


def _layout(toolkit: Path) -> str:
    """The lines of `nvcc -v` from which CMake learns where the toolkit is and how to link."""
    libraries = f'"-L{toolkit}/lib64"'
    lines = [
        f"TOP={toolkit}",
        f"NVVMIR_LIBRARY_DIR={toolkit}/nvvm/libdevice",
        f"PATH={os.environ.get('PATH', '')}",
        f'INCLUDES="-I{toolkit}/include"',
        f"LIBRARIES={libraries}",
        f"cicc -arch compute_{CAPABILITY}",
        f"g++ {libraries} -lcudadevrt -lcudart_static",
    ]
    return "".join(f"#$ {text}\n" for text in lines)


def _compile_probe(line: CommandLine, source: str, toolkit: Path) -> int:
    """CMake's probes hold no device code, and read macros that the project's own code must not see."""
    macros = ["-D__NVCC__", "-D__CUDACC__", *VERSION_MACROS]
    step = ["-c"] if line.has("compile") else []
    headers = f"-I{toolkit}/share/probe"
    output = line.last("output-file", "a.out")
    return subprocess.call(["g++", "-x", "c++", "-std=c++17", headers, *macros, *step, source, "-o", output])
