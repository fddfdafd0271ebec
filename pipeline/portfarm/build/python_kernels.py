"""Builds the operators whose kernels are in Triton or TileLang. Their Python runs under the lane's executor."""

import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from portfarm import records
from portfarm.build.shell import Shell
from portfarm.errors import BlockedError, FarmError, UnavailableError
from portfarm.files import make_way, own_file, read_excerpt, write_source
from portfarm.lanes import LANES, TRITON_REPORTS
from portfarm.model.machine import KernelResources
from portfarm.model.operator import Operator
from portfarm.operators import driver, programs, python, request
from portfarm.operators.programs import Lowered, TritonLaunch

_KERNELS = "kernels"
_FILES = Path(driver.__file__).parent
_ANSWER_BYTES = 64 << 20


class CompileError(Exception):
    """Holds the log of what failed."""


class PythonKernels:
    def __init__(self, shell: Shell, lane: str) -> None:
        self._shell, self._lane = shell, LANES[lane]
        self.kernels: dict[str, KernelResources] = {}
        """Triton's. TileLang's go through the lane's compiler, which reports them."""

    def build(self, operator: Operator, flags: Sequence[str]) -> str | None:
        """The name of its program, or None if it needs none here. `flags` are for nvcc."""
        language = operator.implementation.language
        if (target := self._lane.target) not in TRITON_REPORTS:
            raise BlockedError(
                f"a {request.TITLES[language]} kernel is not translated for {target}; "
                f"name a CUDA kernel under the operator's `ports: {{{target}: ...}}`"
            )
        if why := request.absence(language):
            raise UnavailableError(why)
        return self._triton(operator) if language == "triton" else self._tilelang(operator, flags)

    def _triton(self, operator: Operator) -> str | None:
        launches = records.adapter(list[TritonLaunch]).validate_json(self._ask("compile_triton", operator))
        for launch in (each for each in launches if each.report):
            for found in TRITON_REPORTS[self._lane.arch_of](launch.name, launch.report):
                both = (replace(found, shared_bytes=launch.shared), self.kernels.get(found.name, found))
                self.kernels[found.name] = max(both, key=lambda each: (each.spill_bytes or 0, each.registers or 0))
        if self._lane.emulated:
            return None
        shutil.copyfile(_FILES / "triton.h", self._free("triton.h"))
        source = programs.triton_program(operator.key, launches, f"{_KERNELS}/{operator.key}")
        # On another target's cards, a port's headers load kernels through the driver's library.
        links = ["-lcuda"] if self._lane.target != self._lane.arch_of else []
        return self._program(operator, source, links, self._shell)

    def _tilelang(self, operator: Operator, flags: Sequence[str]) -> str:
        lowered = records.adapter(Lowered).validate_json(self._ask("lower_tilelang", operator))
        shutil.copytree(_FILES / "include", self._free("include"))
        spare = f"-Xcompiler=-idirafter{self._shell.inside(driver.FOLDER)}/include"
        lent = python.script("lower_tilelang", self._shell.site.env).mounts
        shell = replace(self._shell, mounts=(*self._shell.mounts, *lent))
        source = programs.tilelang_program(operator.key, lowered)
        return self._program(operator, source, [*lowered.flags, spare, *flags], shell)

    def _ask(self, name: str, operator: Operator) -> str:
        """What the script `name` says of the operator's launches."""
        site, place = self._shell.site, f"{driver.FOLDER}/{_KERNELS}/{operator.key}"
        asked, scratch = f"{_KERNELS}/{operator.key}/{request.FILE}", site.env.locate(site.scratch)
        request.write_request(operator, site.arch, self._free(asked), emulated=self._lane.emulated)
        script = python.script(name, site.env)
        caches = (f"{tool}_CACHE_DIR={scratch}/{tool.lower()}" for tool in ("TRITON", "TILELANG", "TVM_FFI"))
        argv = ("env", *caches, *script.argv, f"{place}/{request.FILE}", place)
        log = replace(self._shell, mounts=(*self._shell.mounts, *script.mounts)).attempt(shlex.join(argv))
        answer = self._free(asked).with_name("launches.json")
        if log is None and not own_file(answer, site.tree.host):
            raise CompileError(f"error: {operator.implementation.source} ends the process when it is imported")
        if log is None:
            return read_excerpt(answer, _ANSWER_BYTES)
        last = log.strip().rpartition("\n")[2]
        raise FarmError(last) if last.startswith(request.GAP) else CompileError(log)

    def _free(self, name: str) -> Path:
        """That place in the driver's folder, cleared."""
        return make_way(self._shell.folder / driver.FOLDER / name, self._shell.site.tree.host)

    def _program(self, operator: Operator, source: str, flags: Sequence[str], shell: Shell) -> str:
        name = f"{operator.implementation.language}-{operator.key}"
        write_source(self._free(f"{name}.cu"), source)
        if (log := shell.attempt(driver.compiler_line(flags, f"{name}.cu", name))) is not None:
            raise CompileError(log)
        return name
