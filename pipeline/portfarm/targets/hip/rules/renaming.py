"""Splices in hipify's names, and reports the ones that HIP lacks."""

import re
from collections.abc import Iterator, Mapping

from portfarm.targets.hip.libraries import has_no_twin, supplied
from portfarm.targets.hip.rules.families import Family, nvidia_names
from portfarm.targets.hip.rules.guards import GUARD_MACROS
from portfarm.targets.hip.rules.note import Note, blocker, replace, warning
from portfarm.targets.hip.rules.provisions import PROVIDED
from portfarm.targets.hip.source.file import Directive, Token
from portfarm.targets.hip.source.program import Program

_KNOWN_GAPS = re.compile(
    r"cuda(Graph(Conditional\w+|CondType\w+|NodeTypeConditional|SetConditional)|(Graphics)?(EGL|Egl|VDPAU|D3D)\w+"
    r"|(GridDependencySynchronize|TriggerProgrammaticLaunchCompletion|OccupancyMax\w*Cluster\w*)"
    r"|LaunchAttribute(Cluster|Programmatic)\w+|CtxResetPersistingL2Cache|Stream(TailLaunch|FireAndForget))"
    r"|cu(TensorMap|Multicast|GreenCtx|Checkpoint)\w+|CUtensorMap\w*|cublasXt\w+"
)
"""What an assessment, which does not run hipify, knows to have no HIP form."""
_MAY_BE_ABSENT = re.compile(r"CUDA_(?!ERROR_|[RC]_\d)\w+|CU[a-z]+[A-Z_]\w*|CUB_\w+|nccl\w+|NCCL_\w+")
"""Names that are more often a project's or another library's than NVIDIA's, or that HIP spells the same."""
_MISSED = {
    "CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED": "hipDeviceAttributeVirtualMemoryManagementSupported",
    "cudaCreateChannelDescHalf": "hipCreateChannelDescHalf",
    "cudaCreateChannelDescHalf1": "hipCreateChannelDescHalf1",
    "cudaCreateChannelDescHalf2": "hipCreateChannelDescHalf2",
    "cudaCreateChannelDescHalf4": "hipCreateChannelDescHalf4",
    "cudaDevAttrMaxBlocksPerMultiprocessor": "hipDeviceAttributeMaxBlocksPerMultiProcessor",
    "cudaDevAttrMemoryPoolSupportedHandleTypes": "hipDeviceAttributeMemoryPoolSupportedHandleTypes",
    "cudaEventWaitDefault": "0u",
    "cudaGraphicsMapFlagsNone": "hipGraphicsRegisterFlagsNone",
    "cudaGraphicsMapFlagsReadOnly": "hipGraphicsRegisterFlagsReadOnly",
    "cudaGraphicsMapFlagsWriteDiscard": "hipGraphicsRegisterFlagsWriteDiscard",
    "cudaMemoryTypeUnregistered": "hipMemoryTypeUnregistered",
    "cudaPeerAccessDefault": "0u",
    "cudaStreamGetDevice": "hipStreamGetDevice",
}
"""What HIP has, and hipify leaves or misspells."""


def vocabulary(program: Program) -> set[str]:
    """The names to ask hipify about."""
    pasted = {name for _, names in _pastes(program) for name in names}
    return (nvidia_names(program).keys() - GUARD_MACROS) | pasted


def rename(program: Program, renames: Mapping[str, str]) -> Iterator[Note]:
    renames = {**renames, **_MISSED}
    for name in sorted(nvidia_names(program).keys() & renames.keys()):
        for token in program.tree.find(name):
            if _is_duplicate_case(token, renames):
                yield _drop_case(token, f"`{name}` and an earlier case have one HIP form; its label is dropped")
            else:
                yield Note(token, edits=(replace(token, renames[name]),))


def gaps(program: Program, renames: Mapping[str, str] | None) -> Iterator[Note]:
    for name, family in sorted(nvidia_names(program).items()):
        if name in PROVIDED or name in supplied() or name in _MISSED or name in GUARD_MACROS or name in (renames or ()):
            continue
        missing = _KNOWN_GAPS.fullmatch(name) if renames is None else not _MAY_BE_ABSENT.fullmatch(name)
        if (
            (missing or has_no_twin(name))
            and name not in program.tree.build_words
            and not program.syntax.is_declared(name)
        ):
            yield from _gap(program, name, family)


def _gap(program: Program, name: str, family: Family) -> Iterator[Note]:
    reported = set()
    for token in program.tree.find(name):
        directive = token.directive
        if token.is_member or token.qualifier or "##" in (token.next.text, token.previous.text):
            continue
        if directive and (directive.name != "define" or name in (directive.parameters or ())):
            continue
        if token.previous.text == "case" and token.next.text == ":":
            yield _drop_case(token, f"HIP never returns `{name}`; its case label is dropped")
        elif (place := (token.file, program.conditionals[token.file].branch_at(token.start))) not in reported:
            reported.add(place)
            code = {None: "PF051", "dnn": "PF039"}.get(family.library, "PF040")
            yield blocker(token, code, f"`{name}` of {family.title} has no HIP form")


def _drop_case(token: Token, reason: str) -> Note:
    return Note(token, "PF040", reason, (replace(token.previous.through(token.next), f"/* case {token.text}: */;"),))


def _is_duplicate_case(token: Token, renames: Mapping[str, str]) -> bool:
    if token.previous.text != "case" or token.next.text != ":":
        return False
    earlier = token.previous.previous
    while earlier and earlier.text != "{":
        is_other_case = earlier.previous.text == "case" and earlier.text != token.text
        if is_other_case and renames.get(earlier.text) == renames[token.text]:
            return True
        earlier = (earlier.partner if earlier.text == "}" else earlier).previous
    return False


def pasted_names(program: Program, renames: Mapping[str, str] | None) -> Iterator[Note]:
    """`cuda##name`, where hipify sees no name to rename."""
    for prefix, names in _pastes(program):
        if not names or all(program.syntax.is_declared(name) for name in names):
            continue
        spelling = ("HIP" if prefix.text[0] == "C" else "hip") + re.sub(r"^(cuda|CUDA|cu|CU)", "", prefix.text)
        regular = {name: spelling + name.removeprefix(prefix.text) for name in names}
        if renames is None or all(renames.get(name) == regular[name] for name in names):
            reason = f"names pasted from `{prefix.text}` are pasted from `{spelling}`"
            yield Note(prefix, "PF031", reason, (replace(prefix, spelling),))
        elif irregular := sorted(name for name in names if name in renames):
            yield warning(prefix, "PF031", f"no one prefix gives the HIP form of `{irregular[0]}` and its fellows")


def _pastes(program: Program) -> Iterator[tuple[Token, set[str]]]:
    """Each API prefix that a macro pastes onto, with the names that the macro's uses make of it."""
    for paste in program.tree.find("##"):
        prefix, macro = paste.previous, paste.directive
        if macro is None or prefix.previous.text == "##" or prefix.text in (macro.parameters or ()):
            continue
        if re.match(r"cuda|CUDA|(cu|CU)($|[A-Z_]|(?i:blas|rand|fft|sparse|solver))", prefix.text):
            parts = [prefix]
            while parts[-1].next.text == "##":
                parts.append(parts[-1].next.next)
            yield prefix, set(_spellings(program, macro, [part.text for part in parts], 4))


def _spellings(program: Program, macro: Directive, parts: list[str], depth: int) -> Iterator[str]:
    for use in program.uses(macro.subject):
        arguments = dict(zip(macro.parameters or (), ("".join(each.texts) for each in use.arguments), strict=False))
        filled = [arguments.get(part, part) for part in parts]
        outer = use.directive
        if outer and outer.name == "define" and depth and set(filled) & set(outer.parameters or ()):
            yield from _spellings(program, outer, filled, depth - 1)
        elif re.fullmatch(r"[A-Za-z0-9_]+", name := "".join(filled)) and (arguments or not macro.parameters):
            yield name
