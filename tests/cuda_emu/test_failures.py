"""What `cuda-emu` lacks, and what a program gets wrong, are told apart and named."""

import shutil
from pathlib import Path

from support.emulated import CudaWorkbench

SOURCES = Path(__file__).parent / "failures"


def test_each_failure_is_named_only_when_it_is_reached(rocm, cuda, tmp_path):
    shutil.copytree(SOURCES, tmp_path, dirs_exist_ok=True)
    bench = CudaWorkbench(rocm, cuda, tmp_path).build("$NVCC -arch=sm_90 -rdc=true main.cu other.cu -o main")
    line = (SOURCES / "main.cu").read_text().partition("The line of the overrun")[0].count("\n") + 1
    expected = {
        "instruction": ("gap", "the PTX instruction barrier.cluster.arrive"),
        "function": ("gap", "cudaGraphicsUnregisterResource"),
        "mask": ("fault", "mask 0xffffffff names lanes that never reach it"),
        "overrun": ("fault", "thread (8, 0, 0)", f"main.cu:{line}", "32"),
        "assert": ("fault", "Assertion `*out == 3` failed"),
    }

    assert bench.run("./main nothing").output == "42\n"
    for argument, (kind, *facts) in expected.items():
        (event,) = bench.run(f"./main {argument}").events("gap", "fault")
        assert event["event"] == kind, event
        assert all(fact in event["detail"] for fact in facts), event
