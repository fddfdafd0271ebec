"""Compiled templates. Compiling the report's takes longer than all else that an unchanged run does."""

import base64
from dataclasses import dataclass

from jinja2.bccache import Bucket, BytecodeCache

from portfarm import cache
from portfarm.incremental.keys import key_of
from portfarm.incremental.store import Store

_BYTES = 16 << 20


@dataclass(frozen=True)
class _Code:
    encoded: str


class CompiledTemplates(BytecodeCache):
    """Jinja's own cache on disk has no checksum and no bound."""

    def __init__(self) -> None:
        self._store = Store(cache.root() / "templates", _BYTES)

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := self._store.record(key_of(bucket.key), _Code):
            bucket.bytecode_from_string(base64.b64decode(code.encoded))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._store.put(key_of(bucket.key), _Code(base64.b64encode(bucket.bytecode_to_string()).decode()))
        self._store.trim()
