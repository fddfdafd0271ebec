"""The real nvcc, building for the lane's architecture whichever ones the project names."""

import os
import re
import shutil
from pathlib import Path

from . import process
from .options import INPUT, CommandLine, Option, OptionError
from .settings import Settings

_ARCHITECTURES = ("gpu-architecture", "gpu-code", "generate-code")
_RESOURCES = re.compile(r"^(?P<fact>ptxas info +:.*| +\d+ bytes stack frame,.*)\n", re.MULTILINE)
_NEEDS_CXX17 = re.compile(r"error.* requires at least C\+\+ ?17")


def arguments(line: CommandLine, settings: Settings) -> list[str]:
    words = [word for option in line.options if not _is_dropped(option) for word in option.words]
    inputs = line.values(INPUT)
    if not inputs:
        return words
    # Code written for an architecture's own features, as with sm_90a, does not build without the suffix.
    specific = f"_{settings.arch.removeprefix('sm_')}a"
    suffix = "a" if any(specific in value for value in line.values(*_ARCHITECTURES)) else ""
    if suffix and f"sm{specific}" not in line.values("gpu-architecture"):
        # -arch=sm_90a would compile it for plain sm_90 too, which the project did not ask for.
        words.append(f"-gencode=arch=compute{specific},code=[sm{specific},compute{specific}]")
    else:
        words.append(f"-arch={settings.arch}{suffix}")
    if line.last("x") == "cu" or any(name.endswith(".cu") for name in inputs):
        words += [*settings.device_flags, *(["-Xptxas=-v"] if settings.report else [])]
    return words


def _is_dropped(option: Option) -> bool:
    if option.name == "compiler-bindir":
        return not (os.path.isdir(option.values[0]) or shutil.which(option.values[0]))
    return option.name in _ARCHITECTURES


def main(line: CommandLine, settings: Settings, toolkit: Path) -> int:
    folders = [folder for folder in os.get_exec_path() if Path(folder).resolve() != toolkit / "bin"]
    os.environ["PATH"] = os.pathsep.join(folders)
    nvcc = shutil.which("nvcc")
    if not nvcc:
        raise OptionError("the real nvcc is not on PATH")
    code, messages = process.run([nvcc, *arguments(line, settings)])
    if code and line.has("std") and _NEEDS_CXX17.search(messages):
        line = CommandLine(tuple(option for option in line.options if option.name != "std"))
        code, messages = process.run([nvcc, "-std=c++17", *arguments(line, settings)])
        messages = f"nvcc warning: this toolkit's Thrust and CUB need C++17, so -std is raised\n{messages}"
    # CMake asks nvcc where its toolkit is, and FindCUDA then calls the nvcc that it finds there.
    messages = re.sub(r"(?m)^#\$ TOP=.*", lambda _: f"#$ TOP={toolkit}", messages)
    process.relay(messages, _RESOURCES, settings.report)
    return code
