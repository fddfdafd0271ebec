"""The bundled operator library, ported unedited to both targets, against the outputs of a real card."""

import pytest

from support.command_line import PROJECTS, portfarm


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("library") / "out"
    return portfarm("run", PROJECTS / "operators", "--strict", "--lanes", "hip-emu,ascend-emu", "-j2", out=out)


@pytest.mark.parametrize("lane", ["hip-emu", "ascend-emu"])
def test_every_operator_agrees_with_the_card(published, lane):
    results = [each for each in published.results if each["lane"] == lane]
    assert {each["case"]: each["message"] for each in results if each["status"] != "passed"} == {}
    assert len(results) == 46
    assert {(each["baseline"]["kind"], each["baseline"]["lane"]) for each in results} == {("recorded", "cuda-gpu")}
    assert all(shape["last"]["baseline"] for each in results for shape in each["operator"]["measured"])


def test_the_report_sets_reference_cuda_hip_and_ascend_side_by_side(published):
    section = published.text("index.html").partition('<section id="operators">')[2]
    heads = section.partition("<thead>")[2].partition("<tbody>")[0].split("<th")[2:]
    sides = ("Reference", "cuda-gpu", "hip-emu", "ascend-emu")
    assert [side in head for side, head in zip(sides, heads, strict=True)] == [True] * 4
