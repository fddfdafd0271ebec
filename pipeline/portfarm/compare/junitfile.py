"""Reads a test runner's JUnit report, in the dialects of ctest, GoogleTest and pytest."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from portfarm.compare.lines import shown
from portfarm.limits import check_text
from portfarm.model.comparison import SelfCheck

_FAILURES = ("failure", "error", "flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun")
"""A retry never erases a failure."""
_NOT_RUN = ("notrun", "disabled", "skipped")


class NotJunitError(Exception):
    """The message completes a sentence about the file."""


@dataclass(frozen=True)
class Reported:
    """One test."""

    outcome: SelfCheck
    reason: str
    seconds: float
    output: str


def read_junit(path: Path) -> dict[str, Reported]:
    """By name, in the report's order."""
    check_text(path, "its JUnit report")
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise NotJunitError(f"is not XML: {error}") from error
    seen: Counter[str] = Counter()
    tests: dict[str, Reported] = {}
    for element in root.iter("testcase"):
        parts = dict.fromkeys(filter(None, (element.get("classname"), element.get("name"))))
        name = plain = shown(".".join(parts), 1000) or "unnamed"
        while name in tests:
            seen[plain] += 1
            name = f"{plain} #{seen[plain] + 1}"
        output = "\n".join(element.findtext(stream, "") for stream in ("system-out", "system-err"))
        tests[name] = Reported(*_outcome(element, output), _seconds(element.get("time", "")), output)
    if not tests:
        raise NotJunitError("holds no test")
    return tests


def _outcome(test: ElementTree.Element, output: str) -> tuple[SelfCheck, str]:
    status = test.get("status", "")
    failure = next((child for child in test if child.tag in _FAILURES), None)
    if failure is not None or status in ("fail", "failed"):
        # ctest's message is only `Failed`, or empty. The program's last words say more.
        last = output.strip().rpartition("\n")[2] if status == "fail" else ""
        return "fail", shown(": ".join(filter(None, (_message(failure), last))), 500)
    skipped = test.find("skipped")
    # ctest reports as skipped a test whose program or fixture is missing, and counts it as a failure itself.
    if status == "notrun" and skipped is not None and not _message(skipped).startswith("SKIP_"):
        return "fail", shown(_message(skipped))
    if skipped is not None or status in _NOT_RUN or test.get("result") in ("skipped", "suppressed"):
        return "skip", shown(_message(skipped) or "disabled")
    return "pass", ""


def _message(element: ElementTree.Element | None) -> str:
    return "" if element is None else " ".join((element.get("message") or element.text or "").split())


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0.0
