"""The model of Ascend C computes what the chip's documents say, faults on no correct kernel, and counts its work."""

import re

import pytest

from support.ascend import PROGRAMS, AscendWorkbench


@pytest.fixture(scope="module")
def ran(rocm, tmp_path_factory):
    files = {path.name: path.read_text() for path in PROGRAMS.iterdir()}
    return AscendWorkbench(rocm, tmp_path_factory.mktemp("values"), files).compile("values.asc").run("./main")


def test_correct_kernels_give_their_values_and_no_fault(ran):
    checks = re.findall(r"^(?:GIVES|  EXPECT)\((?!count)", (PROGRAMS / "values.asc").read_text(), re.MULTILINE)
    assert ran.output.splitlines() == ["checked"] * len(checks)
    assert not ran.events("fault", "gap", "warning", "launch_error")


def test_the_work_of_a_kernel_is_counted(ran):
    work = ran.work["tiled"]
    assert (work["launches"], work["cores"], work["bytes_read"], work["bytes_written"]) == (1, 3, 16004, 16004)
    assert (work["vector_instructions"], work["vector_operations"], work["scalar_accesses"]) == (16, 64, 0)
    assert work["load"] / work["capacity"] == pytest.approx(16 / 18, abs=0.04)
    assert ran.work["_Z7doubledPKfPf"]["scalar_accesses"] == 128
