"""What to link for each optional library, where a project has no build file to say."""

from collections.abc import Iterable

_LINK_NAMES = {
    "blas": "cublas",
    "blaslt": "cublasLt",
    "ccl": "nccl",
    "dnn": "cudnn",
    "fft": "cufft",
    "rand": "curand",
    "rtc": "nvrtc",
    "smi": "nvidia-ml",
    "solver": "cusolver",
    "sparse": "cusparse",
}


def link_names(libraries: Iterable[str]) -> tuple[str, ...]:
    return tuple(_LINK_NAMES[library] for library in libraries)


def other_link_names(libraries: Iterable[str]) -> tuple[str, ...]:
    return link_names(sorted(_LINK_NAMES.keys() - set(libraries)))
