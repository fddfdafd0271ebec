"""The folder that a run is published in."""

from pathlib import Path

from portfarm import records
from portfarm.errors import not_written
from portfarm.files import write_atomically
from portfarm.model.results import SCHEMA_VERSION, Run
from portfarm.report import html, junit, markdown, nightly
from portfarm.report.evidence import Evidence
from portfarm.report.overview import survey

RESULTS = "results.json"
SUMMARY = "summary.md"


def publish(run: Run, out: Path, history: Path | None = None) -> None:
    """Write the record and its views. With `history`, they lead with what changed; the run is not added to it."""
    past = None
    try:
        if history is not None:
            past = nightly.review(run, history)
    finally:
        # History that cannot be read must neither lose this run nor leave an older run's page in its place.
        _write(run, out, past)


def read(out: Path) -> Run:
    return records.load(Run, out / RESULTS, SCHEMA_VERSION)


def _write(run: Run, out: Path, past: nightly.Nightly | None) -> None:
    overview = survey(run)
    evidence = Evidence(out)
    try:
        records.save(run, out / RESULTS, SCHEMA_VERSION)
        write_atomically(out / "junit.xml", junit.render(overview, evidence))
        write_atomically(out / SUMMARY, markdown.render(overview, past))
        write_atomically(out / "index.html", html.render(overview, evidence, past))
    except OSError as error:
        raise not_written(f"{out}: the report cannot be written there", error) from error
