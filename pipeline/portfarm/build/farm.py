"""Takes every job from its source to a bundle. A job that fails on the way ends in a bundle that says why."""

import os
import platform
import shlex
import shutil
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

from portfarm import baseline, cache, git, log
from portfarm.build import systems
from portfarm.build.bundle import DIFF, NOTES, TREE, Bundle, read_bundle, write_bundle
from portfarm.build.compile import compile_port
from portfarm.build.operators import with_driver
from portfarm.build.reuse import build_key, conversion_key, moved
from portfarm.convert.changes import unified_diff
from portfarm.convert.port import Converted, convert, patch
from portfarm.errors import PortfarmError
from portfarm.files import file_digest, walk, write_atomically, write_source
from portfarm.incremental.memo import remembered
from portfarm.incremental.store import Store
from portfarm.jobs import Job, status_of
from portfarm.lanes import BASELINE, TARGETS, Lane
from portfarm.load.snapshot import Snapshot, take_snapshot
from portfarm.model.project import Project
from portfarm.model.results import Port
from portfarm.model.status import Status

T = TypeVar("T")


@dataclass(frozen=True)
class BuildOptions:
    executor: str = "auto"
    jobs: int = 1
    required: bool = False
    """The lanes were asked for by name."""
    store: Store | None = None
    """Of earlier conversions and builds."""


def build_bundles(jobs: Sequence[Job], scratch: Path, options: BuildOptions) -> list[Path]:
    """The folder of each job's bundle, under `scratch`."""
    projects = {job.project.name: job.project for job in jobs}
    sources = {name: _Sources(projects[name], scratch / f"p{n}", options) for n, name in enumerate(projects)}
    folders = [scratch / f"b{number}" for number in range(len(jobs))]
    cores = max(1, options.jobs // max(1, len(jobs)))
    pool = ThreadPoolExecutor(options.jobs)
    try:
        building = [
            pool.submit(_build_somehow, job, sources[job.project.name], folder, options, cores)
            for job, folder in zip(jobs, folders, strict=True)
        ]
        for future in building:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return folders


def build_converted(job: Job, converted: Converted, scratch: Path, options: BuildOptions) -> Path:
    """The folder of one job's bundle, from a tree that is converted and patched already."""
    sources = _Sources(job.project, scratch / "source", options)
    sources.converted[job.lane.target] = _Once(lambda: converted)
    _build(job, sources, scratch / "bundle", options, options.jobs)
    return scratch / "bundle"


class _Once(Generic[T]):
    """Does its work for the first thread that asks, and gives the others the same value or the same error."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._lock = Lock()
        self._outcome: tuple[T] | PortfarmError | None = None

    def get(self) -> T:
        with self._lock:
            if self._outcome is None:
                try:
                    self._outcome = (self._work(),)
                except PortfarmError as error:
                    self._outcome = error
        if isinstance(self._outcome, PortfarmError):
            raise self._outcome
        return self._outcome[0]


class _Sources:
    """One project's snapshot, and its conversion for each target, which that target's lanes share."""

    def __init__(self, project: Project, scratch: Path, options: BuildOptions) -> None:
        self._project, self._scratch, self._options = project, scratch, options
        self.snapshot = _Once(lambda: with_driver(project, take_snapshot(project, scratch)))
        self.keys = {target: _Once(partial(self._key, target)) for target in TARGETS}
        self.converted = {target: _Once(partial(self._recall, target)) for target in TARGETS}

    def notes(self, target: str) -> Path:
        return self._scratch / target / NOTES

    def _key(self, target: str) -> str:
        return conversion_key(self._project, self.snapshot.get(), target, self._options.executor)

    def _recall(self, target: str) -> Converted:
        store, folder, work = self._options.store, self._scratch / target, partial(self._convert, target)
        if not store:
            return work()
        converted, _ = remembered(store, self.keys[target].get(), Converted, folder, work, keeps=lambda _: True)
        return replace(converted, tree=folder / TREE)

    def _convert(self, target: str) -> Converted:
        snapshot, notes = self.snapshot.get(), self.notes(target)
        notes.mkdir(parents=True)
        tree = self._scratch / target / TREE
        converted = convert(self._project, snapshot, target, self._options.executor, tree, notes / "convert.log")
        try:
            patch(self._project, snapshot, target, converted)
        finally:
            originals = [snapshot.name_of(str(file)) for file in walk(snapshot.root) if (tree / file).exists()]
            if changes := unified_diff(snapshot.root / snapshot.base, tree / snapshot.base, originals):
                write_source(notes / DIFF, changes)
        return converted


def _build_somehow(job: Job, sources: _Sources, folder: Path, options: BuildOptions, cores: int) -> None:
    """The fallback's bundle is kept only if it is whole. A project with a recording can do without."""
    _build(job, sources, folder, options, cores)
    if not job.fallback or not read_bundle(folder).port.diagnostics or baseline.recorded_cases(folder):
        return
    other = folder.with_suffix(".fallback")
    _build(replace(job, toolchain=job.fallback), sources, other, options, cores)
    if _is_whole(read_bundle(other)):
        cache.remove(folder)
        other.rename(folder)


def _build(job: Job, sources: _Sources, folder: Path, options: BuildOptions, cores: int) -> None:
    project, target = job.project, job.lane.target
    patches = tuple(path.name for path in project.options_for(target).patches)
    bundle = Bundle(
        Port(project.name, job.lane.name, job.variant, target, job.arch, patches=patches),
        platform.machine(),
        origin=_origin(project),
        commit=git.head_of(project.folder),
        accept=project.options_for(target).accept,
        settings=_settings(project),
        options=job.options,
        data=project.data,
        builds_apart=_way(project, job.lane) != _way(project, BASELINE),
    )
    with log.step(f"building {job.title}"):
        try:
            bundle = _with_source(bundle, sources.snapshot.get(), sources.converted[target].get())
            bundle = _compiled(job, sources, bundle, folder, options, cores)
            bundle = _without_skips(bundle) if options.required else bundle
            if baseline.recorded_cases(project.records_in):
                baseline.copy_recordings(project.records_in, folder)
        except OSError as error:
            bundle = bundle.failed(Status.ERROR, f"the build could not go on: {error}")
        except PortfarmError as error:
            bundle = bundle.failed(status_of(error, required=options.required), str(error))
        except Exception as error:  # One project that trips Portfarm up must not cost the others their results.
            write_atomically(folder / NOTES / "portfarm.log", traceback.format_exc())
            bundle = bundle.failed(Status.ERROR, f"a bug in Portfarm, whose traceback is in the logs: {error!r}")
    (folder / NOTES).mkdir(parents=True, exist_ok=True)
    if sources.notes(target).is_dir():
        shutil.copytree(sources.notes(target), folder / NOTES, dirs_exist_ok=True)
    write_bundle(bundle, folder)


def _compiled(job: Job, sources: _Sources, bundle: Bundle, folder: Path, options: BuildOptions, cores: int) -> Bundle:
    snapshot, converted = sources.snapshot.get(), sources.converted[job.lane.target].get()

    def work() -> Bundle:
        (folder / NOTES).mkdir(parents=True)
        return compile_port(job, snapshot, converted, bundle, folder, options.executor, cores, options.store)

    if not options.store:
        return work()
    key = build_key(job, sources.keys[job.lane.target].get(), converted.tree, bundle, options.executor)
    built, cached = remembered(options.store, key, Bundle, folder, work, keeps=_lasts)
    if cached:
        log.info(f"{job.title} is unchanged, and comes from the cache")
    return moved(replace(built, port=replace(built.port, cached=cached)), bundle)


def _without_skips(bundle: Bundle) -> Bundle:
    """On a lane that was asked for by name, a part that this machine cannot build is an error."""
    lacking = {name: each for name, each in bundle.unbuilt.items() if each.status == Status.SKIPPED}
    errors = {name: replace(each, status=Status.ERROR) for name, each in lacking.items()}
    return replace(bundle, unbuilt={**bundle.unbuilt, **errors})


def _is_whole(bundle: Bundle) -> bool:
    return not (bundle.failure or bundle.unbuilt)


def _lasts(bundle: Bundle) -> bool:
    """A failure may be the machine's doing. What was never tried would not be next time either."""
    untried = (Status.SKIPPED, Status.BLOCKED)
    return not bundle.failure and all(each.status in untried for each in bundle.unbuilt.values())


def _way(project: Project, lane: Lane) -> tuple[str | None, str | None]:
    return project.options_for(lane.target).subdir, project.options_on(lane.name).build


def _with_source(bundle: Bundle, snapshot: Snapshot, converted: Converted) -> Bundle:
    port = replace(bundle.port, findings=converted.findings, source_root=snapshot.place_in_checkout)
    return replace(bundle, port=port, sources=snapshot.digests, source_folder=snapshot.base)


def _origin(project: Project) -> str:
    named_by_file = project.manifest and project.manifest.stem != "portfarm"
    path = project.manifest if project.manifest and named_by_file else project.folder
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _settings(project: Project) -> dict[str, str]:
    """Those that decide what the original outputs."""
    options, lane = project.options_for(BASELINE.target), project.options_on(BASELINE.name)
    optional = {"options": shlex.join(lane.options), "packages": " ".join(lane.packages), "image": lane.image}
    return {
        **{name: value for name, value in optional.items() if value},
        **{f"env.{name}": value for name, value in lane.env.items()},
        "build": lane.build if lane.build not in (None, *systems.NAMES) else "",
        "arch": options.arch or TARGETS[BASELINE.target].arch,
        "subdir": options.subdir or project.source.subdir,
        "patches": " ".join(map(file_digest, options.patches)),
    }
