"""Carries out one instruction for all the threads of a launch at once."""

import re
from collections.abc import Sequence

from portfarm.targets.ascend.translate.algebra.data import Field, whole
from portfarm.targets.ascend.translate.algebra.floats import call, rounded, to_float
from portfarm.targets.ascend.translate.algebra.integers import extreme
from portfarm.targets.ascend.translate.algebra.term import TRUE, ZERO, Term, make, undefined
from portfarm.targets.ascend.translate.front.ir import Function, Instruction, Operand, Type
from portfarm.targets.ascend.translate.lift import access, maths
from portfarm.targets.ascend.translate.lift.arithmetic import compute, constant, number, widened
from portfarm.targets.ascend.translate.lift.atomics import atomic, retried
from portfarm.targets.ascend.translate.lift.collectives import Collectives
from portfarm.targets.ascend.translate.lift.memory import Memory
from portfarm.targets.ascend.translate.lift.merging import joined, moved_whole
from portfarm.targets.ascend.translate.lift.threads import Threads
from portfarm.targets.ascend.translate.lift.values import (
    NULL,
    Buffer,
    Pointer,
    Value,
    choose,
    element_of,
    kind_of,
    moved,
)
from portfarm.targets.ascend.translate.result import Refused

_SHARED_SPACE = 3
_REGISTER = re.compile(r"llvm\.nvvm\.read\.ptx\.sreg\.(n?(?:tid|ctaid))\.([xyz])")
_SHUFFLE = re.compile(r"portfarm_(shfl(?:_up|_down|_xor)?)_[A-Za-z]+(?:_t)?")
_ATOMIC = re.compile(r"portfarm_(atomic[A-Za-z]+)_\w+")
_NO_EFFECT = ("llvm.nvvm.barrier", "llvm.lifetime", "llvm.assume", "llvm.experimental.noalias")
_FOLDING = {"fadd", "add", "fptrunc", "fpext", "fcmp", "icmp", "and", "or", "sext", "zext", "trunc"}
"""These take values from other threads as they are, since they may be steps of a reduction."""


def shuffles(calls: frozenset[str]) -> bool:
    return any(map(_SHUFFLE.fullmatch, calls))


def _filled(kind: Type, step: Instruction) -> Value:
    if isinstance(kind, tuple):
        return tuple(_filled(field, step) for _, field in kind)
    if step.op == "undefined":
        return undefined(kind_of(kind))
    return NULL if kind == "ptr" else constant(Instruction("constant", kind, (), (), 0, -1, None))


def _inserted(aggregate: Value, path: Sequence[int], value: Value) -> Value:
    if not path:
        return value
    assert isinstance(aggregate, tuple)
    return (*aggregate[: path[0]], _inserted(aggregate[path[0]], path[1:], value), *aggregate[path[0] + 1 :])


class Machine:
    def __init__(self, function: Function, threads: Threads, registers: dict[int, Value]) -> None:
        looping = (block for body in function.loops.values() for block in body)
        self._in_loops = {step.id for block in looping for step in function.blocks[block]}
        self.threads, self.registers = threads, registers
        self.collectives = Collectives(threads)
        self.memory = Memory(threads, self.collectives)

    def value(self, operand: Operand) -> Value:
        if isinstance(operand, int):
            return self.registers[operand]
        if operand.op == "constant":
            return constant(operand)
        if operand.op in ("zero", "undefined"):
            return _filled(operand.type, operand)
        if operand.op == "global":
            name, space, external = operand.detail
            if name.startswith(".str"):
                raise Refused("it calls printf, or uses a string")
            if space != _SHARED_SPACE:
                raise Refused("it uses a __constant__ or __device__ variable, or a table of constants")
            plain = "shared memory" if external else re.sub(r"^_Z.*E\d+", "", name)
            return Pointer(Buffer("shared", Field(-1, 0, plain), layout="" if external else name))
        return self.run(operand, TRUE)

    def _settled(self, value: Value, known: Term) -> Value:
        return self.collectives.resolve(value, known) if isinstance(value, Term) else value

    def _if_possible(self, value: Value, known: Term) -> Value:
        """Threads that join parts of a softmax compute on maxima that are not yet whole."""
        try:
            return self._settled(value, known)
        except Refused:
            return value

    def run(self, step: Instruction, known: Term) -> Value:
        """`known` holds in the threads that reach it."""
        args = [self.value(operand) for operand in step.operands]
        if step.op in ("addrspacecast", "freeze"):
            return args[0]
        if step.op in ("alloca", "getelementptr", "load", "store"):
            return self._on_memory(step, args, known)
        if step.op == "call":
            return self._call(step, args, known)
        if step.op == "insertvalue":
            return _inserted(args[0], step.detail, args[1])
        if step.op == "extractvalue":
            result = args[0]
            for index in step.detail:
                assert isinstance(result, tuple)
                result = result[index]
            return result
        if step.op == "select":
            result = choose(number(args[0]), args[1], args[2])
        else:
            settle = self._if_possible if step.op in ("fsub", "fmul") else self._settled
            result = compute(step, args if step.op in _FOLDING else [settle(arg, known) for arg in args])
            result = joined(result, self.collectives, known) if isinstance(result, Term) else result
        return self.collectives.tidy(result, known) if isinstance(result, Term) else result

    def _on_memory(self, step: Instruction, args: Sequence[Value], known: Term) -> Value:
        if step.op == "alloca":
            return Pointer(Buffer("local", Field(-1, step.id, "a local array")))
        if step.op == "load":
            return access.load(self.memory, args[0], step.type, known)
        if step.op == "store":
            access.store(self.memory, args[1], step.types[0], args[0], known, step.place)
            return ()
        offset, *scales = step.detail
        indices = (number(self._settled(index, known)) for index in args[1:])
        steps = zip(indices, step.types[1:], scales, strict=True)
        return moved(
            args[0], sum((widened(each, kind, unsigned=False) * by for each, kind, by in steps), ZERO) + offset
        )

    def _call(self, step: Instruction, args: Sequence[Value], known: Term) -> Value:
        name: str = step.detail
        if name.startswith(_NO_EFFECT):
            return ()
        if register := _REGISTER.fullmatch(name):
            threads = self.threads
            table = {"tid": threads.index, "ntid": threads.block_size, "ctaid": threads.blocks}
            return table.get(register[1], threads.grid_size)["xyz".index(register[2])]
        if shuffle := _SHUFFLE.fullmatch(name):
            return self._shuffle(shuffle[1], *map(number, args), known=known)
        if called := _ATOMIC.fullmatch(name):
            return self._atomic(called[1], step, args, known)
        if name.startswith(("llvm.memcpy", "llvm.memmove")):
            access.copy(self.memory, args[0], args[1], number(args[2]), known, step.place)
            return ()
        if name.startswith("llvm.memset"):
            access.fill(self.memory, args[0], number(args[1]), number(args[2]), known, step.place)
            return ()
        return self._library(step, args, known)

    def _shuffle(self, how: str, value: Term, other: Term, width: Term, *, known: Term) -> Term:
        together = self.collectives
        return moved_whole(value, lambda part: together.tidy(together.shuffle(how, part, other, width), known))

    def _atomic(self, name: str, step: Instruction, args: Sequence[Value], known: Term) -> Value:
        unsigned, value = "nsigned" in step.detail, self.collectives.resolve(number(args[-1]), known)
        given = element_of(step.types[1])
        given = whole(8 * given.size, unsigned=unsigned) if given.kind == "int" else given
        for at, when in access.cases(args[0], known):
            if name == "atomicCAS" and step.id in self._in_loops:
                current = number(access.load(self.memory, at, step.types[1], when))
                op, value, when = retried(current, number(args[1]), value, when)
                element = current.data.element if current.op == "load" else given
                self.memory.fold(at, element, op, value, when, step.place)
                return args[1]
            op, element = atomic(name, given, value, when)
            self.memory.fold(at, element, op, value, when, step.place)
        return make("carried", kind_of(step.type), data=(None, name))

    def _library(self, step: Instruction, args: Sequence[Value], known: Term) -> Term:
        name: str = step.detail
        folding = re.match(r"(llvm\.)?(fmax|fmin|maxnum|minnum)", name)
        if (function := maths.function(name)) is None and not name.startswith("llvm."):
            raise Refused(f"it {'uses' if ' ' in name else 'calls'} {name}, which has no translation")
        settle = self._if_possible if re.match(r"(llvm\.)?exp(f|\.|$)", name) else self._settled
        terms = [number(arg if folding else settle(arg, known)) for arg in args]
        if name.startswith("llvm.abs."):
            return extreme("max", terms[0], -terms[0])
        if name.startswith("llvm.is.fpclass"):
            return maths.classify(terms[0], terms[1].number)
        if name.startswith("llvm.powi"):
            return call("pow", terms[0], to_float(terms[1]))
        if function is None:
            raise Refused(f"it calls {name}, which has no translation")
        return self.collectives.tidy(rounded(function(*terms), element_of(step.type)), known)
