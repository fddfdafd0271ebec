"""Has the toolchain's clang compile a CUDA file against our own headers."""

import json
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from portfarm.errors import FarmError
from portfarm.executors.base import Command, Environment, Limits, Mount
from portfarm.files import read_excerpt
from portfarm.targets.ascend.translate.front.ir import Function, read_function
from portfarm.targets.ascend.translate.result import Unreadable

_PACKAGE = Mount(Path(__file__).resolve().parents[1], "/portfarm-translate")
_REJECTED = 65
# The host's side only tells of block shapes, so a fault there does no harm.
_SCRIPT = f"""
own=$1 out=$2; shift 2
llvm=$(ls -d /usr/lib/llvm-*/lib/libLLVM.so | sort -V | tail -n 1)
compile() {{
  "${{llvm%/lib/*}}/bin/clang++" -x cuda --cuda-gpu-arch=sm_90 -nocudainc -nocudalib -std=c++17 -w -c -emit-llvm \\
    -O0 -Xclang -disable-O0-optnone -ffp-contract=off -fno-math-errno -Wno-c++11-narrowing \\
    -isystem "$own/include" -include "$own/include/cuda_runtime.h" "$@"
}}
compile --cuda-device-only -gline-tables-only -fdebug-compilation-dir=. -fno-discard-value-names -DNDEBUG \\
  -o "$out/device.bc" "$@" || exit {_REJECTED}
compile --cuda-host-only -o "$out/host.bc" "$@" 2>/dev/null
exec python3 -I -B "$own/front/dump.py" "$llvm" "$out/device.bc" "$out/host.bc" "$own" "$out/kernels.json"
"""
_ERROR = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?error: (.*)$", re.MULTILINE)
_USER = re.compile(r"^([^/\s].*?):(\d+):\d+: note: in instantiation of", re.MULTILINE)


def _errors(log: str) -> list[Unreadable]:
    """One within a header of ours or the system's is laid to the project's line that led there."""
    found = []
    for error in _ERROR.finditer(log):
        following = _ERROR.search(log, error.end())
        user = error[1].startswith("/") and _USER.search(log, error.end(), following.start() if following else len(log))
        place = user or error
        found.append(Unreadable(posixpath.normpath(place[1]), int(place[2]), error[3]))
    return found


def read_kernels(env: Environment, tree: Path, source: str, flags: Sequence[str], scratch: Path) -> list[Function]:
    project, out = Mount(tree.resolve(), "/source"), Mount(scratch.resolve(), "/translation", writable=True)
    log = scratch / "clang.log"
    argv = ("sh", "-c", _SCRIPT, "sh", env.locate(_PACKAGE), env.locate(out), *flags, f"./{source}")
    mounts = (project, out, _PACKAGE)
    code = env.run(Command(argv, log, cwd=env.locate(project), mounts=mounts, limits=Limits(seconds=600))).exit_code
    if code == _REJECTED and (errors := _errors(log.read_text(errors="replace"))):
        first, *others = errors
        raise Unreadable(first.file, first.line, first.reason, tuple(others))
    if code != 0:
        raise FarmError(f"clang could not read {source} for translation:\n{read_excerpt(log, 2000)}")
    return [read_function(record) for record in json.loads((scratch / "kernels.json").read_text())]
