"""A YAML file as plain data, with the line that each key stands on.

Every scalar stays text, and the schema gives it its type. So `1e-6` is a number where a number belongs, and
`ref: 1.10` and `name: no` are not mangled.
"""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from portfarm.errors import UsageError

MAX_BYTES = 8 << 20
MAX_VALUES = 1_000_000
MAX_DEPTH = 32
MAX_TEXT = 256 << 20
"""Characters, with every alias written out."""

Keys = tuple[str | int, ...]

_LOOKALIKES = {
    "^\\s*```": "remove the code fence",
    "[\u00a0\u202f\u3000]": "line {} has a no-break or full-width space; type a plain one",
    "[\uff1a\uff0c]": "line {} has a full-width colon or comma; type a plain one",
}
_CURLY = re.compile("[\u2018\u201c].*[\u2019\u201d]")


@dataclass(frozen=True)
class Document:
    path: Path
    data: object
    lines: dict[Keys, int]
    text: str

    def problem(self, keys: Keys, message: str) -> str:
        """`message`, placed at the nearest of `keys` that the file holds."""
        known = keys
        while known not in self.lines:
            known = known[:-1]
        name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")
        line = self.lines[known]
        return f"{self.path}:{line}: {name + ': ' if name else ''}{message}{_lookalike(self.text, line)}"


def read_document(path: Path) -> Document:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path}: is over the limit of {MAX_BYTES >> 20} MiB")
        text = _decode(path.read_bytes())
        root = yaml.compose(text, yaml.SafeLoader)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        raise UsageError(_syntax_error(path, error, text)) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(f"{path}:{line}: holds the control character {error.character:#04x}") from error
    except RecursionError as error:
        raise UsageError(f"{path}: is nested more than {MAX_DEPTH} deep") from error
    reader = _Reader(path)
    data = None if root is None else reader.value(root, ())
    return Document(path, {} if data is None else data, reader.lines, text)


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    return "".join(map(_decode_line, data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)))


def _decode_line(line: bytes) -> str:
    # Line by line, as a comment pasted from another editor may be the only part that is not UTF-8.
    for encoding in ("utf-8", "gb18030"):
        try:
            return line.decode(encoding)
        except UnicodeDecodeError:
            continue
    return line.decode("cp1252", errors="replace")


def _syntax_error(path: Path, error: yaml.MarkedYAMLError, text: str) -> str:
    mark = error.problem_mark or error.context_mark
    message = f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context} on line {error.context_mark.line + 1})"
    if "'\\t'" in str(error.problem):
        message += "; use spaces, not tabs"
    elif "escape" in str(error.problem):
        message += "; put a regular expression in single quotes"
    elif mark:  # The parser may notice only on the next line.
        message += _lookalike(text, mark.line + 1, mark.line, error.context_mark.line + 1 if error.context_mark else 0)
    return message


def _lookalike(text: str, *numbers: int) -> str:
    """A hint about a character on one of these lines that came with pasted text, or from an input method."""
    lines = dict(enumerate(re.split("\r\n?|\n", text), 1))
    for number in numbers:
        for pattern, hint in _LOOKALIKES.items():
            if re.search(pattern, lines.get(number, "").partition("#")[0]):
                return f"; {hint.format(number)}"
    return ""


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Keys, int] = {(): 1}
        self.values = self.text = 0

    def value(self, node: yaml.Node, keys: Keys) -> object:
        self.values += 1
        if self.values > MAX_VALUES or len(keys) > MAX_DEPTH:
            raise self._error(node, f"has more than {MAX_VALUES:,} values, or is nested more than {MAX_DEPTH} deep")
        self.lines.setdefault(keys, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*keys, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys)
        self.text += len(node.value)
        if self.text > MAX_TEXT:
            raise self._error(node, f"has over {MAX_TEXT >> 20} MiB of text once its aliases are written out")
        # A pattern in a word processor's quotes would quietly match nothing.
        if isinstance(node, yaml.ScalarNode) and not node.style and _CURLY.fullmatch(node.value):
            raise self._error(node, f"{node.value} is in curly quotes, which YAML takes for text; type straight ones")
        return None if node.tag == "tag:yaml.org,2002:null" else node.value

    def _mapping(self, node: yaml.MappingNode, keys: Keys) -> dict[str, object]:
        seen: dict[str, int] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text; quote a value that starts with { or [")
            if key.value in seen and key.value != "<<":
                raise self._error(key, f"{key.value}: is given twice, first on line {seen[key.value]}")
            seen[key.value] = key.start_mark.line + 1
        found = {}
        for name, (key, value) in self._entries(node, 0).items():
            self.text += len(name)
            self.lines[*keys, name] = key.start_mark.line + 1
            found[name] = self.value(value, (*keys, name))
        return found

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's own entries, over those that it merges in with `<<`."""
        self.values += 1
        if not isinstance(node, yaml.MappingNode) or depth > MAX_DEPTH or self.values > MAX_VALUES:
            raise self._error(node, "<<: takes a mapping, or a list of mappings, that does not hold itself")
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own = {}
        for key, value in node.value:
            if key.tag == "tag:yaml.org,2002:merge":
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self._entries(parent, depth + 1) | merged
            else:
                own[str(key.value)] = (key, value)
        return merged | own

    def _error(self, node: yaml.Node, message: str) -> UsageError:
        return UsageError(f"{self.path}:{node.start_mark.line + 1}: {message}")
