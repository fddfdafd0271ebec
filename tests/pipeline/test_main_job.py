"""The bundled projects against their recorded baselines, from an installed Portfarm outside the checkout."""

import os
import shutil
import site
import subprocess
import sys
import venv

import pytest
from junitparser import Failure, JUnitXml

from support.command_line import PROJECTS, REPOSITORY, Published, commit_all, portfarm


def install(folder, requirement):
    """A new environment with `requirement` in it. Portfarm's dependencies are borrowed, which saves a download."""
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, requirement], check=True)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "bin/portfarm"


def run_installed(program, folder, *args):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GITHUB_"))}
    done = subprocess.run([program, "run", *args], cwd=folder, env=env, capture_output=True, text=True, check=False)
    published = Published(done.returncode, done.stdout + done.stderr, folder / "reports")
    assert published.code == 0, published.output
    assert f"rootdir: {program.parents[1]}" in published.text("portfarm-files/pytest.log")
    return published


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    for name in ("pipeline", "images", "suites"):
        shutil.copytree(REPOSITORY / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    return folder


def test_the_wheel_runs_the_main_job(tmp_path, checkout):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, checkout], check=True)
    program = install(tmp_path / "env", next(tmp_path.glob("*.whl")))
    shutil.rmtree(checkout)
    projects = shutil.copytree(PROJECTS, tmp_path / "else where/projects")
    shutil.rmtree(projects / "operators")  # tests/operators/test_library.py runs it.
    published = run_installed(program, tmp_path / "else where", "--strict", "--lanes", "hip-emu", "-j2")
    assert {result["project"] for result in published.results} == {
        file.parent.name for file in projects.glob("*/*.yaml")
    }
    assert {(each["status"], each["baseline"]["kind"], each["emulated"]) for each in published.results} == {
        ("passed", "recorded", True)
    }
    for port in published.record["ports"]:
        results = [result for result in published.results if result["project"] == port["project"]]
        assert {name for each in results for name in each["kernels_launched"]} == {k["name"] for k in port["kernels"]}


def test_an_install_from_a_git_url_runs_a_project(tmp_path, checkout):
    commit_all(checkout)
    program = install(tmp_path / "env", f"git+{checkout.as_uri()}")
    shutil.copytree(PROJECTS / "heat-stencil", tmp_path / "work/projects/heat-stencil")
    assert set(run_installed(program, tmp_path / "work").statuses(lane="hip-emu").values()) == {"passed"}


def test_a_planted_wrong_index_turns_every_view_red(tmp_path):
    project = shutil.copytree(PROJECTS / "transformer-ops", tmp_path / "p")
    right = "    for (int col = lane; col < cols; col += WARP_SIZE) out[col] = expf(logits[col] - largest) * scale;"
    wrong = right.replace("logits[col]", "logits[col == 77 ? 78 : col]")
    header = "--- a/include/softmax.cuh\n+++ b/include/softmax.cuh\n@@ -25 +25 @@"
    (project / "wrong.patch").write_text(f"{header}\n-{right}\n+{wrong}\n")
    with (project / "portfarm.yaml").open("a") as manifest:
        manifest.write("patches: {hip: [wrong.patch]}\n")

    published = portfarm("run", project, "--lanes", "hip-emu", "-k", "softmax or gemv", out=tmp_path / "out")

    assert (published.code, published.statuses()) == (1, {"softmax": "failed", "gemv-q4": "passed"})
    comparison = next(each for each in published.result(case="softmax")["comparisons"] if each["differing"])
    assert (comparison["differing"], comparison["first"]["where"]) == (23, "[0, 77]")
    cases = [case for suite in JUnitXml.fromfile(str(published.out / "junit.xml")) for case in suite]
    failures = [case.name for case in cases if any(isinstance(each, Failure) for each in case.result)]
    assert failures == ["softmax [transformer-ops, hip-emu (emulated)]"]
    page = published.text("index.html")
    assert "Failed" in page.partition("<title>")[2].partition("</title>")[0]
    assert "[0, 77]" in page
