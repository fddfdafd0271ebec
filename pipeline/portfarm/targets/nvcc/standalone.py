"""Leads a port's own build files to the stand-in toolkit that it carries."""

import os
from pathlib import Path

from portfarm.files import read_source, walk, write_source
from portfarm.load.selection import MAKEFILES
from portfarm.targets.nvcc.toolkit import USUAL_PLACE

_CMAKE = """\
# Puts {compiler} in nvcc's place. It must be included before project().
set(CMAKE_CUDA_COMPILER "${{CMAKE_CURRENT_LIST_DIR}}/bin/nvcc" CACHE FILEPATH "Runs {compiler} as if nvcc")
set(CUDAToolkit_ROOT "${{CMAKE_CURRENT_LIST_DIR}}" CACHE PATH "Stands for the CUDA toolkit")
set(CUDA_TOOLKIT_ROOT_DIR "${{CMAKE_CURRENT_LIST_DIR}}" CACHE PATH "The same, for FindCUDA")
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
include_directories(SYSTEM "${{CMAKE_CURRENT_LIST_DIR}}/include")
link_directories("${{CMAKE_CURRENT_LIST_DIR}}/lib64")
"""
_WRAPPER = """\
# Runs {makefile} with {compiler} in nvcc's place. See {toolkit}/README.md.
export {variable} := $(abspath {toolkit})

.PHONY: with-{compiler} $(MAKECMDGOALS)
with-{compiler}:
\t@. "$${variable}/env.sh" && $(MAKE) --no-print-directory -f {makefile} $(MAKECMDGOALS)
$(MAKECMDGOALS): with-{compiler}
\t@:
"""


def lead_to_toolkit(
    tree: Path, folder: Path, system: str, toolkit: Path, target: str, compiler: str, more_cmake: str = ""
) -> None:
    """`folder` is the one to build, and `system` is `cmake`, `make` or a command. `toolkit` has an env.sh."""
    variable, way = f"PORTFARM_{target.upper()}", os.path.relpath(toolkit, folder)
    for file in (tree / name for name in walk(tree)):
        if file.name in MAKEFILES or file.suffix == ".mk":
            write_source(file, USUAL_PLACE.sub(f"$({variable})", read_source(file)))
    (toolkit / f"{target}.cmake").write_text(_CMAKE.format(compiler=compiler) + more_cmake)
    if system == "cmake":
        lists = read_source(folder / "CMakeLists.txt").removeprefix("\ufeff")
        write_source(folder / "CMakeLists.txt", f'include("${{CMAKE_CURRENT_LIST_DIR}}/{way}/{target}.cmake")\n{lists}')
    elif system == "make":
        wrapper = folder / MAKEFILES[0]  # make prefers this name to the others.
        own = next((name for name in MAKEFILES if (folder / name).is_file()), MAKEFILES[-1])
        if own == wrapper.name:
            own = wrapper.rename(wrapper.with_suffix(".cuda")).name
        wrapper.write_text(_WRAPPER.format(makefile=own, compiler=compiler, toolkit=way, variable=variable))
