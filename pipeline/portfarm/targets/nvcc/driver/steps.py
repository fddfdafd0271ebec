"""The steps that nvcc would take, for a subclass to take with other compilers."""

import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

from . import hip_flags
from .options import INPUT, CommandLine, OptionError
from .settings import Settings

_LANGUAGES = {".cu": "cu", ".hip": "cu", ".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++", ".C": "c++"}
_BINARY = re.compile(r"\.(o|obj|a|so(\.\d+)*)$")
PREPROCESSING = ("preprocess", "generate-dependencies", "generate-nonsystem-dependencies")
DEVICE_OUTPUTS = ("ptx", "cubin", "fatbin", "optix-ir", "ltoir", "cuda")


class StepError(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class Job(ABC):
    def __init__(self, line: CommandLine, settings: Settings, toolkit: Path, scratch: Path) -> None:
        self.line, self.settings, self.toolkit, self.scratch = line, settings, toolkit, scratch
        self.output = line.last("output-file")
        self.sources = {name: language for name in line.values(INPUT) if (language := self._language(name))}

    @classmethod
    def main(cls, line: CommandLine, settings: Settings, toolkit: Path) -> int:
        if not line.has(INPUT):
            raise OptionError("no input files")
        with tempfile.TemporaryDirectory() as scratch:
            try:
                cls(line, settings, toolkit, Path(scratch)).run()
            except StepError as failure:
                return failure.code
        return 0

    def run(self) -> None:
        line = self.line
        if line.has(*PREPROCESSING):
            for name in self.sources:
                self._call([*self._preprocessor(name), name, *(["-o", self.output] if self.output else [])])
        elif line.has("compile", "device-c", "device-w"):
            for name in self.sources:
                self._compile(name, self._output_for(name, "o"))
        else:
            objects = {name: str(self.scratch / f"{index}.o") for index, name in enumerate(self.sources)}
            for name, path in objects.items():
                self._compile(name, path)
            files = [objects.get(name, name) for name in line.values(INPUT)]
            if line.has("lib"):
                self._call(["ar", "rcs", self.output or "a.a", *files])
            elif line.has("device-link"):
                self._link_device_code(files, self.output or "a_dlink.o")
            else:
                self._link(files, objects, self.output or "a.out")

    def _output_for(self, name: str, suffix: str) -> str:
        return self.output or str(Path(self.line.last("output-directory"), f"{Path(name).stem}.{suffix}"))

    def _language(self, name: str) -> str | None:
        return None if _BINARY.search(name) else self.line.last("x") or _LANGUAGES.get(Path(name).suffix)

    def _preprocessor(self, name: str) -> list[str]:
        return self._compiler(name)

    def _compile(self, name: str, output: str) -> None:
        self._call([*self._compiler(name), "-c", name, "-o", output])

    def _link(self, files: list[str], objects: dict[str, str], output: str) -> None:
        words = [*self._device_code(files), *hip_flags.for_link(self.line, objects)]
        self._call(["g++", *words, f"-L{self.toolkit / 'lib64'}", "-lcudart", "-o", output])
        if self.line.has("run") and (code := subprocess.call([Path(output).resolve(), *self.line.values("run-args")])):
            raise StepError(code)

    def _device_code(self, files: list[str]) -> list[str]:
        """The objects that a link of `files` needs beside them."""
        return []

    def _link_device_code(self, files: list[str], output: str) -> None:
        self._call(["gcc", "-x", "c", "-c", "/dev/null", "-o", output])

    @abstractmethod
    def _compiler(self, name: str) -> list[str]:
        """The command for one of the sources, without its name."""

    @abstractmethod
    def _call(self, argv: list[str]) -> None:
        """Raises StepError."""
