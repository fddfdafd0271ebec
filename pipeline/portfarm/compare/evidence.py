"""Tells output that says what a program computed from output that only says what it is about to do.

Every line is compared either way. This decides only whether agreeing is worth a `passed`.
"""

import re
from collections.abc import Iterator
from enum import IntEnum

from portfarm.compare.labels import Kind, kind_of, kind_of_word, words
from portfarm.compare.masks import HOLE, Line
from portfarm.compare.numbers import NUMBERS, is_integer
from portfarm.compare.selfcheck import classify
from portfarm.compare.tables import read_headers

_PROGRESS = re.compile(
    r"(?i)^\W*(?:(?!string|ring|matching|remaining|missing)[a-z]{2,}ing|run|start(?:ed)?|begin|loaded|read|wrote|saved"
    r"|allocated|generated|created|initiali[sz]ed|launch(?:ed)?|usage|copyright|warning|notes?)\b|\.\.\.$"
)
_ORDINAL = re.compile(
    r"(?i)(?:\b(?:kernel|test|case|phase|stage|pass|part|variant|method|rank|block|thread|warp|stream|gpu|row)"
    r"|\b(?:process|worker)"
    r"|\b(?:device|gpu)(?:[ _]?(?:id|count))?(?: ?[:=])?)[ #\[(]*$"
)
_AFTER_INDEX = re.compile(rf"[.:)\]] ?[A-Za-z{HOLE}]")
_STATISTICS = frozenset(
    {"total", "max", "maximum", "min", "minimum", "mean", "average", "avg", "median", "variance", "count", "first"}
    | {"last", "best", "final", "argmax", "argmin", "histogram", "bin", "hits", "matches", "got", "out"}
)
_ABOUT_INPUT = re.compile(r"(?i)\W*input\b(?!.*(?:output|result|->|=>))")
_DATA = re.compile(r"^[^A-Za-z]*$|\]\s*[:=]|(?:[-\d.]+[ ,]+){4}")
_DIGEST = re.compile(r"(?i)\b(?=[0-9a-f]*[a-f])(?=[0-9a-f]*[0-9])[0-9a-f]{8,}\b")
_STATEMENT = re.compile(r"(?P<label>[^:=]{1,80})(?:[:=]| is )\s*(?P<value>[^\s:=][^:=]*)")
_ANSWER = re.compile(r"(?i)true|false|yes|no")
_SWITCH = re.compile(r"(?i)verif|valid|check|debug|verbose|enable|support|access|\bus(?:e|ing)\b")
_FILE_NAME = re.compile(r"\S{0,200}[A-Za-z_/]\S{0,80}\.[A-Za-z]\w{0,3}\b")
_CLAUSE_END = re.compile(f"[,;|{HOLE}]")
_LONGEST = 1000
_PROSE_WORDS = 5
_UNROUND_DIGITS = 5


class Strength(IntEnum):
    NONE = 0
    WEAK = 1
    """A value that nothing marks as either a result or a setting."""
    STRONG = 2


class Evidence:
    """Give it each line of one output in turn."""

    def __init__(self, arguments: frozenset[str], *, is_file: bool) -> None:
        """`arguments` are the numbers in the case's command, which a program may merely echo."""
        self.strength = Strength.NONE
        self._arguments = arguments
        self._is_file = is_file

    def add(self, line: Line) -> None:
        if self.strength == Strength.STRONG or not line.text:
            return
        self.strength = max(self.strength, self._weigh(line))
        # A benchmark prints its parameters, and then how long they took.
        if self.strength == Strength.WEAK and any(span.reason in ("time", "rate") for span in line.spans):
            self.strength = Strength.NONE

    def _weigh(self, line: Line) -> Strength:
        # A file is compared because the manifest says that it holds results; stdout, whatever it holds.
        if self._is_file and not line.spans and not read_headers(line.raw):
            return Strength.STRONG if re.search(r"\w", line.text) else Strength.NONE
        if said := classify(line.raw):
            return Strength.STRONG if said == "pass" else Strength.NONE
        if line.cells:
            free = [(cell.heading, line.raw[cell.start : cell.end]) for cell in line.cells if not cell.reason]
            found = [self._weigh_number(kind_of(heading), heading, number) for heading, number in free]
            return max(found, default=Strength.NONE)
        return self._weigh_text(" ".join(w for w in line.text[:_LONGEST].split() if not _FILE_NAME.match(w)))

    def _weigh_text(self, text: str) -> Strength:
        progress = _PROGRESS.search(text)
        found = [Strength.NONE if progress else _weigh_words(text)]
        for kind, label, number, stated in _numbers(text):
            if progress and not (stated and kind == "result"):
                continue
            in_prose = len(words(label)) >= _PROSE_WORDS and not stated
            if in_prose and kind_of_word(words(label)[-1]) != "result":
                continue
            strength = self._weigh_number(kind, label, number)
            if strength == Strength.WEAK and _DATA.search(text) and HOLE not in text:
                strength = Strength.STRONG
            found.append(strength)
        return max(found)

    def _weigh_number(self, kind: Kind | None, label: str, number: str) -> Strength:
        if kind or number in self._arguments:
            return Strength.STRONG if kind == "result" else Strength.NONE
        # People choose round numbers for settings.
        unround = not is_integer(number) and len(re.sub(r"\D|[eE].*", "", number).strip("0")) >= _UNROUND_DIGITS
        return Strength.STRONG if unround or _STATISTICS.intersection(words(label)[-1:]) else Strength.WEAK


def _numbers(text: str) -> Iterator[tuple[Kind | None, str, str, bool]]:
    """Each free number: what its label makes it, the label, itself, and whether it is stated, as after a colon."""
    done, listed = 0, False
    for number in NUMBERS.finditer(text):
        before, after = text[: number.start()], text[number.end() :]
        gap, done = text[done : number.start()], number.end()
        if re.search(r"[A-Za-z_]-?$", before[-2:]) or re.match(r"-?[A-Za-z_]", after) or number[0].count(".") > 1:
            continue  # Part of a name, a shape or a version: fp16, 2D, 64x64.
        stated = bool(re.search(r"(?:[:=]|\bis|->)[\s(\[]*$", gap))
        if listed and re.fullmatch(r"[\s,x*/()]*|\s*(?:of|by|to)\s*", gap):
            continue  # As in `grid = 4 4 1`.
        label = _CLAUSE_END.split(gap)[-1]
        kind = _kind(number[0], before, label, after, stated=stated)
        listed = kind == "setting" and (stated or not re.match(r" [-\d]", after))
        yield kind, label, number[0], stated


def _kind(number: str, before: str, label: str, after: str, *, stated: bool) -> Kind | None:
    noun = re.match(r" \(?(?:[A-Za-z]+ ){0,2}[A-Za-z]+\b(?! ?[:=]? ?[-\d])", after)
    if re.match(r" [x*] \d", after) or (noun and any(kind_of_word(word) == "setting" for word in words(noun[0]))):
        return "result" if stated and kind_of(label) == "result" else "setting"
    if is_integer(number) and (_ORDINAL.search(label) or (not stated and _AFTER_INDEX.match(after))):
        return "setting"
    if _ABOUT_INPUT.match(before):
        return "setting"
    if noun and re.search(r"(?i)\b(?:first|last|top) $", label):
        return "setting"
    if re.search(r"(?i)time[^()]*\([^()]*$", before) and HOLE in after:
        return "setting"  # It says what was timed.
    clause = _CLAUSE_END.split(before)[-1]
    if stated and kind_of(clause) == "result" and not re.search(r"[:=].*[:=]", clause):
        return "result"
    return kind_of(label)


def _weigh_words(text: str) -> Strength:
    """A result that is not a number, such as a digest or `sorted: yes`."""
    if _DIGEST.search(text):
        return Strength.STRONG
    found = _STATEMENT.fullmatch(text)
    if not found or HOLE in found["value"] or NUMBERS.search(found["value"]):
        return Strength.NONE
    kind = kind_of(found["label"])
    if kind == "result":
        return Strength.WEAK if len(words(found["value"])) > 1 else Strength.STRONG
    answers = _ANSWER.fullmatch(found["value"]) and kind is None and not _SWITCH.search(found["label"])
    return Strength.WEAK if answers else Strength.NONE
