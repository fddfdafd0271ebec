"""Builds one converted tree in its lane's toolchain, and fills its bundle."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from portfarm import cache
from portfarm.build import operators, systems
from portfarm.build.bundle import NOTES, TOOLS, TREE, Bundle
from portfarm.build.objects import with_objects
from portfarm.build.outcome import account_for, explain
from portfarm.build.respell import Respelt
from portfarm.build.shell import BuildError, Shell
from portfarm.convert.port import Converted, named_for_user
from portfarm.executors.base import Environment, Mount
from portfarm.files import own_file, read_excerpt
from portfarm.incremental.store import Store
from portfarm.jobs import Job
from portfarm.lanes import TARGETS, Emulation
from portfarm.limits import TEXT_BYTES
from portfarm.load.data import linked
from portfarm.load.snapshot import Snapshot
from portfarm.model.project import Benchmark, Case
from portfarm.model.status import Status
from portfarm.targets.base import BuildSite
from portfarm.toolchains import missing_libraries, open_environment

C = TypeVar("C", Case, Benchmark)

TREE_INSIDE = "/portfarm/tree"
TOOLS_INSIDE = "/portfarm/tools"
_REPORT = "resources.txt"


def compile_port(
    job: Job,
    snapshot: Snapshot,
    converted: Converted,
    bundle: Bundle,
    folder: Path,
    executor: str,
    cores: int,
    store: Store | None = None,
) -> Bundle:
    """`bundle` holds what is known before the build, and `folder` is where it lies."""
    target = TARGETS[job.lane.target]
    extras = target.libraries(snapshot.root)
    missing = () if job.options.image else missing_libraries(job.toolchain, extras)
    lacking = target.lacking(snapshot.root, missing, job.toolchain)
    env = open_environment(job.toolchain, executor, libraries=extras, own=job.options)
    findings = (*converted.findings, *named_for_user(lacking, snapshot))
    bundle = replace(bundle, port=replace(bundle.port, toolchain=env.info, findings=findings), extras=extras)
    shutil.copytree(converted.tree, folder / TREE)
    project = job.project
    with ExitStack() as stack:
        scratch = stack.enter_context(cache.workspace())
        data = stack.enter_context(linked(project.data, folder / TREE / snapshot.base, env, folder / TREE))
        shell = _shell(job, env, folder, scratch, converted.subdir, extras, cores)
        shell = stack.enter_context(with_objects(replace(shell, mounts=(*shell.mounts, *data)), store, project, data))
        respelt = Respelt(shell, job.options.build)
        findings += named_for_user(respelt.findings, snapshot)
        bundle = replace(bundle, port=replace(bundle.port, findings=findings))
        try:
            built = operators.own_build(project, shell, respelt.command)
        except BuildError as error:
            return explain(error, bundle, shell, snapshot)
        kernels = job.lane.builder.kernels(_report_in(scratch))
        provided = {Path(path).name for path in built.binaries} | {path.name for path in (folder / TREE).rglob("*.so*")}
        bundle = replace(
            bundle,
            port=replace(bundle.port, kernels=kernels),
            cases=tuple(_placed(case, built.cwd) for case in project.cases) or built.cases,
            programs_in=built.cwd,
            cases_were_found=not project.cases,
            benchmarks=tuple(_placed(benchmark, built.cwd) for benchmark in project.benchmarks),
            executables=tuple(path for path, binary in built.binaries.items() if binary.kind == "executable"),
            libraries=tuple(path for path, binary in built.binaries.items() if binary.kind == "library"),
            needs=tuple(sorted({name for binary in built.binaries.values() for name in binary.needs} - provided)),
        )
        bundle = account_for(bundle, shell, snapshot, whole=not built.error)
        if project.operators:
            bundle = operators.add_operators(bundle, project, shell, snapshot)
            every = {each.name: each for each in (*bundle.port.kernels, *job.lane.builder.kernels(_report_in(scratch)))}
            bundle = replace(bundle, port=replace(bundle.port, kernels=tuple(every[name] for name in sorted(every))))
        respelt.undo()
    _drop_objects(folder / TREE)
    if not (bundle.cases or bundle.benchmarks or bundle.failure):
        return bundle.failed(Status.UNVERIFIED, "it builds, but has nothing to run; list `cases` in portfarm.yaml")
    return bundle


def _shell(
    job: Job, env: Environment, folder: Path, scratch: Path, subdir: str, extras: tuple[str, ...], cores: int
) -> Shell:
    log = folder / NOTES / "build.log"
    runs_on = job.lane.runs_on
    mounts: tuple[Mount, ...] = ()
    flags: tuple[str, ...] = ()
    if not isinstance(runs_on, Emulation):
        (folder / TOOLS).mkdir()
        runs_on.instruments.install(env, Mount(folder / TOOLS, TOOLS_INSIDE, writable=True), log)
    elif not runs_on.runs_in:
        emulator = runs_on.prepare(env, None)
        mounts, flags = (emulator.mount,), emulator.compile_flags(env)
    work = Mount(scratch, "/portfarm/scratch", writable=True)
    tree = Mount(folder / TREE, TREE_INSIDE, writable=True)
    site = BuildSite(env, tree, work, job.arch, f"{env.locate(work)}/{_REPORT}", extras, flags, job.lane.emulated)
    target = job.project.options_for(job.lane.target)
    has_build = bool(job.options.build or systems.detect(tree.host / subdir))
    site = replace(site, own_port=not target.is_converted, own_build=target.convert == "none" and has_build)
    return Shell(site, job.lane.builder.prepare(site), mounts, subdir, log, cores, job.options)


def _report_in(scratch: Path) -> str:
    return read_excerpt(scratch / _REPORT, TEXT_BYTES) if own_file(scratch / _REPORT, scratch) else ""


def _placed(command: C, cwd: str) -> C:
    return replace(command, cwd=os.path.normpath(f"{cwd}/{command.cwd}"))


def _drop_objects(tree: Path) -> None:
    """Each case gets its own copy of the tree, and needs none of these."""
    for folder in list(tree.rglob("CMakeFiles")):
        cache.remove(folder)
    for file in list(tree.rglob("*.o")):
        if not file.is_dir():
            file.unlink()
