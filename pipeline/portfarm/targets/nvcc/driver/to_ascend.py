"""The steps that nvcc would take, for an Ascend port: g++ compiles the host's files, and bisheng their operators.

The operators and the runtime gather in one archive, which CUDA's link names stand for.
"""

import fcntl
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import hip_flags, identity
from .options import CommandLine, OptionError
from .settings import Settings
from .steps import DEVICE_OUTPUTS, Job, StepError

MARK = "-DPORTFARM_ASCEND"
OPERATORS, UNITS, NO_TABLE = "operators", "units/units.json", "units/none.h"
LINK_NAME = "portfarm_ascend"
NPU_ARCH = "dav-2201"
_MOST_AT_ONCE = 4
_ARCHIVE = "libportfarm_operators.a"
# What bisheng links by itself, and what the cube's tiling needs. A release lacks some.
_CANN_LIBRARIES = (
    "ascendc_runtime tiling_api register platform graph_base ascendcl runtime profapi unified_dlog ascendalog mmpa "
    "ascend_dump c_sec error_manager"
)
_AS_NVCC = ["-D__CUDACC__", "-D__NVCC__", *identity.VERSION_MACROS]
# nvcc's front end lets more pass than g++ does, and the bodies that used a kernel's helpers are gone.
_LENIENCE = ["-fpermissive", "-Wno-narrowing", "-Wno-attributes", "-Wno-unknown-pragmas", "-Wno-unused"]


def main(line: CommandLine, settings: Settings, toolkit: Path) -> int:
    if line.has(*DEVICE_OUTPUTS):
        raise OptionError("an Ascend card cannot load PTX or cubins")
    return _Job.main(line, settings, toolkit)


def macros(line: CommandLine) -> list[str]:
    """The options that define and undefine them."""
    flags = {"define-macro": "-D", "undefine-macro": "-U"}
    own = [flags[each.name] + value for each in line.options if each.name in flags for value in each.values]
    passed_on = [word for word in hip_flags.host_options(line) if re.match(r"-[DU].", word)]
    return [word for word in (*own, *passed_on) if word != "-D__CUDACC__"]


def prepare(toolkit: Path) -> None:
    """Give CUDA's link names something to stand for, as a build may link with g++ at any time."""
    script = toolkit / f"lib64/lib{LINK_NAME}.so"
    if script.exists():
        return
    home = _cann()
    files = (home / f"lib64/lib{name}{ending}" for name in _CANN_LIBRARIES.split() for ending in (".so", ".a"))
    found = {file.stem: f'"{file}"' for file in reversed(list(files)) if file.exists()}
    archive = toolkit / "lib64" / _ARCHIVE
    with _locked(toolkit / "lib64/lock"):
        if not archive.exists():
            archive.write_text("!<arch>\n")
        partial = script.with_suffix(".partial")
        others = " ".join([*reversed(found.values()), "-lstdc++ -lm -ldl -lpthread"])
        partial.write_text(f'SEARCH_DIR("{home}/lib64")\nGROUP(-l:{_ARCHIVE} AS_NEEDED({others}))\n')
        partial.replace(script)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _cann() -> Path:
    home = os.environ.get("ASCEND_HOME_PATH") or os.environ.get("ASCEND_TOOLKIT_HOME")
    if not home:
        raise OptionError("ASCEND_HOME_PATH is not set; source CANN's set_env.sh")
    return Path(home)


class _Job(Job):
    def _compiler(self, name: str) -> list[str]:
        language = self.sources[name]
        flags = hip_flags.for_gcc(self.line, "c" if language == "c" else "c++")
        flags += ["-isystem", str(self.toolkit / "include"), MARK]
        if language == "cu":
            table = self.toolkit / self._unit(name).get("table", NO_TABLE)
            flags = ["-include", str(table), *flags, *_AS_NVCC, *_LENIENCE]
        return ["gcc" if language == "c" else "g++", *flags]

    def _compile(self, name: str, output: str) -> None:
        super()._compile(name, output)
        needed = subprocess.run(["nm", "-uP", output], capture_output=True, text=True, errors="replace").stdout
        names = re.findall(r"^portfarm_launch_(\w+) ", needed, re.MULTILINE)
        self._gather([name for name in names if (self.toolkit / OPERATORS / name).is_dir()])

    def _link(self, files: list[str], objects: dict[str, str], output: str) -> None:
        self._gather(())
        super()._link(files, objects, output)

    def _unit(self, name: str) -> dict[str, Any]:
        """The record of a source, as it was translated with this command's macros."""
        record = json.loads((self.toolkit / UNITS).read_text())
        source = os.path.relpath(Path(name).resolve(), (self.toolkit / self.settings.tree).resolve())
        units: list[dict[str, Any]] = [unit for unit in record["units"] if unit["source"] == source]
        words = {word for word in record["words"].split() if word != "NDEBUG" and not word.startswith("PORTFARM_")}

        def telling(flags: Sequence[str]) -> list[str]:
            """Text is left out: it is a path more often than not, and a kernel cannot use it."""
            return sorted({flag for flag in flags if re.split(r"[=(]", flag[2:])[0] in words and '"' not in flag})

        given = telling(macros(self.line))
        exact_first = sorted(units, key=lambda unit: unit["macros"] != macros(self.line))
        fitting = next((unit for unit in exact_first if unit["of_parts"] or telling(unit["macros"]) == given), {})
        if not fitting and any(unit["operators"] for unit in units):
            known = " ".join(telling(units[0]["macros"])) or "no macros"
            raise OptionError(
                f"the kernels of {source} were translated with {known}, and it is now compiled with "
                f"{' '.join(given) or 'none'}; give those to the build in portfarm.yaml, and port it again"
            )
        return fitting

    def _gather(self, operators: Sequence[str]) -> None:
        """Bring the runtime and `operators` up to date in the archive."""
        folder, shared = self.toolkit / "lib64", ["-std=c++17", "-fPIC", f"-I{_cann()}/include"]
        runtime = ["g++", *shared, "-O0", f"-I{self.toolkit}/include"]
        kernel = ["bisheng", "-x", "asc", f"--npu-arch={NPU_ARCH}", *shared, "-O2"]
        steps = {folder / "runtime.o": (runtime, self.toolkit / "runtime/runtime.cpp")}
        for name in operators:
            renamed = [*kernel, f"-Dlaunch_{name}=portfarm_launch_{name}"]
            steps[folder / f"operator-{name}.o"] = (renamed, self.toolkit / OPERATORS / name / "src/kernel.cpp")
        with ThreadPoolExecutor(min(_MOST_AT_ONCE, len(os.sched_getaffinity(0)))) as pool:
            for future in [pool.submit(self._archive, target, *step) for target, step in steps.items()]:
                future.result()

    def _archive(self, target: Path, command: list[str], source: Path) -> None:
        folder, made = target.parent, self.scratch / target.name
        with _locked(target.with_suffix(".lock")):
            if target.exists() and target.stat().st_mtime_ns >= source.stat().st_mtime_ns:
                return
            self._call([*command, "-c", str(source), "-o", str(made)])
            # Another command may be linking, and must find a whole archive.
            with _locked(folder / "lock"):
                archive = shutil.copyfile(folder / _ARCHIVE, folder / f"new-{_ARCHIVE}")
                self._call(["ar", "rs", str(archive), str(made)])
                archive.replace(folder / _ARCHIVE)
            shutil.copyfile(made, target)

    def _call(self, argv: list[str]) -> None:
        if code := subprocess.call(argv):
            raise StepError(128 - code if code < 0 else code)
