"""Building HIP programs for the emulator, and running them on it."""

import json
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from portfarm import emulator
from portfarm.executors.base import Environment, Limits
from support.shell import sh

PROGRAMS = Path(__file__).parents[1] / "emulator" / "programs"


def checked_scenarios(program: str) -> list[str]:
    return re.findall(r"^CHECKED\((\w+)\)", (PROGRAMS / f"{program}.hip").read_text(), re.MULTILINE)


@dataclass(frozen=True)
class Emulated:
    exit_code: int
    output: str
    trace: list[dict]

    def events(self, *names: str) -> list[dict]:
        return [event for event in self.trace if event["event"] in names]

    @property
    def work(self) -> dict[str, dict]:
        """What the model of Ascend C counted, by kernel."""
        return {event["kernel"]: event for event in self.events("work")}


class Workbench:
    """A copy of the test programs, in which `$HIPCC` builds for the emulator."""

    def __init__(self, env: Environment, folder: Path) -> None:
        self.env, self.folder, self.emulator = env, folder, emulator.prepare(env)
        shutil.copytree(PROGRAMS, folder, dirs_exist_ok=True)

    def build(self, script: str) -> "Workbench":
        hipcc = shlex.join(["hipcc", "--offload-arch=gfx942", *self.emulator.compile_flags(self.env)])
        ran = sh(self.env, self.folder, "set -e\n" + script.replace("$HIPCC", hipcc), mounts=(self.emulator.mount,))
        assert ran.completion.exit_code == 0, ran.output
        return self

    def run(self, command: str, *, threads: int = 3) -> Emulated:
        trace = self.folder / "trace.jsonl"
        trace.write_text("")
        variables = {**self.emulator.run_env(self.env, threads=threads), "PORTFARM_TRACE": trace.name}
        ran = sh(self.env, self.folder, command, mounts=(self.emulator.mount,), env=variables, limits=Limits(300))
        return Emulated(ran.completion.exit_code, ran.output, list(map(json.loads, trace.read_text().splitlines())))


class CudaWorkbench(Workbench):
    """An empty folder, in which `$NVCC` builds for the emulator."""

    def __init__(self, env: Environment, cuda: Environment, folder: Path) -> None:
        self.env, self.cuda, self.folder, self.emulator = env, cuda, folder, emulator.prepare(env, cuda)

    def build(self, script: str) -> "Workbench":
        ran = sh(self.cuda, self.folder, "set -e\n" + script.replace("$NVCC", "nvcc -w -cudart shared -lineinfo"))
        assert ran.completion.exit_code == 0, ran.output
        return self

    def build_files(self, source: Path, *headers: Path) -> "Workbench":
        for file in (source, *headers):
            shutil.copy(file, self.folder)
        return self.build(f"$NVCC -arch=sm_90 {source.name} -o main")
