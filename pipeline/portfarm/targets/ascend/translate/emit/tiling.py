"""What the launcher works out for the cores, and hands them as one structure."""

from portfarm.targets.ascend.translate.algebra.data import Field
from portfarm.targets.ascend.translate.algebra.term import Term
from portfarm.targets.ascend.translate.emit.code import Names
from portfarm.targets.ascend.translate.emit.host import Host

_STEMS = {"int": "size", "float": "factor", "bool": "flag"}
_RESERVED = ("half", "bfloat16_t", "min", "max", "abs", "sqrt")


class Tiling:
    def __init__(self, host: Host) -> None:
        self._host, self._names = host, Names()
        self._values: dict[Term, str] = {}
        self.fields: dict[str, str] = {}
        """The type of each."""
        self.pointers: dict[Field, str] = {}
        for name in _RESERVED:
            self._names.exact(name)

    def field(self, stem: str) -> str:
        """A new one, which the caller has the launcher set."""
        name = self._names.numbered(stem)
        self.fields[name] = "int64_t"
        return f"tiling.{name}"

    def value(self, term: Term) -> str:
        if term not in self._values:
            plain = term.op == "argument" and not term.data[0].name.isupper()
            name = self._names.exact(term.data[0].name) if plain else self._names.numbered(_STEMS[term.kind])
            self.fields[name] = "float" if term.kind == "float" else "int64_t"
            self._host.code.line(f"tiling.{name} = {self._host.text(term)};")
            self._values[term] = f"tiling.{name}"
        return self._values[term]

    def pointer(self, field: Field) -> str:
        """The kernel's parameter for it, which has the same name in the launcher."""
        return self.pointers.setdefault(field, self._host.pointer(field))
