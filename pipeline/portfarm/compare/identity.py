"""Finds where a line says which device ran it, and when."""

import re
from collections.abc import Iterator, Sequence

from portfarm.compare.labels import names_result
from portfarm.compare.timings import Span

DEVICE = "device"

_UNITS = r"(?:(?-i:SMs|CUs|MPs|MP\(s\))|(?:streaming\ )?multi-?processors?(?:\(s\))?|compute\ units)"
_PROPERTY = rf"""(?: (?:number\ of\ |num_?|\#\ ?)?{_UNITS} | (?:sm|cu|multi-?processor)[\ _]?count
  | (?:warp|wave(?:front)?)[\ _]?size | (?:gpu\ |memory\ ?|mem\ ?|max\ )*clock[\ _]?rate | memory[\ _]?bus[\ _]?width
  | total\ ?(?:amount\ of\ )?(?:global|constant|const)\ ?mem(?:ory)? | l2[\ _]?cache(?:[\ _]?size)?
  | (?:shared\ ?mem(?:ory)?|regs|registers(?:\ available)?|max(?:imum)?\ ?(?:number\ of\ )?threads)
    \ ?per\ ?(?:block|sm|multi-?processor)
  | pci[\ _]?bus[\ _]?id | (?:number\ of\ |num_?)(?:host\ )?(?:cpus|cpu\ cores) | host\ (?:cpus|cores) )"""
_VERSION = r"\d+(?:\.\d+)*"
_FACTS = [
    re.compile(pattern, re.ASCII | re.IGNORECASE | re.VERBOSE)
    for pattern in (
        rf"(?:compute|device|(?-i:[A-Z]{{3,4}}))[\ _]capabilit(?:y|ies)(?:\ is)?[\s:=]*(?P<fact>{_VERSION})",
        r"(?-i:\b(?:SM|CC|Compute))\ (?P<fact>\d{1,2}\.\d)(?![\d.]*\d)",
        r"\b(?P<fact>(?:sm|compute)_\d{2,3}[af]?|gfx\d[\da-f]{2,3}(?::[a-z]+[-+])*)(?!\w)",
        rf"(?<![\w.])(?P<fact>\d+)\)?\ {_UNITS}(?!\w|\s*[:=]|\s*\d)",
        r"(?<![\w.])(?P<fact>\d+)\ \(?cores(?:/(?:mp|sm|multiprocessor)\)?|\))",
        rf"\b{_PROPERTY}(?:\ ?\(\w+\))?[\s.]*[:=]\s*(?P<fact>{_VERSION})",
        r"\b(?:warp|wave(?:front)?)[\ _]?size\ (?:is\ )?(?P<fact>\d\d)(?![\d.]*\d)",
        rf"\b(?:driver|runtime)[\ _]?version[\s:=]*(?P<fact>{_VERSION}(?:\ /\ {_VERSION})?)",
        r"""\b(?:device|gpu)\ \d+:\ "(?P<fact>[a-z][^"]{0,60})"\ (?:with\ |\()compute""",
        # The whole line, since a helper header prints it only for architectures that its table lacks.
        r"^(?P<fact>\w+\ for\ SM\ \d+\.\d+\ is\ undefined\.\s+Default\ to\ use\ [\w\ /]+)$",
    )
]
# Beside the device's name, these describe it.
_BESIDE_NAME = re.compile(
    r"(?i)(?<![\w.])\d+(?:\.\d+)?(?= ?(?:[kmg]hz|[mg]i?b)\b(?!/))|(?:(?<=\bcc )|(?<=\bsm ))\d{1,2}\.\d\b", re.ASCII
)
_TIMESTAMP = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?|(?:[A-Z][a-z]{2} ){2}[ \d]\d \d\d:\d\d:\d\d \d{4})", re.ASCII
)


def find_facts(line: str) -> Iterator[Span]:
    """The device's labelled properties, and timestamps."""
    for pattern in _FACTS:
        for found in pattern.finditer(line):
            yield Span(*found.span("fact"), DEVICE)
    for found in _TIMESTAMP.finditer(line):
        yield Span(*found.span(), "time")


def find_names(line: str, names: re.Pattern[str]) -> list[Span]:
    """The device's names, and its memory and clock where they follow one."""
    found = list(names.finditer(line))
    if found and not names_result(line):
        found += _BESIDE_NAME.finditer(line, found[0].end())
    return [Span(*each.span(), DEVICE) for each in found]


def names_pattern(devices: Sequence[str]) -> re.Pattern[str] | None:
    """Finds any of the names, the longest first."""
    names = sorted({name.strip() for name in devices if re.search("[A-Za-z]", name)}, key=len, reverse=True)
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z0-9])") if names else None
