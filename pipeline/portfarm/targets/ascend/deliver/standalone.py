"""Makes a port, and each of its operators, build with plain make or cmake on a machine that has CANN."""

import shutil
from pathlib import Path

from portfarm import log
from portfarm.files import write_atomically
from portfarm.targets.ascend.deliver.launches import cases_of, read_launches
from portfarm.targets.ascend.deliver.operator import KERNEL, read_summary
from portfarm.targets.ascend.deliver.render import render
from portfarm.targets.ascend.host.build import PORT_FOLDER, write_toolkit
from portfarm.targets.nvcc.driver.settings import Settings
from portfarm.targets.nvcc.driver.to_ascend import OPERATORS
from portfarm.targets.nvcc.standalone import lead_to_toolkit

_FILES = Path(__file__).with_name("files")


def stand_alone(tree: Path, folder: Path, system: str, arch: str) -> None:
    """`folder` is the one to build, and `system` is `cmake`, `make` or a command."""
    port = tree / PORT_FOLDER
    write_toolkit(port, Settings("bisheng", arch))
    shutil.copyfile(_FILES / "env.sh", port / "env.sh")
    lead_to_toolkit(tree, folder, system, port, "ascend", "bisheng")


def add_tests(tree: Path, recorded: Path) -> None:
    """Give each operator its test, build and README. `recorded` holds what the runtime wrote of the launches."""
    port, launches = tree / PORT_FOLDER, read_launches(recorded)
    home = port / OPERATORS
    listed = []
    for folder in sorted(path for path in home.glob("*") if path.is_dir()):
        summary = read_summary(folder)
        kernel = summary.kernel
        cases = cases_of(kernel, launches.get(kernel.name, []), folder / "test/data", analysed=not summary.refusal)
        if not cases:
            log.warn(f"no launch of {kernel.name} was seen, so its test has no case, and fails")
        test = render(
            "test_kernel.cpp", kernel=kernel, cases=cases, sums=summary.kind not in ("element-wise", "transpose")
        )
        tiles = "tiling/" in (folder / KERNEL).read_text(errors="replace")
        write_atomically(folder / "test/test_kernel.cpp", test)
        write_atomically(folder / "CMakeLists.txt", render("CMakeLists.txt", name=kernel.name, tiles=tiles))
        write_atomically(folder / "README.md", render("operator.md", kernel=kernel, summary=summary, cases=len(cases)))
        shutil.copy(_FILES / "cann.cmake", folder)
        shutil.copy(_FILES / "harness.h", folder / "test")
        shutil.copy(port / "include/portfarm/narrow.h", folder / "test")
        listed.append((summary, len(cases)))
    write_atomically(home / "CMakeLists.txt", render("all.cmake", names=[each.kernel.name for each, _ in listed]))
    for name in ("cann.cmake", "portfarm.yaml"):
        shutil.copy(_FILES / name, home)
    write_atomically(port / "README.md", render("port.md", operators=listed))
