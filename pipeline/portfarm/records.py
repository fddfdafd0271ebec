"""Frozen dataclasses as JSON files that carry a format version."""

import dataclasses
import json
import math
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from portfarm.errors import UsageError
from portfarm.files import write_atomically

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")

_ADAPTERS: dict[type, "TypeAdapter[Any]"] = {}


def adapter(kind: type[T]) -> "TypeAdapter[T]":
    from pydantic import TypeAdapter

    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]


def save(record: object, path: Path, version: int = 1) -> None:
    text = json.dumps({"schema_version": version, **plain(record)}, indent=1, ensure_ascii=False)
    write_atomically(path, text + "\n")


def plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)  # JSON has no such number, so it goes in quotes.
    return str(value) if isinstance(value, Path) else value


def load(kind: type[T], path: Path, version: int = 1) -> T:
    """Read what `save` wrote. `version` is the newest format that the caller understands."""
    from pydantic import ValidationError

    try:
        fields = json.loads(path.read_bytes()) if stat.S_ISREG(path.stat().st_mode) else None
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: cannot be read: {error}") from error
    found = fields.get("schema_version") if isinstance(fields, dict) else None
    if not isinstance(found, int):
        raise UsageError(f"{path}: has no schema_version, so Portfarm did not write it")
    if found > version:
        raise UsageError(f"{path}: has format {found}, and this Portfarm reads up to {version}; upgrade Portfarm")
    try:
        record = adapter(kind).validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{path}: is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    return record
