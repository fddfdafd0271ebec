"""`junit.xml`: a suite for each port, and a test for each result."""

import io
from collections import Counter

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from portfarm.model.results import Result
from portfarm.model.status import Status
from portfarm.report import words
from portfarm.report.evidence import Evidence
from portfarm.report.overview import ACCEPTED, RED, Cell, Overview, baseline_words, standing, title

_LOG_BYTES = 16 * 1024
_ALL_LOGS_BYTES = 4 * 1024 * 1024  # GitLab refuses a file of 30 MB.
_DIAGNOSTICS = 20


def render(overview: Overview, evidence: Evidence) -> bytes:
    red = sum(standing(result) in RED for result in overview.run.results)
    log_limit = min(_LOG_BYTES, _ALL_LOGS_BYTES // (3 * red or 1))
    suites = []
    taken: Counter[str] = Counter()
    for cell in sorted(overview.cells, key=lambda cell: (cell.project, cell.column.name)):
        if not cell.results:
            continue
        group = words.one_line(".".join(filter(None, (cell.project, cell.column.lane, cell.column.variant))))
        tests = []
        for result in sorted(cell.results, key=lambda result: (result.kind, result.case)):
            name = _unique(f"{title(result.kind, result.case)} [{cell.project}, {cell.column.label}]", taken)
            test = TestCase(name, group, round(result.seconds, 3))
            _describe(test, cell, result, evidence, log_limit)
            tests.append(test)
        suites.append(_suite(group, tests))
    if overview.verdict.tone == "red" and not red:
        suites.append(_suite("portfarm", [_whole_run(overview)]))
    document = JUnitXml("portfarm")
    for suite in suites:
        # `add_testsuite` would compare each suite with all the others.
        document.append(suite)  # type: ignore[no-untyped-call]
    document.update_statistics()  # type: ignore[no-untyped-call]
    stream = io.BytesIO()
    document.write(stream)
    return stream.getvalue()


def _suite(name: str, tests: list[TestCase]) -> TestSuite:
    suite = TestSuite(name)
    suite.add_testcases(tests)
    return suite


def _unique(name: str, taken: Counter[str]) -> str:
    """Some CI servers drop a test whose name they have seen, even if it is the one that failed."""
    name = words.plain(name)
    taken[name] += 1
    return name if taken[name] == 1 else f"{name} #{taken[name]}"


def _whole_run(overview: Overview) -> TestCase:
    """The test that is red when the run is and no single result is: under --strict, or when nothing ran."""
    test = TestCase("the run as a whole", "portfarm", 0)
    outcome = (Failure if overview.run.exit_code == 1 else Error)(overview.verdict.detail)
    outcome.text = overview.verdict.detail
    test.result = [outcome]
    return test


def _describe(test: TestCase, cell: Cell, result: Result, evidence: Evidence, log_limit: int) -> None:
    name = standing(result)
    if name == Status.PASSED:
        test.system_out = _explanation(cell, result, evidence, log_limit)
        return
    message = f"{result.message} (accepted: {result.accepted})" if name == ACCEPTED else result.message
    kind = Error if name == Status.ERROR else Failure if name in RED else Skipped
    outcome = kind(words.one_line(f"{name}: {message}", 1000), str(result.status))
    outcome.text = _explanation(cell, result, evidence, log_limit)
    test.result = [outcome]
    if name in RED:
        if stdout := evidence.text(result.stdout, log_limit):
            test.system_out = stdout
        if stderr := evidence.text(result.stderr, log_limit):
            test.system_err = stderr


def _explanation(cell: Cell, result: Result, evidence: Evidence, log_limit: int) -> str:
    lines = [result.message]
    if cell.column.emulated and result.kind != "port":
        lines.append("Emulated on a CPU; not run on a card.")
    if result.cached:
        lines.append("From the cache: an earlier run had the same inputs.")
    if result.baseline:
        lines.append(f"Baseline: {baseline_words(result.baseline)}")
    if result.status != Status.PASSED:
        lines += [line for comparison in result.comparisons for line in words.comparison_lines(comparison)]
    if result.performance:
        lines += [f"{gate.name} gate {gate.status}: {gate.message}" for gate in result.performance.gates]
    if standing(result) in RED:
        lines += [f"{d.file}:{d.line}: {d.message}" for d in cell.port.diagnostics[:_DIAGNOSTICS]]
    parts = [words.clip(words.plain("\n".join(lines)), max(log_limit, 1000))]
    if standing(result) in RED:
        last_log = cell.port.logs[-1] if cell.port.logs and result.kind == "port" else None
        parts.append(evidence.text(result.backtrace or last_log, log_limit))
    if result.reproduce and result.status != Status.PASSED:
        parts.append(words.plain(f"Reproduce: {result.reproduce}"))
    return "\n".join(filter(None, parts))
