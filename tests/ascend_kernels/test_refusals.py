"""What has no translation is refused, with its line and the reason."""

import pytest

from portfarm.targets.ascend.translate import Refusal, Unreadable
from support.translated import translations

LOOP = "for (int k = 0; k < n; ++k)"
FAULTS = {
    "y[i] = x[ids[i]];": "each element would need a scalar access",
    "atomicAdd(y + ids[i], x[i]);": "each element would need a scalar access",
    "y[i] = y[i + 1];": "it reads elements of y that another thread",
    "y[0] = x[i];": "several threads or iterations store to one element of y",
    f"float s = 0; {LOOP} y[i * n + k] = s += x[i * n + k];": "carries a value from one iteration to the next",
    f"{LOOP} y[i * n + k + 1] = y[i * n + k] * 2;": "carries a value from one iteration to the next",
    f"float s = 1; {LOOP} s = s * 0.5f + x[k]; y[i] = s;": "carries a value from one iteration to the next",
    f"float s = 0; {LOOP} {{ if (x[k] < 0) break; s += x[k]; }} y[i] = s;": "does not run on a counter",
    "y[i] = x[i] + __shfl_down_sync(~0u, x[i], 1);": "not a sum, a maximum or a minimum",
    "float v = x[i]; for (int s = 8; s; s /= 2) v += __shfl_xor_sync(~0u, v, 3); y[i] = v;": "not a sum, a maximum",
    "y[atomicAdd(ids, 1)] = 1;": "it uses the value that atomicAdd returns",
    "atomicExch(y, x[i]);": "it calls atomicExch",
    "ids[i] = __ballot_sync(~0u, x[i] > 0);": "__ballot_sync",
    'printf("%f", x[i]);': "printf",
    "((double*)y)[i] = 1;": "it stores double",
    "((long*)y)[i] = ids[i] * 3l;": "nothing of 64 bits",
    "y[i] = (long)ids[i] * ids[i + 1] >> 20;": "nothing of 64 bits",
    f"long s = 0; {LOOP} s += ids[i * n + k]; y[i] = s;": "nothing of 64 bits",
    "atomicMax((int*)y, __float_as_int(x[i]));": "the bits of a float that may have either sign",
    "y[i] = (unsigned)ids[i];": "unsigned",
    "ids[i] = __float_as_int(x[i]) >> 23;": "the bits of a float",
    "y[i] = table[i];": "__constant__",
}
HEAD = "#include <cstdio>\n__constant__ float table[64];\n"


@pytest.fixture(scope="module")
def outcomes(rocm, tmp_path_factory):
    start = "(float* y, const float* x, int* ids, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x;"
    kernels = "".join(f"__global__ void k{at}{start}\n{body}\n}}\n" for at, body in enumerate(FAULTS))
    launches = "".join(f"k{at}<<<9, 32>>>(0, 0, 0, 0);" for at in range(len(FAULTS)))
    return translations(rocm, tmp_path_factory.mktemp("refusals"), f"{HEAD}{kernels}void all() {{ {launches} }}")


@pytest.mark.parametrize(("at", "reason"), list(enumerate(FAULTS.values())))
def test_a_refusal_has_the_line_and_the_reason(outcomes, at, reason):
    outcome = outcomes[f"k{at}"]
    assert isinstance(outcome, Refusal)
    assert reason in outcome.reason
    assert (outcome.file, outcome.line) == ("kernels.cu", 4 + 3 * at)


def test_a_file_that_does_not_compile_names_its_error(rocm, tmp_path):
    with pytest.raises(Unreadable, match=r"kernels\.cu:2: .*undeclared identifier 'nothing'"):
        translations(rocm, tmp_path, "__global__ void k(float* y) {\n*y = nothing; }")


def test_arithmetic_in_double_is_noted(rocm, tmp_path):
    outcome = translations(rocm, tmp_path, "__global__ void k(float* y) {\ny[threadIdx.x] *= 0.1; }")["k"]
    assert outcome.notes == ("the 910B has no double, so what kernels.cu:2 computes in double is computed in float",)
