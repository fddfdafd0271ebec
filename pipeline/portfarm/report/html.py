"""`index.html`: one page that needs no network and no script, and stays small whatever the run's size."""

import base64
import functools
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from portfarm.files import digest
from portfarm.incremental.templates import CompiledTemplates
from portfarm.model.results import Result
from portfarm.report import across, operators, outputs, trends, words
from portfarm.report.evidence import Evidence
from portfarm.report.nightly import Nightly
from portfarm.report.overview import RED, SYMBOLS, Cell, Overview, baseline_words, standing, tally, title

_KIB = 1024
_QUOTED_RESULTS = 500
_RESULTS_BYTES = 2048 * _KIB
_PORTS_BYTES = 1024 * _KIB
_LIST_ITEMS = 6000


@dataclass(frozen=True)
class Quote:
    """A file, and as much of it as the page has room for."""

    name: str
    link: str
    text: str


@dataclass(frozen=True)
class ResultFiles:
    pane: outputs.Pane | None
    stdout: Quote | None
    baseline: Quote | None
    stderr: Quote | None
    backtrace: Quote | None


@dataclass(frozen=True)
class PortFiles:
    diff: Quote | None
    logs: tuple[Quote, ...]


def render(overview: Overview, evidence: Evidence, nightly: Nightly | None) -> str:
    environment = _environment()
    script = environment.get_template("page.js").render()
    result_files = dict(_result_files(overview, evidence))
    page = environment.get_template("page.html").render(
        overview=overview,
        run=overview.run,
        nightly=nightly,
        benchmarks={name: tables for name in overview.rows if (tables := across.benchmarks(overview, name))},
        operators={name: found for name in overview.rows if (found := operators.table(overview, name))},
        resources={name: table for name in overview.rows if (table := across.resources(overview, name))},
        work={name: rows for name in overview.rows if (rows := across.work(overview, name))},
        files_of_result=lambda result: result_files[id(result)],
        port_files=list(_port_files(overview, evidence)),
        most=max(10, min(1000, _LIST_ITEMS // max(len(overview.cells), 1))),
        most_masks=max(4, min(200, 2 * _LIST_ITEMS // max(len(overview.run.results), 1))),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return words.plain(page)


def _quote(evidence: Evidence, name: str | None, limit: int) -> Quote | None:
    link = evidence.link(name)
    return Quote(name, link, evidence.text(name, limit) if limit else "") if name and link else None


def _size(*quotes: Quote | None) -> int:
    return sum(len(quote.text) for quote in quotes if quote)


def _result_files(overview: Overview, evidence: Evidence) -> Iterator[tuple[int, ResultFiles]]:
    """By each result's identity. The worst have first call on the room; past it, files are only linked."""
    room = _RESULTS_BYTES
    for place, (_, result) in enumerate(overview.worst_first()):
        red = standing(result) in RED
        limit = 0 if room <= 0 or place >= _QUOTED_RESULTS else 16 * _KIB if red else 4 * _KIB
        pane = None
        if limit:
            pane = outputs.side_by_side(result, evidence, read_bytes=limit * 64, most_rows=80 if red else 30)
        files = ResultFiles(
            pane,
            stdout=_quote(evidence, result.stdout, 0 if pane else limit),
            baseline=_quote(evidence, result.baseline.stdout if result.baseline else None, 0),
            stderr=_quote(evidence, result.stderr, limit),
            backtrace=_quote(evidence, result.backtrace, limit),
        )
        room -= _size(files.stdout, files.stderr, files.backtrace) + (pane.weight if pane else 0)
        yield id(result), files


def _port_files(overview: Overview, evidence: Evidence) -> Iterator[PortFiles]:
    room = _PORTS_BYTES
    for cell in overview.cells:
        limit = 0 if room <= 0 else 32 * _KIB if cell.standing in RED else 8 * _KIB
        diff = _quote(evidence, cell.port.diff, 64 * _KIB if limit else 0)
        logs = tuple(quote for name in cell.port.logs if (quote := _quote(evidence, name, limit)))
        room -= _size(diff, *logs)
        yield PortFiles(diff, logs)


def _anchor(cell: Cell, result: Result | None = None) -> str:
    place = (cell.project, cell.column.lane, cell.column.variant)
    return _id(*place, result.kind, result.case) if result else _id(*place)


def _id(*parts: str) -> str:
    """The same in every run, so that a link to a result keeps working."""
    return f"r{digest(*parts)[:10]}"


def _diff_kind(line: str) -> str:
    if line.startswith(("+++ ", "--- ", "diff ")):
        return "file"
    return {"+": "add", "-": "cut", "@": "hunk"}.get(line[:1], "")


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("portfarm.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=CompiledTemplates(),
    )
    environment.globals.update(
        words=words,
        symbols=SYMBOLS,
        plot_size=(trends.WIDTH, trends.HEIGHT),
        anchor=_anchor,
        id_of=_id,
        baseline_words=baseline_words,
        diff_kind=_diff_kind,
        kernel_names=across.kernel_names,
        launches=across.launches,
        share=operators.share,
        worst_error=operators.worst_error,
        standing=standing,
        tally=tally,
        title=title,
    )
    return environment
