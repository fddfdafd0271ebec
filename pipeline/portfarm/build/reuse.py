"""What a conversion and a build depend on."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from portfarm.build.bundle import Bundle
from portfarm.errors import PortfarmError
from portfarm.files import digest
from portfarm.incremental.keys import content_of, key_of, outline_of
from portfarm.jobs import Job
from portfarm.load.data import found_here
from portfarm.load.snapshot import Snapshot
from portfarm.model.project import Data, Project


def conversion_key(project: Project, snapshot: Snapshot, target: str, executor: str) -> str:
    patches = project.options_for(target).patches
    return key_of("conversion", _settings(project), target, executor, patches, _source(snapshot))


def build_key(job: Job, conversion: str, tree: Path, bundle: Bundle, executor: str) -> str:
    """`conversion` is the key of what made `tree`, and `bundle` holds what is known before the build."""
    known = moved(bundle, Bundle(replace(bundle.port, source_root=None), "", ""))
    lane = (job.lane.name, job.toolchain, job.variant)
    return key_of("build", conversion, content_of(tree), lane, known, executor, list(data_digests(job.project)))


def moved(bundle: Bundle, like: Bundle) -> Bundle:
    """`bundle`, with what says only where its project lies taken from another."""
    port = replace(bundle.port, source_root=like.port.source_root)
    return replace(bundle, port=port, origin=like.origin, commit=like.commit, data=like.data)


def data_digests(project: Project) -> Iterator[tuple[str, bool, str | None]]:
    """A build may read the data that this machine has, and do without the rest."""
    for place, data in project.data.items():
        try:
            yield place, data.travels, data_key(found_here({place: data}, None)[place])
        except PortfarmError:
            yield place, data.travels, None


def data_key(found: Data) -> str:
    """Its own digest is a baseline's, to which executable bits and empty folders are nothing."""
    return digest(found.digest, outline_of(found.path) if found.path else "")


def _source(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, place_in_checkout=None)


def _settings(project: Project) -> tuple[object, ...]:
    """All of them, but for where the project lies and the files that count by themselves."""
    options = {target: replace(each, patches=()) for target, each in project.options.items()}
    rest = replace(project, source=replace(project.source, path=None), options=options, manifest=None, smaller=None)
    return tuple(value for name, value in vars(rest).items() if name not in ("folder", "data"))
