"""The stored form: `baseline/CASE/` holds an index, and each distinct output under a name made from its digest.

Outputs are written first and the index last, so an interrupted recording leaves the one before it whole.
"""

import json
import re
import shutil
import stat
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from portfarm import records
from portfarm.baseline.inputs import Inputs
from portfarm.errors import FarmError, UsageError
from portfarm.files import digest, file_digest, own_file, slug, write_atomically
from portfarm.model.comparison import Baseline, Stale
from portfarm.model.machine import Card, ToolchainInfo
from portfarm.model.observation import Completion, Observation, Trace
from portfarm.model.project import Case, Rule

FOLDER = "baseline"

_VERSION = 1
_INDEX = "baseline.json"
_STDERR = "stderr"
_STORED = re.compile(r".+\.[0-9a-f]{12}")
_ATTRIBUTES_FILE = ".gitattributes"
_ATTRIBUTES = "# Outputs are checked byte for byte, so git must not change their line endings.\n* -text\n"


@dataclass(frozen=True)
class _Run:
    completion: Completion
    trace: Trace
    outputs: Mapping[str, str]
    """Digests, by name."""
    stderr: str
    times: int = 1
    """How many runs went like this."""


@dataclass(frozen=True)
class _Index:
    case: str
    lane: str
    device: str
    toolchain: ToolchainInfo | None
    cards: tuple[Card, ...]
    runs: tuple[_Run, ...]
    inputs: Inputs
    checksum: str = ""
    """Of every other field."""


def record(folder: Path, case: Case, key: Inputs, lane: str, runs: Sequence[Observation]) -> None:
    """Store the original's runs of `case` in the project at `folder`, in place of any earlier ones."""
    home = _home(folder, case.name)
    try:
        write_atomically(home.parent / _ATTRIBUTES_FILE, _ATTRIBUTES)
        if home.is_symlink():
            home.unlink()
        home.mkdir(exist_ok=True)
        shelf = _Shelf(home, case)
        stored = [shelf.put_run(run) for run in runs]
        distinct = [run for place, run in enumerate(stored) if run not in stored[:place]]
        index = _Index(
            case.name,
            lane,
            Baseline.live(lane, runs).device,
            runs[0].toolchain,
            tuple(replace(card, index=0, uuid="", nodes=()) for card in runs[0].cards),
            tuple(replace(run, times=stored.count(run)) for run in distinct),
            key,
        )
        records.save(replace(index, checksum=_checksum(asdict(index))), home / _INDEX, _VERSION)
        for path in set(home.iterdir()) - {home / _INDEX, *shelf.files}:
            if _STORED.fullmatch(path.name):
                path.unlink()
    except OSError as error:
        raise FarmError(f"cannot record the baseline of {case.name} in {home}: {error}") from error


def lookup(folder: Path, case_name: str, key: Inputs) -> Baseline | Stale | None:
    """None if the case was never recorded. A recording that is damaged, or from a newer Portfarm, is Stale."""
    home = _home(folder, case_name)
    if not home.exists():
        return None
    try:
        index = _read_index(home)
        if index.case != case_name:
            return Stale(f"{home} holds the case {index.case}")
        if changes := key.changes_since(index.inputs):
            return Stale(changes)
        _verify(home, index)
    except UsageError as error:
        return Stale(str(error))
    runs = [_observation(home, index, run) for run in index.runs for _ in range(run.times)]
    return Baseline("recorded", index.lane, index.device, tuple(runs))


def recorded_cases(folder: Path) -> tuple[str, ...]:
    """Sorted. A damaged recording goes by its folder's name."""
    names = []
    for home in _homes(folder):
        try:
            names.append(_read_index(home).case)
        except UsageError:
            names.append(home.name)
    return tuple(sorted(names))


def copy_recordings(folder: Path, into: Path) -> None:
    """From the project at `folder` to a bundle. Beyond a link that leads out, only a sound recording is taken."""
    for home in filter(Path.is_dir, (folder / FOLDER).iterdir()):
        paths = list(home.iterdir())
        files = [path for path in paths if own_file(path, folder) and ".git" not in path.resolve().parts]
        if len(files) < len(paths):
            with suppress(UsageError):
                files = [*_verify(home, _read_index(home)), home / _INDEX]
        (into / FOLDER / home.name).mkdir(parents=True)
        for path in files:
            shutil.copyfile(path, into / FOLDER / home.name / path.name)


def prune(folder: Path, keep: Collection[str]) -> None:
    """Delete the recording of every case that `keep` does not name."""
    for home in set(_homes(folder)) - {_home(folder, name) for name in keep}:
        home.unlink() if home.is_symlink() else shutil.rmtree(home)
        if not _homes(folder):
            (home.parent / _ATTRIBUTES_FILE).unlink(missing_ok=True)


class _Shelf:
    """Stores one case's outputs. One that differs from an earlier run's only in its timings is not stored again."""

    def __init__(self, home: Path, case: Case) -> None:
        self.files: set[Path] = set()
        self._home = home
        self._case = case
        self._digests: dict[str, list[str]] = {}

    def put_run(self, run: Observation) -> _Run:
        outputs = {name: self._put(name, path) for name, path in sorted(run.outputs.items()) if path.is_file()}
        trace = replace(run.trace, launches=dict(sorted(run.trace.launches.items())))
        completion = run.completion if run.completion.timed_out else replace(run.completion, seconds=0.0)
        return _Run(completion, trace, outputs, self._put(_STDERR, run.stderr))

    def _put(self, name: str, source: Path) -> str:
        from portfarm.compare import differ_only_in_masks  # Its patterns are slow to compile, and few runs record.

        earlier = self._digests.setdefault(name, [])
        rule = self._case.compare.get(name, Rule())
        for known in earlier:
            if differ_only_in_masks(name, rule, _file(self._home, name, known), source):
                return known
        scratch = self._home / ".incoming"
        scratch.unlink(missing_ok=True)
        shutil.copyfile(source, scratch)
        earlier.append(file_digest(scratch))
        self.files.add(scratch.replace(_file(self._home, name, earlier[-1])))
        return earlier[-1]


def _home(folder: Path, case_name: str) -> Path:
    return folder / FOLDER / slug(case_name)


def _homes(folder: Path) -> list[Path]:
    return [index.parent for index in (folder / FOLDER).glob(f"*/{_INDEX}")]


def _file(home: Path, name: str, content: str) -> Path:
    # The digest comes last, so that a project's own ignore rules, such as `*.npy`, do not hide the file from git.
    return home / f"{slug(name)}.{slug(content[:12])}"


def _checksum(fields: Mapping[str, Any]) -> str:
    """Of the fields as stored, so that it holds when a later version adds one."""
    checked = {name: value for name, value in fields.items() if name not in ("checksum", "schema_version")}
    return digest(json.dumps(checked, sort_keys=True))


def _read_index(home: Path) -> _Index:
    path = home / _INDEX
    index = records.load(_Index, path, _VERSION)
    if index.checksum != _checksum(json.loads(path.read_bytes())):
        raise UsageError(f"{path} is damaged: its checksum does not match")
    return index


def _verify(home: Path, index: _Index) -> list[Path]:
    """The files that `index` names."""
    files = []
    for name, content in {entry for run in index.runs for entry in (*run.outputs.items(), (_STDERR, run.stderr))}:
        path = _file(home, name, content)
        files.append(path)
        try:
            found = file_digest(path) if stat.S_ISREG(path.stat().st_mode) else None
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}") from error
        if found != content:
            raise UsageError(f"{path} is damaged: its checksum does not match")
    return files


def _observation(home: Path, index: _Index, run: _Run) -> Observation:
    outputs = {name: _file(home, name, content) for name, content in run.outputs.items()}
    stderr = _file(home, _STDERR, run.stderr)
    return Observation(run.completion, run.trace, outputs, stderr, index.toolchain, index.cards)
