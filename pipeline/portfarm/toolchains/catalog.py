"""The toolchains, and the versions that they are pinned to."""

import dataclasses
import functools

from portfarm.toolchains import debian, installed, nvidia
from portfarm.toolchains.definition import SYSTEM_PATH, Library, Toolchain, VendorImage
from portfarm.toolchains.layers import Layer

LIBRARIES = ("blas", "blaslt", "rand", "fft", "sparse", "solver", "dnn", "ccl", "smi", "rtc")

# By library: the suite that has it, and its packages, as `debian.library` takes them.
# Debian's RCCL is left out: it is built for HIP 5, and a program cannot load two HIP runtimes.
_ROCM_LIBRARIES = {
    "blas": ("forky", "hipblas", "libhipblas-common-dev"),
    "blaslt": ("sid", "hipblaslt", "libhipblas-common-dev"),
    "rand": ("sid", "hiprand", "librocrand-dev", "^librocrand[0-9]+$"),
    "fft": ("sid", "hipfft"),
    "sparse": ("sid", "hipsparse"),
    "solver": ("sid", "hipsolver"),
    "dnn": ("sid", "miopen"),
    "smi": ("forky", "rocm-smi", "libdrm-dev"),
}
# Each names the libraries that it loads too, since only the extras of cuda-toolkit pin their versions.
_CUDA_EXTRAS = {
    "blas": "cublas",
    "blaslt": "cublas",
    "rand": "curand",
    "fft": "cufft,nvjitlink",
    "sparse": "cusparse,nvjitlink",
    "solver": "cusolver,cublas,cusparse,nvjitlink",
    "smi": "nvml",
    "rtc": "nvrtc",
}
_CUDA_IMAGE = "nvidia/cuda:{}-devel-ubuntu24.04"
_CMAKE = "cmake==3.31.*"


def _rocm_debian() -> Toolchain:
    base = debian.root_file_system("rocm-debian", "forky", "rocm-debian", "Building ROCm from Debian's packages")
    return Toolchain(
        "rocm-debian",
        "hipcc",
        installed.hipcc,
        {"PORTFARM_TOOLKIT": "/usr", "PATH": f"{SYSTEM_PATH}:/usr/lib/llvm-21/bin", "HIP_PLATFORM": "amd"},
        layers=[base],
        suite="forky",
        image=VendorImage("rocm-debian", {"BASE": "debian:forky"}, {"blas": "libhipblas-dev"}, last_resort=True),
        libraries={name: debian.library(base, *recipe) for name, recipe in _ROCM_LIBRARIES.items()},
        built_in=("rtc",),
    )


def _cuda(release: str, version: str, toolkit: Layer) -> Toolchain:
    major = release.partition(".")[0]
    wheels = {name: f"cuda-toolkit[{extra}]=={version}" for name, extra in _CUDA_EXTRAS.items()}
    wheels |= {"dnn": f"nvidia-cudnn-cu{major}==9.13.*", "ccl": f"nvidia-nccl-cu{major}==2.28.*"}
    extras = {name: nvidia.library(f"cuda-{release}-library", wheel) for name, wheel in wheels.items()}
    # Debian 12's C library is older than Ubuntu 24.04's, so what is built here runs there too.
    base = debian.root_file_system("debian-12", "bookworm", "cuda", "Building a Debian 12 system")
    return Toolchain(
        f"cuda-{release}",
        "nvcc",
        functools.partial(installed.nvcc, release),
        {
            "PORTFARM_TOOLKIT": "/usr/local/cuda",
            "PATH": f"/usr/local/cuda/bin:{SYSTEM_PATH}",
            "LD_LIBRARY_PATH": "/usr/local/nvidia/lib64:/usr/local/cuda/lib64",
        },
        layers=[base, toolkit],
        suite="bookworm",
        image=VendorImage("cuda", {"BASE": _CUDA_IMAGE.format(version)}, {"dnn": f"libcudnn9-dev-cuda-{major}"}),
        libraries={name: Library(layer, layer) for name, layer in extras.items()},
    )


def _cuda_12() -> Toolchain:
    # NVIDIA's wheels of CUDA 12 hold no nvcc.
    parts = "nvcc-impl cudart-dev cccl cupti-dev nvtx-dev driver-dev cuobjdump cuxxfilt profiler-api"
    conda = ["cuda-version=12.9", *(f"cuda-{part}" for part in parts.split())]
    return _cuda("12.9", "12.9.1", nvidia.toolkit("12.9", wheels=[_CMAKE], packages=conda))


def _cuda_13() -> Toolchain:
    # A later 13.x would need a driver newer than 580.
    parts = "nvcc,nvvm,crt,cudart,culibos,cccl,cupti,nvtx,cuxxfilt,profiler"
    wheels = [f"cuda-toolkit[{parts}]==13.0.2", _CMAKE]
    conda = ["cuda-version=13.0", "cuda-driver-dev", "cuda-cuobjdump"]
    return _cuda("13", "13.0.2", nvidia.toolkit("13", wheels=wheels, packages=conda))


def _hip_nvidia() -> Toolchain:
    # Debian's later HIP packages leave out nvidia_detail, and these headers do not compile under CUDA 13.
    headers = debian.headers("trixie", "libamdhip64-dev", "hip")
    return dataclasses.replace(_cuda_12(), name="hip-nvidia", headers={"PORTFARM_HIP_INCLUDE": headers})


def _rocm() -> Toolchain:
    path = f"/opt/rocm/bin:{SYSTEM_PATH}:/opt/rocm/llvm/bin"
    env = {"PORTFARM_TOOLKIT": "/opt/rocm", "PATH": path, "HIP_PLATFORM": "amd", "LD_LIBRARY_PATH": "/opt/rocm/lib"}
    # hipify-clang parses with CUDA's headers, and accepts none later than these.
    image = VendorImage("rocm", {"BASE": "rocm/dev-ubuntu-24.04:7.2.4-complete", "CUDA": _CUDA_IMAGE.format("12.9.1")})
    return Toolchain("rocm", "hipcc", installed.hipcc, env, image=image, built_in=LIBRARIES)


def _cann() -> Toolchain:
    image = VendorImage("cann", {"BASE": "ascendai/cann:9.0.0-910b-ubuntu22.04-py3.11"})
    return Toolchain("cann", "bisheng", installed.cann, {}, image=image, setup="/etc/portfarm/setup.sh")


TOOLCHAINS = {each.name: each for each in (_rocm_debian(), _rocm(), _cuda_12(), _cuda_13(), _hip_nvidia(), _cann())}
