"""Reads the launch trace that the emulator, or the probe on a card, appended to: one JSON object a line."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from portfarm.devices.timeline import demangle
from portfarm.limits import check_text
from portfarm.model.observation import Trace

_MOST = 20


def read_trace(path: Path) -> Trace:
    devices: list[str] = []
    launches: Counter[str] = Counter()
    ignored: list[str] = []
    faults: list[str] = []
    gaps: list[str] = []
    warnings: list[str] = []
    for line in _lines(path):
        try:
            event = json.loads(line)
            match event["event"]:
                case "device":
                    devices.append(str(event["name"]))
                case "launch":
                    launches[str(event["kernel"])] += int(event["count"])
                case "launch_error":
                    ignored.append(_describe(event))
                case "launch_error_handled":
                    del ignored[-1:]
                case "fault":
                    faults.append(_describe(event))
                case "warning":
                    warnings.append(_describe(event))
                case "work":
                    pass
                case _:
                    gaps.append(_describe(event))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            gaps.append(f"the launch trace is damaged: {line[:200]}")
    return Trace(_few(devices), dict(launches), _few(ignored), _few(faults), _few(gaps), _few(warnings))


def _lines(path: Path) -> Iterator[str]:
    if path.is_file() and not path.is_symlink():
        check_text(path, "its launch trace")
        with path.open(errors="replace") as stream:
            yield from (line.removesuffix("\n") for line in stream)


def _describe(event: dict[str, str]) -> str:
    kernel = event.get("kernel")
    return f"{demangle(kernel)}: {event['detail']}" if kernel else str(event["detail"])


def _few(texts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))[:_MOST]
