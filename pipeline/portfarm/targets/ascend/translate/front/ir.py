"""A kernel's LLVM IR, with every call inlined, and the loops of its control flow."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Union

from portfarm.targets.ascend.translate.result import Place, Refused

Type = str | tuple[tuple[int, "Type"], ...]
"""A scalar's name in LLVM, or an aggregate's offsets and fields."""
Operand = Union[int, "Instruction"]
"""The number of an instruction or argument, or a constant."""


@dataclass(frozen=True)
class Instruction:
    op: str
    type: Type
    operands: tuple[Operand, ...]
    types: tuple[Type, ...]
    detail: Any
    id: int
    place: Place | None


@dataclass(frozen=True)
class Argument:
    id: int
    name: str
    type: Type
    size: int


@dataclass(frozen=True)
class Function:
    symbol: str
    signature: str
    place: Place
    arguments: tuple[Argument, ...]
    blocks: Mapping[int, tuple[Instruction, ...]]
    launches: tuple[tuple[int | None, ...], ...]
    """The block's shape at each, with None for what is not constant."""

    def successors(self, block: int) -> tuple[int, ...]:
        last = self.blocks[block][-1]
        return last.detail if last.op == "br" else ()

    @cached_property
    def order(self) -> tuple[int, ...]:
        """Each block comes after those that lead to it, but for the way back round a loop."""
        entry = next(iter(self.blocks))
        seen, finished = {entry}, []
        stack = [(entry, list(self.successors(entry)))]
        while stack:
            rest = stack[-1][1]
            if not rest:
                finished.append(stack.pop()[0])
            elif (following := rest.pop()) not in seen:
                seen.add(following)
                stack.append((following, list(self.successors(following))))
        return tuple(reversed(finished))

    @cached_property
    def loops(self) -> Mapping[int, frozenset[int]]:
        """The blocks of each loop, by its first."""
        rank = {block: index for index, block in enumerate(self.order)}
        before: dict[int, list[int]] = {block: [] for block in self.order}
        for block in self.order:
            for following in self.successors(block):
                before[following].append(block)
        loops = {}
        for header in self.order:
            pending = [block for block in before[header] if rank[block] >= rank[header]]
            if not pending:
                continue
            body = {header}
            while pending:
                if (block := pending.pop()) not in body:
                    body.add(block)
                    pending += before[block]
            if self.order[0] in body:
                raise Refused("a goto jumps into a loop", self.place_of(header))
            loops[header] = frozenset(body)
        return loops

    def place_of(self, block: int) -> Place:
        return next((each.place for each in reversed(self.blocks[block]) if each.place), self.place)

    @cached_property
    def calls(self) -> frozenset[str]:
        return frozenset(each.detail for block in self.blocks.values() for each in block if each.op == "call")


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _instruction(record: Mapping[str, Any]) -> Instruction:
    operands = tuple(each if isinstance(each, int) else _instruction(each) for each in record.get("operands", ()))
    kind, types, detail, place = (_frozen(record.get(key)) for key in ("type", "types", "detail", "place"))
    return Instruction(record["op"], kind, operands, types or (), detail, record.get("id", -1), place)


def read_function(record: Mapping[str, Any]) -> Function:
    return Function(
        record["symbol"],
        record["signature"],
        _frozen(record["place"]),
        tuple(Argument(each["id"], each["name"], _frozen(each["type"]), each["size"]) for each in record["parameters"]),
        {int(number): tuple(map(_instruction, block)) for number, block in record["blocks"].items()},
        _frozen(record["launches"]),
    )
