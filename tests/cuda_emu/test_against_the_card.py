"""Unchanged CUDA programs print on `cuda-emu` what they printed on an NVIDIA card. See recorded/README.md."""

import math
import struct
from pathlib import Path

import pytest

from support import ptx_conformance, random_kernels
from support.command_line import portfarm
from support.emulated import CudaWorkbench
from support.sources import write_tree

HERE = Path(__file__).parent
COMPAT = HERE.parent / "compat"


@pytest.fixture
def bench(rocm, cuda, tmp_path):
    return CudaWorkbench(rocm, cuda, tmp_path)


@pytest.mark.parametrize(
    "source",
    [HERE / "programs/runtime.cu", HERE / "programs/kernels.cu", COMPAT / "programs/textures.cu"],
    ids=lambda path: path.stem,
)
def test_a_program_prints_the_same(bench, source):
    ran = bench.build_files(source, *source.parent.glob("*.h")).run("./main")
    assert ran.output.splitlines() == (source.parents[1] / f"recorded/{source.stem}.txt").read_text().splitlines()


def test_tensor_cores_and_barriers_agree(bench):
    *ours, our_sums = bench.build_files(HERE / "programs/cooperation.cu").run("./main").output.splitlines()
    *theirs, their_sums = (HERE / "recorded/cooperation.txt").read_text().splitlines()

    assert ours == theirs
    # The card truncates a sum that is not exact.
    words = zip(our_sums.split()[1:], their_sums.split()[1:], strict=True)
    assert {int(a, 16) - int(b, 16) for a, b in words} == {0, 1}


def test_each_routine_of_cublas_agrees(tmp_path):
    project = write_tree(tmp_path / "blas", {"main.cu": (HERE / "programs/routines.cu").read_text()})
    published = portfarm("run", project, "--lanes", "cuda-emu", out=tmp_path / "out")
    ours = published.text(published.result()["stdout"]).splitlines()
    theirs = (HERE / "recorded/routines.txt").read_text().splitlines()

    assert [line.split()[:2] for line in ours] == [line.split()[:2] for line in theirs], published.output
    for mine, its in zip(ours, theirs, strict=True):
        tolerance = 1e-14 if mine[0] in "DZ" else 1e-4 if mine[0] == "H" else 1e-7
        assert float(mine.split()[2]) == pytest.approx(float(its.split()[2]), rel=tolerance), mine


def test_every_form_of_ptx_agrees(bench):
    cases = ptx_conformance.all_cases()
    ptx_conformance.write_project(bench.folder, cases)
    ours = ptx_conformance.parse(
        bench.build("$NVCC -arch=compute_90 main.cu -o main").run("PORTFARM_EMU_CHECKS=none ./main").output
    )
    theirs = ptx_conformance.parse((ptx_conformance.FOLDER / "recorded.txt").read_text())
    assert [case.label for case in cases if not ptx_conformance.agree(case, ours[case.label], theirs[case.label])] == []


def is_close(function, ours, theirs):
    """Each side may be as far from the truth as the function's documented error."""
    units, absolute = random_kernels.APPROXIMATE[function]
    layout, precision = (">f", 23) if random_kernels.is_single(function) else (">d", 52)
    a, b = (struct.unpack(layout, int(word, 16).to_bytes(struct.calcsize(layout)))[0] for word in (ours, theirs))
    return math.isclose(a, b, rel_tol=2 * units * 2**-precision, abs_tol=absolute)


def test_random_kernels_agree(bench):
    (bench.folder / "main.cu").write_text(random_kernels.program(seed=9, count=40))
    ours = ptx_conformance.parse(bench.build("$NVCC -arch=compute_90 main.cu -o main").run("./main").output)
    theirs = ptx_conformance.parse((HERE / "recorded/random.txt").read_text())

    assert len(ours) == 80 + len(random_kernels.APPROXIMATE)
    for name, words in ours.items():
        if name.startswith("of_"):
            assert all(is_close(name[3:], *pair) for pair in zip(words, theirs[name], strict=True)), name
        else:
            assert words == theirs[name], name
