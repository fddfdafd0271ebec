"""NVIDIA's APIs by the look of their names, and how to tell them from a project's own."""

import re
from dataclasses import dataclass

from portfarm.targets.hip.source.program import Program


@dataclass(frozen=True)
class Family:
    title: str
    names: re.Pattern[str]
    headers: re.Pattern[str] | None
    """Those that declare it. None if every CUDA file sees it."""
    library: str | None = None
    """The optional library that its port needs."""


def _family(title: str, names: str, headers: str | None, library: str | None = None) -> Family:
    return Family(title, re.compile(names), re.compile(headers) if headers else None, library)


FAMILIES = (
    _family(
        "the CUDA runtime", r"(make_)?cuda[A-Z]\w*|CUDA(_[RC]_\d\w*|(RT)?_CB)|CU(stream|event)_st|__(nv|NV)_\w+", None
    ),
    _family("CUDA's bfloat16", r"nv_bfloat16\w*", r"cuda_(bf16|fp8)\.h|cublas.*"),
    _family("CUDA's constants", r"CUDART_\w+", r"math_constants\.h|cuda_(fp16|bf16)\.h"),
    _family(
        "cuComplex",
        r"(make_)?cu(Float|Double)?Complex\w*|cuC(real|imag|add|sub|mul|div|abs|fma|onj)f?",
        r"cuComplex\.h|cu(blas|fft|sparse|solver).*",
    ),
    _family("the CUDA driver API", r"cu[A-Z]\w*|CU[a-z]\w*|CU_\w+|CUDA_\w+", r"cuda(GL|Profiler|Typedefs)?\.h"),
    _family("cuBLASLt", r"cublasLt[A-Z]\w*|CUBLASLT_\w+", r"cublasLt\.h", "blaslt"),
    _family("cuBLAS", r"cublas[A-Z]\w*|CUBLAS_\w+", r"cublas.*\.h|cusolver.*\.h", "blas"),
    _family("cuRAND", r"curand([A-Z_]\w*|4)?|CURAND_\w+", r"curand.*\.h", "rand"),
    _family("cuFFT", r"cufft[A-Z]\w*|CUFFT_\w+", r"cufft.*\.h", "fft"),
    _family("cuSPARSE", r"cusparse[A-Z]\w*|CUSPARSE_\w+", r"cusparse.*\.h|cusolverSp.*\.h", "sparse"),
    _family("cuSOLVER", r"cusolver[A-Z]\w*|CUSOLVER\w+|(gesvdj|syevj)Info_t", r"cusolver.*\.h", "solver"),
    _family("cuDNN", r"cudnn[A-Z]\w*|CUDNN_\w+", r"cudnn.*\.h", "dnn"),
    _family("NCCL", r"nccl[A-Z]\w*|NCCL_\w+", r"nccl\.h", "ccl"),
    _family("NVML", r"nvml[A-Z]\w*|NVML_\w+", r"nvml\.h", "smi"),
    _family("NVRTC", r"_?nvrtc[A-Z]\w*|NVRTC_\w+", r"nvrtc\.h", "rtc"),
    _family("cuTENSOR", r"cutensor[A-Z]\w*|CUTENSOR_\w+", r"cutensor.*\.h"),
    _family("CUB", r"(__)?CUB_\w+|CubDebug|_CubLog", r"cub/.*"),
)


_ANY_NAME = re.compile("|".join(f"(?P<_{number}>{family.names.pattern})" for number, family in enumerate(FAMILIES)))


def family_of(name: str) -> Family | None:
    found = _ANY_NAME.fullmatch(name)
    return FAMILIES[int(found.lastgroup[1:])] if found and found.lastgroup else None


def nvidia_names(program: Program) -> dict[str, Family]:
    """The names in the project that may be NVIDIA's.

    A name that the project declares is its own, unless it sees NVIDIA's header too: then the declaration overloads,
    wraps or stands in for NVIDIA's, and must be renamed with it.
    """
    found = {}
    for name in program.tree.spellings:
        family = family_of(name)
        if family and (_is_visible(program, name, family) or not program.syntax.is_declared(name)):
            found[name] = family
    return found


def _is_visible(program: Program, name: str, family: Family) -> bool:
    headers = family.headers
    return headers is None or any(program.tree.sees(file, headers) for file in program.tree.holders(name))
