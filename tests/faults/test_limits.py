"""Input just within a limit is taken, and input past it is refused by name."""

import os
import re
import signal

import pytest

from portfarm import limits, report
from portfarm.compare.junitfile import read_junit
from portfarm.compare.masks import masked_lines
from portfarm.compare.selfcheck import report_of
from portfarm.errors import ProjectError, UsageError
from portfarm.gate import sample_from_output
from portfarm.load.projects import load_projects
from portfarm.load.snapshot import take_snapshot
from portfarm.model.project import Benchmark, Case
from portfarm.patch.parse import read_patch
from portfarm.run.trace import read_trace
from support.command_line import LAUNCH, portfarm, scripted_project
from support.sources import write_tree

_DOUBLING = "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        ("#" * (9 << 20), "over the limit of 8 MiB"),
        ("cases: " + "[" * 100_000, "nested more than 32 deep"),
        ("a: &a [*a]", "nested more than 32 deep"),
        (f"a0: &a0 {'x' * 10_000}\n{_DOUBLING}", "over 256 MiB of text"),
        ("cases: [{name: a, run: $n $m, matrix: {n: 1..200, m: 1..200}}]", "more than 10,000 rows"),
        (f"cases: [{{name: a, run: {'$n' * 2000}, matrix: {{n: {'x' * 100_000}}}}}]", "more than 128 KiB"),
        ("cases: [{name: a, run: b, pass_patterns: 'a{99999999999999999999}'}]", "not a regular expression"),
        ("version: " + "9" * 5000, "upgrade Portfarm"),
    ],
    ids=lambda value: value[:12],
)
def test_a_manifest(tmp_path, manifest, complaint):
    with pytest.raises(UsageError, match=complaint):
        load_projects([write_tree(tmp_path, {"portfarm.yaml": manifest.encode()})])


def sparse(path, size):
    path.touch()
    os.truncate(path, size)
    return path


def test_a_source_tree(tmp_path):
    for name in ("vast", "deep", "doubling"):
        write_tree(tmp_path / name, "")
    sparse(tmp_path / "vast/weights", limits.TREE_BYTES + 1)
    tmp_path.joinpath("deep", *"d" * (limits.TREE_DEPTH + 1)).mkdir(parents=True)
    for level in range(30):
        (tmp_path / f"doubling/{level}").mkdir()
        for name in "ab":
            (tmp_path / f"doubling/{level}/{name}").symlink_to(f"../{level + 1}")
    for name, complaint in [("vast", "256 GiB"), ("deep", "more than 400 deep"), ("doubling", "more than 1,000 ways")]:
        with pytest.raises(ProjectError, match=complaint):
            take_snapshot(*load_projects([tmp_path / name]), tmp_path / "scratch")
    assert not (tmp_path / "scratch").exists()


@pytest.mark.parametrize("read", [read_patch, read_trace, read_junit])
def test_a_file_that_is_read_whole(tmp_path, read):
    with pytest.raises(ProjectError, match="over the limit of 1 GiB"):
        read(sparse(tmp_path / "file", limits.TEXT_BYTES + 1))


def test_records_and_reports_of_any_depth(tmp_path):
    write_tree(tmp_path, {"results.json": "[" * 100_000, "junit": f"{'<a>' * 50_000}<testcase/>{'</a>' * 50_000}"})
    with pytest.raises(UsageError, match="cannot be read"):
        report.read(tmp_path)
    assert "damaged" in read_trace(tmp_path / "results.json").gaps[0]
    assert list(read_junit(tmp_path / "junit")) == ["unnamed"]


def test_a_pattern_that_backtracks_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    pattern, line = r"^(\w+ ?)*: (\d+)", "an innocent line with quite a number of words and no colon at all"
    output = write_tree(tmp_path, {"stdout": line}) / "stdout"
    for work in (
        lambda: list(masked_lines(output, [pattern], ())),
        lambda: report_of(Case("a", "b", fail_patterns=(pattern,)), [line]),
        lambda: sample_from_output(Benchmark("a", "b", metric=pattern), line),
    ):
        with pytest.raises(ProjectError, match=r"over the limit of 0\.05 s on 'an innocent"):
            work()
    assert limits.search(re.compile(pattern), "sum: 1")[2] == "1"
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_what_builds_and_cases_leave(tmp_path):
    cases = {
        "deep": f"{LAUNCH}; find . -name k.h | grep -q .",
        "vast": {"run": f"{LAUNCH}; truncate -s 257G out", "compare": {"out": None}},
    }
    scripted_project(tmp_path / "all", cases, {"d/" * (limits.TREE_DEPTH - 1) + "k.h": ""})
    for name, build in {"sparse": "truncate -s 257G out", "nested": f"mkdir -p {'d/' * 450}"}.items():
        write_tree(tmp_path / "all" / name, {"portfarm.yaml": f"build: {build}"})
    published = portfarm("run", tmp_path / "all", "--lanes=hip-emu", out=tmp_path / "out")
    assert published.result(case="deep")["status"] == "unverified"
    assert "its output out is over the limit of 256 GiB" in published.result(case="vast")["message"]
    assert "the built tree is over the limit of 256 GiB" in published.result(project="sparse")["message"]
    assert "nested more than 400 deep" in published.result(project="nested")["message"]
