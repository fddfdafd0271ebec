"""What an assessment says of a program's use of the libraries."""

import pytest

from portfarm.model.project import TargetOptions
from portfarm.targets.hip import libraries
from portfarm.targets.hip.compat import INCLUDE_DIR
from portfarm.targets.hip.findings import assess
from support.sources import write_tree


def unrepaired(tmp_path, header, statement):
    tree = write_tree(tmp_path, f"#include <{header}>\nint main() {{ {statement}; }}\n")
    return [(each.code, each.blocking) for each in assess(tree, TargetOptions()) if not each.repaired]


@pytest.mark.parametrize(
    ("header", "statement", "code", "blocking"),
    [
        ("cudnn.h", "cudnnRNNForward()", "PF039", True),
        ("cudnn_frontend.h", "", "PF039", True),
        ("nvml.h", "nvmlDeviceSetPersistenceMode()", "PF040", True),
        ("cusparse.h", "cusparseScsr2gebsr_bufferSize()", "PF040", True),
        ("cusolverMg.h", "", "PF051", True),
        ("cudnn.h", "f(CUDNN_CONVOLUTION)", "PF039", False),
        ("nvml.h", "nvmlDeviceGetSamples()", "PF040", False),
        ("cublasLt.h", "f(CUDA_R_8F_E4M3)", "PF025", False),
        ("cublasLt.h", "f((cublasLtHandle_t)handle)", "PF040", False),
        ("cublas_v2.h", "f((cublasOperation_t)1)", "PF040", False),
        ("cublas_v2.h", "f(static_cast<cublasFillMode_t>(upper))", "PF040", False),
        ("cublas_v2.h", "return cublasSideMode_t(0)", "PF040", False),
        ("curand_kernel.h", "curandStateMRG32k3a state", "PF018", False),
        ("curand.h", "curandCreateGenerator(&g, CURAND_RNG_PSEUDO_MTGP32)", "PF018", False),
    ],
)
def test_what_has_no_exact_port_is_named(tmp_path, header, statement, code, blocking):
    assert unrepaired(tmp_path, header, statement) == [(code, blocking)]


@pytest.mark.parametrize(
    ("header", "statement"),
    [
        ("cudnn.h", "cudnnConvolutionForward(CUDNN_CROSS_CORRELATION)"),
        ("cudnn.h", "switch (type) { case CUDNN_DATA_DOUBLE: break; }"),
        ("nvml.h", "nvmlInit()"),
        ("curand_kernel.h", "curand_init(1, 2, 3, &state)"),
        ("cublas_v2.h", "cublasOperation_t op = CUBLAS_OP_N; f(sizeof(cublasOperation_t))"),
        ("cublas_v2.h", "std::vector<cublasOperation_t> all; void f(cublasOperation_t)"),
        ("stdio.h", "int cudnnOwn = 1, CUDNN_CONVOLUTION = cudnnOwn"),
    ],
)
def test_what_is_ported_is_not_reported(tmp_path, header, statement):
    assert unrepaired(tmp_path, header, statement) == []


def test_every_header_in_the_folder_stands_in_for_one_of_cudas():
    theirs = """cublas_v2.h cublasLt.h cub/cub.cuh cudnn.h cufftXt.h curand.h curand_mtgp32_host.h curand_kernel.h
        cublas.h cusolverDn.h cusolverSp.h cusparse.h nccl.h nvml.h"""
    ours = {f"{libraries.FOLDER}/{path.name}" for path in (INCLUDE_DIR / libraries.FOLDER).glob("*.h")}
    assert {libraries.stand_in(name).header for name in theirs.split()} == ours - {f"{libraries.FOLDER}/platform.h"}


def test_only_names_that_the_headers_define_keep_their_spelling():
    renames = {name: "hip" + name[2:] for name in ("cublasSgemm", "cublasGemmEx", "cudnnRNNForward", "curand")}
    assert libraries.usable(renames).keys() == {"cublasSgemm", "curand"}
