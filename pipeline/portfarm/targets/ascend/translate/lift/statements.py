"""A kernel as statements: its stores to global memory, in terms of memory as it was before the launch."""

from dataclasses import dataclass, replace

from portfarm.targets.ascend.translate.algebra.data import Tensor, load
from portfarm.targets.ascend.translate.algebra.logic import both, negate
from portfarm.targets.ascend.translate.algebra.rewrite import given
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, Term, find
from portfarm.targets.ascend.translate.front.ir import Function
from portfarm.targets.ascend.translate.lift.arguments import registers
from portfarm.targets.ascend.translate.lift.collectives import EXCHANGE
from portfarm.targets.ascend.translate.lift.flow import Flow
from portfarm.targets.ascend.translate.lift.machine import Machine
from portfarm.targets.ascend.translate.lift.memory import in_elements
from portfarm.targets.ascend.translate.lift.recurrences import CARRIED
from portfarm.targets.ascend.translate.lift.threads import Threads
from portfarm.targets.ascend.translate.lift.values import Buffer
from portfarm.targets.ascend.translate.lift.writes import Write, match, own_match
from portfarm.targets.ascend.translate.result import Refused


@dataclass(frozen=True)
class Statement:
    """Its offset counts elements."""

    tensor: Tensor
    write: Write


def _surviving(buffer: Buffer, writes: list[Write], threads: Threads) -> list[Write]:
    """Less what a later store overwrites, since statements have no order."""
    kept = []
    for index, write in enumerate(writes):
        for later in writes[index + 1 :]:
            if bool(write.fold) != bool(later.fold):
                raise Refused(f"it both stores to {buffer} and updates it atomically", later.place)
            found = own_match(later, write.offset, threads.vars, write.guard) or match(later, write.offset, write.guard)
            if write.fold or found is None or given(found.reached, write.guard) is not TRUE:
                continue
            overwritten = given(found.guard, write.guard)
            if "load" in overwritten.ops:
                raise Refused(f"whether it overwrites its own store to {buffer} depends on data", later.place)
            write = replace(write, guard=both(write.guard, negate(overwritten)))
        kept.append(write)
    return [write for write in kept if write.guard is not FALSE]


def _checked(write: Write) -> Write:
    terms = (write.guard, write.offset, write.value)
    for term in find("carried", *terms):
        raise Refused(CARRIED if term.data[0] else f"it uses the value that {term.data[1]} returns")
    if find("undefined", *terms):
        raise Refused("what it stores depends on memory or a variable that was never set")
    if any(term.ops & {"pick", "under", "no shift"} for term in terms):
        raise Refused(EXCHANGE)
    return write


def lift(function: Function, threads: Threads, width: Term | None = None) -> list[Statement]:
    """`width` is an argument that repeats blockDim.x."""
    values = {key: threads.block_size[0] if value is width else value for key, value in registers(function).items()}
    machine = Machine(function, threads, values)
    Flow(function, machine).run()
    statements = []
    for buffer, log in machine.memory.logs.items():
        writes = [entry for entry in log if isinstance(entry, Write) and buffer.space == "global"]
        for write in _surviving(buffer, writes, threads):
            assert write.element
            tensor = Tensor(buffer.field, write.element)
            try:
                offset, value = in_elements(write.offset, write.element), given(write.value, write.guard)
                whole = _checked(replace(write, vars=(*write.vars, *threads.blocks), offset=offset, value=value))
            except Refused as refused:
                raise refused.at(write.place) from None
            if write.fold or value is not load(tensor, offset):
                statements.append(Statement(tensor, whole))
    return statements
