"""Memory as a list of stores for each buffer. A read finds the store that it sees, and takes that store's value."""

from dataclasses import dataclass, field, replace

from portfarm.targets.ascend.translate.algebra.aliases import require_apart
from portfarm.targets.ascend.translate.algebra.data import Element, Tensor, load
from portfarm.targets.ascend.translate.algebra.folds import as_extreme, combine, identity
from portfarm.targets.ascend.translate.algebra.integers import div, mod
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts, either, eq, select, without
from portfarm.targets.ascend.translate.algebra.polynomials import strides
from portfarm.targets.ascend.translate.algebra.proof import require
from portfarm.targets.ascend.translate.algebra.rewrite import given
from portfarm.targets.ascend.translate.algebra.term import FALSE, TRUE, ZERO, Kind, Term, make, polynomial, undefined
from portfarm.targets.ascend.translate.lift import cells
from portfarm.targets.ascend.translate.lift.collectives import EXCHANGE, Collectives
from portfarm.targets.ascend.translate.lift.threads import Threads
from portfarm.targets.ascend.translate.lift.values import Buffer, Pointer
from portfarm.targets.ascend.translate.lift.writes import Match, Write, gathered, match, misses, own_match
from portfarm.targets.ascend.translate.result import Place, Refused


@dataclass(frozen=True)
class Iteration:
    """Marks, in a buffer's list, the start of an iteration of a loop that writes to it."""

    counter: Term


Log = tuple[Write | Iteration, ...]


def carried(kind: Kind, counter: Term, what: object, *where: Term) -> Term:
    """What an iteration finds left by the one before."""
    return make("carried", kind, (counter, *where), (counter, what))


def in_elements(offset: Term, element: Element) -> Term:
    index = ZERO
    for atoms, step in strides(offset).items():
        if (aligned := eq(mod(step, element.size))) is FALSE:
            raise Refused("it reaches global memory at an address that may not be aligned to its type")
        require(aligned, f"a pitch or an offset is no multiple of {element.size} bytes")
        index += div(step, element.size) * polynomial({atoms: 1})
    return index


@dataclass
class Memory:
    threads: Threads
    collectives: Collectives
    logs: dict[Buffer, Log] = field(default_factory=dict)
    tables: dict[Buffer, cells.Cells] = field(default_factory=dict)

    def copy(self) -> "Memory":
        return replace(self, logs=dict(self.logs), tables=dict(self.tables))

    def held(self, buffer: Buffer) -> Element | None:
        """The type of the latest store."""
        writes = (entry for entry in reversed(self.logs.get(buffer, ())) if isinstance(entry, Write))
        return next((write.element for write in writes if write.element), None)

    def read(self, at: Pointer, element: Element, known: Term) -> Term:
        log = self.logs.get(at.buffer, ())
        if at.buffer.space == "global":
            self._keep_apart(at, element, known)
        if at.buffer in self.tables and self.threads.knows(at.offset):
            found = cells.sources(self.tables[at.buffer], self.threads, at.offset, known)
            if found:
                kind = next(source[0].kind for source in found if source)
                pick = self.collectives.pick(kind, found, lambda: self.search(log, at, element, known))
                return self.collectives.tidy(pick, known)
        return self.search(log, at, element, known)

    def _keep_apart(self, at: Pointer, element: Element, known: Term) -> None:
        """From each array whose stores this read would see, if the two were one."""
        for buffer, log in self.logs.items():
            if buffer.space == "global" and buffer != at.buffer:
                writes = (entry for entry in log if isinstance(entry, Write))
                if not all(misses(write, at.offset, element) for write in writes):
                    require_apart(buffer.field, at.buffer.field)

    def search(self, log: Log, at: Pointer, element: Element, known: Term, *, own: bool = False) -> Term:
        """`own` says that the reading thread stores to the same element."""
        choices: list[tuple[Term, Term, str | None]] = []
        for entry in reversed(log):
            if isinstance(entry, Iteration):
                value = carried(element.kind, entry.counter, (at.buffer, element), at.offset)
                break
            if (found := self._seen(entry, at, element, known, own)) is None:
                continue
            condition = given(both(found.reached, found.guard), known)
            value = found.value if entry.element else identity("add", element.kind)
            if condition is TRUE and not entry.fold:
                break
            choices.append((condition, value, entry.fold))
        else:
            value = undefined(element.kind)
            if at.buffer.space == "global":
                value = load(Tensor(at.buffer.field, element), in_elements(at.offset, element))
        for condition, newer, op in reversed(choices):
            value = select(condition, combine(op, value, newer) if op else newer, value)
        return value

    def _seen(self, write: Write, at: Pointer, element: Element, known: Term, sure: bool) -> Match | None:
        if write.fold and at.buffer.space == "global":
            raise Refused(f"it reads {at.buffer} after an atomic operation on it")
        write = gathered(write) if write.fold else write
        own = own_match(write, at.offset, self.threads.vars, known, sure=sure) if at.buffer.space == "global" else None
        if (found := own or match(write, at.offset, known)) is None:
            if at.buffer.space == "global" and misses(write, at.offset, element):
                return None  # Planning refuses the read unless the element is this thread's alone.
            raise Refused(f"which thread's store to {at.buffer} this read sees cannot be worked out")
        if given(both(found.reached, found.guard), known) is FALSE:
            return None
        if write.element and write.element.size != element.size:
            raise Refused(f"it stores {write.element} in {at.buffer} and reads {element} back")
        if "pick" in found.value.ops:
            raise Refused(EXCHANGE)
        return found

    def write(self, at: Pointer, element: Element, value: Term, guard: Term, place: Place | None) -> None:
        if at.buffer.space == "global":
            value = self.collectives.resolve(value, guard)
        value = self.collectives.tidy(value, guard)
        over = () if at.buffer.space == "local" else self.threads.vars
        self.append(at.buffer, Write(over, guard, at.offset, value, element, place))

    def append(self, buffer: Buffer, write: Write) -> None:
        if buffer.space == "shared":
            self._tabulate(buffer, write)
        log = self.logs.get(buffer, ())
        for index in reversed(range(len(log))):
            older = log[index]
            if isinstance(older, Iteration) or older.fold or write.fold:
                break
            if (older.offset, older.vars, older.element) == (write.offset, write.vars, write.element):
                value = select(without(write.guard, conjuncts(older.guard)), write.value, older.value)
                write = replace(write, guard=either(older.guard, write.guard), value=value)
                log = log[:index] + log[index + 1 :]
                break
            if buffer.space == "shared" or (buffer.space == "local" and (older.offset - write.offset).number is None):
                break
        self.logs[buffer] = (*log, write)

    def _tabulate(self, buffer: Buffer, write: Write) -> None:
        if write.fold or not (write.element and write.vars == self.threads.vars and self.threads.knows(write.offset)):
            self.tables.pop(buffer, None)
            return
        rest = [part for part in conjuncts(write.guard) if not self.threads.knows(part)]
        lane = set(self.threads.vars[:1])
        context = both(*(part for part in rest if not lane & part.free and "pick" not in part.ops))
        value, own = write.value, without(both(*rest), conjuncts(context))
        if own is not TRUE:
            known = without(write.guard, conjuncts(own))
            old = self.read(Pointer(buffer, write.offset), write.element, known)
            value = as_extreme(select(own, value, old)) if "pick" in own.ops else select(own, value, old)
            value = self.collectives.tidy(value, known)
        table = self.tables.get(buffer, {})
        self.tables[buffer] = cells.written(table, self.threads, write.offset, value, write.guard, context)

    def fold(self, at: Pointer, element: Element, op: str, value: Term, guard: Term, place: Place | None) -> None:
        """An atomic operation."""
        if at.buffer.space != "global" and "load" in at.offset.ops:
            raise Refused("its atomic operations go to addresses that depend on data")
        value = self.collectives.resolve(value, guard)
        self.append(at.buffer, Write(self.threads.vars, guard, at.offset, value, element, place, op))
