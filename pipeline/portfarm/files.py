"""Small file operations that every stage needs."""

import errno
import functools
import hashlib
import os
import re
import shutil
import uuid
from pathlib import Path

UNFINISHED = f".{'[0-9a-f]' * 32}.tmp"
"""A glob for what `write_atomically` leaves if it is killed."""
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,79}")


def write_atomically(path: Path, data: bytes | str, *, durable: bool = False) -> None:
    """Replace `path` so that a reader, or a kill, sees the old content or the new, never a part.

    If it is `durable`, so does a loss of power.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with scratch.open("wb") as stream:
            stream.write(data.encode(errors="replace") if isinstance(data, str) else data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def stays_in(path: Path, root: Path) -> bool:
    """Whether `path`, which need not exist, lies in `root` once its links are followed."""
    try:
        real = os.path.realpath(path, strict=True)
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:  # The kernel follows links further than a path can spell.
            return False
        real = os.path.realpath(path)
    return Path(real).is_relative_to(os.path.realpath(root))


def own_file(path: Path, root: Path) -> bool:
    """Whether it is a plain file of `root`. A command can leave a link to a file that only the host sees."""
    return os.path.isfile(path) and stays_in(path, root)


def make_way(path: Path, root: Path) -> Path:
    """`path`, free to be written in a `root` that a command has had: what it left there or in the way is gone."""
    folder = root
    for part in path.relative_to(root).parts[:-1]:
        folder /= part
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    return path


def read_source(path: Path) -> str:
    """A file of any ASCII-compatible encoding as text that `write_source` turns back into the same bytes."""
    return path.read_bytes().decode(errors="surrogateescape")


def write_source(path: Path, text: str) -> None:
    path.write_bytes(text.encode(errors="surrogateescape"))


def split_lines(text: str) -> list[str]:
    """With their endings, and split as a compiler counts them."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ends_with(path: str, name: str) -> bool:
    """Whether `path` may be the file that goes by `name` in some folder."""
    return f"/{path}".endswith(_tail(name))


@functools.lru_cache(maxsize=64)
def _tail(name: str) -> str:
    return "/" + re.sub(r"^(\.\./)+", "", os.path.normpath(name))


def read_excerpt(path: Path, limit: int = 64 * 1024) -> str:
    """A log for showing: all of it, or its two ends if it is over `limit` bytes. Empty if it is missing."""
    if not path.is_file():
        return ""
    size = path.stat().st_size
    with path.open("rb") as stream:
        if size <= limit:
            return stream.read().decode(errors="replace")
        head = stream.read(limit // 2).decode(errors="replace")
        stream.seek(-(limit // 2), os.SEEK_END)
        return f"{head}\n[... {size - limit} bytes left out ...]\n{stream.read().decode(errors='replace')}"


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*parts: str) -> str:
    """A hash of `parts` in which their boundaries count."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def walk(root: Path) -> list[Path]:
    """Every file and symbolic link under `root`, relative to it and sorted. Links are not followed."""
    found = []
    for folder, folders, names in os.walk(root):
        links = [name for name in folders if Path(folder, name).is_symlink()]
        found += [Path(folder, name).relative_to(root) for name in (*names, *links)]
    return sorted(found)


def entry_digest(path: Path) -> str:
    """A hash of a file's bytes, or of where a link points."""
    return digest(str(path.readlink())) if path.is_symlink() else file_digest(path)


def tree_digest(root: Path) -> str:
    """A hash of the names and contents of everything under `root`, Python's caches aside."""
    entries = [entry for entry in walk(root) if "__pycache__" not in entry.parts]
    return digest(*(f"{entry.as_posix()}\0{entry_digest(root / entry)}" for entry in entries))


@functools.cache
def shipped_digest(path: Path) -> str:
    """Of one of Portfarm's own files or folders, which do not change while it runs."""
    return tree_digest(path) if path.is_dir() else entry_digest(path)


def slug(name: str) -> str:
    """A file name for `name` that is safe in a path or a URL. Different names give different slugs."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', name).strip('-')[:60] or 'x'}~{digest(name)[:10]}"
