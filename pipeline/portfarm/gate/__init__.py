"""The performance gates. They run nothing themselves, and know no vendor."""

from portfarm.gate.benchmark import Sampler, run_benchmark
from portfarm.gate.resources import check_resources
from portfarm.gate.samples import sample_from_kernels, sample_from_output
from portfarm.gate.work import check_work

__all__ = ["Sampler", "check_resources", "check_work", "run_benchmark", "sample_from_kernels", "sample_from_output"]
