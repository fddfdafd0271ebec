"""Has the translator read a file of which clang rejects a part, so that the part costs only the kernels that reach it.

A statement in error becomes the call of a function with no body, for which the translator refuses its callers.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from portfarm.executors.base import Environment
from portfarm.files import make_way
from portfarm.targets.ascend.convert.rewrite import write_edited
from portfarm.targets.ascend.convert.survey import Unit
from portfarm.targets.ascend.findings import unserved_name
from portfarm.targets.ascend.translate import Refusal, Translation, Unreadable, translate
from portfarm.targets.hip.rules import dialect, strictness
from portfarm.targets.hip.rules.note import Edit
from portfarm.targets.hip.source.file import SourceFile
from portfarm.targets.hip.source.program import Program
from portfarm.targets.hip.source.tree import SourceTree

_RULES = (dialect.launch_brackets, strictness.stray_unrolls, strictness.dependent_templates, strictness.spellings)
_ROUNDS = 8
"""What a statement declared is missed in the next round."""
_UNREAD = "portfarm_unread_"


class Reader:
    def __init__(self, tree: SourceTree, env: Environment, built: Path) -> None:
        """`built` is a copy of the tree to read in, with a free place beside it."""
        self._program, self._env, self._built = Program(tree), env, built
        self._attempts = 0
        self._respelt: dict[SourceFile, list[Edit]] = {}
        for note in (note for rule in _RULES for note in rule(self._program)):
            self._respelt.setdefault(note.token.file, []).extend(note.edits)
        for file in self._respelt:
            self._write(file, ())

    def read(self, unit: Unit, flags: Sequence[str], taken: Collection[str]) -> list[Translation | Refusal]:
        """Raises Unreadable, with the first error that no leaving out gets past."""
        left_out: dict[SourceFile, dict[int, Edit]] = {}
        errors: list[Unreadable] = []
        try:
            for _ in range(_ROUNDS):
                try:
                    return [_explained(each, errors) for each in self._translate(unit, flags, taken)]
                except Unreadable as first:
                    known = len(errors)
                    for error in (first, *first.others):
                        self._leave_out(error, left_out, errors)
                    if len(errors) == known:
                        raise
            raise errors[0]
        finally:
            for file in left_out:
                self._write(file, ())

    def _translate(self, unit: Unit, flags: Sequence[str], taken: Collection[str]) -> Sequence[Translation | Refusal]:
        self._attempts += 1
        scratch = self._built.with_name(f"reading{self._attempts}")
        scratch.mkdir()
        words = [*unit.flags, *flags, "-ferror-limit=0"]
        # Nothing but the driver can launch a kernel of its program.
        return translate(self._env, self._built, unit.source, words, scratch, taken, only_launched=bool(unit.part))

    def _leave_out(
        self, error: Unreadable, left_out: dict[SourceFile, dict[int, Edit]], errors: list[Unreadable]
    ) -> None:
        file = self._program.tree.files.get(error.file)
        for edit in self._edits(file, error, f"{_UNREAD}{len(errors)}") if file else ():
            if file and edit.start not in left_out.setdefault(file, {}):
                left_out[file][edit.start] = edit
                errors.append(error)
                self._write(file, left_out[file].values())
                return

    def _edits(self, file: SourceFile, error: Unreadable, function: str) -> Iterator[Edit]:
        for each in file.directives:
            if each.name == "include" and each.hash.line == error.line and unserved_name(error.reason):
                yield Edit(each.hash.start, each.subject.end, "")
        token = file.code_from(sum(len(line) + 1 for line in file.text.split("\n")[: error.line - 1]))
        while token and token.line == error.line:
            for node in self._program.syntax.around(token):
                if node.is_named and node.parent and node.parent.type == "compound_statement":
                    start, end = node.start_byte, node.end_byte
                    if not any(start <= each.hash.start < end and each.name != "pragma" for each in file.directives):
                        yield Edit(start, end, f"{{ __host__ __device__ void {function}(); {function}(); }}")
                    break
            token = token.next

    def _write(self, file: SourceFile, more: Collection[Edit]) -> None:
        make_way(self._built / file.path, self._built).touch()
        write_edited(self._built, file, [*more, *self._respelt.get(file, ())])


def _explained(outcome: Translation | Refusal, errors: Sequence[Unreadable]) -> Translation | Refusal:
    if isinstance(outcome, Refusal) and (found := re.search(rf"{_UNREAD}(\d+)", outcome.reason)):
        error = errors[int(found[1])]
        return replace(outcome, file=error.file, line=error.line, reason=f"this cannot be read: {error.reason}")
    return outcome
