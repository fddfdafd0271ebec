"""Writes a folder that build files take for a CUDA toolkit."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from portfarm.targets.base import ABSOLUTE, SYSTEM_FOLDER, Respelling
from portfarm.targets.nvcc.driver import delegate, identity, journal
from portfarm.targets.nvcc.driver.hip_flags import HOST_DEFAULTS
from portfarm.targets.nvcc.driver.settings import Settings

HOME = "/usr/local/cuda"
HIP_CLANG = "hip-clang++"

_HOST_COMPILERS = ("gcc", "cc", "g++", "c++")
_VERSION = r"(?:\d[\d.]*(?<!\.)|\$[({]\w+[)}])"
_END = r"(?![\w.$-])"
USUAL_PLACE = re.compile(
    rf"{ABSOLUTE}(?P<old>/(?:usr/local|usr/lib|opt)/cuda(?:[-/]{_VERSION})?|/usr/lib/nvidia-cuda-toolkit){_END}"
)
_ELSEWHERE = re.compile(rf"{ABSOLUTE}(?P<old>{SYSTEM_FOLDER}/(?i:cuda(?:-?toolkit)?)(?:[-_/]?{_VERSION})?){_END}")
_EXACT_RELEASE = re.compile(r"(?i:find_package)\s*\(\s*CUDA(?:Toolkit)?(?P<old>[ \t]+[\d.]+[ \t]+EXACT\b)")

_LAUNCHER = """#!/usr/bin/env python3
import sys
from pathlib import Path

toolkit = Path(__file__).resolve().parents[1]
sys.dont_write_bytecode = True
sys.path.insert(0, str(toolkit / "share"))
from driver.{module} import main

sys.exit(main(toolkit, {arguments}))
"""
_HOST_COMPILER = """#!/bin/sh
[ -z "${journal}" ] || printf '%s\\0' "$#" "$PWD" "$@" >>"${journal}/$$"
defaults='{defaults}' source=
for word; do
  case "$word" in *.cpp | *.cc | *.cxx | *.C | c++ | -xc++) defaults='{cxx}' ;; esac
  case "$word" in *.c | *.cpp | *.cc | *.cxx | *.C) source=yes ;; esac
done
case "$PWD" in */CMakeFiles/[0-9]* | */CMakeFiles/CMakeScratch/*) source= ;; esac
delegate=${{0%/*}}/../share/driver/delegate.py
IFS=:
for folder in $PATH; do
  if [ -x "$folder/{name}" ] && [ ! -e "$folder/../share/driver" ]; then
    unset IFS
    if [ -n "$source" ] && [ -n "${compiles}" ] && [ -f "$delegate" ] && command -v python3 >/dev/null; then
      exec python3 -I -S "$delegate" "$folder/{name}" $defaults "$@"
    fi
    exec "$folder/{name}" $defaults "$@"
  fi
done
echo '{name}: not found' >&2
exit 127
"""
_SMI = """#!/bin/sh
# Tells a build file that there is a card, whether or not the machine that builds has one.
fields= header=yes
while [ $# -gt 0 ]; do
  case "$1" in
    --query-gpu=*) fields=${{1#*=}} ;;
    --query-gpu) fields=$2 ;;
    *noheader*) header= ;;
    -L | --list-gpus) echo 'GPU 0: NVIDIA GPU (UUID: GPU-0)' && exit ;;
  esac
  shift
done
[ -n "$fields" ] || {{ echo 'NVIDIA-SMI, a stand-in for builds: 1 NVIDIA GPU' && exit; }}
[ -z "$header" ] || echo "$fields" | sed 's/, */, /g'
row=
for field in $(echo "$fields" | tr , ' '); do
  case "$field" in
    compute_cap) value={major}.{minor} ;;
    name | gpu_name) value='NVIDIA GPU' ;;
    count) value=1 ;;
    index) value=0 ;;
    *) value='[N/A]' ;;
  esac
  row=${{row:+$row, }}$value
done
echo "$row"
"""
_PROBE_HEADER = f"""// All that CMake's own probe asks of CUDA. It reports the architecture that `native` stands for.
#pragma once
enum cudaError_t {{ cudaSuccess }};
struct cudaDeviceProp {{ int major = {identity.CAPABILITY // 10}, minor = {identity.CAPABILITY % 10}; }};
inline cudaError_t cudaGetDeviceCount(int* count) {{ *count = 1; return cudaSuccess; }}
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int) {{ return cudaSuccess; }}
inline const char* cudaGetErrorString(cudaError_t) {{ return ""; }}
"""


def write_compiler(toolkit: Path, settings: Settings, capability: str) -> None:
    """`capability`, such as 90, is what a build file learns when it asks for the card's."""
    _write_driver(toolkit, settings)
    _write(toolkit / "bin/nvcc", _LAUNCHER.format(module="main", arguments="sys.argv[1:]"), executable=True)
    _write(toolkit / "bin/__nvcc_device_query", f"#!/bin/sh\nprintf {int(capability)}\n", executable=True)
    major, minor = divmod(int(capability), 10)
    _write(toolkit / "bin/nvidia-smi", _SMI.format(major=major, minor=minor), executable=True)
    _write_host_compilers(toolkit)


def write_hipcc(folder: Path, settings: Settings) -> None:
    """For a port's own build files. CMake takes no compiler called hipcc, so the clang behind it gets one too."""
    _write_driver(folder, settings)
    for name in ("hipcc", HIP_CLANG):
        launcher = _LAUNCHER.format(module="own_hip", arguments=f'"{name}", sys.argv[1:]')
        _write(folder / "bin" / name, launcher, executable=True)


def write_idle_compilers(toolkit: Path) -> None:
    """In place of the host's, for a build that is only watched."""
    for name in _HOST_COMPILERS:
        launcher = _LAUNCHER.format(module="idle", arguments=f'"{name}", sys.argv[1:]')
        _write(toolkit / "bin" / name, launcher, executable=True)


def _write_driver(toolkit: Path, settings: Settings) -> None:
    driver = Path(identity.__file__).parent
    shutil.copytree(driver, toolkit / "share/driver", ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    settings.save(toolkit)


def respellings(toolkit: str) -> tuple[Respelling, ...]:
    """What leads build files that name a toolkit of their own to the one that commands see at `toolkit`."""
    programs = (
        Respelling(re.compile(rf"{ABSOLUTE}(?P<old>{SYSTEM_FOLDER}/bin/{name}){_END}"), f"{toolkit}/bin/{name}")
        for name in ("nvcc", "nvidia-smi")
    )
    return (
        *programs,
        Respelling(USUAL_PLACE, toolkit),
        Respelling(_ELSEWHERE, toolkit, if_absent=True),
        Respelling(_EXACT_RELEASE, ""),
        Respelling(re.compile(r"\b(?P<old>CUDA::nvToolsExt)\b"), "CUDA::nvtx3"),
    )


def _write_host_compilers(toolkit: Path) -> None:
    """Put HOST_DEFAULTS before the options of a project that calls gcc or g++ itself."""
    for name in _HOST_COMPILERS:
        defaults, cxx = (" ".join(HOST_DEFAULTS[language]) for language in ("c++" if "+" in name else "c", "c++"))
        text = _HOST_COMPILER.format(
            name=name, defaults=defaults, cxx=cxx, journal=journal.VARIABLE, compiles=delegate.VARIABLE
        )
        _write(toolkit / "bin" / name, text, executable=True)


def write_platform(toolkit: Path, macro: str) -> None:
    """Make HIP's headers work under any host compiler that searches the toolkit's include folder first."""
    text = f"#ifndef {macro}\n#define {macro}\n#endif\n#include_next <hip/hip_common.h>\n"
    _write(toolkit / "include/hip/hip_common.h", f"#pragma GCC system_header\n{text}")


def write_links(toolkit: Path, links: Mapping[str, str]) -> None:
    """Make each of CUDA's link names stand for the inputs of a linker script."""
    for name, inputs in links.items():
        for file in (f"lib{name}.so", f"lib{name}_static.a"):
            _write(toolkit / "lib64" / file, f"INPUT({inputs})\n")


def write_landmarks(toolkit: Path) -> None:
    """The files by which CMake recognises a toolkit."""
    for name in ("cuda_runtime.h", "device_functions.h"):
        _write(toolkit / "include" / name, "#pragma once\n#include <hip/hip_runtime.h>\n")
    write_probe(toolkit)


def write_probe(toolkit: Path) -> None:
    _write(toolkit / "share/probe/cuda_runtime.h", _PROBE_HEADER)


def write_retired_headers(toolkit: Path) -> None:
    """Those that CUDA 12.9 moved."""
    for name in ("nvToolsExt.h", "nvToolsExtCuda.h", "nvToolsExtCudaRt.h"):
        _write(toolkit / "include" / name, f"#include <nvtx3/{name}>\n")


def _write(path: Path, text: str, *, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755 if executable else 0o644)
