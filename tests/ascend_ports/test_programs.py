"""Whole CUDA programs, converted, built by their own build files, and run on the model."""

from pathlib import Path

import pytest

from support.command_line import CASES, portfarm

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    projects = (CASES / "mhc-post", CASES / "cublas-gemm", PROGRAMS / "styles", PROGRAMS / "library")
    return portfarm("run", *projects, "--lanes", "ascend-emu", "--no-cache", out=tmp_path_factory.mktemp("out"))


def printed(run, case):
    result = run.result(case=case)
    assert (result["status"], result["exit_code"]) == ("unverified", 0), result["message"]  # It has no baseline.
    return run.text(result["stdout"]).splitlines()


def test_a_program_with_no_manifest_gives_the_cards_answer(run):
    result = run.result(project="mhc-post")
    assert (result["status"], result["kernels_launched"]) == ("passed", ["mhc_post_kernel"]), result["message"]
    assert run.text(result["stdout"]) == (CASES / "mhc-post/expected.txt").read_text()


@pytest.mark.parametrize(("program", "factor"), [("twice", 2), ("thrice", 3)])
def test_each_launch_reaches_its_own_operator(run, program, factor):
    values = {"fill": 9, "overload": 81, "default": 81.5, "macro": -81.5, "template": -73.5}
    values |= {"other file": -73.5 * factor + 1, "lambda": 2 * (-73.5 * factor + 1)}
    source = (PROGRAMS / "styles/src/main.cu").read_text()
    line = source.count("\n", 0, source.index("__LINE__")) + 1
    assert printed(run, program) == [*(f"{name} {value:.1f}" for name, value in values.items()), f"line {line}"]


def test_the_runtime_keeps_cudas_promises(run):
    lines = printed(run, "runtime")
    assert len(lines) == (PROGRAMS / "styles/src/runtime.cu").read_text().count("  EXPECT(")
    assert [line for line in lines if not line.startswith("holds: ")] == []


def test_a_shared_library_is_translated_with_what_cmake_defines(run):
    assert printed(run, "shift") == ["40 67"]


def test_a_library_call_is_blocked_at_its_line(run):
    result = run.result(project="cublas-gemm")
    assert result["status"] == "blocked"
    assert "PF206 main.cu:16: `CUBLAS_OP_N` has no counterpart" in result["message"]
