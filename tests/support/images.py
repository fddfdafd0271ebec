"""A small stand-in for each vendor's image."""

import io
import re
import shutil
import subprocess
import tarfile

from portfarm.toolchains.catalog import TOOLCHAINS

REAL = ("sh", "bash", "cat", "env", "mkdir", "readlink", "rm", "sleep")
SCRIPTS = {
    "usr/bin/apt-get": 'echo "$@" >>/apt-calls',
    "usr/bin/hipcc": "echo 'HIP version: 6'",
    "usr/bin/nvcc": "echo 'Cuda compilation tools, release 13.0'",
    **{f"usr/bin/{name}": "" for name in ("hipify-perl", "hipify-clang", "llvm-config", "rocprofv3", "rocgdb")},
    "opt/cann/bin/bisheng": "echo 'clang version 15'",
    "usr/local/Ascend/ascend-toolkit/set_env.sh": "export ASCEND_TOOLKIT_HOME=/opt/cann PATH=/opt/cann/bin:$PATH",
    "usr/local/cuda/include/cuda.h": "",
    "usr/local/cuda/nvvm/libdevice/libdevice.10.bc": "",
}


def stand_in(without: str = "", scripts: dict[str, str] | None = None) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        programs = {name: shutil.which(name) for name in REAL}
        for name, program in programs.items():
            tar.add(program, f"bin/{name}")
        needs = subprocess.run(["ldd", *programs.values()], capture_output=True, text=True, check=True).stdout
        for library in set(re.findall(r"(/\S+) \(", needs)):
            tar.add(library)
        for path, script in (SCRIPTS | (scripts or {})).items():
            if path != without:
                text = f"#!/bin/sh\n{script}\n".encode()
                entry = tarfile.TarInfo(path)
                entry.size, entry.mode = len(text), 0o755
                tar.addfile(entry, io.BytesIO(text))
    return archive.getvalue()


def use(engine, monkeypatch, cache):
    for name, value in {**engine.env, "PORTFARM_CACHE": str(cache)}.items():
        monkeypatch.setenv(name, value)


def supply(engine, toolchain, without=""):
    for base in TOOLCHAINS[toolchain].image.bases.values():
        engine.api.import_image_from_data(stand_in(without), *base.split(":"))
