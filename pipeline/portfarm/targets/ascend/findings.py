"""What an Ascend port needs. A code keeps its meaning for ever."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from portfarm.model.findings import Diagnostic, Finding

_BY_HAND = (
    "Fill in the scaffold, operators/{name}/src/kernel.cpp of `portfarm port --to ascend`, and supply it as "
    "`ascend: {{kernels: {{{name}: FILE}}}}` or by a patch."
)
_LIBRARY = r"(?:cu(?:blas|dnn|fft|rand|sparse|solver|tensor|pti)|nccl|nvml|npp|nvjpeg|nvrtc|thrust|cub\b)"
_NAME = rf"(?P<name>(?:(?:cuda|cu|CU)[A-Z]|CU[a-z]|(?i:{_LIBRARY})|texture\b|surface\b|__managed__)\w*)"
_UNSERVED = [
    re.compile(pattern)
    for pattern in (
        rf"\W{_NAME}\W (?:was not declared|has not been declared|does not name a type|undeclared)",
        rf"(?:undeclared identifier|unknown type name|no template named|no matching function for call to) \W{_NAME}",
        r"\W(?P<name>(?:cub|cuda|nvcuda|wmma|cooperative_groups|cg)::[\w:]+)\W has not been declared",
        r"\W(?P<name>\w+)\W (?:is not a member of|in namespace) \W(?:cub|cuda|nvcuda|cooperative_groups)\b",
        r"\bcuda[A-Z]\w+\W.* has no member named \W(?P<name>\w+)",
        rf"^'?(?P<name>(?:{_LIBRARY}|cuda|nv[A-Z])[\w/.]*)'?(?:: No such file| file not found)",
    )
]


def _when_launched(finding: Finding, name: str) -> Finding:
    """The words are the runtime's."""
    return replace(finding, shown_by=f"launch_{name} refused")


def translated(name: str, file: str, line: int, kind: str) -> Finding:
    reason = f"`{name}` is translated to Ascend C, as an operator of the {kind} class"
    remedy = f"None needed, unless it refuses a launch. Then edit operators/{name}/src/kernel.cpp, and save a patch."
    return _when_launched(Finding("PF201", "A translated kernel", file, line, reason, remedy, "none", True), name)


def supplied(name: str, file: str, line: int) -> Finding:
    reason = f"`{name}` is the manifest's hand-written Ascend C"
    return Finding("PF202", "A hand-written kernel", file, line, reason, "None needed.", "none", repaired=True)


def refused(name: str, file: str, line: int, reason: str, *, launched: bool) -> Finding:
    reason = f"`{name}` is not translated{'' if launched else ', and nothing launches it'}: {reason.rstrip('.')}"
    remedy = _BY_HAND.format(name=name)
    finding = Finding("PF203", "A kernel that needs a hand port", file, line, reason, remedy, "high", blocking=launched)
    return _when_launched(finding, name)


def differs(name: str, file: str, line: int, note: str) -> Finding:
    remedy = "See that the results are close enough, or write the kernel by hand."
    return Finding("PF204", "A translation that computes differently", file, line, f"`{name}`: {note}", remedy, "low")


def unreadable(file: str, line: int, reason: str) -> Finding:
    remedy = "Keep that code from the port with `#ifndef PORTFARM_ASCEND`, or write the file's kernels by hand."
    reason = f"the translator cannot read this file's kernels: {reason}"
    finding = Finding("PF205", "CUDA that the translator cannot read", file, line, reason, remedy, "medium")
    return replace(finding, blocking=True, shown_by="no operator was made|does not build")


def unserved(file: str, line: int, name: str) -> Finding:
    remedy = "Write that part for ACL or one of CANN's libraries, in a patch."
    reason = f"`{name}` has no counterpart in an Ascend port"
    return Finding("PF206", "A call that ACL does not serve", file, line, reason, remedy, "high", blocking=True)


def lent(file: str, line: int, name: str) -> Finding:
    reason = f"a 910B cannot reach what `{name}` gives, so it is copied to the card and back around each launch"
    remedy = "The results are the same. For speed, allocate on the device and copy explicitly."
    return Finding("PF207", "Host memory that kernels use", file, line, reason, remedy, "low")


def causes(diagnostics: Sequence[Diagnostic]) -> Iterator[Finding]:
    """One for each file, as one missing name brings many errors."""
    seen = set()
    for error in diagnostics:
        name = unserved_name(error.message)
        if name and error.file not in seen:
            seen.add(error.file)
            yield unserved(error.file, error.line, name)


def unserved_name(message: str) -> str | None:
    """The part of CUDA that a compiler's error misses."""
    return next((found["name"] for pattern in _UNSERVED if (found := pattern.search(message))), None)
