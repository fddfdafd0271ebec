"""Runs a script on Portfarm's own Python and packages, inside a toolchain's executor.

The toolchains have no NumPy, and their C library may be older than the one that this Python was built for. So its
files are mounted read-only, and it starts through this machine's own loader.
"""

import functools
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import portfarm
from portfarm.errors import FarmError
from portfarm.executors.base import Environment, Mount

_INSIDE = "/portfarm/python"


@dataclass(frozen=True)
class Script:
    argv: tuple[str, ...]
    mounts: tuple[Mount, ...]


def script(name: str, env: Environment) -> Script:
    """What starts the module `name` of scripts/."""
    package = Mount(Path(portfarm.__file__).parent, f"{_INSIDE}/own/portfarm")
    module = ("-B", "-P", "-m", f"{__package__}.scripts.{name}")
    if env.info.executor == "host":
        path = filter(None, (str(package.host.parent), *sys.path))
        return Script(("env", f"PYTHONPATH={':'.join(path)}", sys.executable, *module), ())
    program, loader = _program()
    # Not all of its prefix, which may be ~/.local, or hold a package manager's settings.
    home = f"{_INSIDE}/home"
    libraries = [Mount(Path(sys.base_prefix, name), f"{home}/{name}") for name in sorted({"lib", sys.platlibdir})]
    python, system = Mount(program, f"{_INSIDE}/bin/{program.name}"), Mount(loader.parent, f"{_INSIDE}/system")
    folders = [Path(entry) for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]
    packages = [Mount(folder, f"{_INSIDE}/packages{number}") for number, folder in enumerate(folders)]
    search = ":".join([f"{_INSIDE}/own", *(each.inside for each in packages)])
    start = (f"{system.inside}/{loader.name}", "--library-path", f"{home}/lib:{system.inside}")
    argv = ("env", f"PYTHONHOME={home}", f"PYTHONPATH={search}", *start, python.inside)
    return Script((*argv, "-S", *module), (package, *libraries, system, python, *packages))


@functools.cache
def _program() -> tuple[Path, Path]:
    """The interpreter, and the loader that it names."""
    from elftools.elf.elffile import ELFFile
    from elftools.elf.segments import InterpSegment

    program = Path(sys.executable).resolve()
    with program.open("rb") as stream:
        for segment in ELFFile(stream).iter_segments():
            if isinstance(segment, InterpSegment):
                return program, Path(segment.get_interp_name()).resolve()
    raise FarmError(f"{program} is linked statically, so it cannot be lent to an executor; pass --executor host")
