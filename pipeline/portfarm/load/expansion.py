"""The cases and benchmarks that one entry of the manifest stands for: one for each row of its matrix, at each size."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from portfarm.lanes import BASELINE, LANES, TARGETS
from portfarm.load.document import Keys
from portfarm.load.schema import MOST_CASES, Axes, BenchmarkSection, CaseSection, CommandSection, EmulatedSection
from portfarm.model.project import SMALLER, Benchmark, Case, Rule
from portfarm.spelling import suggest

_Row = Mapping[str, str]
_VARIABLE = re.compile(r"\\.|\$\$|\$(\w+)|\$\{(\w+)\}", re.ASCII)
_LONGEST = 128 << 10


def cases_of(section: CaseSection) -> Iterator[Case]:
    if isinstance(section.emulated, EmulatedSection):
        yield from _cases(section, "", emulation="replaced")
        yield from _cases(_smaller(section, section.emulated), SMALLER)
    else:
        yield from _cases(section, "", emulation="skipped" if section.emulated else "runs")


def benchmarks_of(section: BenchmarkSection) -> Iterator[Benchmark]:
    return (Benchmark(**_fields(section, row)) for row in _rows(section))


def problems(section: CommandSection) -> Iterator[tuple[Keys, str]]:
    """By keys within `section`. One that has any cannot be expanded."""
    own = list(_problems(section))
    yield from own
    if not own and isinstance(section, CaseSection) and isinstance(section.emulated, EmulatedSection):
        # A smaller command may well spell out a size that the full one takes from the matrix.
        optional = {name for axes in _axes(section) for name in axes}
        optional -= {name for axes in _axes(section.emulated) for name in axes}
        for keys, message in _problems(_smaller(section, section.emulated), frozenset(optional)):
            yield ("emulated", *keys), message


def _problems(section: CommandSection, optional: frozenset[str] = frozenset()) -> Iterator[tuple[Keys, str]]:
    commands = _commands(section)
    for name in commands:
        if name not in LANES and name not in TARGETS:
            yield ("run", name), f"is not a target or a lane; {suggest(name, [*TARGETS, *LANES])}"
    if not commands.keys() & {BASELINE.name, BASELINE.target}:
        yield ("run",), f"needs the baseline's command, under `{BASELINE.target}`"
    if sum(math.prod(map(len, axes.values())) for axes in _axes(section)) > MOST_CASES:
        yield ("matrix",), f"has more than {MOST_CASES:,} rows"
    names = dict.fromkeys(name for axes in _axes(section) for name in axes)
    longest = {name: max(len(value) for axes in _axes(section) for value in axes.get(name, ("",))) for name in names}
    for key, texts in (("run", commands.values()), ("env", section.env.values())):
        if any(_length(text, longest) > _LONGEST for text in texts):
            yield (key,), f"comes to more than {_LONGEST >> 10} KiB, which Linux does not pass on; use a script"
    for name in names:
        if any(name not in axes for axes in _axes(section)):
            yield ("matrix",), f"gives `{name}` in some of its entries and not in others"
        # Its rows would all do the same work, and pass under different names.
        used = [name in _variables(section, command) for command in commands.values()]
        if not all(used) and (any(used) or name not in optional):
            yield ("matrix", name), f"is not used; write ${name} in {'each ' * (len(used) > 1)}`run`, or in `env`"


def _length(text: str, values: Mapping[str, int]) -> int:
    """Once the matrix's values, which have these lengths, are filled in."""
    uses = (match for match in _VARIABLE.finditer(text) if (match[1] or match[2]) in values)
    return len(text) + sum(values[match[1] or match[2]] - len(match[0]) for match in uses)


def _variables(section: CommandSection, command: str) -> set[str]:
    texts = (command, *section.env.values())
    return {match[1] or match[2] for text in texts for match in _VARIABLE.finditer(text)}


def _commands(section: CommandSection) -> Mapping[str, str]:
    return section.run if isinstance(section.run, dict) else {BASELINE.target: section.run}


def _axes(section: CommandSection | EmulatedSection) -> tuple[Axes, ...]:
    return (section.matrix,) if isinstance(section.matrix, dict) else section.matrix or ({},)


def _smaller(section: CaseSection, changes: EmulatedSection) -> CaseSection:
    return section.model_copy(
        update={
            "run": changes.run or section.run,
            "matrix": tuple({**axes, **over} for axes in _axes(section) for over in _axes(changes)),
            "env": {**section.env, **changes.env},
            "timeout": changes.timeout or section.timeout,
        }
    )


def _rows(section: CommandSection) -> list[_Row]:
    """Each once, with only the variables that it uses."""
    used = {name for command in _commands(section).values() for name in _variables(section, command)}
    rows = {}
    for axes in _axes(section):
        for values in itertools.product(*axes.values()):
            row = {name: value for name, value in zip(axes, values, strict=True) if name in used}
            rows[frozenset(row.items())] = row
    return list(rows.values())


def _filled(text: str, row: _Row) -> str:
    return _VARIABLE.sub(lambda match: row.get(match[1] or match[2], match[0]), text)


def _fields(section: CommandSection, row: _Row) -> dict[str, Any]:
    commands = {name: _filled(command, row) for name, command in _commands(section).items()}
    run = commands.get(BASELINE.name) or commands[BASELINE.target]
    by_lane = {name: commands.get(name) or commands.get(lane.target, run) for name, lane in LANES.items()}
    label = ",".join(f"{name}={value}" for name, value in row.items())
    return {
        **{key: value for key, value in section if key not in ("matrix", "emulated")},
        "name": f"{section.name}[{label}]" if row else section.name,
        "run": run,
        "run_on": {name: command for name, command in by_lane.items() if command != run},
        "env": {name: _filled(value, row) for name, value in section.env.items()},
    }


def _cases(section: CaseSection, suffix: str, **more: Any) -> Iterator[Case]:
    for row in _rows(section):
        fields = _fields(section, row)
        fields["name"] += suffix
        fields["compare"] = {_filled(output, row): Rule(**dict(rule)) for output, rule in section.compare.items()}
        fields["junit"] = section.junit and _filled(section.junit, row)
        yield Case(**fields, **more, family=section.name if fields["name"] != section.name else "")
