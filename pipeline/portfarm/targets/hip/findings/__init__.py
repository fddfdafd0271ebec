"""What reading a CUDA project says about porting it to HIP."""

from pathlib import Path

from portfarm.model.findings import Finding
from portfarm.model.project import TargetOptions
from portfarm.targets.hip.findings.build_files import build_findings
from portfarm.targets.hip.findings.catalogue import CATALOGUE
from portfarm.targets.hip.rules import Survey, survey
from portfarm.targets.hip.rules.families import FAMILIES
from portfarm.targets.hip.rules.note import Note, blocker
from portfarm.targets.hip.source.file import Token
from portfarm.targets.hip.source.program import Coverage, Program
from portfarm.targets.hip.source.tree import SourceTree

_PORTS = {
    "blas": "hipBLAS",
    "blaslt": "hipBLASLt",
    "rand": "hipRAND",
    "fft": "hipFFT",
    "sparse": "hipSPARSE",
    "solver": "hipSOLVER",
    "dnn": "MIOpen",
    "ccl": "RCCL",
    "smi": "ROCm SMI",
    "rtc": "hipRTC",
}


def assess(tree: Path, options: TargetOptions) -> tuple[Finding, ...]:
    """Needs no toolchain, and changes nothing."""
    program = Program(SourceTree(tree))
    return report(program, survey(program, options))


def libraries(tree: Path) -> tuple[str, ...]:
    """The optional libraries whose headers the CUDA sources include, under any of the build's options."""
    return tuple(_library_includes(Program(SourceTree(tree))))


def missing_library(tree: Path, library: str, toolchain: str) -> Finding:
    """For one of `libraries(tree)` that a toolchain lacks. `tree` holds the CUDA sources."""
    program = Program(SourceTree(tree))
    coverage = Coverage(program, {})
    header = max(_library_includes(program)[library], key=coverage.is_compiled)
    reason = f"{header.text} needs {_PORTS[library]}, which the toolchain {toolchain} lacks"
    return _finding(blocker(header, "PF052", reason), "PF052", coverage)


def report(program: Program, result: Survey) -> tuple[Finding, ...]:
    """One finding for each code on each line, the gravest, leaving out code that the preprocessor drops."""
    found = {(each.file, each.line, each.code): each for each in build_findings(program.tree)}
    for note in sorted(result.notes, key=lambda note: (not note.blocking, note.repaired)):
        if note.code and result.coverage.is_active(note.token, on_device=note.on_device):
            key = (note.token.file.path, note.token.line, note.code)
            if key not in found:
                found[key] = _finding(note, note.code, result.coverage)
    return tuple(found[key] for key in sorted(found))


def _finding(note: Note, code: str, coverage: Coverage) -> Finding:
    reason = note.reason.encode("latin-1").decode(errors="replace")
    blocking = note.blocking and coverage.is_compiled(note.token, on_device=note.on_device)
    if note.blocking and not blocking:
        reason += ", but the build does not use this code"
    place = note.token.file.path, note.token.line
    return CATALOGUE[code].finding(*place, reason, repaired=note.repaired, blocking=blocking)


def _library_includes(program: Program) -> dict[str, list[Token]]:
    headers = program.tree.external_includes(program.tree.files.values())
    found = {
        family.library: [header for header in headers if family.headers.fullmatch(header.text[1:-1])]
        for family in FAMILIES
        if family.library and family.headers
    }
    return {library: headers for library, headers in found.items() if headers}
