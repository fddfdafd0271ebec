"""What a build left undone, and which of the user's files each part of it is laid to."""

import re
from dataclasses import replace

from portfarm import cache
from portfarm.advice import advice_for_build
from portfarm.build import unbuilt
from portfarm.build.bundle import Bundle, Failure, joined
from portfarm.build.diagnostics import diagnose, summarise
from portfarm.build.provenance import Provenance
from portfarm.build.shell import BuildError, Shell
from portfarm.convert.port import named_for_user
from portfarm.files import read_source, walk
from portfarm.lanes import TARGETS
from portfarm.load.selection import holds
from portfarm.load.snapshot import Snapshot
from portfarm.model.findings import Diagnostic
from portfarm.model.project import Benchmark, Case
from portfarm.model.status import Status

_KERNEL = re.compile(r"^[^/\n]*\b__global__\b", re.MULTILINE)


def explain(error: BuildError, bundle: Bundle, shell: Shell, snapshot: Snapshot) -> Bundle:
    """For a build that left nothing to run."""
    if error.finding:
        cache.remove(shell.site.tree.host)
        (finding,) = named_for_user((error.finding,), snapshot)
        port = replace(bundle.port, findings=(*bundle.port.findings, finding))
        return replace(bundle, port=port, failure=Failure(Status.FAILED, str(error), (finding.file,)))
    log = shell.read_log()
    diagnostics = _diagnose(log, shell, snapshot)
    bundle = _with_errors(bundle, diagnostics)
    failures = _failures(log, bundle, Provenance(shell, snapshot), shell, snapshot).values()
    # It is blocked only if all that failed is, so that accepting one target's finding hides no other's error.
    files = joined(failures).files if all(_is_blocked(bundle, each.files) for each in failures) else ()
    cache.remove(shell.site.tree.host)
    reasons = summarise(diagnostics, log)
    message = f"does not build: {reasons if diagnostics else error}"
    message += f"\n{reasons}" if reasons and not diagnostics else ""
    return replace(bundle, failure=_advised(Failure(Status.FAILED, message, files), log, bundle, shell, snapshot))


def account_for(bundle: Bundle, shell: Shell, snapshot: Snapshot, *, whole: bool) -> Bundle:
    """For a build that made something, and if it is not `whole`, failed to make something else."""
    provenance = Provenance(shell, snapshot)
    bundle = replace(bundle, port=replace(bundle.port, defines=provenance.defines))
    log = "" if whole else shell.read_log()
    bundle = bundle if whole else _with_errors(bundle, _diagnose(log, shell, snapshot))
    if any(finding.blocking for finding in bundle.port.findings):
        bundle = replace(bundle, programs=provenance.of_programs(bundle.executables, unbuilt.failed_targets(log)))
    if whole:
        left_out = _left_out(bundle, shell, snapshot)
        return replace(bundle, failure=Failure(Status.FAILED, left_out, ())) if left_out else bundle
    failures = _failures(log, bundle, provenance, shell, snapshot)
    commands: dict[str, Case | Benchmark] = {f"case {each.name}": each for each in bundle.cases}
    commands |= {f"benchmark {each.name}": each for each in bundle.benchmarks}
    awaiting = {
        name: awaited
        for name, command in commands.items()
        if (awaited := unbuilt.awaited(command.on(bundle.port.lane), shell.site.tree.host, failures))
    }
    return replace(bundle, unbuilt=failures, awaiting=awaiting)


def failure_of(
    name: str, log: str, files: tuple[str, ...], bundle: Bundle, shell: Shell, snapshot: Snapshot
) -> tuple[Bundle, Failure]:
    """For one thing that was built apart, from `files`. The bundle gains its errors."""
    diagnostics = _diagnose(log, shell, snapshot)
    bundle = _with_errors(bundle, tuple(dict.fromkeys((*bundle.port.diagnostics, *diagnostics))))
    failure = Failure(Status.FAILED, f"{name} does not build: {summarise(diagnostics, log)}", files)
    return bundle, _advised(failure, log, bundle, shell, snapshot)


def _with_errors(bundle: Bundle, diagnostics: tuple[Diagnostic, ...]) -> Bundle:
    known = {(each.file, each.code) for each in bundle.port.findings if each.blocking}
    causes = TARGETS[bundle.port.target].causes(diagnostics)
    findings = (*bundle.port.findings, *(each for each in causes if (each.file, each.code) not in known))
    return replace(bundle, port=replace(bundle.port, diagnostics=diagnostics, findings=findings))


def _failures(log: str, bundle: Bundle, provenance: Provenance, shell: Shell, snapshot: Snapshot) -> dict[str, Failure]:
    parts: dict[str, list[Failure]] = {}
    for file, messages in unbuilt.failed_targets(log).items():
        name = unbuilt.name_of(file)
        message = f"{name} does not build: {summarise(_diagnose(messages, shell, snapshot), messages)}"
        failure = Failure(Status.FAILED, message, provenance.of_target(file))
        parts.setdefault(name, []).append(_advised(failure, messages, bundle, shell, snapshot))
    return {name: joined(each) for name, each in parts.items()}


def _advised(failure: Failure, log: str, bundle: Bundle, shell: Shell, snapshot: Snapshot) -> Failure:
    """A finding in the files that failed is a better guide than the log."""
    advice = None if failure.files and _is_blocked(bundle, failure.files) else advice_for_build(log)
    known = (text for pattern, text in shell.setup.advice.items() if re.search(pattern, log))
    if shell.setup.gap and (gap := shell.setup.gap.search(log)):
        return replace(failure, status=Status.ERROR, message=f"{gap[0]}\n{failure.message}")
    return replace(failure, message="\n".join(filter(None, [failure.message, advice, *known, *snapshot.hints])))


def _is_blocked(bundle: Bundle, files: tuple[str, ...] | None) -> bool:
    return any(finding.blocking for finding in bundle.port_within(files).findings)


def _diagnose(log: str, shell: Shell, snapshot: Snapshot) -> tuple[Diagnostic, ...]:
    tree = shell.site.tree
    return diagnose(log, snapshot, tree.host, shell.site.env.locate(tree), shell.subdir)


def _left_out(bundle: Bundle, shell: Shell, snapshot: Snapshot) -> str | None:
    """Build files that look for a card or a compiler, and find none, often make the rest and exit with 0."""
    marks, binaries = shell.setup.device_marks, (*bundle.executables, *bundle.libraries)
    made = [shell.site.tree.host / path for path in binaries if not (snapshot.root / path).exists()]
    if bundle.port.kernels or not (marks and made) or any(holds(path, mark) for path in made for mark in marks):
        return None
    folder = snapshot.root / shell.subdir
    sources = (file for file in walk(folder) if file.suffix == ".cu" and _KERNEL.search(read_source(folder / file)))
    if not (source := next(sources, None)):
        return None
    return (
        f"the build left the GPU code out: {snapshot.name_of(shell.in_tree(str(source)))} has kernels, and nothing "
        "that was built uses the device. See in the log what the build files looked for, and turn their switch on"
    )
