"""What a loop leaves in the values that it carries from one iteration to the next."""

from dataclasses import replace

from portfarm.targets.ascend.translate.algebra.folds import as_extreme, combine, identity, operands, reduction
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, implies, select, without
from portfarm.targets.ascend.translate.algebra.proof import require
from portfarm.targets.ascend.translate.algebra.rewrite import canonical, given, substitute, transform
from portfarm.targets.ascend.translate.algebra.term import ONE, TRUE, Term, contains, find
from portfarm.targets.ascend.translate.lift.memory import Iteration, Log, Memory, carried
from portfarm.targets.ascend.translate.lift.values import Buffer, Pointer
from portfarm.targets.ascend.translate.lift.writes import Write
from portfarm.targets.ascend.translate.result import Refused

UNEVEN = "its loop does not run on a counter that steps evenly to a limit"
CARRIED = "its loop carries a value from one iteration to the next that is not a sum, a maximum or a minimum"


def folding(after: Term, before: Term) -> tuple[str | None, Term | None]:
    """The operation and the term that an iteration combines `before` with."""
    if after is before:
        return None, None
    after = as_extreme(after)
    if after.op == "round":
        return folding(after.args[0], before)
    if after.op == "select" and not contains(after.args[0], before):
        (op_a, a), (op_b, b) = (folding(arm, before) for arm in after.args[1:])
        if (op := op_a or op_b) and op_b in (None, op):
            nothing = identity(op, before.kind)
            return op, select(after.args[0], a or nothing, b or nothing)
    elif after.op in ("add", "sum", "max", "min"):
        op = "add" if after.op == "sum" else after.op
        parts = operands(op, after)
        chain = [part for part in parts if contains(part, before)]
        if len(chain) == 1 and chain[0] is not after:
            inner, term = folding(chain[0], before)
            if inner in (None, op):
                return op, combine(op, *filter(None, (term, *(part for part in parts if part is not chain[0]))))
    raise Refused(CARRIED)


def accumulated(start: Term, before: Term, after: Term, counter: Term, going: Term) -> Term:
    """The value after the last iteration."""
    op, term = folding(after, before)
    if op is None or term is None:
        return start
    earlier, runs = (substitute(each, {counter: -ONE}) for each in (term, going))
    if start.op != "constant" and runs.invariant and canonical(start) is canonical(earlier):
        # It starts from the first element and loops over the others.
        require(runs, "a reduction has no first element")
        term, going = (substitute(each, {counter: counter - 1}) for each in (term, going))
        start = identity(op, start.kind)
    return combine(op, start, reduction(op, term, going, (counter,)))


class Closing:
    """Turns the stores of one iteration into those of the whole loop."""

    def __init__(self, memory: Memory, counter: Term, going: Term, known: Term) -> None:
        self._memory, self._counter, self._going, self._known = memory, counter, going, known
        self._before: dict[Buffer, Log] = {}
        self._inside: dict[Buffer, list[Write]] = {}
        for buffer, log in memory.logs.items():
            if Iteration(counter) in log:
                start = log.index(Iteration(counter))
                self._before[buffer] = log[:start]
                self._inside[buffer] = [entry for entry in log[start + 1 :] if isinstance(entry, Write)]

    def untouched(self, root: Term) -> Term:
        """With the value from before the loop, for each element that no earlier iteration has written."""

        def step(term: Term, _: object) -> Term | None:
            if "carried" not in term.ops:
                return term
            if term.op != "carried" or term.data[0] is not self._counter or not isinstance(term.data[1], tuple):
                return None
            (buffer, element), offset = term.data[1], self.untouched(term.args[1])
            writes, before = self._inside[buffer], self._before[buffer]
            own = any(write.offset is offset for write in writes)
            if own and all(self._counter in write.offset.free for write in writes):
                known = both(self._known, self._going)
                return self._memory.search(before, Pointer(buffer, offset), element, known, own=True)
            return term

        return transform(root, step)

    def close(self) -> None:
        for buffer, writes in self._inside.items():
            self._memory.logs[buffer] = self._before[buffer]
            self._memory.tables.pop(buffer, None)
            for write in writes:
                try:
                    self._memory.append(buffer, self._whole(buffer, write))
                except Refused as refused:
                    raise refused.at(write.place) from None

    def _whole(self, buffer: Buffer, write: Write) -> Write:
        counter = self._counter
        guard, offset, value = map(self.untouched, (write.guard, write.offset, write.value))
        write = replace(write, guard=guard, offset=offset, value=value)
        before = write.element and carried(value.kind, counter, (buffer, write.element), offset)
        scratch = counter not in offset.free and buffer.space != "global" and not write.fold
        if scratch and not (before and contains(value, before)):
            # Scratch that each iteration fills anew. What the last one left is never needed.
            return replace(write, guard=TRUE, value=carried(value.kind, counter, None))
        if not implies(guard, self._going):
            raise Refused("its loop stores before it tests whether to go on")
        if counter in offset.free or write.fold:
            check_closed(counter, guard, offset, value)
            return replace(write, vars=(*write.vars, counter))
        assert before
        assert write.element
        going = both(*(part for part in conjuncts(guard) if counter in part.free))
        outer = without(guard, conjuncts(going))
        start = self._memory.search(self._before[buffer], Pointer(buffer, offset), write.element, outer)
        total = accumulated(start, before, given(value, guard), counter, going)
        check_closed(counter, total)
        return replace(write, guard=outer, value=total)


def check_closed(counter: Term, *terms: Term) -> None:
    if any(term.data[0] is counter for term in find("carried", *terms)):
        raise Refused(CARRIED)
