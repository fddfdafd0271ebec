"""A small file system for a test to fill, in namespaces that end with the test."""

import contextlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Disk:
    path: Path
    """Where commands that run `under` it see it."""
    under: tuple[str, ...]
    seen: Path
    """Where the test does."""

    def fill(self) -> None:
        with contextlib.suppress(OSError), (self.seen / "filler").open("wb", buffering=0) as stream:
            while True:
                stream.write(bytes(1 << 16))

    def free(self) -> None:
        (self.seen / "filler").unlink()


@contextlib.contextmanager
def small_disk(path: Path, megabytes: int) -> Iterator[Disk]:
    path.mkdir()
    script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && read -r _'
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "mounted\n"
        under = ("nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials")
        yield Disk(path, under, Path(f"/proc/{holder.pid}/root{path}"))
