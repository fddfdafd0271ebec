"""`portfarm doctor`: what works on this machine. It installs and fetches nothing."""

import textwrap
from argparse import Namespace
from collections.abc import Iterator, Mapping

from portfarm import cache, log, toolchains
from portfarm.errors import FarmError
from portfarm.lanes import LANES, Hardware, Lane
from portfarm.run.station import well_cards

_Prospects = Mapping[str, toolchains.Prospects]


def main(args: Namespace) -> int:
    prospects = {name: toolchains.prospects(name) for name in toolchains.NAMES}
    lanes = {name: _examine(lane, prospects) for name, lane in LANES.items()}
    lines = [
        "Lanes",
        *(_row(name, works, detail) for name, (works, detail) in lanes.items()),
        "",
        "Executors, by toolchain",
        *_executor_rows(prospects),
        "",
        f"Cache: {cache.root()}",
    ]
    print(log.printable("\n".join(lines)))
    return 0 if any(works for works, _ in lanes.values()) else FarmError.exit_code


def _examine(lane: Lane, prospects: _Prospects) -> tuple[bool, str]:
    executor = prospects[lane.toolchains[0]].first
    builds = f"builds with {lane.toolchains[0]} under the {executor} executor"
    if executor is None:
        builds = f"no executor serves {lane.toolchains[0]}; see below"
    if not isinstance(lane.runs_on, Hardware):
        if lane.runs_on.runs_in and not prospects[lane.runs_on.runs_in].first:
            return False, f"no executor serves {lane.runs_on.runs_in}, which it runs in; see below"
        return executor is not None, f"emulated on the CPU; {builds}"
    try:
        cards = well_cards(lane.runs_on)
    except FarmError as error:
        return False, f"{error}; {builds}"
    return True, f"{', '.join(f'{card.name} (driver {card.driver})' for card in cards)}; {builds}"


def _executor_rows(prospects: _Prospects) -> Iterator[str]:
    for toolchain, found in prospects.items():
        yield f"  {toolchain}"
        for executor, problem in found.problems.items():
            caveat = "it isolates nothing" if executor == "host" else ""
            yield "  " + _row(executor, problem is None, problem or caveat)


def _row(name: str, works: bool, detail: str) -> str:
    return f"  {name:<11} {'yes' if works else 'no':<4}{textwrap.indent(detail, ' ' * 20).lstrip()}".rstrip()
