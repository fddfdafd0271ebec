"""A port is delivered, a scaffold in it is filled in, and the same tests judge the result."""

import re
import shutil
from pathlib import Path

import pytest

from portfarm import cache
from portfarm.build.operators import with_driver
from portfarm.convert.port import convert
from portfarm.load.projects import load_projects
from portfarm.load.snapshot import take_snapshot
from support.ascend import AscendWorkbench
from support.command_line import REPOSITORY, portfarm
from support.sources import write_tree

OPERATORS = "portfarm_ascend/operators"
LIBRARY = "operators: [{name: a, source: k.cu, kernel: wanted, args: {x: 'out float32[8]'}, launch: '<<<1, 8>>>'}]"


def filled(scaffold):
    text = re.sub(r".*kUnwritten.*\n", "", scaffold)
    text = re.sub(r"// TODO: the vector instructions.*", "Muls(new_y, x, 3.0f, length);", text)
    return re.sub(r"tiling.count = .*", "tiling.count = tiling.n;", text)


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("delivery")
    shutil.copytree(Path(__file__).with_name("programs") / "by_hand", folder / "project")
    done = portfarm("port", folder / "project", "--to", "ascend", "-o", folder / "port")
    assert (folder / "port" / OPERATORS).is_dir(), done.output
    return folder / "port"


@pytest.fixture(scope="module")
def run(port):
    project = port.with_name("project")
    (project / "triple.cpp").write_text(filled((port / OPERATORS / "triple/src/kernel.cpp").read_text()))
    with (project / "portfarm.yaml").open("a") as manifest:
        manifest.write("ascend: {kernels: {triple: triple.cpp}}\n")
    return portfarm("run", project, "--lanes", "ascend-emu", "--no-cache", out=port.with_name("out"))


def test_each_operator_is_a_project(port):
    assert {path.name for path in (port / OPERATORS).iterdir() if path.is_dir()} == {"halve", "triple", "unread"}
    for name in ("src/kernel.cpp", "src/cpu_ref.cpp", "test/test_kernel.cpp", "CMakeLists.txt", "README.md"):
        assert all((port / OPERATORS / each / name).is_file() for each in ("halve", "triple"))
    assert "not met CANN's compiler or a 910B" in (port / OPERATORS / "halve/README.md").read_text()


def test_an_operators_test_has_the_shapes_of_the_manifest_and_of_the_program(port):
    test = (port / OPERATORS / "triple/test/test_kernel.cpp").read_text()
    assert set(re.findall(r"scalar<int32_t>\((\d+)\)", test)) == {"1", "2500", "3001"}


def test_the_program_builds_with_plain_make(port, rocm, tmp_path):
    bench = AscendWorkbench(rocm, shutil.copytree(port, tmp_path / "elsewhere")).build("make")
    assert bench.run("./main 0").output == "Test PASSED\n"


def test_the_images_script_builds_an_operator_and_its_test_finds_a_fault(port, rocm, tmp_path):
    shutil.copytree(port / OPERATORS / "halve", tmp_path / "halve")
    shutil.copy(REPOSITORY / "images/cann/test-operators", tmp_path)
    bench = AscendWorkbench(rocm, tmp_path)
    script = (
        'CMAKE_PREFIX_PATH="$ASCEND_HOME_PATH" LD_LIBRARY_PATH="$ASCEND_HOME_PATH/lib64" ./test-operators npu halve'
    )
    ran = bench.attempt(script)
    assert ran.completion.exit_code == 0, ran.output
    assert "100% tests passed" in ran.output
    wrong = filled((port / OPERATORS / "triple/src/kernel.cpp").read_text()).replace("triple", "halve")
    (tmp_path / "halve/src/kernel.cpp").write_text(wrong)
    ran = bench.attempt(script)
    assert ran.completion.exit_code != 0
    assert "FAILED: halve, case 1: y has " in ran.output


def test_a_library_with_no_program_is_ported_for_its_declared_operators(tmp_path):
    kernel = "__global__ void {}(float* x) {{ x[threadIdx.x] = 1; }}\n"
    write_tree(tmp_path, {"k.cu": kernel.format("wanted") + kernel.format("spare"), "portfarm.yaml": LIBRARY})
    (project,) = load_projects([tmp_path])
    with cache.workspace() as scratch:
        snapshot = with_driver(project, take_snapshot(project, scratch))
        converted = convert(project, snapshot, "ascend", "auto", scratch / "port", scratch / "log")
        assert [path.name for path in (converted.tree / OPERATORS).iterdir()] == ["wanted"]


def test_a_hand_written_kernel_is_judged_like_any_other(run):
    statuses = run.statuses()
    assert statuses["triple-alone"] == "passed", run.output
    assert statuses["triple-misread"] == "failed"
    for case in ("halve", "triple"):
        assert run.text(run.result(case=case)["stdout"]) == "Test PASSED\n"
        assert statuses[case] not in ("failed", "blocked", "error")


@pytest.mark.parametrize("case", ["unread", "unread-alone", "hidden"])
def test_a_refused_kernel_blocks_what_launches_it(run, case):
    result = run.result(case=case)
    assert result["status"] == "blocked"
    assert re.search(r"PF203 main\.cu:17: `unread` is not translated: .*Undocumented", result["message"])
    assert list(run.out.rglob("scaffold-unread.cpp"))
