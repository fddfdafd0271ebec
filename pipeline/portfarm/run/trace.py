"""Reads the launch trace that the emulator, or the probe on a card, appended to: one JSON object a line."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from portfarm.devices.timeline import demangle
from portfarm.limits import check_text
from portfarm.model.observation import Trace
from portfarm.model.work import KernelWork

_MOST = 20
_SUMMED = tuple(each.name for each in fields(KernelWork) if each.name not in ("name", "cores", "balance"))


def read_trace(path: Path) -> Trace:
    devices: list[str] = []
    launches: Counter[str] = Counter()
    ignored: list[str] = []
    faults: list[str] = []
    gaps: list[str] = []
    warnings: list[str] = []
    counts: dict[str, list[dict[str, int]]] = defaultdict(list)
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
                    counted = {name: int(event[name]) for name in (*_SUMMED, "cores", "load", "capacity")}
                    counts[str(event["kernel"])].append(counted)
                case _:
                    gaps.append(_describe(event))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            gaps.append(f"the launch trace is damaged: {line[:200]}")
    work = tuple(_work(kernel, counts[kernel]) for kernel in sorted(counts))
    return Trace(_few(devices), dict(launches), _few(ignored), _few(faults), _few(gaps), _few(warnings), work)


def _work(kernel: str, processes: list[dict[str, int]]) -> KernelWork:
    total = {name: sum(each[name] for each in processes) for name in processes[0]}
    return KernelWork(
        kernel,
        cores=max(each["cores"] for each in processes),
        balance=round(total["load"] / total["capacity"], 3) if total["capacity"] else 1.0,
        **{name: total[name] for name in _SUMMED},
    )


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
