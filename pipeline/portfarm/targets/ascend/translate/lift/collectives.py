"""Finds the reductions that threads make together.

A shuffle, or a read of shared memory, gives a `pick`: for each thread, a term and the thread that worked it out.
Following picks through sums, maxima or minima shows which threads' values each thread ends with. Where that is every
thread of a warp, a row or the block, once each, it is a reduction, whatever tree it took.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from portfarm.targets.ascend.translate.algebra.floats import mul
from portfarm.targets.ascend.translate.algebra.folds import as_extreme, combine, identity, operands, reduction
from portfarm.targets.ascend.translate.algebra.rewrite import replace, substitute
from portfarm.targets.ascend.translate.algebra.term import TRUE, ZERO, Kind, Term, find, integer, make
from portfarm.targets.ascend.translate.lift.threads import WARP, Threads
from portfarm.targets.ascend.translate.result import Refused

Source = tuple[Term, int] | None
EXCHANGE = "threads exchange values in a pattern that is not a sum, a maximum or a minimum"
FOLDS = ("add", "max", "min")


@dataclass(frozen=True)
class _Gathered:
    op: str | None
    threads: dict[Term, int]
    """For each term, a bit for each thread whose value of it is in the result."""


def _join(op: str, parts: Sequence[_Gathered | None]) -> _Gathered | None:
    threads: dict[Term, int] = {}
    for part in parts:
        if part is None or part.op not in (None, op):
            return None
        for leaf, mask in part.threads.items():
            if leaf is identity(op, leaf.kind):
                continue
            if op == "add" and threads.get(leaf, 0) & mask:
                return None
            threads[leaf] = threads.get(leaf, 0) | mask
    return _Gathered(op, threads)


@lru_cache(maxsize=256)
def _addends(term: Term) -> tuple[Term, ...]:
    """Of an integer sum: all that is the thread's own, and each value from another."""
    shared = [part for part in operands("add", term) if "pick" in part.ops]
    return term - sum(shared, ZERO), *shared


class Collectives:
    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self._gathered: dict[tuple[Term, int, bool], _Gathered | None] = {}
        self._groups: dict[tuple[int, tuple[Term, ...]], tuple[dict[Term, int | None], int] | None] = {}
        self._conditions: dict[Term, list[bool]] = {}
        self._otherwise: dict[Term, Callable[[], Term]] = {}

    def pick(self, kind: Kind, sources: Sequence[Source], otherwise: Callable[[], Term] | None = None) -> Term:
        """`otherwise` gives the same value in terms of the thread's index, for where it is no part of a reduction."""
        term = make("pick", kind, self._threads.vars, _Sources(tuple(sources)))
        if otherwise:
            self._otherwise[term] = otherwise
        return term

    def shuffle(self, how: str, value: Term, other: Term, width: Term) -> Term:
        if not (self._threads.knows(other) and width.number):
            raise Refused("the lane that a shuffle reads depends on data or arguments")
        size, sources = min(width.number, WARP), []
        for thread, by in enumerate(self._threads.values(other)):
            lane = thread % size
            source = {"shfl": by % size, "shfl_up": lane - by, "shfl_down": lane + by, "shfl_xor": lane ^ by}[how]
            source = thread - lane + source if 0 <= source < size else thread
            sources.append((value, source) if source < self._threads.count else None)
        return self.pick(value.kind, sources)

    def tidy(self, term: Term, predicate: Term) -> Term:
        """`term` with no picks, if it is a whole reduction in each thread where `predicate` holds."""
        return (self._fold(term, predicate, forced=False) or term) if "pick" in term.ops else term

    def resolve(self, term: Term, predicate: Term) -> Term:
        """`term` with no picks."""
        if "pick" not in term.ops:
            return term
        if (folded := self._fold(term, predicate, forced=True)) is not None:
            return folded
        values = {}
        for pick in find("pick", term):
            value = self._fold(pick, predicate, forced=True) or self._otherwise.get(pick, lambda: term)()
            if "pick" in value.ops:
                raise Refused(EXCHANGE)
            values[pick] = value
        return replace(term, values)

    def _gather(self, term: Term, thread: int, deep: bool) -> _Gathered | None:
        key = (term, thread, deep)
        if key not in self._gathered:
            self._gathered[key] = self._follow(term, thread, deep)
        return self._gathered[key]

    def _follow(self, term: Term, thread: int, deep: bool) -> _Gathered | None:
        if term.op == "select" and self._threads.knows(term.args[0]) and (deep or "pick" in term.ops):
            if term.args[0] not in self._conditions:
                self._conditions[term.args[0]] = self._threads.values(term.args[0])
            return self._gather(term.args[1 if self._conditions[term.args[0]][thread] else 2], thread, deep)
        if "pick" not in term.ops:
            return _Gathered(None, {term: 1 << thread})
        if term.op == "pick":
            source = term.data.each[thread]
            return self._gather(source[0], source[1], deep) if source else None
        if term.op == "round":
            return self._gather(term.args[0], thread, deep)
        if term.op == "sum":
            parts = _addends(term)
            return None if term in parts else _join("add", [self._gather(part, thread, deep) for part in parts])
        if term.op in FOLDS:
            return _join(term.op, [self._gather(arg, thread, deep) for arg in term.args])
        extreme = as_extreme(term)
        return None if extreme is term else self._gather(extreme, thread, deep)

    def _group(self, mask: int, over: tuple[Term, ...]) -> tuple[dict[Term, int | None], int] | None:
        """Each variable's one value in the threads of `mask`, or None where it takes all; and how often each comes."""
        if (mask, over) not in self._groups:
            members = [thread for thread in range(mask.bit_length()) if mask >> thread & 1]
            columns = [[self._threads.digits[var][thread] for thread in members] for var in over]
            fixed = {var: each[0] if len(set(each)) == 1 else None for var, each in zip(over, columns, strict=True)}
            size = 1
            for var in over:
                size *= var.data[1].number if fixed[var] is None else 1
            points = list(zip(*columns, strict=True))
            times = len(members) // size
            whole = not over or (len(set(points)) == size and sorted(points) == sorted([*set(points)] * times))
            self._groups[mask, over] = (fixed, times) if whole else None
        return self._groups[mask, over]

    def _leaf(self, op: str | None, leaf: Term, masks: dict[int, int], forced: bool) -> Term | None:
        """`masks` has, for each thread, those whose value of `leaf` it holds."""
        over = tuple(var for var in self._threads.vars if var in leaf.free)
        groups = {thread: group for thread, mask in masks.items() if (group := self._group(mask, over))}
        times = {group[1] if op == "add" else 1 for group in groups.values()}
        if len(groups) < len(masks) or len(times) > 1:
            return None
        folded, values = [], {}
        for var in over:
            seen = {fixed[var] for fixed, _ in groups.values()}
            if seen == {None}:
                folded.append(var)
            elif any(fixed[var] != self._threads.digits[var][thread] for thread, (fixed, _) in groups.items()):
                if not forced or len(seen) > 1:
                    return None
                values[var] = integer(seen.pop() or 0)
        if not forced and not folded and op == "add" and times != {1}:
            return None
        total = reduction(op or "add", substitute(leaf, values), TRUE, folded)
        return total * times.pop() if total.kind == "int" else mul(total, times.pop())

    def _fold(self, term: Term, predicate: Term, *, forced: bool) -> Term | None:
        active = self._threads.active(predicate)
        if not active or term.kind == "bool":
            return None
        return self._attempt(term, active, False, forced) or self._attempt(term, active, True, forced)

    def _attempt(self, term: Term, active: list[int], deep: bool, forced: bool) -> Term | None:
        results = {}
        first = self._gather(term, active[0], deep)
        # The last thread is the likeliest to differ.
        for thread in reversed(active):
            result = self._gather(term, thread, deep)
            if not first or not result or result.op != first.op or result.threads.keys() != first.threads.keys():
                return None
            results[thread] = result
            if len(results) == 1 and not all(
                self._leaf(result.op, leaf, {thread: mask}, forced) for leaf, mask in result.threads.items()
            ):
                return None
        assert first
        parts = [identity(first.op or "add", term.kind)]
        for leaf in first.threads:
            masks = {thread: result.threads[leaf] for thread, result in results.items()}
            if (part := self._leaf(first.op, leaf, masks, forced)) is None:
                return None
            parts.append(part)
        return combine(first.op, *parts) if first.op else parts[1]


class _Sources:
    """A pick's sources, hashed once."""

    def __init__(self, each: tuple[Source, ...]) -> None:
        self.each, self._hash = each, hash(each)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Sources) and self.each == other.each
