"""Adds a patch to a manifest's list, and leaves the rest of its text as the user wrote it."""

import re
from contextlib import suppress
from pathlib import Path

import yaml

from portfarm.errors import UsageError
from portfarm.files import read_source, write_source
from portfarm.load import MANIFEST_NAMES
from portfarm.load.manifest import read_manifest
from portfarm.model.project import Project


def list_patch(project: Project, target: str, patch: Path) -> None:
    manifest = project.manifest or project.folder / MANIFEST_NAMES[0]
    entry = patch.relative_to(project.folder).as_posix()
    trial = manifest.with_name(f".{manifest.name}.new")
    try:
        with suppress(yaml.YAMLError, UsageError):
            write_source(trial, with_patch(read_source(manifest) if project.manifest else "", target, entry))
            if read_manifest(trial).options_for(target).patches == (*project.options_for(target).patches, patch):
                trial.replace(manifest)
                return
    finally:
        trial.unlink(missing_ok=True)
    raise UsageError(f"{patch} is saved, but {manifest} could not be changed; add it to `patches.{target}` by hand")


def with_patch(text: str, target: str, entry: str) -> str:
    # Only the places matter, and a comment may be in any encoding.
    bom = text.startswith("\ufeff")
    root = yaml.compose(text[:bom] + re.sub(r"[^\0-\x7f]", "_", text[bom:]), yaml.SafeLoader)
    newline = "\r\n" if "\r\n" in text else "\n"
    patches = _value(root, "patches")
    listed = _value(patches, target)
    if isinstance(listed, yaml.SequenceNode) and listed.value:
        at = listed.value[-1].end_mark.index
        if listed.flow_style:
            return f"{text[:at]}, {entry}{text[at:]}"
        at += len(re.split(r"\r?\n", text[at:])[0])
        return f"{text[:at]}{newline}{' ' * listed.start_mark.column}- {entry}{text[at:]}"
    if listed is not None:
        start, end = listed.start_mark.index, listed.end_mark.index
        others = f"{text[start:end]}, " if listed.tag.endswith(":str") else ""
        return f"{text[:start].rstrip(' ')} [{others}{entry}]{text[end:]}"
    if isinstance(patches, yaml.MappingNode) and patches.value:
        first = patches.value[0][0].start_mark
        between = ", " if patches.flow_style else newline + " " * first.column
        return f"{text[: first.index]}{target}: [{entry}]{between}{text[first.index :]}"
    ending = newline if text and not text.endswith("\n") else ""
    return f"{text}{ending}patches:{newline}  {target}: [{entry}]{newline}"


def _value(node: yaml.Node | None, key: str) -> yaml.Node | None:
    entries = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for name, value in entries if name.value == key), None)
