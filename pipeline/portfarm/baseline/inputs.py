"""What a recorded baseline depends on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from portfarm.model.project import Case

_MOST_NAMED = 4


@dataclass(frozen=True)
class Inputs:
    """Everything that decides what the original outputs, and nothing about how outputs are judged."""

    sources: Mapping[str, str]
    """Each file's digest, by its path."""
    settings: Mapping[str, str]
    """Of the build."""
    run: str
    cwd: str
    env: Mapping[str, str]
    files: tuple[str, ...]
    """Compared, besides stdout."""
    cards: int = 1
    data: Mapping[str, str] = field(default_factory=dict)
    """Each one's digest, by its place."""
    within: str | None = None
    """`cwd`, relative to where the build put its programs. A port with a build of its own has only this."""
    operator: str = ""
    """A digest of its kernel, arguments, shapes and launch."""

    @classmethod
    def of(cls, case: Case, sources: Mapping[str, str], settings: Mapping[str, str]) -> Self:
        files = tuple(sorted(case.files))
        return cls(_storable(sources), _storable(settings), case.run, case.cwd, _storable(case.env), files, case.cards)

    def changes_since(self, recorded: "Inputs") -> str | None:
        """Such as `src/a.cu changed`. None if nothing did."""
        changes = [
            *_changes("", recorded.sources, self.sources),
            *_changes("the data ", recorded.data, self.data),
            *_changes("the build setting ", recorded.settings, self.settings),
            *(["the operator's entry in the manifest changed"] if recorded.operator != self.operator else []),
            *_changes("the case's ", recorded._command(self), self._command(recorded)),
            *_changes("the variable ", recorded.env, self.env),
            *_changes("the compared file ", dict.fromkeys(recorded.files, ""), dict.fromkeys(self.files, "")),
        ]
        if len(changes) > _MOST_NAMED:
            changes[_MOST_NAMED:] = [f"and {len(changes) - _MOST_NAMED} more"]
        return ", ".join(changes) or None

    def _command(self, other: "Inputs") -> dict[str, str]:
        folder = self.cwd if self.cwd and other.cwd else self.within or self.cwd
        return {"command": self.run, "folder": folder, "number of cards": str(self.cards)}


def _changes(prefix: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for name in sorted({*old, *new}):
        if old.get(name) != new.get(name):
            yield f"{prefix}{name} {'was added' if name not in old else 'changed' if name in new else 'was removed'}"


def _storable(mapping: Mapping[str, str]) -> dict[str, str]:
    """Sorted, with the bytes of a name that is not UTF-8 spelt out."""
    return {_escape(name): _escape(value) for name, value in sorted(mapping.items())}


def _escape(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
