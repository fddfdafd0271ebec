"""Things that are found and explained, and that no rewrite can put right."""

import re
from collections.abc import Iterable, Iterator

from portfarm.targets.hip.rules.note import Note, blocker, warning
from portfarm.targets.hip.rules.provisions import PROVIDED
from portfarm.targets.hip.source.file import Token
from portfarm.targets.hip.source.program import Program

_MODULE_LOADERS = re.compile(r"cu(Module|Library)Load\w*|cuLinkAdd(Data|File)")
_MAKES_MODULES = re.compile(r"(?<![\w.])--?(ptx|cubin|fatbin)\b|(?i:\b(cuda_)?(compile_)?(ptx|cubin|fatbin)(_comp|\())")
_OTHER_GENERATORS = re.compile(
    r"CURAND_RNG_(PSEUDO_(MRG32K3A|MTGP32|MT19937)|QUASI_SCRAMBLED_\w+)|CURAND_ORDERING_PSEUDO_(SEEDED|DYNAMIC)"
    r"|curandState(MRG32k3a|Mtgp32|ScrambledSobol\d\d)(_t)?|curand(GeneratePoisson|_poisson4?|_discrete4?)"
)
_NVIDIA_ONLY = re.compile(
    r"__(pipeline|mbarrier|cvta|cluster|[hidb]mma|nv_atomic|vi(add|b)?m(ax|in)3?)_\w+|__cluster[A-Z]\w+"
    r"|__is(Global|Shared|Local|Constant|GridConstant)|this_cluster|cluster_group"
)
_TEXTURE_UNIT = re.compile(
    r"tex([123]D|Cubemap)(Layered)?(Lod|Grad)?|surfCubemap(Layered)?(read|write)"
    r"|cudaMallocMipmappedArray|cudaBindTexture\w*"
)
_SYSTEM_ATOMICS = ("atomicAdd_system", "atomicMin_system", "atomicMax_system")
_CALLBACK_TAKERS = ("cudaLaunchHostFunc", "cudaStreamAddCallback")
_RUNTIME_CALL = re.compile(r"cuda(?!GetError)[A-Z]\w*")
_COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")


def tensor_cores(program: Program) -> Iterator[Note]:
    uses = [token for token in program.tree.find("wmma") if token.next.text == "::"]
    opened = {token.file for token in program.tree.find("wmma") if token.statement_start.text == "using"}
    uses += [token for file in opened for token in file.find("fragment", "mma_sync", "load_matrix_sync")]
    if not any(token.next.text == "{" for token in program.tree.find("wmma")):
        for token in _first_in_each_place(program, uses):
            yield blocker(token, "PF024", "WMMA programs NVIDIA's tensor cores", on_device=_in_function(program, token))


def missing_intrinsics(program: Program) -> Iterator[Note]:
    tokens = [token for token in program.tree.find_matching(_NVIDIA_ONLY) if token.text not in PROVIDED]
    for token in _first_in_each_place(program, (each for each in tokens if not program.syntax.is_declared(each.text))):
        code = "PF024" if "mma_" in token.text else "PF038"
        yield blocker(token, code, f"`{token.text}` has no form on AMD's cards", on_device=True)


def textures(program: Program) -> Iterator[Note]:
    calls = [each for each in program.tree.find_matching(_TEXTURE_UNIT) if each.next.text in ("(", "<")]
    for call in _first_in_each_place(program, (each for each in calls if each.text not in PROVIDED)):
        if not program.syntax.is_declared(call.text) and not call.is_member:
            yield blocker(call, "PF034", f"`{call.text}` needs texture units, which an MI300X lacks")


def _in_function(program: Program, token: Token) -> bool:
    return program.syntax.function_at(token) is not None


def _first_in_each_place(program: Program, tokens: Iterable[Token]) -> Iterable[Token]:
    """One for each function or macro, in each branch of its conditionals."""
    found: dict[object, Token] = {}
    for token in tokens:
        branch = program.conditionals[token.file].branch_at(token.start)
        found.setdefault((token.file, token.directive or program.syntax.function_at(token), branch), token)
    return found.values()


def launch_hazards(program: Program) -> Iterator[Note]:
    for launch in program.launches:
        kernel = launch.kernel
        caller = program.syntax.function_at(kernel)
        if caller and caller.on_device and "__host__" not in caller.qualifiers and not kernel.directive:
            reason = f"`{caller.name.text}` launches `{kernel.text}` from the device, which HIP cannot do"
            yield blocker(kernel, "PF053", reason, on_device=True)
        blocks, threads, *_ = *map(program.constants.value, launch.configuration[:2]), None, None
        if blocks and threads and blocks * threads >= 1 << 32:
            reason = f"`{kernel.text}` is launched with {blocks * threads:,} threads; HIP allows fewer than 2^32"
            yield blocker(kernel, "PF042", reason)


def run_time_compilation(program: Program) -> Iterator[Note]:
    compilations = list(program.tree.find("nvrtcCompileProgram"))
    from_source = compilations or _MAKES_MODULES.search(program.tree.build_text)
    for call in program.tree.find_matching(_MODULE_LOADERS):
        if not call.arguments or program.syntax.declares(call):
            continue
        if from_source and call.text.startswith("cuModule"):
            yield warning(
                call, "PF048", f"`{call.text}` loads only what the port compiles, which is not text as PTX is"
            )
        else:
            yield blocker(call, "PF048", f"`{call.text}` handles PTX or a cubin, which an AMD card cannot load")
    for call in compilations:
        yield warning(call, "PF048", "source that is compiled at run time is not converted")


def random_numbers(program: Program) -> Iterator[Note]:
    uses = [token for token in program.tree.find_matching(_OTHER_GENERATORS) if token.previous.text != "case"]
    uses += [call for call in program.tree.find("curandCreateGenerator") if call.file.path.endswith(".c")]
    for token in _first_in_each_place(program, uses):
        yield warning(
            token, "PF018", f"with `{token.text}`, hipRAND gives other numbers than cuRAND from the same seed"
        )


def wavefront_macro(program: Program) -> Iterator[Note]:
    for token in program.tree.find("__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"):
        yield warning(token, "PF044", f"newer ROCm releases do not define `{token.text}`")


def callbacks(program: Program) -> Iterator[Note]:
    names = {argument.last.text for call in program.tree.find(*_CALLBACK_TAKERS) for argument in call.arguments[1:2]}
    for name in program.tree.find(*sorted(names)):
        function = program.syntax.function_at(name)
        if function and function.name == name:
            for call in function.body:
                if (
                    _RUNTIME_CALL.fullmatch(call.text)
                    and call.next.text == "("
                    and call.text not in program.tree.macros
                ):
                    yield warning(call, "PF046", f"the callback `{name.text}` calls `{call.text}`, which may deadlock")


def host_visible_atomics(program: Program) -> Iterator[Note]:
    for call in _first_in_each_place(program, program.tree.find(*_SYSTEM_ATOMICS)):
        yield warning(call, "PF047", f"`{call.text}` on memory that the host shares may be dropped over PCIe")


def capability_checks(program: Program) -> Iterator[Note]:
    """For a port in which some code for new NVIDIA cards is left out."""
    for token in program.tree.find("major"):
        if token.is_member and token.next.text in _COMPARISONS:
            reason = "an MI300X reports compute capability 9, so this may choose code that has no port"
            yield warning(token, "PF027", reason)
