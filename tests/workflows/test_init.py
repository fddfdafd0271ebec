"""`portfarm init`."""

import json
import os
from importlib import metadata

import pytest

from portfarm.cli import main
from portfarm.load.projects import load_projects
from portfarm.model.project import Download
from portfarm.shards.home import Home, find_home
from support.command_line import commit_all, git
from support.sources import write_tree
from workflows.actions import WORKFLOWS, expand, lint, read_workflow

COMMIT = "0123456789abcdef0123456789abcdef01234567"
REPOSITORY = f"--repository=some-team/portfarm@{COMMIT}"
KERNEL = "__global__ void k() {}\nint main() {}\n"
CMAKE = "project(p CUDA)\n"


@pytest.fixture(autouse=True)
def installed_from(monkeypatch):
    """What pip noted of where Portfarm came from."""
    origin = {}
    monkeypatch.setattr(metadata.PathDistribution, "read_text", lambda self, name: json.dumps(origin))
    return origin


def init(capsys, *arguments):
    code = main(["init", *map(str, arguments)])
    return code, "".join(capsys.readouterr())


def caller_of(top):
    return read_workflow(top / ".github/workflows/portfarm.yml")


def test_the_caller_passes_the_linters_and_fits_the_reusable_workflows_whatever_the_names(tmp_path, capsys):
    name = "-a: b #'\" ${{ secrets.X }} $(c) 好"
    folder = write_tree(tmp_path / name, KERNEL)
    git(tmp_path, "init", "--quiet", "--initial-branch=c++")
    assert init(capsys, folder, REPOSITORY)[0] == 0
    assert lint(tmp_path) == ""
    assert [project.name for project in load_projects([folder])] == [name]
    caller = caller_of(tmp_path)
    assert caller["on"]["push"] == {"branches": [r"c\+\+"]}
    assert expand(caller["jobs"]["test"]["with"], {}) == {
        "install": f"git+https://github.com/some-team/portfarm@{COMMIT}",
        "paths": name,
        "lanes": "cuda-gpu,cuda-emu,hip-gpu,hip-emu",
        "accept": "",
    }
    for key, job in caller["jobs"].items():
        assert job["uses"] == f"some-team/portfarm/.github/workflows/portfarm-{key}.yml@{COMMIT}"
        called = read_workflow(WORKFLOWS / f"portfarm-{key}.yml")
        assert job["with"].keys() <= called["on"]["workflow_call"]["inputs"].keys()
        for each in (called, *called["jobs"].values()):
            assert each.get("permissions", {}).items() <= job["permissions"].items()


def test_with_no_known_home_the_workflows_are_copied_and_no_address_is_made_up(tmp_path, capsys):
    commit_all(write_tree(tmp_path, KERNEL))
    code, said = init(capsys, tmp_path)
    assert code == 0
    assert "Could not work out what to install" in said
    assert caller_of(tmp_path)["jobs"]["test"]["with"]["install"] == "${{ vars.PORTFARM_INSTALL }}"
    for name in ("portfarm-test.yml", "portfarm-publish.yml"):
        assert (tmp_path / ".github/workflows" / name).read_text() == (WORKFLOWS / name).read_text()
    assert lint(tmp_path) == ""


@pytest.mark.parametrize(
    ("files", "build", "subdir", "note"),
    [
        ({"CMakeLists.txt": CMAKE + "add_test(a b)", "Makefile": "", "a.cu": ""}, "cmake", ".", "list `benchmarks`"),
        ({"Makefile": "all:\n", "a.cu": ""}, "make", ".", "Found no tests"),
        ({"docs/Makefile": "", "g p/CMakeLists.txt": CMAKE, "g p/src/a.cu": ""}, "cmake", "g p", "No baseline"),
        ({"a/Makefile": "", "a/a.cu": "", "b/Makefile": "", "b/b.cu": ""}, None, ".", "which folder to build, of a, b"),
        ({"setup.py": "", "a.cu": ""}, None, ".", "how to build with setup.py"),
        ({"a.cu": ""}, None, ".", "Found no build file"),
    ],
)
def test_the_manifest_says_what_was_found_and_the_notes_what_was_not(tmp_path, capsys, files, build, subdir, note):
    assert note in init(capsys, write_tree(tmp_path, files), REPOSITORY)[1]
    (project,) = load_projects([tmp_path])
    assert (project.manifest.name, project.build, project.source.subdir) == ("portfarm.yaml", build, subdir)


def test_it_drafts_what_a_cmake_project_needs(tmp_path, capsys):
    lists = f"""project(p CUDA)
        option(P_BUILD_TESTS "Build (all) tests" OFF)
        option(USE_CUDA "# on already" ON)
        find_package(PNG REQUIRED)  # find_package(TIFF REQUIRED)
        find_package(Boost REQUIRED COMPONENTS program_options)
        find_package(CUDAToolkit REQUIRED)
        find_package(Obscure REQUIRED)
        if(USE_MPI)
          find_package(MPI REQUIRED)
        endif()
        FetchContent_Declare(tiny URL "https://example.org/tiny.tar.gz" URL_HASH SHA256={"AB" * 32})
        FetchContent_Declare(loose GIT_REPOSITORY https://example.org/loose.git)"""
    write_tree(tmp_path, {"src/CMakeLists.txt": lists, "src/t.cu": "#include <gtest/gtest.h>", "data/big": ""})
    os.truncate(tmp_path / "data/big", 64 << 20)
    said = init(capsys, tmp_path, REPOSITORY)[1]
    (project,) = load_projects([tmp_path])
    lane = project.options_on("hip-emu")
    assert lane.packages == ("libboost-dev", "libboost-program-options-dev", "libpng-dev")
    assert lane.options == ("-DFETCHCONTENT_SOURCE_DIR_TINY=$PWD/portfarm-downloads/tiny", "-DP_BUILD_TESTS=ON")
    tiny = Download("https://example.org/tiny.tar.gz", "ab" * 32, unpack=True)
    assert (project.downloads, list(project.data)) == ({"src/portfarm-downloads/tiny": tiny}, ["data"])
    left = ("what provides Obscure", "needs libgtest-dev, libopenmpi-dev;", "sha256 for loose", "--gtest_output")
    assert [note for note in left if note not in said] == []


def test_it_reads_a_make_projects_includes_and_habits(tmp_path, capsys):
    files = {
        "Makefile": "input:\n\twget https://example.org/input\n",
        "a.cu": '#include "zlib.h"\n#ifdef MPI\n#include <mpi.h>\n#endif\nint main(int c, char** argv) { f(argv[1]); }',
        "a.h": "#ifndef A_H\n#define A_H\n#include <png.h>\n#define EXIT_WAIVED 2\n#endif\n",
        "vendor/zlib.h": "",
        "port/a.hip": "",
    }
    said = init(capsys, write_tree(tmp_path, files), REPOSITORY)[1]
    assert load_projects([tmp_path])[0].options_on("hip-emu").packages == ("libpng-dev",)
    left = ("needs libopenmpi-dev", "fetched by Makefile", "arguments of a.cu", "skip_codes: 2", "HIP in port/a.hip")
    assert [note for note in left if note not in said] == []


def test_nothing_is_overwritten(tmp_path, capsys):
    files = {"portfarm.yml": "targets: [cuda, ascend]\n", ".github/workflows/portfarm-test.yml": "mine"}
    assert init(capsys, write_tree(tmp_path, files))[0] == 0
    assert caller_of(tmp_path)["jobs"]["test"]["with"]["lanes"] == "cuda-gpu,cuda-emu,ascend-npu,ascend-emu"
    before = {path: path.read_text() for path in tmp_path.rglob("*.y*ml")}
    assert init(capsys, tmp_path, REPOSITORY)[0] == 0
    assert {path: path.read_text() for path in tmp_path.rglob("*.y*ml")} == before
    assert {name: before[tmp_path / name] for name in files} == files
    assert not (tmp_path / "portfarm.yaml").exists()


def test_a_team_with_no_card_names_its_lanes_and_is_asked_for_no_runner(tmp_path, capsys, monkeypatch):
    commit_all(write_tree(tmp_path, KERNEL))
    monkeypatch.chdir(tmp_path)
    assert init(capsys, "--lanes=hip-emo")[0] == 2
    said = init(capsys, REPOSITORY, "--lanes=cuda-emu,ascend-emu")[1]
    assert caller_of(tmp_path)["jobs"]["test"]["with"]["lanes"] == "cuda-emu,ascend-emu"
    assert load_projects([tmp_path])[0].targets == ("cuda", "ascend")
    assert ("runners" in said, "original on cuda-emu" in said, "to .gitignore" in said) == (False, True, True)
    (tmp_path / ".gitignore").write_text("reports/\n")
    assert "to .gitignore" not in init(capsys, REPOSITORY)[1]


def test_with_no_path_a_command_takes_projects_or_else_the_manifest_here(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, KERNEL))
    assert main(["assess"]) == 2
    write_tree(tmp_path, {"portfarm.yaml": "name: outer"})
    assert (main(["assess"]), "outer" in capsys.readouterr().out) == (0, True)
    write_tree(tmp_path, {"projects/a/portfarm.yaml": "name: inner"})
    assert (main(["assess"]), "inner" in capsys.readouterr().out) == (0, True)


def test_a_folder_of_projects_gets_a_workflow_and_no_manifest(tmp_path, capsys):
    assert init(capsys, write_tree(tmp_path, {"a/portfarm.yaml": "", "b/b.cu": ""}), REPOSITORY)[0] == 0
    assert [project.name for project in load_projects([tmp_path])] == ["a", "b"]
    assert caller_of(tmp_path)["jobs"]["test"]["with"]["paths"] == "."


@pytest.mark.parametrize(
    ("folder", "option", "complaint"),
    [
        ("absent", REPOSITORY, "there is no such folder"),
        ("empty", REPOSITORY, "has no CMakeLists.txt"),
        ("two\nlines", REPOSITORY, "not one line"),
        ("fine", "--repository=a/b", "takes OWNER/NAME@COMMIT"),
        ("fine", "--repository=a/b@c\n    secrets: inherit", "takes OWNER/NAME@COMMIT"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(tmp_path, capsys, folder, option, complaint):
    write_tree(tmp_path, {"empty/README": "", "two\nlines/a.cu": "", "fine/a.cu": "", ".git/HEAD": ""})
    code, said = init(capsys, tmp_path / folder, option)
    assert (code, list(tmp_path.rglob("*.y*ml"))) == (2, [])
    assert complaint in said


ON_GITHUB = Home(("a-b/c.d", COMMIT), f"git+https://github.com/a-b/c.d@{COMMIT}")


@pytest.mark.parametrize(
    ("url", "from_git", "home"),
    [
        ("https://github.com/a-b/c.d.git", True, ON_GITHUB),
        ("ssh://git@github.com/a-b/c.d", True, ON_GITHUB),
        ("https://user:secret@github.com/a-b/c.d/", True, ON_GITHUB),
        ("https://git.example/github.com/a/b", True, Home(install=f"git+https://git.example/github.com/a/b@{COMMIT}")),
        ("https://secret@git.example/a/b", True, Home()),
        ("https://files.example/portfarm.whl", False, Home(install="https://files.example/portfarm.whl")),
        ("https://files.example/portfarm.whl?token=secret", False, Home()),
        ("file:///nonexistent/portfarm.whl", False, Home()),
    ],
)
def test_the_home_is_where_pip_got_portfarm_less_any_secret(installed_from, url, from_git, home):
    installed_from |= {"url": url, **({"vcs_info": {"commit_id": COMMIT}} if from_git else {})}
    assert find_home(None, None) == home
    assert find_home(None, "portfarm==1") == Home(home.repository, "portfarm==1")


def test_a_local_checkout_leads_to_the_last_commit_that_its_remote_has(tmp_path, installed_from):
    pushed = commit_all(write_tree(tmp_path / "remote", KERNEL))
    git(tmp_path, "clone", "--quiet", "remote", "a clone")
    commit_all(write_tree(tmp_path / "a clone", "not pushed"))
    installed_from["url"] = (tmp_path / "a clone").as_uri()
    assert find_home(None, None) == Home()
    git(tmp_path / "a clone", "remote", "set-url", "origin", "git@github.com:a/b.git")
    assert find_home(None, None).repository == ("a/b", pushed)
