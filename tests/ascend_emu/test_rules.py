"""The model of Ascend C catches a planted bug for each rule of the chip."""

import re
from pathlib import Path

import pytest

from support.ascend import AscendWorkbench

PROGRAMS = Path(__file__).with_name("programs")


def planted() -> list:
    found, scenario = [], ("", "")
    for number, line in enumerate((PROGRAMS / "rules.asc").read_text().splitlines(), 1):
        if start := re.match(r"(KERNEL|SCENARIO)\((\w+)", line):
            scenario = start.groups()
        if mark := re.search(r"  // (\w+) ([\w-]+): (.*)", line):
            found.append(
                pytest.param(scenario[1], number if scenario[0] == "KERNEL" else None, *mark.groups(), id=scenario[1])
            )
    return found


@pytest.fixture(scope="module")
def bench(rocm, tmp_path_factory):
    files = {path.name: path.read_text() for path in PROGRAMS.iterdir()}
    return AscendWorkbench(rocm, tmp_path_factory.mktemp("rules"), files).compile("-O0", "rules.asc")


@pytest.mark.parametrize(("scenario", "line", "kind", "rule", "words"), planted())
def test_a_planted_bug_is_caught(bench, scenario, line, kind, rule, words):
    ran = bench.run(f"./main {scenario}")
    event = ran.events("fault", "gap", "warning", "launch_error")[-1]
    assert (event["event"], event.get("rule", "-")) == (kind, rule), event
    assert words in event["detail"]
    assert ran.exit_code == {"fault": 134, "gap": 70}.get(kind, 0)
    if line:
        assert event["kernel"] == scenario
        assert re.search(rf"at rules\.asc:{line} on vector core \d+$", event["detail"])


def test_the_compiler_refuses_what_the_scalar_unit_lacks(bench):
    ran = bench.attempt("bisheng -c refused.asc")
    errors = {int(line): text for line, text in re.findall(r"refused\.asc:(\d+):\d+: error: (.*)", ran.output)}
    lines = enumerate((PROGRAMS / "refused.asc").read_text().splitlines(), 1)
    wanted = {number: line.partition("  // ")[2] for number, line in lines if "  // " in line}
    assert ran.completion.exit_code != 0
    assert errors.keys() == wanted.keys(), ran.output
    assert all(wanted[line] in errors[line] for line in wanted), ran.output
