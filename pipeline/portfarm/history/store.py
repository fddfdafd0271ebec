"""A run's file: a zip archive, so that a reader unpacks only the port that it asks about, and damage is detected."""

import io
import json
import os
import zipfile
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from portfarm.errors import UsageError, not_written
from portfarm.files import digest, slug, write_atomically
from portfarm.history.entry import Measurements, PortKey, Snapshot, measurements_of, snapshot_of
from portfarm.model.results import Run
from portfarm.records import adapter

FORMAT = 1
_VERSION = "schema_version"
_SNAPSHOT = "snapshot.json"

T = TypeVar("T")


class DamagedError(Exception):
    """One run's file cannot be read. The others still can."""


def append(folder: Path, run: Run) -> None:
    """Record `run`. Recording it again writes the same file."""
    start = stamp(run.started)
    members = {_VERSION: str(FORMAT), _SNAPSHOT: _encode(snapshot_of(run))}
    members |= {_member(key): _encode(measurements) for key, measurements in measurements_of(run).items()}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in members.items():
            # A bare ZipInfo carries no clock time, so the same run always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    try:
        name = f"{start}-{digest(*members.values())[:12]}.zip"
        write_atomically(folder / "runs" / name, packed.getvalue(), durable=True)
    except OSError as error:
        raise not_written(f"{folder}: the run cannot be recorded there", error) from error


def stamp(started: str) -> str:
    """A run's start, as the beginning of a file name that sorts by time."""
    try:
        moment = datetime.fromisoformat(started)
    except ValueError as error:
        raise UsageError(f"history orders runs by their start, and {started!r} is not an ISO 8601 time") from error
    return (moment.astimezone(UTC) if moment.tzinfo else moment).strftime("%Y%m%dT%H%M%S.%fZ")


def names_in(folder: Path, suffix: str) -> tuple[str, ...]:
    """The published files of a folder, sorted. A folder that does not exist yet has none."""
    try:
        return tuple(sorted(name for name in os.listdir(folder) if name.endswith(suffix) and name[0] != "."))
    except FileNotFoundError:
        return ()
    except OSError as error:
        raise UsageError(f"{folder}: cannot be read as history: {error}") from error


def read_snapshot(path: Path) -> Snapshot:
    snapshot = _read(Snapshot, path, _SNAPSHOT)
    if snapshot is None:
        raise DamagedError(f"it holds no {_SNAPSHOT}")
    return snapshot


def read_measurements(path: Path, key: PortKey) -> Measurements:
    return _read(Measurements, path, _member(key)) or Measurements()


def _member(key: PortKey) -> str:
    return "ports/" + "@".join(slug(part) for part in key if part) + ".json"


def _encode(record: object) -> str:
    fields = adapter(type(record)).dump_python(record, exclude_defaults=True)
    text = json.dumps(fields, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="replace").decode()  # A name may hold bytes that were never text.


def _read(kind: type[T], path: Path, member: str) -> T | None:
    from pydantic import ValidationError

    try:
        with zipfile.ZipFile(path) as archive:
            version = int(archive.read(_VERSION))
            if version > FORMAT:
                raise UsageError(
                    f"{path}: has format {version}, and this Portfarm reads up to {FORMAT}; upgrade Portfarm"
                )
            if member not in archive.namelist():
                return None
            return adapter(kind).validate_json(archive.read(member))
    except ValidationError as error:
        raise DamagedError(f"{member}: {error.errors()[0]['msg']}") from error
    except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise DamagedError(str(error)) from error
