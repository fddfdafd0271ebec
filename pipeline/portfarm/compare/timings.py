"""Finds the numbers that a line labels as a time or a rate. In doubt, a number is not one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from portfarm.compare.labels import kind_of, names_result, phrase
from portfarm.compare.numbers import NUMBER, NUMBERS, is_integer


class Span(NamedTuple):
    start: int
    end: int
    reason: str


_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
_SECONDS = r"(?:(?:milli|micro|nano|[mun\u00b5\u03bc])-?)?sec(?:ond)?s?|(?-i:[mun\u00b5\u03bc]s)|[毫微纳]?秒"
_TIME_UNIT = rf"(?:{_SECONDS}|(?-i:s)|minutes?|mins|hours?|clock\ (?:cycles|ticks)|clocks|ticks)"
_PHYSICAL = r"(?:[kcmun]?m|(?:kilo)?met(?:er|re)s?|ft|feet|miles?|rad(?:ian)?s?|deg(?:ree)?s?|k?g|mol|m?l|k?j|[a-z])"
_PER_SECOND = rf"(?:\ ?/\ ?|[\ _]per[\ _])(?:{_SECONDS}|s)"
_RATE_UNIT = rf"""(?: (?:(?:thousand|million|billion)\ (?:[a-z]+\ )?|(?:mega|giga|[kmg])\ )?
                      (?:b|(?!{_PHYSICAL}{_PER_SECOND})[a-z][a-z-]{{1,24}}){_PER_SECOND}
                    | [kmgtp]\ ?flops? | [kmgt](?:i?ops|ups|teps|lups|cups|bps) | fps | (?-i:FLOPS) )"""
_PER_ITEM = r"(?:/[a-z]+)*"
_UNIT = rf"(?:(?P<rate>{_RATE_UNIT})|{_TIME_UNIT}{_PER_ITEM})(?![\w'/^]|-[a-z])"
_ANY_UNIT = _UNIT.replace("?P<rate>", "")
_BRACKETED = rf"[(\[]\ ?(?:in\ )?{_ANY_UNIT}\ ?[)\]]"

_TIME_WORD = r"(?:(?:run|wall|cpu|gpu)?times?(?<!\btimes)|timings?|elapsed|duration|latency|(?-i:ETA)|clocks|耗时|用时)"
_RATE_WORD = r"(?:speed[-\ ]?up|slow[-\ ]?down|throughput|bandwidth|bw|performance|perf)"
_LABEL = rf"{_START}(?:(?P<rate>{_RATE_WORD}|{_RATE_UNIT})|{_TIME_WORD}|{_SECONDS}|{_BRACKETED})"
_STATISTIC = r"(?:min|max|avg|average|mean|median|total|std(?:dev)?|p\d\d)"

_UNIT_AFTER = phrase(rf"(?:\ ?(?:\+/?-|\u00b1)\ ?{NUMBER})?\s{{0,8}}(?P<open>[(\[]\ ?)?{_UNIT}(?(open)\ ?[)\]])")
# In `sum 42 GFLOPS 3.5` the units lead their numbers, so the last number is left without one.
_UNITS_LEAD = phrase(
    rf"""(?:\s*[(\[]?{_ANY_UNIT}[)\]]?\s*[:=]?\s*{NUMBER})++
         (?!\s*[(\[]?(?:%|[a-z/]++(?![)\]]?\s*[:=]?\s*{NUMBER})))"""
)
_LABEL_BEFORE = phrase(
    rf"""(?P<label>{_LABEL})\d?
         (?P<rest> (?:[\ _](?:taken|spent|used|elapsed|cost|is|was|{_STATISTIC}|(?:in[\ _])?{_ANY_UNIT}))*
                   (?:/[a-z]+)? (?:\ ?[(\[][^()\[\]]{{1,40}}[)\]]){{0,2}} [\s.]*[:=\uff1a~]?
                 | \ (?:of|for|on|in|using|spent|taken|used|per|to|over|vs|with)\b[^,;:=|]{{1,60}}[:=] )
         \s*(?:{_STATISTIC}\s*[:=]?\s*)?$"""
)
_NEXT_STATISTIC = phrase(rf"[\s,/]*{_STATISTIC}\s*[:=]?\s*")
_NEXT_SUBJECT = phrase(r"[,;]\ (?:for|on|with|using)\ [a-z][a-z\ -]{0,40}[:=]\s*")
_ENDS_IN_STATISTIC = phrase(rf"[:=)\]]\s*{_STATISTIC}\s*[:=]?\s*$")
_LABEL_AFTER = phrase(rf"\s*[\#:(]?\s*(?P<words>(?:[a-z]+\ ){{0,3}}){_LABEL}\)?\s*(?:{_BRACKETED})?\s*(?:$|[,;|])")
_FACTOR = phrase(r"\ ?(?:x|\u00d7|times|%)\ (?:faster|slower|speed[-\ ]?up)\b|\ ?%\ (?:of\ )?(?:the\ )?peak\b")
_BARE_FACTOR = phrase(r"(?:x|\u00d7)(?!\w|\ ?\d)")
_CLOCK_FACE = phrase(r"(?::\d\d){1,2}(?:\.\d+)?(?!\d)")
_COUNTED = phrase(r"\ (?!cycles)[a-z]{2,}s\b(?!\s*[:=]?\s*[-\d])")
# The time inside a model, or a word that only looks like a label.
_NOT_MEASURED = phrase(
    r"""\b(?:at|over|of|per|in|each|every|this|first|second|last|next|one|arrival|travel|hitting|escape|decay|physical
            |simulated|model|life|matrix|half|upper|lower|filter|kde)[\ _-]$"""
)
_CLAUSE = re.compile(r"[^,;|:=\d]*$")
_HEADING = phrase(rf"{_LABEL}\d?(?:[\ _]{_STATISTIC})?(?:\ ?[(\[](?:{_ANY_UNIT}|x)[)\]]|[\ _/]{_ANY_UNIT}|/[a-z]+)?:?$")
_BEFORE_SECONDS = phrase(r"(?:\b(?:in|took|takes|after|for)|[:=(])\s*$")
_UNIT_LABEL = phrase(f"{_ANY_UNIT}|{_BRACKETED}")
# Alone, these also name an ordinal, a count of samples or a matrix's bandwidth.
_AMBIGUOUS = frozenset({"second", "ns"})
_AMBIGUOUS_IF_WHOLE = frozenset({"ms", "us", "sec", "bandwidth", "bw", "performance", "perf"})
_REACH = 120


def find_timings(line: str) -> Iterator[Span]:
    """A span takes in its unit, which a program may choose by the value."""
    done, listing, previous = 0, False, None
    for number in NUMBERS.finditer(line):
        start, end = number.span()
        if start < done or re.match(r"\w", line[start - 1 : start], re.ASCII):
            continue
        before, after = line[max(done, start - _REACH) : start], line[end : end + _REACH]
        found = _classify(number[0], before, after)
        parallel = start - done < _REACH and _NEXT_SUBJECT.fullmatch(before) and not names_result(before)
        if previous and (parallel or (listing and _NEXT_STATISTIC.fullmatch(before))):
            found = found or (0, previous)
        elif previous and not before.strip(" \t(,|") and (factor := _BARE_FACTOR.match(after)):
            found = found or (factor.end(), "rate")
        else:
            listing = bool(_ENDS_IN_STATISTIC.search(before))
        if found:
            done, previous = end + found[0], found[1]
            yield Span(start, done, previous)


def heading_reason(heading: str) -> str | None:
    """`time` or `rate` if a table's column under `heading` holds one."""
    label = _HEADING.search(heading[-_REACH:])
    if not label or names_result(heading) or _NOT_MEASURED.search(heading[-_REACH:][: label.start()]):
        return None
    return _reason(label)


def _classify(number: str, before: str, after: str) -> tuple[int, str] | None:
    """How much of `after` belongs to the number, and why it is masked."""
    label = _label_before(number, before)
    unit = _UNIT_AFTER.match(after)
    if unit and (_suits(label, unit) if label else _owns_unit(number, before, after)):
        return unit.end(), _reason(unit)
    if factor := _FACTOR.match(after):
        return factor.end(), "rate"
    if label and not (is_integer(number) and _COUNTED.match(after)):
        face = _CLOCK_FACE.match(after)
        return (face.end() if face else 0), label
    trailing = None if before.strip() or is_integer(number) else _LABEL_AFTER.match(after)
    if trailing and not names_result(trailing["words"]) and not _NOT_MEASURED.search(trailing["words"]):
        return 0, _reason(trailing)
    return None


def _suits(label: str, unit: re.Match[str]) -> bool:
    """Not in `time=1.5 GB/s=20`, where the unit labels the next number."""
    foreign = _reason(unit) != label or unit.string[unit.end() :].lstrip().startswith("=")
    return not (foreign and _UNITS_LEAD.match(unit.string))


def _owns_unit(number: str, before: str, after: str) -> bool:
    if is_integer(number) and re.match(r"s\b", after) and not _BEFORE_SECONDS.search(before):
        return False  # As in `the number of 1s`.
    if re.match(r"\s*second\b", after) and is_integer(number) and "first" in before.lower():
        return False
    labelled = re.search(r"[A-Za-z][\])]?\s*[:=]?\s*$", before)
    return not (labelled and _UNITS_LEAD.match(after))


def _label_before(number: str, before: str) -> str | None:
    label = _LABEL_BEFORE.search(before)
    if not label:
        return None
    lead = before[: label.start()]
    clause = _CLAUSE.findall(lead)[0]
    if _NOT_MEASURED.search(lead) or kind_of(clause) == "result" or names_result(label["rest"]):
        return None
    word = label["label"].lower()
    alone = not lead.endswith("_") and not re.search("[A-Za-z]", label["rest"])
    if alone and (word in _AMBIGUOUS or (word in _AMBIGUOUS_IF_WHOLE and is_integer(number))):
        return None
    return None if _UNIT_LABEL.fullmatch(word) and not _leads(lead, before) else _reason(label)


def _leads(lead: str, before: str) -> bool:
    """Whether a unit labels the number after it, when it might belong to one before it."""
    if not re.search(r"\d\s*$", lead):
        return True
    return before.rstrip().endswith((":", "=")) or names_result(lead)


def _reason(found: re.Match[str]) -> str:
    return "rate" if found["rate"] else "time"
