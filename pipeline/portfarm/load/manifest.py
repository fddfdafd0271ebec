"""`portfarm.yaml` as a Project, or every mistake in it with its line."""

import os
import re
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from portfarm.errors import UsageError
from portfarm.lanes import LANES, TARGETS
from portfarm.load import expansion, lane_options, operators
from portfarm.load.document import Document, Keys, read_document
from portfarm.load.fields import FORMS, Section
from portfarm.load.schema import CommandSection, DownloadSection, LaneSection, Manifest, TargetSection
from portfarm.model.project import SMALLER, Benchmark, Case, Data, Download, Project, Source, TargetOptions
from portfarm.spelling import suggest

VERSION = 1
_MOST_ENTRIES = 200_000

_EXPECTED = {
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "tuple_type": "a list",
    "string_type": "text",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}

_Entry = typing.TypeVar("_Entry", bound=CommandSection)


def read_manifest(path: Path) -> Project:
    document = read_document(path)
    _check_version(document)
    try:
        manifest = Manifest.model_validate(document.data)
    except ValidationError as error:
        problems = [_explain(detail) for detail in error.errors()]
    else:
        problems = list(_problems(manifest, path.parent))
    if problems:
        raise UsageError("\n".join(document.problem(keys, message) for keys, message in problems[:20]))
    return _with_smaller(_project(manifest, path.parent.resolve() / path.name), manifest)


def _check_version(document: Document) -> None:
    version = str(document.data.get("version")) if isinstance(document.data, dict) else ""
    if version.isdecimal() and float(version) > VERSION:
        raise UsageError(document.problem(("version",), f"this Portfarm reads up to {VERSION}; upgrade Portfarm"))


def _explain(error: ErrorDetails) -> tuple[Keys, str]:
    keys = tuple(key for key in error["loc"] if key not in ("[key]", *FORMS))
    kind, value = error["type"], error["input"]
    if kind == "extra_forbidden":
        known = [field.alias or name for name, field in _section_at(keys[:-1]).model_fields.items()]
        return keys, f"unknown key; {suggest(str(keys[-1]), known)}"
    if kind == "missing":
        return keys, "is required"
    if kind == "literal_error":
        valid = re.findall(r"\w+", error["ctx"]["expected"].replace(" or ", " "))
        return keys, f"'{value}' is not valid; {suggest(str(value), valid)}"
    if kind in _EXPECTED:
        found = {dict: "keys and values", list: "a list", type(None): "nothing"}.get(type(value), f"'{value}'")
        return keys, f"expected {_EXPECTED[kind]}, found {found}"
    return keys, error["msg"].removeprefix("Value error, ").replace("Input should", "should")


def _section_at(keys: Keys) -> type[Section]:
    section: type[Section] = Manifest
    entry_follows = False
    for key in keys:
        if entry_follows:
            entry_follows = False
            continue
        annotation = section.model_fields[str(key)].annotation
        entry_follows = typing.get_origin(annotation) in (dict, tuple)
        section = next(_sections_in(annotation))
    return section


def _sections_in(annotation: object) -> Iterator[type[Section]]:
    for inner in typing.get_args(annotation):
        yield from _sections_in(inner)
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation


def _problems(manifest: Manifest, folder: Path) -> Iterator[tuple[Keys, str]]:
    """What is wrong beyond the shape: names that mean nothing, and files that are not there."""
    for index, target in enumerate(manifest.targets):
        if target not in TARGETS:
            yield ("targets", index), f"'{target}' is not a target; {suggest(target, TARGETS)}"
    for target, patches in manifest.patches.items():
        if target not in TARGETS:
            yield ("patches", target), f"is not a target; {suggest(target, TARGETS)}"
        yield from _absent(("patches", target), patches, folder)
    yield from _absent(("emulated", "patches"), manifest.emulated.patches, folder)
    for target in TARGETS:
        yield from _target_problems(target, getattr(manifest, target))
        for name, file in getattr(getattr(manifest, target), "kernels", {}).items():
            yield from ((keys[:-1], problem) for keys, problem in _absent((target, "kernels", name), [file], folder))
    yield from _entry_problems("cases", manifest.cases, expansion.cases_of)
    yield from _entry_problems("benchmarks", manifest.benchmarks, expansion.benchmarks_of)
    local = Path(manifest.source.path or ".", manifest.source.subdir)
    if not manifest.source.git and not (folder / local).is_dir():
        yield ("source",), f"there is no folder '{local}' in {folder}"
    yield from _operator_problems(manifest, None if manifest.source.git or manifest.downloads else folder / local)
    yield from lane_options.problems(manifest)
    yield from _place_problems(manifest, folder)


def _operator_problems(manifest: Manifest, source: Path | None) -> Iterator[tuple[Keys, str]]:
    seen = {entry.name for entry in manifest.cases}
    for index, entry in enumerate(manifest.operators):
        yield from ((("operators", index, *keys), message) for keys, message in operators.problems(entry, source))
        if entry.name in seen:
            yield ("operators", index, "name"), f"'{entry.name}' is used twice"
        seen.add(entry.name)


def _absent(keys: Keys, files: Sequence[str], folder: Path) -> Iterator[tuple[Keys, str]]:
    for index, file in enumerate(files):
        if not (folder / file).is_file():
            yield (*keys, index), f"there is no file '{file}' in {folder}"


def _place_problems(manifest: Manifest, folder: Path) -> Iterator[tuple[Keys, str]]:
    places = [(key, place) for key in ("downloads", "data") for place in getattr(manifest, key)]
    for key, place in places:
        holders = {place} if key == "downloads" else set()  # The same place in both is a mistake as well.
        holders |= set(map(str, Path(place).parents))
        if outer := next((each for each in manifest.data if each in holders), None):
            yield (key, place), f"lies in the data '{outer}', which is read-only"
    for place, origin in manifest.data.items():
        if origin is None and manifest.source.git:
            yield ("data", place), "needs a path or a `url`, as the source is not a local folder"
        elif isinstance(origin, str) and re.match(r"[a-z]+://", origin):
            yield ("data", place), "is a URL, so it needs a checksum: {url: URL, sha256: DIGITS}"
        elif (data := _data(place, origin, manifest, folder)).travels and not os.path.exists(data.path or ""):
            yield ("data", place), f"there is no file or folder {data.path}"
        elif data.path and folder.resolve().is_relative_to(data.path.resolve()):
            yield ("data", place), "holds the project itself; name the folder of the data alone"


def _data(place: str, origin: str | DownloadSection | None, manifest: Manifest, folder: Path) -> Data:
    if isinstance(origin, DownloadSection):
        return Data(download=Download(**dict(origin)))
    if origin and origin.startswith(("/", "~/")):
        return Data(Path(origin))
    return Data(Path(os.path.normpath(folder / (origin or Path(manifest.source.path or ".", place)))), travels=True)


def _target_problems(target: str, section: TargetSection) -> Iterator[tuple[Keys, str]]:
    toolchains = dict.fromkeys(name for lane in LANES.values() if lane.target == target for name in lane.toolchains)
    for index, name in enumerate(section.toolchains):
        if name not in toolchains:
            yield (target, "toolchains", index), f"'{name}' is not a toolchain; {suggest(name, toolchains)}"
    converters = TARGETS[target].converters
    if section.converter and section.converter not in converters:
        yield (target, "converter"), f"'{section.converter}' is not one; {suggest(section.converter, converters)}"


def _entry_problems(
    key: str, entries: Sequence[_Entry], expand: Callable[[_Entry], Iterable[Case | Benchmark]]
) -> Iterator[tuple[Keys, str]]:
    seen: set[str] = set()
    for index, entry in enumerate(entries):
        problems = [((key, index, *keys), message) for keys, message in expansion.problems(entry)]
        yield from problems
        for each in () if problems else expand(entry):
            if each.name in seen:
                yield (key, index, "name"), f"'{each.name}' is used twice"
            seen.add(each.name)
        if len(seen) > _MOST_ENTRIES:
            yield (key, index), f"makes more than {_MOST_ENTRIES:,} {key} in all"
            return


def _project(manifest: Manifest, path: Path) -> Project:
    folder, source = path.parent, manifest.source
    return Project(
        name=manifest.name or folder.name,
        folder=folder,
        source=Source(
            path=None if source.git else (folder / (source.path or ".")).resolve(),
            git=source.git,
            ref=source.ref,
            subdir=source.subdir,
        ),
        build=manifest.build,
        targets=tuple(dict.fromkeys(manifest.targets)),
        options={target: _target_options(target, manifest, folder) for target in TARGETS},
        cases=tuple(case for entry in manifest.cases for case in expansion.cases_of(entry)),
        benchmarks=tuple(each for entry in manifest.benchmarks for each in expansion.benchmarks_of(entry)),
        operators=tuple(case for entry in manifest.operators for case in operators.cases_of(entry)),
        manifest=path,
        downloads={place: Download(**dict(section)) for place, section in manifest.downloads.items()},
        data={place: _data(place, origin, manifest, folder) for place, origin in manifest.data.items()},
        lanes={name: lane_options.resolve(manifest, lane) for name, lane in LANES.items()},
    )


def _target_options(target: str, manifest: Manifest, folder: Path) -> TargetOptions:
    own = {key: value for key, value in getattr(manifest, target) if key not in LaneSection.model_fields}
    own["convert"] = own["convert"] or manifest.convert
    own["kernels"] = {name: folder / file for name, file in own.get("kernels", {}).items()}
    return TargetOptions(patches=tuple(folder / patch for patch in manifest.patches.get(target, ())), **own)


def _with_smaller(project: Project, manifest: Manifest) -> Project:
    if not any(value for _, value in manifest.emulated):
        return project
    project = replace(project, size_patches=tuple(project.folder / patch for patch in manifest.emulated.patches))
    smaller = replace(
        project,
        name=project.name + SMALLER,
        is_smaller=True,
        lanes={name: lane_options.smaller(manifest, lane) for name, lane in LANES.items()},
        cases=tuple(case for case in project.cases if case.emulation != "replaced"),
        benchmarks=(),
    )
    return replace(project, smaller=smaller)
