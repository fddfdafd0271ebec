"""The steps that nvcc would take, taken with hipcc."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import hip_flags, process
from .options import CommandLine, OptionError
from .settings import Settings
from .steps import DEVICE_OUTPUTS, PREPROCESSING, Job, StepError

_MODULES = ("ptx", "cubin", "fatbin")
"""Files that a program loads for itself. Each keeps its name, and holds a code object."""
REMARKS = "-Rpass-analysis=kernel-resource-usage"
RESOURCES = re.compile(
    r"^(?:In file included from .*\n)*.*?:\d+:\d+: (?:remark: )? *"
    r"(?P<fact>(?:Function Name|(?:Total)?[SVA]GPRs(?: Spill)?|ScratchSize.*|Dynamic Stack|Occupancy.*|LDS Size.*)"
    r": \S+).*\n(?: +\d* \|.*\n)*",
    re.MULTILINE,
)
_UNKNOWN_TO_CLANG = re.compile(r"error: (?:unknown argument|unsupported option):? '([^']+)'")
_RELOCATABLE_MARK = b"__CLANG_OFFLOAD_BUNDLE__hip"


def main(line: CommandLine, settings: Settings, toolkit: Path) -> int:
    if line.has(*(kind for kind in DEVICE_OUTPUTS if kind not in _MODULES)):
        raise OptionError("hipcc has nothing in place of nvcc's OptiX IR, LTO IR and .cu.cpp.ii files")
    return _Job.main(line, settings, toolkit)


class _Job(Job):
    def run(self) -> None:
        module = next((kind for kind in _MODULES if self.line.has(kind)), None)
        if not module or self.line.has(*PREPROCESSING):
            super().run()
            return
        if self.line.has("device-link") or set(self.sources.values()) != {"cu"}:
            raise OptionError(f"-{module} takes only CUDA source files here")
        for name in self.sources:
            flags = ["-fno-gpu-rdc", "--offload-device-only", "-c", name]
            self._call([*self._compiler(name), *flags, "-o", self._output_for(name, module)])

    def _compiler(self, name: str) -> list[str]:
        language, headers = self.sources[name], ["-isystem", str(self.toolkit / "include")]
        if language != "cu":
            return ["gcc" if language == "c" else "g++", *hip_flags.for_host_source(self.line, language), *headers]
        remarks = [REMARKS] if self.settings.report else []
        flags = hip_flags.for_device_source(self.line, self.settings.arch)
        return ["hipcc", *flags, *headers, *self.settings.device_flags, *remarks]

    def _preprocessor(self, name: str) -> list[str]:
        return [*self._compiler(name), *(["--offload-host-only"] if self.sources[name] == "cu" else [])]

    def _device_code(self, files: list[str]) -> list[str]:
        if self.line.has("no-device-link") or not self._needs_device_link(files):
            return []
        linked = str(self.scratch / "device.o")
        self._link_device_code(files, linked)
        return [linked]

    def _needs_device_link(self, files: list[str]) -> bool:
        if not any(self._relocatable(files)):
            return False
        # An earlier -dlink may have left its object among the files.
        symbols = subprocess.run(["nm", "--defined-only", *files], capture_output=True, check=False).stdout
        return not re.search(rb" [A-Z] __hip_fatbin", symbols)

    def _relocatable(self, files: list[str]) -> Iterator[Path]:
        """The objects and archives, named or found by -l, whose device code is not linked yet."""
        folders = self.line.values("library-path")
        archives = [Path(folder, f"lib{name}.a") for name in self.line.values("library") for folder in folders]
        for path in dict.fromkeys(path.resolve() for path in (*map(Path, files), *archives)):
            if path.is_file() and ".so" not in path.suffixes and _RELOCATABLE_MARK in path.read_bytes():
                yield path

    def _link_device_code(self, files: list[str], output: str) -> None:
        """Write one host object that holds the linked device code, as nvcc's -dlink does.

        clang has no such mode, but makes that object on its way to any link.
        """
        relocatable = list(self._relocatable(files))
        if not relocatable:
            super()._link_device_code(files, output)
            return
        folder = self.scratch / "device"
        folder.mkdir()
        # clang names what it unpacks after each input, and objects in different folders may share a name.
        inputs = [str(_link_to(path, self.scratch / f"input{n}-{path.name}")) for n, path in enumerate(relocatable)]
        link = ["hipcc", f"--offload-arch={self.settings.arch}", "-fgpu-rdc", "--hip-link", "-r", "-save-temps"]
        if self.settings.report:
            link += ["-Xoffload-linker", "-plugin-opt=-pass-remarks-analysis=kernel-resource-usage"]
        self._call([*link, *self.settings.device_flags, *inputs, "-o", "linked.o"], folder)
        wrapper = next(folder.glob("*.mcin"), None)
        if not wrapper:
            raise OptionError("hipcc's device link left no object for the host")
        shutil.copyfile(wrapper.with_suffix(".o"), output)

    def _call(self, argv: list[str], cwd: Path | None = None) -> None:
        code, messages = process.run(argv, cwd)
        unknown = set(_UNKNOWN_TO_CLANG.findall(messages)) & set(hip_flags.host_options(self.line)) & set(argv)
        if code and unknown:
            notice = f"nvcc warning: clang lacks these options of gcc, so they are left out: {sorted(unknown)}\n"
            code, messages = process.run(_without(argv, unknown), cwd)
            messages = notice + messages
        process.relay(messages, RESOURCES, self.settings.report)
        if code:
            raise StepError(code)


def _link_to(file: Path, link: Path) -> Path:
    link.symlink_to(file)
    return link


def _without(argv: list[str], unwanted: set[str]) -> list[str]:
    kept: list[str] = []
    for word in argv:
        if word not in unwanted:
            kept.append(word)
        elif kept[-1] == "-Xarch_host":
            kept.pop()
    return kept
