"""Layers made of Debian's packages, by mmdebstrap."""

import functools
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from portfarm import cache, resources
from portfarm.errors import ProjectError, UnavailableError
from portfarm.toolchains import system
from portfarm.toolchains.alternatives import link_alternatives
from portfarm.toolchains.definition import Library
from portfarm.toolchains.layers import PACKAGE_LIST, Layer, headers_folder, link_tree, provide

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_LEFT_OUT = ("/usr/share/doc/*", "/usr/share/info/*", "/usr/share/locale/*", "/usr/share/man/*")
_GET_IDS = "sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 $USER"
_UNKNOWN = re.compile(r"E: (?:Unable to locate package |Package ')([^\s']+)")
_SYMBOL_INFO_OFFSET, _WEAK_BINDING = 4, 0x20
_HOST_SETTINGS = re.compile(r"^Acquire::(?:Check-Valid-Until|Check-Date|https?::Proxy\S*|Retries) .*;$", re.I | re.M)

# The files come as an archive, so that they end up as the user's own, with no set-user-ID bit and no device node.
# Its messages go to a file: on a pipe that a killed Portfarm had left, it would die before it had cleaned up.
_UNPACK = """
set -o pipefail
"${@:2}" 2>messages | tar -x -C "$1" --no-same-owner --no-same-permissions --exclude='./dev/*' && exit
status=$?
cat messages >&2
exit $status
"""


def root_file_system(name: str, suite: str, image: str, title: str) -> Layer:
    """A Debian system with the packages that images/`image`/packages.txt lists."""
    packages = (resources.folder("images") / image / "packages.txt").read_text().split()
    return Layer(name, (suite, *packages), functools.partial(_bootstrap, suite, packages), title, _needs())


def library(base: Layer, suite: str, name: str, *more: str) -> Library:
    """The library lib`name`, and `more` packages that building with it takes.

    Building takes a few megabytes of it. What it loads to run on a card can take gigabytes.
    """
    package = f"lib{name}-dev"
    thin = (package, f"^lib{name}[0-9-]+$", *more)
    whole = functools.partial(_unpack_with_dependencies, suite, (package, *more), base)
    return Library(
        Layer(
            f"{name}-thin",
            (suite, *thin),
            functools.partial(_unpack_to_link, suite, thin),
            f"Fetching {name}",
            _needs(),
        ),
        Layer(f"{name}-whole", (suite, *thin, base.key), whole, f"Fetching {name} and all that it loads", _needs()),
    )


def extra_packages(base: Layer, suite: str, packages: Sequence[str]) -> Layer:
    """A project's own `packages`, and those that they need and `base` lacks."""

    def fill(files: Path) -> None:
        try:
            scripts = _unpack_with_dependencies(suite, packages, base, files)
        except UnavailableError as error:
            if unknown := _UNKNOWN.findall(str(error)):
                raise ProjectError(f"Debian {suite} has no package {', '.join(unknown)}; mend `packages`") from error
            raise
        for name in ("bin", "sbin", "lib"):  # In the base, each is a link into /usr.
            if (files / name).is_dir():
                link_tree(files / name, files / "usr" / name)
                cache.remove(files / name)
        link_alternatives(scripts, files)

    return Layer("packages", (suite, *packages, base.key), fill, f"Fetching {', '.join(packages)}", _needs())


def headers(suite: str, package: str, folder: str) -> Layer:
    """Only /usr/include/`folder` of a package."""

    def fill(files: Path) -> None:
        with cache.workspace() as scratch:
            _unpack(suite, [package], scratch)
            shutil.copytree(scratch / "usr/include" / folder, headers_folder(files) / folder, symlinks=True)

    return Layer(f"{folder}-headers", (suite, package, folder), fill, f"Fetching the headers of {package}", _needs())


def _unpack(suite: str, packages: Sequence[str], files: Path) -> None:
    _download(suite, f"apt-get -qq download {shlex.join(packages)}", files)


def _unpack_to_link(suite: str, packages: Sequence[str], files: Path) -> None:
    _unpack(suite, packages, files)
    for shared in files.glob("usr/lib/*/*.so.*"):
        if not shared.is_symlink():
            _weaken_imports(shared)


def _weaken_imports(shared: Path) -> None:
    """Let a linker accept a library without those that it needs. A loader still refuses it, and names them."""
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    with shared.open("r+b") as stream:
        table = ELFFile(stream).get_section_by_name(".dynsym")
        assert isinstance(table, SymbolTableSection)
        imports = [index for index, symbol in enumerate(table.iter_symbols()) if symbol["st_shndx"] == "SHN_UNDEF"]
        for index in imports[1:]:
            position = table["sh_offset"] + index * table["sh_entsize"] + _SYMBOL_INFO_OFFSET
            (info,) = os.pread(stream.fileno(), 1, position)
            os.pwrite(stream.fileno(), bytes([_WEAK_BINDING | info & 0x0F]), position)


def _unpack_with_dependencies(suite: str, packages: Sequence[str], base: Layer, files: Path) -> list[str]:
    # Told what the base has, apt fetches only the rest.
    upload = f"--extract-hook=upload {shlex.quote(str(provide(base).files / PACKAGE_LIST))} /base"
    fetch = 'apt-get -qq -oDir::State::status="$1/base" -oDir::Cache::archives="$PWD" install --download-only'
    return _download(suite, f"{fetch} {shlex.join(packages)}", files, upload)


def _download(suite: str, fetch: str, files: Path, *options: str) -> list[str]:
    """Unpack what the command `fetch` downloads, and give the scripts that installing it would run.

    mmdebstrap sets apt up for it, with nothing to install.
    """
    hook = f'mkdir -p "$1/debs" && cd "$1/debs" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG {fetch}'
    with cache.workspace() as scratch:
        _mmdebstrap(suite, ["--variant=extract", *options, f"--extract-hook={hook}"], scratch)
        for archive in sorted(scratch.glob("debs/*.deb")):
            system.run(f"unpack {archive.name}", "dpkg-deb", "--extract", archive, files)
            system.run(f"unpack {archive.name}", "dpkg-deb", "--control", archive, archive.with_suffix(".control"))
        return [script.read_text(errors="replace") for script in sorted(scratch.glob("debs/*.control/postinst"))]


def _needs() -> dict[str, str]:
    needs = {"mmdebstrap": "mmdebstrap", "debian-archive-keyring": _KEYRING}
    return needs if os.geteuid() == 0 else {**needs, "uidmap": "newuidmap"}


def _bootstrap(suite: str, packages: Sequence[str], files: Path) -> None:
    options = ["--variant=apt", f"--include={','.join(packages)}", *(f"--dpkgopt=path-exclude={p}" for p in _LEFT_OUT)]
    _mmdebstrap(suite, options, files)
    # It copies these from the host, which is no business of a project's build.
    for name in ("resolv.conf", "hostname", "apt/apt.conf.d/99mmdebstrap"):
        (files / "etc" / name).unlink(missing_ok=True)
    (files / "etc/hosts").write_text("127.0.0.1 localhost portfarm\n::1 localhost\n")
    (files / "usr/local/cuda").mkdir()


def _launcher() -> list[str]:
    if os.geteuid():
        # It works under other user ids, which must be able to reach its scratch folder.
        return ["env", "TMPDIR=/var/tmp", "mmdebstrap", "--mode=unshare"]
    # Its mounts stay in a namespace, so that a kill leaves none. Where root cannot make one, it cannot mount either.
    private = ["unshare", "--mount"]
    try:
        system.run("make a mount namespace", *private, "true")
    except UnavailableError:
        private = []
    return [*private, "mmdebstrap", "--mode=root"]


def _mmdebstrap(suite: str, options: Sequence[str], files: Path) -> None:
    settings = _HOST_SETTINGS.findall(system.run("read apt's settings", "apt-config", "dump"))
    argv = [*_launcher(), "--format=tar", *(f"--aptopt={line}" for line in settings), *options]
    argv += [suite, "-", *filter(None, [os.environ.get("PORTFARM_DEBIAN_MIRROR")])]
    try:
        system.run(f"fetch Debian {suite}", "bash", "-c", _UNPACK, "-", files, *argv)
    except UnavailableError as error:
        if os.geteuid() and re.search("sub[ug]id|idmap", str(error)):
            raise UnavailableError(f"{error}\n  This user needs subordinate ids. To get some: {_GET_IDS}") from error
        raise
