"""Building a converted port through the project's own CUDA build files, on top of a lane's CANN."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from portfarm.executors.base import Mount
from portfarm.targets.base import BuildSetup, BuildSite
from portfarm.targets.cuda.build import search_headers_in
from portfarm.targets.nvcc import toolkit
from portfarm.targets.nvcc.driver import identity, to_ascend
from portfarm.targets.nvcc.driver.settings import Settings
from portfarm.targets.nvcc.links import other_link_names

PORT_FOLDER = "portfarm_ascend"
_HERE = Path(__file__).parent
_ALIASES = {
    "cuda_runtime.h": (
        "builtin_types.h channel_descriptor.h cuda.h cuda_profiler_api.h cuda_runtime_api.h device_atomic_functions.h "
        "device_functions.h device_launch_parameters.h device_types.h driver_functions.h driver_types.h host_defines.h "
        "math_functions.h vector_functions.h vector_types.h"
    ),
    "cublas_v2.h": "cublasLt.h",
    "cooperative_groups.h": "cooperative_groups/reduce.h cooperative_groups/scan.h cooperative_groups/memcpy_async.h",
    "portfarm/device_libraries.h": (
        "mma.h cuda_pipeline.h cuda/barrier cuda/pipeline cub/cub.cuh cub/block/block_load.cuh "
        "cub/block/block_scan.cuh cub/block/block_reduce.cuh cub/block/block_store.cuh "
        "cub/warp/warp_reduce.cuh cub/warp/warp_scan.cuh"
    ),
}
"""The headers that hold nothing more for the host than another does."""


def write_host_side(port: Path) -> None:
    for name in ("include", "runtime"):
        shutil.copytree(_HERE / name, port / name, dirs_exist_ok=True)
    shutil.copy(_HERE.parent / "translate/include/runtime_api.h", port / "include")
    for header, aliases in _ALIASES.items():
        for alias in aliases.split():
            (port / "include" / alias).parent.mkdir(parents=True, exist_ok=True)
            (port / "include" / alias).write_text(f"#include <{header}>\n")


def write_toolkit(folder: Path, settings: Settings) -> None:
    """Makes a port's folder a stand-in for the CUDA toolkit."""
    toolkit.write_compiler(folder, settings, str(identity.CAPABILITY))
    toolkit.write_probe(folder)
    names = ("cudart", "cudadevrt", "cuda", "culibos", *other_link_names(()))
    toolkit.write_links(folder, dict.fromkeys(names, f"-l{to_ascend.LINK_NAME}"))
    if not (folder / "include").exists():
        write_host_side(folder)


def with_host(setup: BuildSetup, site: BuildSite) -> BuildSetup:
    """`setup` has the lane's bisheng on PATH, and its ASCEND_HOME_PATH. A hand-written port needs no more."""
    port = site.tree.host / PORT_FOLDER
    if site.own_port or not port.is_dir():
        return setup
    # Out of the tree, so that build files which take every source that they find do not take the operators'.
    folder = Mount(site.scratch.host / PORT_FOLDER, toolkit.HOME, writable=True)
    shutil.move(port, folder.host)
    write_toolkit(folder.host, Settings("bisheng", site.arch, tree=os.path.normpath(site.env.locate(site.tree))))
    return replace(as_toolkit(setup, folder, site), device_marks=(b"portfarm", b"libascendcl"))


def as_toolkit(setup: BuildSetup, folder: Mount, site: BuildSite) -> BuildSetup:
    inside = site.env.locate(folder)
    first = {"PATH": (f"{inside}/bin",), "LIBRARY_PATH": (f"{inside}/lib64",), **search_headers_in(f"{inside}/include")}
    homes = dict.fromkeys(("CUDA_PATH", "CUDA_HOME", "CUDAToolkit_ROOT"), inside)
    return replace(
        setup,
        env={**setup.env, **homes, "CUDACXX": f"{inside}/bin/nvcc"},
        prepend={**setup.prepend, **{name: (*own, *setup.prepend.get(name, ())) for name, own in first.items()}},
        mounts=(*setup.mounts, folder),
        respellings=(*setup.respellings, *toolkit.respellings(inside)),
        aliases={**setup.aliases, inside: toolkit.HOME},
    )
