"""tests/cases, unedited and with no manifest, against what each gave on a real GPU."""

import re
import shutil

import pytest

from support.command_line import CASES, portfarm

MATCHING = [
    *("arch-guard", "ballot-compact", "cmake-library", "fast-math", "fp8-range"),
    *("mhc-post", "nvcc-dialect", "ptx-bits", "ragged-rows", "warp-sum"),
]


@pytest.mark.parametrize("name", MATCHING)
def test_the_port_matches(tmp_path, name):
    published = portfarm("run", CASES / name, "--lanes", "hip-emu", "--strict", out=tmp_path)
    result = published.result(project=name)
    assert (published.code, result["status"], result["baseline"]["kind"]) == (0, "passed", "recorded"), published.output
    assert published.text(result["stdout"]) == (CASES / name / "expected.txt").read_text()


def test_too_much_shared_memory_is_refused_by_name(tmp_path):
    published = portfarm("run", CASES / "big-shared", "--lanes", "hip-emu", out=tmp_path)
    result = published.result()
    assert (published.code, result["status"]) == (1, "blocked")
    assert all(fact in result["message"].replace(",", "") for fact in ("reverse", "98304", "65536"))


def test_an_overrun_names_the_line_the_thread_and_the_buffer(tmp_path):
    published = portfarm("run", CASES / "overrun", "--lanes", "hip-emu", out=tmp_path)
    assert (published.code, published.result()["status"]) == (1, "failed")
    found = "out of bounds: in block (7, 0, 0), thread (104, 0, 0) at main.cu:5 writes 4 bytes at offset 4000"
    assert f"fill(float*): {found} of a buffer of 4000 bytes" in published.result()["message"]


def test_a_race_names_both_original_lines_unless_its_check_is_off(tmp_path):
    project = shutil.copytree(CASES / "missing-barrier", tmp_path / "p")
    (project / "p.patch").write_text("--- a/main.cu\n+++ b/main.cu\n@@ -3 +3,3 @@\n #include <cstdio>\n+\n+\n")
    (project / "portfarm.yaml").write_text("patches: {hip: [p.patch]}\nchecks: no-races")
    assert portfarm("build", project, "--lanes", "hip-emu", out=tmp_path / "built").code == 0
    assert portfarm("test", tmp_path / "built", out=tmp_path / "off").statuses() == {"main": "unverified"}
    result = portfarm("test", tmp_path / "built", "--checks", "default", out=tmp_path / "on").result()
    assert result["status"] == "failed"
    assert result["reproduce"].endswith("--case=main --checks bounds,races,barriers,copies")
    assert re.search(r"shift.*: race on shared memory: .* main.cu:8 reads .* main.cu:7 writes", result["message"])


def test_a_guard_that_empties_a_kernel_is_never_passed(tmp_path):
    """As hipify alone leaves it: the kernel launches, does nothing, and the program exits 0."""
    project = shutil.copytree(CASES / "arch-guard", tmp_path / "p")
    guard = "   if (i < n) atomicAdd(&bins[x[i] % 4], 0.5);"
    (project / "p.patch").write_text(f"--- a/main.cu\n+++ b/main.cu\n@@ -8 +8,3 @@\n+#if 0\n{guard}\n+#endif\n")
    (project / "portfarm.yaml").write_text("patches: {hip: [p.patch]}")
    assert portfarm("run", project, "--lanes", "hip-emu", out=tmp_path / "out").statuses() == {"main": "failed"}


def test_a_cublas_program_builds_and_links_against_hipblas(tmp_path):
    published = portfarm("build", CASES / "cublas-gemm", "--lanes", "hip-gpu", out=tmp_path)
    assert published.code == 0, published.output
    assert "hipblasSgemm" in published.text(published.record["ports"][0]["diff"])
