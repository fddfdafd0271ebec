"""Building Ascend C against Portfarm's model of it, and running the programs."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from portfarm.executors.base import Environment
from portfarm.targets.ascend import model
from support.emulated import Workbench
from support.shell import Ran, sh

PROGRAMS = Path(__file__).parents[1] / "ascend_emu" / "programs"


class AscendWorkbench(Workbench):
    """A folder in which `bisheng` builds for the model. `run` gives the exit code, the output and the trace."""

    def __init__(self, env: Environment, folder: Path, files: Mapping[str, str] | None = None) -> None:
        self.env, self.folder, self.emulator = env, folder, model.prepare(env)
        for name, text in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def attempt(self, script: str) -> Ran:
        """Run a script that may fail, with `bisheng` on the PATH and ASCEND_HOME_PATH set."""
        mount = self.emulator.mount
        home = self.env.locate(mount)
        options = {"env": {"ASCEND_HOME_PATH": home}, "prepend": {"PATH": (f"{home}/bin",)}}
        return sh(self.env, self.folder, "set -e\n" + script, mounts=(mount,), **options)

    def build(self, script: str) -> "AscendWorkbench":
        ran = self.attempt(script)
        assert ran.completion.exit_code == 0, ran.output
        return self

    def compile(self, *arguments: str, program: str = "main") -> "AscendWorkbench":
        """Build a program from files of kernels, of host code or of both, and flags."""
        return self.build(shlex.join(["bisheng", "--npu-arch=dav-2201", *arguments, "-o", program]))
