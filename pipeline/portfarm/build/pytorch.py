"""PyTorch extensions, which the lane's own PyTorch converts and builds, and their pytest case."""

import os
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from portfarm.build import pytorch_setup
from portfarm.build.findings import no_pytorch
from portfarm.build.shell import BuildError, ExitedError, Shell
from portfarm.files import own_file, read_source, walk
from portfarm.model.project import Case

SYSTEM = "pytorch"
_SETUP = "setup.py"
_MARK = "CUDAExtension"
_REPORT = "portfarm-junit.xml"


def is_extension(folder: Path) -> bool:
    return (folder / _SETUP).is_file() and _MARK in read_source(folder / _SETUP)


def is_test(file: Path) -> bool:
    return file.match("test_*.py") or file.match("*_test.py")


def build(shell: Shell) -> None:
    wanted, site = shell.setup.pytorch, shell.site
    if not (shell.folder / _SETUP).is_file():
        raise BuildError(f"there is no {shell.in_tree(_SETUP)}")
    if wanted is None or site.emulated:
        reason = "PyTorch's own kernels cannot be emulated" if site.emulated else "no PyTorch is made for this lane"
        raise _lacking(shell, reason, "Run the project on a lane whose card PyTorch supports")
    shutil.copyfile(pytorch_setup.__file__, site.scratch.host / "portfarm_setup.py")
    scratch = site.env.locate(site.scratch)
    variables = {**wanted.env, "MAX_JOBS": str(shell.jobs)}
    defaults = [f"{name}={value}" for name, value in variables.items() if name not in shell.lane.env]
    launcher = ["python3", f"{scratch}/portfarm_setup.py", wanted.platform, wanted.capability, f"{scratch}/complaint"]
    goal = ["build_ext", "--inplace", f"--build-temp={scratch}/objects", f"--build-lib={scratch}/modules"]
    try:
        shell.run(shlex.join(["env", *defaults, *launcher, *goal, *shell.options]))
    except ExitedError as error:
        if not own_file(site.scratch.host / "complaint", site.scratch.host):
            raise
        reason = f"the toolchain {site.env.info.name} will not do: {read_source(site.scratch.host / 'complaint')}"
        remedy = (
            f"Give the lane an `image` that has PyTorch for {wanted.title} and pytest, such as one made from "
            f"{wanted.image}; or install them on the machine, and pass `--executor host`"
        )
        raise _lacking(shell, reason, remedy) from error


def pytest_cases(shell: Shell, modules: Iterable[Path]) -> list[Case]:
    """One case for all the tests, if there are any. It finds the packages that `modules` were built into."""
    if not any(map(is_test, walk(shell.folder))):
        return []
    homes = sorted({os.path.relpath(_home_of(module), shell.folder) for module in modules} - {"."})
    path = f"PYTHONPATH={shlex.quote(':'.join(homes))}${{PYTHONPATH:+:$PYTHONPATH}} " if homes else ""
    run = f"{path}python3 -m pytest -q -p no:cacheprovider --junitxml={_REPORT}"
    return [Case("pytest", run, shell.in_tree(), junit=_REPORT)]


def _home_of(module: Path) -> Path:
    return next(folder for folder in module.parents if not (folder / "__init__.py").is_file())


def _lacking(shell: Shell, reason: str, remedy: str) -> BuildError:
    line = read_source(shell.folder / _SETUP).rpartition(_MARK)[0].count("\n") + 1
    return BuildError("the lane has no PyTorch to build with", no_pytorch(shell.in_tree(_SETUP), line, reason, remedy))
