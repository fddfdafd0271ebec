"""Follows a kernel's control flow. Both arms of a branch run, each under its condition.

A loop with a counter runs once, on a variable. One that has none, such as a reduction's tree, is unrolled.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from portfarm.targets.ascend.translate.algebra.integers import div, extreme
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, either, ge, negate, without
from portfarm.targets.ascend.translate.algebra.proof import nonnegative
from portfarm.targets.ascend.translate.algebra.rewrite import given, replace, substitute
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, ZERO, Term, affine, find, variable
from portfarm.targets.ascend.translate.front.ir import Function, Instruction, Type
from portfarm.targets.ascend.translate.lift.access import cases
from portfarm.targets.ascend.translate.lift.arithmetic import number
from portfarm.targets.ascend.translate.lift.machine import Machine
from portfarm.targets.ascend.translate.lift.memory import Iteration, carried
from portfarm.targets.ascend.translate.lift.recurrences import CARRIED, UNEVEN, Closing
from portfarm.targets.ascend.translate.lift.running import Carried, final_values
from portfarm.targets.ascend.translate.lift.values import NULL, Buffer, Pointer, Value, choose, kind_of, moved
from portfarm.targets.ascend.translate.result import Refused

_MOST_STEPS = 100_000
_MOST_ROUNDS, _MOST_OPEN_ROUNDS, _SHORT = 1024, 32, 32
Registers = dict[int, Value]


@dataclass(frozen=True)
class _Edge:
    when: Term
    target: int
    phis: Registers


@dataclass
class _Survey:
    """What a first look at a loop shows."""

    steps: dict[int, Term] = field(default_factory=dict)
    """Of each counter."""
    reached: set[Buffer] = field(default_factory=set)
    stored: set[Buffer] = field(default_factory=set)
    indexers: set[Term] = field(default_factory=set)
    """The loops whose values index a local array."""
    fixed: bool = False
    """Its limit is a constant."""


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
        self._open: list[tuple[Term, frozenset[int]]] = []
        """The counter and the blocks of each loop that is being run on a variable."""
        self._survey: _Survey | None = None
        """While a loop is only being looked over."""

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
                        self._machine.run(step, entry.when) if self._survey is None else self._skim(step)
                    )
            except Refused as refused:
                raise refused.at(step.place or self._function.place_of(entry.target)) from None
        if last.op not in ("br", "ret", "unreachable"):
            raise Refused(f"it uses the instruction {last.op}, which has no translation", last.place)
        return list(self._leave(entry, last)) if last.op == "br" else []

    def _leave(self, entry: _Edge, branch: Instruction) -> Iterator[_Edge]:
        condition = number(self._machine.value(branch.operands[0])) if branch.operands else TRUE
        condition = self._as_limit(condition, branch.detail)
        for target, holds in zip(branch.detail, (condition, negate(condition)), strict=False):
            when, threads = both(entry.when, holds), self._machine.threads
            if when is FALSE or (threads.knows(holds) and not threads.active(when)):
                continue
            phis = (step for step in self._function.blocks[target] if step.op == "phi")
            values = {phi.id: self._machine.value(phi.operands[phi.detail.index(entry.target)]) for phi in phis}
            yield _Edge(when, target, values)

    def _as_limit(self, condition: Term, targets: Sequence[int]) -> Term:
        """A loop that ends when its counter equals something has been below that until then."""
        counter, body = self._open[-1] if self._open else (ZERO, frozenset())
        equal, leaves = (condition, targets[0]) if condition.op == "eq" else (negate(condition), targets[-1])
        parts = affine(equal.args[0], counter) if equal.op == "eq" and counter in equal.free else None
        others = [target for block in body for target in self._function.successors(block) if target not in body]
        if not (parts and parts[0].number and others == [leaves]):
            return condition
        reached = ge(equal.args[0] * (1 if parts[0].number > 0 else -1))
        return reached if condition is equal else negate(reached)

    def _unknown(self, kind: Type, what: int) -> Value:
        if isinstance(kind, tuple):
            return tuple(self._unknown(field, what) for _, field in kind)
        return NULL if kind == "ptr" else carried(kind_of(kind), ZERO, what)

    def _skim(self, step: Instruction) -> Value:
        """Runs only what counters and addresses are made of."""
        assert self._survey is not None
        pointers = [each for each, kind in zip(step.operands, step.types, strict=True) if kind == "ptr"]
        try:
            if step.op in ("load", "store", "call") and pointers:
                places = [at for at, _ in cases(self._machine.value(pointers[0]), TRUE)]
                reached = {at.buffer for at in places}
                local = (at.offset for at in places if at.buffer.space == "local")
                self._survey.indexers |= {each.data[0] for each in find("carried", *local)}
                self._survey.reached |= reached
                self._survey.stored |= set() if step.op == "load" else reached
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
        if self._survey is not None:
            return self._round(_Edge(entry.when, entry.target, self._placeholders(entry, counter)))[1]
        before = self._machine.memory.copy()
        try:
            survey = self._look_over(entry, counter)
            if self._is_short(entry, counter, survey) and (edges := self._unrolled(entry, _SHORT, 0)) is not None:
                return edges
            self._machine.memory = before.copy()
            return self._counted(entry, counter, survey)
        except Refused as refused:
            self._machine.memory = before
            open_rounds = _MOST_OPEN_ROUNDS if refused.reason == UNEVEN else 0
            if (edges := self._unrolled(entry, _MOST_ROUNDS, open_rounds)) is None:
                raise refused.at(self._function.place_of(entry.target)) from None
            return edges

    def _is_short(self, entry: _Edge, counter: Term, survey: _Survey) -> bool:
        """Whether it may be one over a thread's registers, or one thread's over the results of the warps."""
        spaces, threads = {buffer.space for buffer in survey.reached}, self._machine.threads
        alone = spaces == {"shared"} and bool(threads.shape) and len(threads.active(entry.when)) == 1
        return survey.fixed and (counter in survey.indexers or alone)

    def _unrolled(self, entry: _Edge, rounds: int, open_rounds: int) -> list[_Edge] | None:
        """Only in `open_rounds` may going on depend on more than the thread."""
        ways_out: list[_Edge] = []
        back: _Edge | None = entry
        for _ in range(rounds + 1):
            assert back
            back, leaving = self._round(back)
            ways_out += leaving
            if back is None:
                single = len({edge.target for edge in ways_out}) == 1
                return [_merged(ways_out, entry.when)] if single else ways_out
            added = conjuncts(without(back.when, conjuncts(entry.when)))
            if any("dimension" in part.ops and not part.free for part in added):
                break
            if sum(not self._machine.threads.knows(part) for part in added) > open_rounds or not _bounded(back):
                break
        return None

    def _look_over(self, entry: _Edge, counter: Term) -> _Survey:
        held = self._placeholders(entry, counter)
        self._survey = survey = _Survey()
        try:
            back, _ = self._round(_Edge(entry.when, entry.target, held))
        finally:
            self._survey = None
        for phi, after in back.phis.items() if back else ():
            before = held[phi]
            if isinstance(before, Pointer) and isinstance(after, Pointer) and before.buffer == after.buffer:
                before, after = before.offset, after.offset
            whole = isinstance(before, Term) and isinstance(after, Term) and before.kind == after.kind == "int"
            if whole and "carried" not in (step := number(after) - number(before)).ops:
                survey.steps[phi] = step
        going = without(back.when, conjuncts(entry.when)) if back else TRUE
        survey.fixed = going.ops.isdisjoint(("argument", "dimension", "load"))
        return survey

    def _start(self, entry: _Edge, phi: int) -> Term:
        value = number(entry.phis[phi])
        return value if "pick" in value.ops else substitute(value, self._machine.threads.fixed(entry.when))

    def _counted(self, entry: _Edge, counter: Term, survey: _Survey) -> list[_Edge]:
        held, steps = self._placeholders(entry, counter), survey.steps
        for phi, step in steps.items():
            start = entry.phis[phi]
            held[phi] = start + step * counter if isinstance(start, Term) else moved(start, step * counter)
        memory = self._machine.memory
        for buffer in sorted(survey.stored, key=repr):
            memory.logs[buffer] = (*memory.logs.get(buffer, ()), Iteration(counter))
            memory.tables.pop(buffer, None)
        self._open.append((counter, self._function.loops[entry.target]))
        try:
            back, ways_out = self._round(_Edge(entry.when, entry.target, held))
        finally:
            self._open.pop()
        if back is None or len({edge.target for edge in ways_out}) != 1:
            raise Refused("its loop has no end, or ends in several places")
        closing = Closing(self._machine.memory, counter, going := _going(back, entry, counter), entry.when)
        values = []
        for phi in sorted(held.keys() - steps.keys()):
            after = self._machine.collectives.resolve(closing.untouched(number(back.phis[phi])), back.when)
            values.append(Carried(self._start(entry, phi), number(held[phi]), given(after, back.when)))
        totals = final_values(values, counter, going)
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
        raise Refused(UNEVEN)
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
