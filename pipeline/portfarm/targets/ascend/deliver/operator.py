"""One operator's sources: its translation, the manifest's hand-written kernel, or a scaffold for one."""

import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm import records
from portfarm.files import write_atomically
from portfarm.targets.ascend.deliver.render import render
from portfarm.targets.ascend.translate import Kernel, Parameter, Refusal, Translation

KERNEL, REFERENCE = "src/kernel.cpp", "src/cpu_ref.cpp"
_RECORD, _VERSION = "operator.json", 1
_ASCEND_TYPES = {"float32": "float", "float16": "half", "bfloat16": "bfloat16_t"}
_TAKEN = re.compile(r"tiling|grid|block|stream|arguments|pipe|start|length|count|cores|half|\W.*|\d.*|")


@dataclass(frozen=True)
class Summary:
    """What a port's tests and README are written from."""

    kernel: Kernel
    kind: str | None
    """The class of its translation."""
    notes: tuple[str, ...]
    refusal: str | None
    by_hand: bool


@dataclass(frozen=True)
class _Slot:
    """A parameter, as a scaffold has it."""

    index: int
    name: str
    parameter: Parameter

    @property
    def element(self) -> str:
        element = self.parameter.element or ""
        return _ASCEND_TYPES.get(element) or (f"{element}_t" if re.fullmatch(r"u?int\d+", element) else "uint8_t")


def write_operator(folder: Path, outcome: Translation | Refusal, by_hand: Path | None) -> None:
    if isinstance(outcome, Translation):
        source, reference = outcome.source, outcome.reference
        summary = Summary(outcome.kernel, outcome.kind, outcome.notes, None, False)
    else:
        why = f"{outcome.file}:{outcome.line}: {outcome.reason}"
        source, reference = _scaffold(outcome.kernel, why)
        summary = Summary(outcome.kernel, None, (), why, False)
    write_atomically(folder / KERNEL, source)
    write_atomically(folder / REFERENCE, reference)
    if by_hand:
        shutil.copyfile(by_hand, folder / KERNEL)
    records.save(replace(summary, by_hand=bool(by_hand)), folder / _RECORD, _VERSION)


def read_summary(folder: Path) -> Summary:
    return records.load(Summary, folder / _RECORD, _VERSION)


def _scaffold(kernel: Kernel, why: str) -> tuple[str, str]:
    names = [re.sub(r"\W", "_", each.name, flags=re.ASCII) for each in kernel.parameters]
    slots = [
        _Slot(index, f"argument{index}" if _TAKEN.fullmatch(name) or names.count(name) > 1 else name, parameter)
        for index, (name, parameter) in enumerate(zip(names, kernel.parameters, strict=True))
    ]
    pointers = [slot for slot in slots if slot.parameter.type == "void*"]
    outputs = [slot for slot in pointers if slot.parameter.written] or pointers[-1:]
    inputs = [slot for slot in pointers if slot.parameter.read or slot not in outputs]
    values = {
        "kernel": kernel,
        "why": why,
        "pointers": pointers,
        # A position has room for four double-buffered queues.
        "inputs": inputs[:4],
        "outputs": outputs[:4],
        "scalars": [slot for slot in slots if slot.parameter.type not in ("void*", "struct")],
        "others": [slot for slot in slots if slot.parameter.type == "struct"],
    }
    return render("scaffold.cpp", **values), render("cpu_ref.cpp", **values)
