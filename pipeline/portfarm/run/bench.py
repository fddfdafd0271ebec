"""Runs a bundle's commands, each in a fresh copy of its tree, on cards that are leased for the purpose."""

import functools
import os
import shutil
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm import cache
from portfarm.build.bundle import DIFF, NOTES, TOOLS, TREE
from portfarm.build.compile import TOOLS_INSIDE, TREE_INSIDE
from portfarm.compare import Referee, examine
from portfarm.compare.lines import shown
from portfarm.devices.base import NO_DEBUGGER, TRACE_VARIABLE, Peaks
from portfarm.devices.leases import lease
from portfarm.errors import FarmError, ProjectError
from portfarm.executors.base import Command, DeviceAccess, Limits, Mount, with_variables
from portfarm.files import own_file, read_excerpt
from portfarm.gate import sample_from_kernels, sample_from_output
from portfarm.lanes import Hardware
from portfarm.limits import TREE_BYTES, settle
from portfarm.load.data import linked
from portfarm.model.checks import CHECKS_VARIABLE, COPIES_VARIABLE
from portfarm.model.machine import Card
from portfarm.model.observation import Completion, Observation, Trace
from portfarm.model.performance import Sample
from portfarm.model.project import STDOUT, Benchmark, Case
from portfarm.run import operators
from portfarm.run.places import at_original_lines
from portfarm.run.station import Station
from portfarm.run.trace import read_trace

STDOUT_FILE, STDERR_FILE = "stdout.txt", "stderr.txt"
_COPIES = "copies"
_SANITIZER_BYTES = 1 << 20
_LEASE_SECONDS = 4 * 3600
_CRASHES = {128 + number for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)}
_SEARCH_PATHS = ("LD_LIBRARY_PATH", "LD_PRELOAD")


@dataclass(frozen=True)
class _Desk:
    """The folders of one process."""

    tree: Mount
    work: Mount
    tools: Mount
    data: tuple[Mount, ...]


@dataclass(frozen=True)
class Bench:
    station: Station
    cards: tuple[Card, ...]
    timeout: float
    """Seconds, for a command that states none."""
    checks: tuple[str, ...] = ()

    def observe(self, case: Case, into: Path) -> Observation:
        """Run `case` once, and keep its outputs in the new folder `into`."""
        case = case.on(self.station.lane.name)
        with self._desk() as desk:
            cwd = desk.tree.host / case.cwd
            before = {name: _stamp(cwd / name) for name in case.files}
            completion, trace = self._watch(case, desk, into)
            outputs = {STDOUT: into / STDOUT_FILE}
            for number, name in enumerate(case.files):
                # A file of that name that came with the source is not an output.
                written = _stamp(cwd / name) not in (None, before[name])
                if written and own_file(cwd / name, desk.tree.host):
                    if (cwd / name).stat().st_size > TREE_BYTES:
                        raise ProjectError(f"its output {name} is over the limit of {TREE_BYTES >> 30} GiB")
                    outputs[name] = Path(shutil.copyfile(cwd / name, into / f"{number}{Path(name).suffix}"))
            kept = desk.work.host / _COPIES
            copies = Path(shutil.move(kept, into / _COPIES)) if kept.is_file() else None
        crashed = completion.exit_code in _CRASHES or bool(trace.faults)
        backtrace = self._backtrace(case, into) if crashed else None
        info = self.station.env.info
        return Observation(completion, trace, outputs, into / STDERR_FILE, info, self.cards, backtrace, copies)

    def sanitized(self, case: Case, observed: Observation) -> Observation:
        """`observed`, with what the vendor's sanitizer finds in runs of its own, if the checks ask for that."""
        sanitizer = self._hardware.sanitizer
        if not (sanitizer and "sanitizer" in self.checks and observed.trace.launches):
            return observed
        case, trace = case.on(self.station.lane.name), observed.trace
        for number in range(len(sanitizer.commands(case.run, self.checks, ""))):
            with self._desk() as desk, cache.workspace() as logs:
                script = sanitizer.commands(case.run, self.checks, f"{self.station.env.locate(desk.work)}/log")[number]
                done, log = self._run(case, script, desk, logs / "last"), desk.work.host / "log"
                found = sanitizer.read(read_excerpt(log, _SANITIZER_BYTES) if log.is_file() else None)
            gaps = ("the sanitizer ran out of time",) if done.timed_out and not found.faults else found.gaps
            trace = replace(trace, faults=(*trace.faults, *found.faults), warnings=(*trace.warnings, *found.warnings))
            trace = replace(trace, gaps=(*trace.gaps, *gaps))
            if found.faults or gaps:
                break
        return replace(observed, trace=self._at_original_lines(trace))

    def check(self, benchmark: Benchmark, into: Path) -> tuple[Observation, str | None]:
        """Run a benchmark once as a case, and say what is wrong: a program that does no work is very fast."""
        case = Case(benchmark.name, benchmark.run, benchmark.cwd, benchmark.env, benchmark.timeout)
        observed = self.observe(replace(case, run_on=benchmark.run_on), into)
        health = examine(case, observed)
        if health.gap:
            raise FarmError(health.gap)
        return observed, health.failure or (None if health.launched else "launched no kernel")

    @contextmanager
    def referee(self, case: Case) -> Iterator[Referee]:
        """What runs the case's own comparison commands, in a tree that the program has not touched."""
        with ExitStack() as stack:
            desk = functools.cache(lambda: stack.enter_context(self._desk()))
            yield lambda name, expected, actual: self._objection(case, name, expected, actual, desk())

    def _objection(self, case: Case, name: str, expected: Path, actual: Path | None, desk: _Desk) -> str | None:
        variables = {}
        for side, file in (("BASELINE", expected), ("PORT", actual)):
            copy = Path(side.lower(), Path(name).name)  # Under its own name, whose suffix a reader may go by.
            cache.remove(desk.work.host / copy.parent)
            (desk.work.host / copy.parent).mkdir()
            shutil.copyfile(file or os.devnull, desk.work.host / copy)
            variables[side] = f"{self.station.env.locate(desk.work)}/{copy}"
        with cache.workspace() as logs:
            done = self._run(case, f"exec 2>&1\n{case.compare[name].command}", desk, logs / "last", variables)
            said = read_excerpt(logs / "last" / STDOUT_FILE, 4096).strip().rpartition("\n")[2]
        if done.timed_out or done.flooded or done.out_of_memory:
            raise FarmError(f"the `command` that compares {name} went over its limit of time, output or memory")
        return f"exit code {done.exit_code}{f', `{shown(said)}`' if said else ''}" if done.exit_code else None

    @contextmanager
    def sampler(self, benchmark: Benchmark) -> Iterator[Callable[[], Sample]]:
        """Each call of what it yields times one process, with no probe in its way."""
        with self._desk() as desk, cache.workspace() as logs:
            yield lambda: self._sample(benchmark.on(self.station.lane.name), desk, logs)

    def _sample(self, benchmark: Benchmark, desk: _Desk, logs: Path) -> Sample:
        instruments, env = self._hardware.instruments, self.station.env
        times = desk.work.host / "times"
        for folder in (times, logs / "last"):
            cache.remove(folder)
        times.mkdir()
        script = benchmark.run
        if not benchmark.metric:
            script = instruments.profile(script, env.locate(desk.tools), f"{env.locate(desk.work)}/{times.name}")
        done = self._run(benchmark, script, desk, logs / "last")
        if done.exit_code or done.timed_out:
            how = "ran out of time" if done.timed_out else f"exited with {done.exit_code}"
            raise ProjectError(f"a timed run {how}: {read_excerpt(logs / 'last' / STDERR_FILE, 1000).strip()}")
        if benchmark.metric:
            return sample_from_output(benchmark, read_excerpt(logs / "last" / STDOUT_FILE, Limits().output_bytes))
        return sample_from_kernels(benchmark, instruments.kernel_times(times))

    @property
    def peaks(self) -> Peaks | None:
        return self._hardware.driver.peaks(self.cards[0])

    @property
    def _hardware(self) -> Hardware:
        runs_on = self.station.lane.runs_on
        if not isinstance(runs_on, Hardware):
            raise FarmError("times on an emulator never count")
        return runs_on

    @contextmanager
    def _desk(self) -> Iterator[_Desk]:
        with cache.workspace() as scratch:
            shutil.copytree(self.station.folder / TREE, scratch / TREE, symlinks=True)
            (scratch / "work").mkdir()
            bundle = self.station.bundle
            with linked(bundle.data, scratch / TREE / bundle.source_folder, self.station.env, scratch / TREE) as data:
                yield _Desk(
                    Mount(scratch / TREE, TREE_INSIDE, writable=True),
                    Mount(scratch / "work", "/portfarm/work", writable=True),
                    Mount(self.station.folder / TOOLS, TOOLS_INSIDE),
                    data,
                )

    def _watch(self, case: Case, desk: _Desk, into: Path) -> tuple[Completion, Trace]:
        env = self.station.env
        trace = f"{env.locate(desk.work)}/trace"
        if emulator := self.station.emulator:
            variables = emulator.run_env(env, threads=len(os.sched_getaffinity(0)), devices=case.cards)
            variables[TRACE_VARIABLE] = trace
            variables[CHECKS_VARIABLE] = ",".join(self.checks) or "none"
            if {"copies", "exact-copies"} & set(self.checks) and not case.operator:
                variables[COPIES_VARIABLE] = f"{env.locate(desk.work)}/{_COPIES}"
            completion = self._run(case, case.run, desk, into, variables, (emulator.mount,))
        else:
            variables = dict(self._hardware.instruments.watch(env.locate(desk.tools), trace))
            completion = self._run(case, case.run, desk, into, variables)
        return completion, self._at_original_lines(read_trace(desk.work.host / "trace"))

    def _at_original_lines(self, trace: Trace) -> Trace:
        return at_original_lines(trace, self.station.bundle.sources, self.station.folder / NOTES / DIFF)

    def _backtrace(self, case: Case, into: Path) -> Path | None:
        script = None if self.station.lane.emulated else self._hardware.instruments.backtrace(case.run)
        if script is None:
            return None
        with self._desk() as desk:
            done = self._run(case, f"exec 2>&1\n{script}", desk, into / "debugger")
        return None if done.exit_code == NO_DEBUGGER else into / "debugger" / STDOUT_FILE

    def _run(
        self,
        what: Case | Benchmark,
        script: str,
        desk: _Desk,
        into: Path,
        variables: Mapping[str, str] | None = None,
        mounts: tuple[Mount, ...] = (),
    ) -> Completion:
        if not (desk.tree.host / what.cwd).is_dir():
            raise ProjectError(f"its `cwd` is not a folder of the built tree: {what.cwd}")
        if isinstance(what, Case) and what.operator:
            script, lent = operators.prepare(self.station, what.operator, script, desk.tree.host, what.cwd)
            mounts += lent
        into.mkdir(parents=True)
        for name in (STDOUT_FILE, STDERR_FILE):
            (into / name).touch()
        env, variables = self.station.env, dict(variables or {})
        tree = env.locate(desk.tree)
        # The lane's own libraries go before any that the case names.
        first = {name: tuple(variables.pop(name).split(":")) for name in _SEARCH_PATHS if name in variables}
        if own := self.station.library_path(tree):
            first["LD_LIBRARY_PATH"] = (*first.get("LD_LIBRARY_PATH", ()), *own)
        command = Command(
            ("sh", "-e", "-c", script),
            stdout=into / STDOUT_FILE,
            stderr=into / STDERR_FILE,
            cwd=f"{tree}/{what.cwd}",
            env=variables,
            prepend=first,
            mounts=(desk.tree, desk.work, *desk.data, *mounts, *([desk.tools] if self.cards else [])),
            limits=Limits(seconds=what.timeout or self.timeout),
            devices=self._hardware.driver.access(self.cards) if self.cards else DeviceAccess(),
        )
        done = env.run(with_variables(with_variables(command, what.env), self.station.bundle.options.env))
        settle(desk.work.host, "what it left beside its trace", links=False)
        return done


@contextmanager
def bench_for(
    station: Station, count: int, timeout: float, *, alone: bool = False, checks: tuple[str, ...] | None = None
) -> Iterator[Bench]:
    """Raises FarmError if a leased card is sick, before the work or after it, as that is not the port's fault."""
    runs_on = station.lane.runs_on
    checks = station.bundle.options.checks if checks is None else checks
    if not isinstance(runs_on, Hardware):
        yield Bench(station, (), timeout, checks)
        return
    alone = alone or not all(map(runs_on.driver.can_share, station.cards))
    with lease(station.cards, count, exclusive=alone, timeout=_LEASE_SECONDS) as cards:
        _check_health(runs_on, cards)
        try:
            yield Bench(station, cards, timeout, checks)
        finally:
            _check_health(runs_on, cards)


def _check_health(hardware: Hardware, cards: tuple[Card, ...]) -> None:
    for card in cards:
        if why := hardware.driver.health(card):
            raise FarmError(f"card {card.index} ({card.name}) is sick: {why}")


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if os.path.isfile(path) else None
