"""Reads what a program says of itself: its PASS, FAIL and SKIP lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from portfarm.compare.labels import phrase
from portfarm.compare.lines import read_lines, shown
from portfarm.limits import search
from portfarm.model.comparison import SelfCheck
from portfarm.model.project import STDOUT, Case, Rule

_HINT = phrase(r"pass|fail|ok|succe|match|correct|wrong|err|differ|skip|waiv|verif|通过|失败")
_TESTS = r"(?:(?:sub)?tests?|(?:test\ ?)?cases?|checks?)(?:\(s\))?"
_BAD = r"(?:fail(?:ed|ures?|s|ing)?|mismatch(?:es|ed)?|errors?|incorrect|wrong)(?:\(s\))?"
_CHECK = rf"(?:{_TESTS}|results?|outputs?|answers?|values?|verif\w+|validat\w+|correctness|compar\w+|status|all)"
_END = r"(?=\s*(?:$|[.!,;:)\]*=|(-]))"
_ZERO = r"0(?![\w.]*\w)"

# Phrases that hold a verdict's word and are not one. They are struck out first.
_HARMLESS = phrase(
    rf"""(?:^|(?<=[,;:(\[|=])|(?<=passed)|(?<=\bwith)|(?<=\band)|(?<=found)|(?<=tests))\s*
            {_ZERO}(?:\ ?(?:/|of|out\ of)\ ?\d+|%)?\ (?:[a-z]+\ )?{_BAD}\b(?!\s*[:=]\s*[1-9])
      | \b{_BAD}(?:[\ _](?:count|{_TESTS}))?\s*[:=]?\s*{_ZERO}
            (?=\s*(?:$|[,;.)\]|/%]|\(0|(?:out\ )?of\ \d|[a-z]+\s*[:=]|(?:pass|skip)\w*))
      | \b(?:no|zero|none|without|never|not|nothing)\ (?:(?:any|{_TESTS})\ )?{_BAD}\b
      | \b(?:expected(?:\ to)?|should|will|may|might|would|can|on|if|upon)\ (?:it\ )?fail(?:ures?|s)?\b
      | \bexpected\ error\b | \bfail(?:ed|s)?\ \(?as\ expected | \bpass(?:ed)?\ ?(?:/|or)\ ?fail(?:ed)?\b
      | \b{_BAD}[\ _-](?:rates?|ratio|probability|penalty|score|threshold|modes?|safe|fast|over|load|stress)\b
      | (?:^|[,;:=(\[])\s*0\ (?:{_TESTS}\ )?passed\b
      | \bto\ failure\b | (?<!\S)(?-i:--?[a-z][\w-]*)(?=[\s=])
      | (?<![\w/\\-])[\w-]*+[/\\][\w/\\-]++\.[a-z]+\b
      | \bfailed\ (?!{_TESTS})[a-z]{{3,}}s\s*[:=]\s*\d+ | \b\d+\ failed\ (?!{_TESTS})[a-z]{{3,}}s\b"""
)
_FAIL = phrase(
    rf"""(?<![a-z])(?-i:FAIL(?:ED|URE)?|MISMATCH(?:ES)?|INCORRECT|WRONG)(?![a-z])
      | \b(?:fail(?:ed|s|ure)?|unsuccessful|incorrect)\b
      | \b(?:not|n't)[\ _](?:ok|correct|pass(?:ed)?|successful)\b | (?:\bnot|n't)\ match(?:ing|ed)?\b
      | \bmiss?match(?:ed)?(?:\ (?:at|of|in|on|for|found|detected|between)\b|\s*(?:$|[!.@\[(]|:(?!\s*-?[\d.]+$)))
      | \b{_CHECK}\ (?:(?:is|are)\ )?(?:differs?|wrong|mismatch)\b | \bwrong(?:\ {_CHECK}\b|\W*$)
      | (?<![\w.])[1-9]\d*\ (?:failures?|mismatches|errors?\ (?:found|detected))\b(?!\s*[:=])
      | (?:\b(?:failures|mismatches)|^\W*(?:total\ |number\ of\ )?errors)\s*[:=]?\s*[1-9]\d*(?![\d.]*[.e][-+\d])
      | \b(?:with|found)\ [1-9]\d*\ errors?\b
      | \b(?:pass(?:ed)?|correct|ok|success|verified)\s*[:=?]\s*(?:false|no)\b
      | ^\W*(?:(?-i:[A-Z]{{3,4}})\ |fatal\ )?error\s*(?:!|:\s*
            (?!no\ error|none|\w*success|nan|inf|max|min|mean|avg|abs|rel|rms|l\d|[a-z]+\s*=)[a-z])
      | 失败 | [不未]通过"""
)
_TALLY = phrase(
    rf"""\b(\d{{1,9}})\ ?(?:/|of|out\ of)\ ?(\d{{1,9}})\ (?:{_TESTS}\ )?passed\b
       | (?:^\W*|{_TESTS}\ )passed:?\ (\d{{1,9}})\ ?(?:/|of|out\ of)\ ?(\d{{1,9}})\b"""
)
_NUMBERED_TEST = phrase(r"\b(?:test|case|check|step)\ \d+\ ?(?:/|of)\ ?\d+")
_SKIP = phrase(
    rf"""\b(?-i:SKIP(?:PED|PING)?)\b(?!\s*[:=]?\s*\d+\s*(?:$|[,;])) | \bwaiv(?:ed|ing)\b
      | (?:^\W*|[,;:.-]\s*)skip(?:ped|ping)?\s*(?:$|[.!(]|:(?!\s*\d))
      | \bskipp(?:ed|ing)\ (?:(?:the|this|all)\ )?(?:{_TESTS}|sample|example|run|execution)\b(?!\s*[:=]\s*0)
      | (?<!\b0\ )\b(?:{_TESTS}|sample)\ (?:\w+\ )?skipped\b(?!\s*[:=]?\s*\d)"""
)
_PASS = phrase(
    rf"""(?<![a-z])(?-i:PASS(?:ED)?)(?![a-z]|\s*[:=]?\s*0\b(?!\.))(?!(?<=PASS)\ \#?\d++(?!\.|\ (?!of)[a-z]))
      | (?:^\W*|[:=]\s*|\.\.\.\s*|\b{_CHECK}\ (?:\S+\ )??)(?<!ward\ )
            (?:pass(?=\W*$)|passed\b(?!\s*[:=]?\s*0\b|\ (?:to|in|as|by)\ [a-z])|(?:correct|verified){_END}(?!\s*[:=]))
      | \b[1-9]\d*\ passed{_END} | (?<!seconds\ )(?<!time\ )\bpassed\W*$
      | \b{_CHECK}\ (?:are\ )?match(?:es|ed|ing)?{_END}(?!\s*[:=]) | \b{_TESTS}\ succeeded\W*$ | 通过\W*$"""
)
# These also end a step that checked nothing, as in `Loading... OK`.
_FINE = phrase(rf"(?:^\W*|\b{_CHECK}\b.{{0,60}}\b|returned\ )(?:ok|success(?:ful)?)\W*$|^\W*(?-i:OK)\b(?![:=])|:\ ok$")
_ENDED = phrase(r"(?:completed|finished|returned)\b")
_CHORE = phrase(r"alloc|load|init|read|writ|sav|open|cop[yi]|creat|launch|set\ ?up|free|sync|error|status")


@dataclass(frozen=True)
class Report:
    """The first line of each kind."""

    passed: str | None = None
    failed: str | None = None
    skipped: str | None = None
    skips: int = 0


def classify(line: str) -> SelfCheck | None:
    if not _HINT.search(line):
        return None
    line = _HARMLESS.sub(" ", " ".join(line.split()))
    tally = _TALLY.search(_NUMBERED_TEST.sub("test", line))
    passed, total = (int(count) for count in tally.groups() if count) if tally else (0, 0)
    if _FAIL.search(line) or passed < total:
        return "fail"
    if _SKIP.search(line):
        return "skip"
    return "pass" if total or _PASS.search(line) or (_FINE.search(line) and not _CHORE.search(line)) else None


def read_report(case: Case, paths: Iterable[Path]) -> Report:
    return report_of(case, (line for path in paths for _, line in read_lines(path)))


def report_of(case: Case, lines: Iterable[str]) -> Report:
    """The case's own pass patterns replace the usual spellings; its fail patterns add to them.

    A test runner's report speaks for it, so there only the case's own patterns count.
    """
    passes = [re.compile(pattern) for pattern in case.pass_patterns]
    fails = [re.compile(pattern) for pattern in case.fail_patterns]
    ignores = [re.compile(pattern) for pattern in case.compare.get(STDOUT, Rule()).ignore]
    first: dict[SelfCheck, str] = {}
    skips = 0
    for line in lines:
        said = None if case.junit else classify(line) or _of_the_program(line, case)
        if said and _any(ignores, line):
            said = _classify_ignored(line, ignores)
        if _any(fails, line):
            said = "fail"
        elif passes and said in (None, "pass"):
            said = "pass" if _any(passes, line) else None
        skips += said == "skip"
        if said and said not in first:
            first[said] = shown(line)
    return Report(first.get("pass"), first.get("fail"), first.get("skip"), skips)


def _of_the_program(line: str, case: Case) -> SelfCheck | None:
    """In `tile_copy completed, returned OK`, from ./tile_copy, the copy is no chore."""
    name, _, rest = line.partition(" ")
    named = name and _ENDED.match(rest) and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w./-])", case.run)
    return "pass" if named and classify(rest) == "pass" else None


def _classify_ignored(line: str, ignores: Sequence[re.Pattern[str]]) -> SelfCheck | None:
    """An ignored line confirms nothing. It still fails or skips, unless a pattern spells out the word that says so."""
    spelt = {word.lower() for each in ignores if search(each, line) for word in _HINT.findall(each.pattern)}
    said = classify(_HINT.sub(lambda word: "" if word[0].lower() in spelt else word[0], line))
    return None if said == "pass" else said


def _any(patterns: Sequence[re.Pattern[str]], line: str) -> bool:
    return bool(patterns) and any(search(pattern, line) for pattern in patterns)
