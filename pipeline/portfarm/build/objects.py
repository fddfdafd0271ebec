"""Makes a build's compiler calls for it, and recalls those whose files have not changed.

A build can forge whatever it can write, so nothing that it made is kept as a compiler's work. Each call runs apart from
it, on a private copy of its files, and is kept under the digests of those that the kernel saw it open.
"""

import hashlib
import json
import os
import re
import shutil
import socket
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue

from portfarm import cache, records
from portfarm.build.reuse import data_digests
from portfarm.build.shell import Shell
from portfarm.executors.base import Command, Mount
from portfarm.incremental.keys import content_of, key_of
from portfarm.incremental.memo import is_sealed
from portfarm.incremental.mirror import Entry, Mirror, opened, scan
from portfarm.incremental.store import Store
from portfarm.model.project import Project
from portfarm.targets.nvcc.driver import delegate

LOG = "compiles.log"
_SOCKET = "socket"
_REQUEST_BYTES = 4 << 20
_PATIENCE_SECONDS = 600
_LIBRARY = re.compile(r"\.(a|so(\.\d+)*)$")
_PRODUCT = re.compile(rf"\.(o|obj|d)$|{_LIBRARY.pattern}")
_MOUNT = re.compile(r"(?:^-\w*|(?<![\w./]))(/portfarm/[\w./-]+)")
_CMAKES = "CMakeFiles/"
_CMAKES_INPUT = re.compile(rf"{_CMAKES}(?!\d|CMakeScratch|CMakeTmp).*\.(rsp|[gp]ch|h\w*|c|cc|cpp|cxx|cuh?|inl|inc)$")


@dataclass(frozen=True)
class _Call:
    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    sources: tuple[str, ...]
    links: bool


@dataclass(frozen=True)
class _Names:
    """Of files, relative to the tree."""

    files: tuple[str, ...]


@contextmanager
def with_objects(shell: Shell, store: Store | None, project: Project, data: Sequence[Mount]) -> Iterator[Shell]:
    """`shell`, with compilers that go by way of `store`. `data` are its mounts of the project's."""
    if not (store and is_sealed(shell.site.env.info)):
        yield shell
        return
    workers = max(shell.jobs, len(os.sched_getaffinity(0)))
    with cache.workspace() as scratch, socket.socket(socket.AF_UNIX) as listener:
        compiler = _Compiler(shell, store, scratch, project, data)
        door = Mount(scratch / "door", "/portfarm/compiles")
        _listen(listener, door.host)
        env = {**shell.setup.env, delegate.VARIABLE: f"{shell.site.env.locate(door)}/{_SOCKET}"}
        pool = ThreadPoolExecutor(workers)
        try:
            for _ in range(workers):
                pool.submit(_serve, listener, compiler)
            yield replace(shell, setup=replace(shell.setup, env=env), mounts=(*shell.mounts, door))
        finally:
            compiler.stopped = True
            listener.shutdown(socket.SHUT_RDWR)
            pool.shutdown()
            compiler.close()


def _listen(listener: socket.socket, folder: Path) -> None:
    folder.mkdir()
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        listener.bind(f"/proc/self/fd/{descriptor}/{_SOCKET}")  # A socket's path may have only 107 bytes.
    finally:
        os.close(descriptor)
    listener.listen(socket.SOMAXCONN)


def _serve(listener: socket.socket, compiler: "_Compiler") -> None:
    """Hanging up tells the build to make the call itself, and so to show its errors as they would be."""
    while not compiler.stopped:
        with suppress(Exception), listener.accept()[0] as line, line.makefile("rb") as stream:
            line.settimeout(_PATIENCE_SECONDS)
            call = records.adapter(_Call).validate_python(json.loads(stream.readline(_REQUEST_BYTES)))
            with compiler.results(call) as files:
                listed = [(name, path.stat().st_mode & 0o777, path.stat().st_size) for name, path in files.items()]
                line.sendall(json.dumps(listed).encode() + b"\n")
                for path in files.values():
                    with path.open("rb") as file:
                        line.sendfile(file)


class _Compiler:
    def __init__(self, shell: Shell, store: Store, scratch: Path, project: Project, data: Sequence[Mount]) -> None:
        self.stopped = False
        self._site, self._store, self._scratch, self._log = shell.site, store, scratch, shell.log.with_name(LOG)
        self._inside = shell.site.env.locate(shell.site.tree)
        self._given = scan(shell.site.tree.host).keys()
        self._mirrors: SimpleQueue[Mirror] = SimpleQueue()
        # The build can write to its own scratch folder, where its stand-in toolkit lies.
        theirs, ours = shell.site.scratch.host, scratch / "tools"
        shutil.copytree(theirs, ours, symlinks=True)
        self._mounts = [
            Mount(ours / each.host.relative_to(theirs) if each.host.is_relative_to(theirs) else each.host, each.inside)
            for each in (shell.site.scratch, *shell.setup.mounts, *shell.mounts)
        ]
        tools = [(each.inside, content_of(each.host)) for each in self._mounts if each not in data]
        self._key = key_of("compiler", shell.site.env.info, tools, project.name, list(data_digests(project)))

    def close(self) -> None:
        while not self._mirrors.empty():
            self._mirrors.get().close()

    @contextmanager
    def results(self, call: _Call) -> Iterator[dict[str, Path]]:
        """The two streams, and each file by the path that the build knows it by. Raises if it cannot give them."""
        folder, how = self._scratch / uuid.uuid4().hex, "left to the build"
        try:
            view = self._view(call)
            names = [(name, entry.kind, entry.target) for name, entry in view.items() if _counts(name, entry)]
            key = key_of(self._key, call, sorted(names))
            if made := self._recall(key, folder):
                how = "cached"
            else:
                made, how = self._compile(call, view, key, folder), "compiled"
            files = {f"{self._inside}/{name}": folder / str(number) for number, name in enumerate(made.files)}
            yield {name: folder / name for name in (delegate.STDOUT, delegate.STDERR)} | files
        finally:
            cache.remove(folder)
            with self._log.open("a", errors="replace") as log:
                log.write(f"{how}: {' '.join(call.sources)[:1000]}\n")

    def _view(self, call: _Call) -> dict[str, Entry]:
        """What the call may see. Other calls' products come and go as they run, so it sees only those that it names."""
        search = call.env.get("PATH", "").split(":")
        if not f"{call.cwd}/".startswith(f"{self._inside}/") or not all(map(self._is_the_toolchains, search)):
            raise ValueError("it runs outside the tree, or may run programs from the tree")
        known = (self._inside, *(each.inside for each in self._mounts))
        if any(
            not path.startswith(known) for text in (*call.argv, *call.env.values()) for path in _MOUNT.findall(text)
        ):
            raise ValueError("it names a folder that only the build is shown")
        named = {os.path.basename(part) for word in call.argv for part in re.split("[,=@]", word)}

        def shown(name: str, entry: Entry) -> bool:
            if name in self._given or entry.kind == "folder" or os.path.basename(name) in named:
                return True
            if _LIBRARY.search(name):
                return call.links
            if _CMAKES in name:
                return bool(_CMAKES_INPUT.search(name))
            return not (entry.kind == "program" or _PRODUCT.search(name))

        view = {name: entry for name, entry in scan(self._site.tree.host).items() if shown(name, entry)}
        if any(entry.kind == "other" or entry.target.startswith("/tmp") for entry in view.values()):
            raise ValueError("the tree holds something that a copy of it would lack")
        return view

    def _is_the_toolchains(self, folder: str) -> bool:
        return folder.startswith("/") and not folder.startswith(self._inside)

    def _recall(self, key: str, folder: Path) -> _Names | None:
        read = self._store.record(key, _Names)
        return read and self._store.get(_with_contents(key, self._site.tree.host, read), _Names, folder)

    def _compile(self, call: _Call, view: Mapping[str, Entry], key: str, folder: Path) -> _Names:
        with self._mirror() as mirror:
            mirror.show(view)
            folder.mkdir()
            command = Command(
                ("env", "-i", "--", *(f"{name}={value}" for name, value in call.env.items()), *call.argv),
                folder / delegate.STDOUT,
                folder / delegate.STDERR,
                call.cwd,
                mounts=(replace(self._site.tree, host=mirror.folder), *self._mounts),
            )
            done = self._site.env.run(command)
            read, made = (_Names(tuple(names)) for names in mirror.outcome())
            for number, name in enumerate(made.files):
                (mirror.folder / name).rename(folder / str(number))
            whole_key = _with_contents(key, mirror.folder, read)
        if done.exit_code or done.timed_out or done.flooded or done.out_of_memory:
            raise ValueError("it failed")
        if read.files:  # Else this kernel does not report what a sandbox opens.
            self._store.put(whole_key, made, folder)
            self._store.put(key, read)
        return made

    @contextmanager
    def _mirror(self) -> Iterator[Mirror]:
        try:
            mirror = self._mirrors.get_nowait()
        except Empty:
            mirror = Mirror(self._site.tree.host, self._scratch / uuid.uuid4().hex)
        try:
            yield mirror
        except BaseException:
            mirror.close()
            cache.remove(mirror.folder)
            raise
        self._mirrors.put(mirror)


def _counts(name: str, entry: Entry) -> bool:
    """A compiler may go by which files there are. CMake's own folders come and go."""
    return not (entry.kind == "folder" and _CMAKES in name)


def _with_contents(key: str, root: Path, names: _Names) -> str:
    digests = {}
    for name in names.files:
        with opened(root, name) as file:
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return key_of(key, digests)
