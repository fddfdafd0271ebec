"""Makes a port build with plain make or cmake on a machine that has ROCm."""

import shutil
from pathlib import Path

from portfarm.targets.hip.build import PORT_FOLDER, write_toolkit
from portfarm.targets.nvcc.driver.settings import Settings
from portfarm.targets.nvcc.standalone import lead_to_toolkit

_HERE = Path(__file__).parent


def stand_alone(tree: Path, folder: Path, system: str, arch: str) -> None:
    """`folder` is the one to build, and `system` is `cmake`, `make` or a command."""
    toolkit = tree / PORT_FOLDER
    write_toolkit(toolkit, Settings("hipcc", arch))
    for name in ("README.md", "env.sh"):
        shutil.copyfile(_HERE / name, toolkit / name)
    lead_to_toolkit(tree, folder, system, toolkit, "hip", "hipcc", (_HERE / "rocm.cmake").read_text())
