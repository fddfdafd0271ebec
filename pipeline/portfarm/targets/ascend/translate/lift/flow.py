"""Follows a kernel's control flow. Both arms of a branch run, each under its condition.

A loop with a counter runs once, on a variable. One that has none, such as a reduction's tree, is unrolled.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.integers import div, extreme
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, either, negate, without
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.rewrite import given, replace, substitute
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, ZERO, Term, affine, variable
from portfarm.targets.ascend.translate.front.ir import Function, Instruction, Type
from portfarm.targets.ascend.translate.lift.access import cases
from portfarm.targets.ascend.translate.lift.arithmetic import number
from portfarm.targets.ascend.translate.lift.machine import Machine
from portfarm.targets.ascend.translate.lift.memory import Iteration, carried
from portfarm.targets.ascend.translate.lift.recurrences import CARRIED, Closing, accumulated, check_closed
from portfarm.targets.ascend.translate.lift.values import NULL, Buffer, Pointer, Value, choose, kind_of, moved
from portfarm.targets.ascend.translate.result import Refused

_MOST_STEPS = 100_000
_MOST_ROUNDS, _MOST_OPEN_ROUNDS = 1024, 32
Registers = dict[int, Value]


@dataclass(frozen=True)
class _Edge:
    when: Term
    target: int
    phis: Registers


def _merged(edges: Sequence[_Edge], when: Term | None = None) -> _Edge:
    when = when or either(*(edge.when for edge in edges))
    phis = dict(edges[-1].phis)
    for edge in reversed(edges[:-1]):
        condition = without(edge.when, conjuncts(when))
        phis = {phi: choose(condition, edge.phis[phi], value) for phi, value in phis.items()}
    return _Edge(when, edges[0].target, phis)


class Flow:
    def __init__(self, function: Function, machine: Machine) -> None:
        self._function, self._machine = function, machine
        self._steps = 0
        self._stored: set[Buffer] | None = None
        """While a loop is only being looked over: what it stores to."""

    def run(self) -> None:
        self._region(self._function.order, _Edge(TRUE, self._function.order[0], {}))

    def _region(self, blocks: Sequence[int], entry: _Edge) -> list[_Edge]:
        """Runs `blocks` once. Gives the edges that leave them, or go back to the first."""
        edges = self._block(entry)
        for block in blocks[1:]:
            if arriving := [edge for edge in edges if edge.target == block]:
                edges = [edge for edge in edges if edge.target != block]
                edges += (self._loop if block in self._function.loops else self._block)(_merged(arriving))
        return edges

    def _block(self, entry: _Edge) -> list[_Edge]:
        registers = self._machine.registers
        registers.update(entry.phis)
        *body, last = self._function.blocks[entry.target]
        for step in body:
            self._steps += 1
            try:
                if self._steps > _MOST_STEPS:
                    raise Refused("its loops are too long to unroll, and have no counter to stand for them")
                if step.op != "phi":
                    registers[step.id] = (
                        self._machine.run(step, entry.when) if self._stored is None else self._skim(step)
                    )
            except Refused as refused:
                raise refused.at(step.place or self._function.place_of(entry.target)) from None
        if last.op not in ("br", "ret", "unreachable"):
            raise Refused(f"it uses the instruction {last.op}, which has no translation", last.place)
        return list(self._leave(entry, last)) if last.op == "br" else []

    def _leave(self, entry: _Edge, branch: Instruction) -> Iterator[_Edge]:
        condition = number(self._machine.value(branch.operands[0])) if branch.operands else TRUE
        for target, holds in zip(branch.detail, (condition, negate(condition)), strict=False):
            when, threads = both(entry.when, holds), self._machine.threads
            if when is FALSE or (threads.knows(holds) and not threads.active(when)):
                continue
            phis = (step for step in self._function.blocks[target] if step.op == "phi")
            values = {phi.id: self._machine.value(phi.operands[phi.detail.index(entry.target)]) for phi in phis}
            yield _Edge(when, target, values)

    def _unknown(self, kind: Type, what: int) -> Value:
        if isinstance(kind, tuple):
            return tuple(self._unknown(field, what) for _, field in kind)
        return NULL if kind == "ptr" else carried(kind_of(kind), ZERO, what)

    def _skim(self, step: Instruction) -> Value:
        """Runs only what counters and addresses are made of."""
        assert self._stored is not None
        pointers = [each for each, kind in zip(step.operands, step.types, strict=True) if kind == "ptr"]
        try:
            if step.op in ("load", "store", "call") and pointers:
                reached = {at.buffer for at, _ in cases(self._machine.value(pointers[0]), TRUE)}
                self._stored |= set() if step.op == "load" else reached
                if not any(buffer.space == "argument" for buffer in reached):
                    return self._unknown(step.type, step.id)
            if step.type not in ("float", "double") and "portfarm" not in str(step.detail):
                return self._machine.run(step, TRUE)
        except Refused:
            pass
        return self._unknown(step.type, step.id)

    def _round(self, entry: _Edge) -> tuple[_Edge | None, list[_Edge]]:
        """One iteration: the way back, and the ways out."""
        body = self._function.loops[entry.target]
        edges = self._region([block for block in self._function.order if block in body], entry)
        back = [edge for edge in edges if edge.target == entry.target]
        return _merged(back) if back else None, [edge for edge in edges if edge.target != entry.target]

    def _placeholders(self, entry: _Edge, counter: Term) -> Registers:
        def placeholder(phi: int, value: Value) -> Value:
            if isinstance(value, Pointer):
                return Pointer(value.buffer, carried("int", counter, phi, *self._machine.threads.vars))
            if not isinstance(value, Term):
                raise Refused(CARRIED)
            return carried(value.kind, counter, phi, *self._machine.threads.vars)

        return {phi: placeholder(phi, value) for phi, value in entry.phis.items()}

    def _loop(self, entry: _Edge) -> list[_Edge]:
        counter = variable(f"loop{entry.target}", None)
        if self._stored is not None:
            return self._round(_Edge(entry.when, entry.target, self._placeholders(entry, counter)))[1]
        before = self._machine.memory.copy()
        try:
            return self._counted(entry, counter)
        except Refused as refused:
            self._machine.memory = before
            if (edges := self._unrolled(entry)) is None:
                raise refused.at(self._function.place_of(entry.target)) from None
            return edges

    def _unrolled(self, entry: _Edge) -> list[_Edge] | None:
        ways_out: list[_Edge] = []
        back: _Edge | None = entry
        for _ in range(_MOST_ROUNDS + 1):
            assert back
            back, leaving = self._round(back)
            ways_out += leaving
            if back is None:
                single = len({edge.target for edge in ways_out}) == 1
                return [_merged(ways_out, entry.when)] if single else ways_out
            added = conjuncts(without(back.when, conjuncts(entry.when)))
            if any("dimension" in part.ops and not part.free for part in added):
                break
            if sum(not self._machine.threads.knows(part) for part in added) > _MOST_OPEN_ROUNDS or not _bounded(back):
                break
        return None

    def _survey(self, entry: _Edge, held: Registers) -> tuple[dict[int, Term], set[Buffer]]:
        """The step of each counter, and the buffers that the loop stores to."""
        stored: set[Buffer] = set()
        self._stored = stored
        try:
            back, _ = self._round(_Edge(entry.when, entry.target, held))
        finally:
            self._stored = None
        steps = {}
        for phi, after in back.phis.items() if back else ():
            before = held[phi]
            if isinstance(before, Pointer) and isinstance(after, Pointer) and before.buffer == after.buffer:
                before, after = before.offset, after.offset
            if isinstance(before, Term) and isinstance(after, Term) and before.kind == after.kind == "int":
                steps[phi] = after - before
        return {phi: step for phi, step in steps.items() if "carried" not in step.ops}, stored

    def _start(self, entry: _Edge, phi: int) -> Term:
        value = number(entry.phis[phi])
        return value if "pick" in value.ops else substitute(value, self._machine.threads.fixed(entry.when))

    def _counted(self, entry: _Edge, counter: Term) -> list[_Edge]:
        held = self._placeholders(entry, counter)
        steps, stored = self._survey(entry, held)
        for phi, step in steps.items():
            start = entry.phis[phi]
            held[phi] = start + step * counter if isinstance(start, Term) else moved(start, step * counter)
        memory = self._machine.memory
        for buffer in sorted(stored, key=repr):
            memory.logs[buffer] = (*memory.logs.get(buffer, ()), Iteration(counter))
            memory.tables.pop(buffer, None)
        back, ways_out = self._round(_Edge(entry.when, entry.target, held))
        if back is None or len({edge.target for edge in ways_out}) != 1:
            raise Refused("its loop has no end, or ends in several places")
        closing = Closing(self._machine.memory, counter, going := _going(back, entry, counter), entry.when)
        totals = {}
        for phi in held.keys() - steps.keys():
            before, after = number(held[phi]), closing.untouched(number(back.phis[phi]))
            after = given(self._machine.collectives.resolve(after, back.when), back.when)
            totals[before] = accumulated(self._start(entry, phi), before, after, counter, going)
        check_closed(counter, *totals.values())
        closing.close()
        leaving = _merged(ways_out, entry.when)
        phis = {phi: _at_the_end(value, totals, counter, going) for phi, value in leaving.phis.items()}
        return [_Edge(entry.when, leaving.target, phis)]


def _bounded(back: _Edge) -> bool:
    """Whether some value is a constant, which could end the loop."""
    return any(isinstance(value, Term) and not value.ops & {"argument", "load"} for value in back.phis.values())


def _going(back: _Edge, entry: _Edge, counter: Term) -> Term:
    """The condition for an iteration to run. Once false, it must stay so."""
    going = without(back.when, conjuncts(entry.when))
    slopes = [affine(part.args[0], counter) if part.op == "ge" else None for part in conjuncts(going)]
    falling = [parts is not None and nonnegative(-parts[0]) for parts in slopes]
    fixed = [counter not in part.free for part in conjuncts(going)]
    if "carried" in going.ops or all(fixed) or not all(a or b for a, b in zip(falling, fixed, strict=True)):
        raise Refused("its loop does not run on a counter that steps evenly to a limit")
    return going


def _at_the_end(value: Value, totals: dict[Term, Term], counter: Term, going: Term) -> Value:
    if isinstance(value, Pointer):
        return Pointer(value.buffer, number(_at_the_end(value.offset, totals, counter, going)))
    if not isinstance(value, Term) or (value not in totals and len(conjuncts(going)) > 1 and counter in value.free):
        raise Refused(CARRIED)
    value = replace(value, totals)
    if counter not in value.free:
        return value
    parts = affine(going.args[0], counter)
    assert parts
    rounds = extreme("max", ZERO, div(parts[1] - parts[0], -parts[0]))
    return substitute(value, {counter: rounds})
