import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator

from support.command_line import PROJECTS
from support.manifest_schema import DOCS, FILE, manifest_schema

SCHEMA = json.loads(FILE.read_text())


def is_valid(text):
    return Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(text))


def test_it_is_in_step_with_the_models_and_the_manual():
    """A KeyError here is a key that docs/manifest.md lacks."""
    assert manifest_schema() == SCHEMA, "write it again: python tests/support/manifest_schema.py"
    Draft202012Validator.check_schema(SCHEMA)


def test_it_takes_the_projects_the_manuals_examples_and_the_short_forms():
    texts = [path.read_text() for path in PROJECTS.rglob("portfarm.yaml")]
    for page in ("manifest.md", "operators.md"):
        texts += re.findall(r"(?s)```yaml\n(.*?)```", (DOCS / page).read_text())
    texts += ["", "{name: 007, targets: hip, hip: , data: [a], source: {git: u, ref: 1.10}}"]
    texts += ["cases: [{name: a, run: true, timeout: 2m, skip_codes: 2, emulated: skip, compare: {x: }}]"]
    assert len(texts) > 10
    assert [text for text in texts if not is_valid(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "casse: []",
        "targets: [hipp]",
        "lanes: {hip: {}}",
        "hip: {warp_size: 48}",
        "cases: [{name: a}]",
        "cases: [{name: a, run: b, compare: {x: {rtol: small}}}]",
        "cases: [{name: a, run: b, exit_code: 256}]",
        "downloads: {a: {url: u}}",
    ],
)
def test_it_refuses_a_mistake(text):
    assert not is_valid(text)
