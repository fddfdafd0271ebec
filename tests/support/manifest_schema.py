"""Writes docs/portfarm.schema.json, from the manifest's models and the tables of docs/manifest.md.

python tests/support/manifest_schema.py
"""

import json
import re
from pathlib import Path

from portfarm.lanes import LANES, TARGETS
from portfarm.load.schema import DTYPES, Manifest

DOCS = Path(__file__).resolve().parents[2] / "docs"
FILE = DOCS / "portfarm.schema.json"

_SCALAR = ["string", "number", "boolean"]
"""Portfarm reads every scalar as text, where an editor sees a number in `ref: 1.10`."""
_LANE, _CASES = "A lane's settings", "Cases and benchmarks"
_HEADINGS = {
    "Manifest": (_LANE, "The project"),
    "TargetSection": (_LANE, "A target's settings"),
    "LaneSection": (_LANE,),
    "SmallerSection": ("Smaller sizes for emulated lanes",),
    "DownloadSection": ("Downloads and data",),
    "OperatorSection": ("An operator's keys",),
    "PortSection": ("Another kernel for one target", "An operator's keys"),
    "ArgumentSection": ("Arguments",),
    **dict.fromkeys(("CaseSection", "BenchmarkSection", "EmulatedSection", "RuleSection"), (_CASES,)),
}


def meanings(section):
    """By key, what the manual says of it."""
    pages = ((DOCS / name).read_text() for name in ("manifest.md", "operators.md"))
    parts = dict(part.split("\n", 1) for page in pages for part in page.split("\n## ")[1:])
    found = {}
    for heading in _HEADINGS[section]:
        for keys, meaning in re.findall(r"(?m)^\| (`.*?`) \|.*?\| (.*) \|$", parts[heading]):
            found = dict.fromkeys(re.findall(r"`(\w+)`", keys), re.sub(r"\[(.*?)\]\(.*?\)", r"\1", meaning)) | found
    return found


def manifest_schema():
    whole = _loosened(Manifest.model_json_schema())
    sections = {"Manifest": whole, **whole["$defs"]}
    keys = {name: section["properties"] for name, section in sections.items()}
    text, sides = {"type": "string"}, {"type": "array", "items": {"type": _SCALAR}}
    arguments = keys["OperatorSection"]["args"]
    arguments["additionalProperties"] = {"anyOf": [arguments["additionalProperties"], text]}
    for section, key, short in (
        ("Manifest", "source", text),
        ("Manifest", "data", {"type": ["string", "array"], "items": {"type": _SCALAR}}),
        *((name, "launch", {**text, "pattern": "^<<<.*>>>$"}) for name in ("OperatorSection", "PortSection")),
        *(("LaunchSection", key, sides) for key in ("grid", "block")),
        *(("ArgumentSection", key, sides) for key in ("shape", "range")),
        ("BenchmarkSection", "max_slowdown", {**text, "pattern": "%$"}),
        *((name, "timeout", {**text, "pattern": "^[0-9.]+ ?(s|m|min|h)$"}) for name in keys if "timeout" in keys[name]),
    ):
        keys[section][key] = {"anyOf": [keys[section][key], short]}
    keys["Manifest"]["lanes"]["propertyNames"] = {"enum": list(LANES)}
    keys["Manifest"]["patches"]["propertyNames"] = {"enum": list(TARGETS)}
    keys["Manifest"]["targets"] = _loosened({"type": "array", "items": {"enum": list(TARGETS)}, "minItems": 1})
    keys["RuleSection"]["dtype"] = {"enum": list(DTYPES)}
    for name, section in sections.items():
        described = meanings(name) if name in _HEADINGS else {}
        for key, schema in keys[name].items():
            optional = key not in section.get("required", ())
            keys[name][key] = {
                **({"description": described[key]} if name in _HEADINGS else {}),
                **(_or_empty(schema) if optional else schema),
            }
        section["type"] = ["object", "null"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "portfarm.yaml", **whole}


def _or_empty(schema):
    """A key with no value has its default."""
    choices = list(_choices(schema))
    return {"anyOf": [*(each for each in choices if each != {"type": "null"}), {"type": "null"}]}


def _choices(schema):
    if "anyOf" in schema:
        for each in schema["anyOf"]:
            yield from _choices(each)
    else:
        yield schema


def _loosened(schema):
    """With the forms that the reader takes wherever it takes the model's own."""
    if not isinstance(schema, dict):
        return schema
    found = {}
    for word, value in schema.items():
        if word in ("properties", "$defs"):
            found[word] = {key: _loosened(each) for key, each in value.items()}
        elif word in ("anyOf", "oneOf"):
            found["anyOf"] = list(map(_loosened, value))
        elif word not in ("title", "default", "description"):
            found[word] = _loosened(value)
    match found.get("type"):
        case "string" if not found.keys() & {"enum", "const"}:
            return {**found, "type": _SCALAR}
        case "number":  # YAML 1.1 takes 1e-5 for text.
            return {**found, "type": ["number", "string"], "pattern": "^[0-9.]+[eE][-+]?[0-9]+$"}
        case "array" if "$ref" not in found["items"] and found["items"].get("type") != "object":
            return {"anyOf": [found, found["items"]]}
    return found


if __name__ == "__main__":
    FILE.write_text(json.dumps(manifest_schema(), indent=1) + "\n")
