"""The model of Ascend C catches a planted bug for each rule of the chip."""

import re
from collections.abc import Iterator

import pytest

from support.ascend import PROGRAMS


def planted() -> Iterator:
    scenario = ("", "")
    for program in ("rules.asc", "cube.asc", "fused.asc"):
        for number, line in enumerate((PROGRAMS / program).read_text().splitlines(), 1):
            if start := re.match(r"(\w*KERNEL|SCENARIO)\((\w+)", line):
                scenario = start.groups()
            if mark := re.search(r"  // (\w+) ([\w-]+): (.*)", line):
                place = None if scenario[0] == "SCENARIO" else number
                yield pytest.param(program, scenario[1], place, *mark.groups(), id=scenario[1])


@pytest.mark.parametrize(("program", "scenario", "line", "kind", "rule", "words"), list(planted()))
def test_a_planted_bug_is_caught(built, program, scenario, line, kind, rule, words):
    ran = built(program).run(f"./main {scenario}")
    event = ran.events("fault", "gap", "warning", "launch_error")[-1]
    assert (event["event"], event.get("rule", "-")) == (kind, rule), event
    assert words in event["detail"]
    assert ran.exit_code == {"fault": 134, "gap": 70}.get(kind, 0)
    if line:
        assert event["kernel"] == scenario
        assert re.search(rf"at {program}:{line} on \w+ core \d+$", event["detail"])


def test_the_compiler_refuses_what_the_scalar_unit_lacks(built):
    ran = built("rules.asc").attempt("bisheng -c refused.asc")
    errors = {int(line): text for line, text in re.findall(r"refused\.asc:(\d+):\d+: error: (.*)", ran.output)}
    lines = enumerate((PROGRAMS / "refused.asc").read_text().splitlines(), 1)
    wanted = {number: line.partition("  // ")[2] for number, line in lines if "  // " in line}
    assert ran.completion.exit_code != 0
    assert errors.keys() == wanted.keys(), ran.output
    assert all(wanted[line] in errors[line] for line in wanted), ran.output
