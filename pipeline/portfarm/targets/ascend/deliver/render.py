"""The texts in templates/."""

import re
from functools import cache
from pathlib import Path

import jinja2


def c_string(text: str) -> str:
    """A literal that holds `text`, whatever is in it."""
    plain = re.compile(r'[^"\\?]', re.ASCII)
    data = text.encode(errors="surrogateescape")
    return '"' + "".join(chr(c) if 32 <= c < 127 and plain.match(chr(c)) else f"\\{c:03o}" for c in data) + '"'


def one_line(text: str) -> str:
    """For a comment, or for Markdown's code."""
    return re.sub(r"[^ -~]|[\\`]", "?", text)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"c_string": c_string, "one_line": one_line}
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)
