"""The rules of docs/architecture.md, held against the source."""

import ast
import functools
import graphlib
import re
import subprocess
import sys
from collections import Counter, defaultdict

from support.command_line import REPOSITORY

PACKAGE = REPOSITORY / "pipeline/portfarm"
PAGE = (REPOSITORY / "docs/architecture.md").read_text()
FILES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix("__init__").rstrip("."): path
    for path in sorted(PACKAGE.rglob("*.py"))
}
VENDORS = re.compile(r"(?i)(?<![a-z])(hip(?!pet)|roc[mb]|amd|gfx\d|nvidia|ascend(?!ing)|cann(?!ot)|bisheng|huawei)")
KNOW_VENDORS = ("targets", "toolchains", "emulator", "lanes")
SPELL_THE_INTERFACE = ("cli", "load.schema", "load.operator_schema")
SCRIPTS = "operators.scripts"


@functools.cache
def tree(module):
    return ast.parse(FILES[module].read_text())


@functools.cache
def imports(module):
    """Of Portfarm's own modules, those inside functions too."""
    package = ".".join(FILES[module].relative_to(PACKAGE.parent).parts[:-1])
    names = []
    for node in ast.walk(tree(module)):
        if isinstance(node, ast.ImportFrom):
            start = package.rsplit(".", node.level - 1)[0] if node.level else None
            names += [".".join(filter(None, (start, node.module, each.name))) for each in node.names]
        elif isinstance(node, ast.Import):
            names += [each.name for each in node.names]
    own = [name.removeprefix("portfarm.") for name in names if name.startswith("portfarm.")]
    return {name if name in FILES else name.rpartition(".")[0] for name in own} - {module, ""}


def within(module, parts):
    return any(f"{module}.".startswith(f"{part}.") for part in parts)


@functools.cache
def layers():
    """By each part that the page's table names, its layer, from the bottom."""
    found, layer = {}, 0
    for number, parts in re.findall(r"^\| *(\d*) *\| (`.*?) \|", PAGE.partition("## Rules")[0], re.MULTILINE):
        layer = int(number or layer)
        for folder, names in re.findall(r"`([\w/]*?)\{?([\w,]+)\}?(?:\.py|/)`", parts):
            found |= {f"{folder}{name}".replace("/", "."): layer for name in names.split(",")}
    return found


def part_of(module):
    return max((part for part in layers() if within(module, [part])), key=len, default=None)


def test_the_page_places_every_module_and_names_no_other():
    assert [module for module in FILES if module not in ("", "targets") and not part_of(module)] == []
    assert layers().keys() - FILES.keys() == set()


def test_no_module_imports_from_a_layer_above_its_own():
    def layer(module):
        return layers().get(part_of(module), 0)

    assert [(module, other) for module in FILES for other in imports(module) if layer(other) > layer(module)] == []


def test_neither_modules_nor_parts_import_each_other_in_a_cycle():
    parts = defaultdict(set)
    for module in FILES:
        parts[part_of(module)] |= {part_of(other) for other in imports(module)} - {part_of(module)}
    for graph in ({module: imports(module) for module in FILES}, parts):
        assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(graph)


def test_the_general_stages_reach_a_vendor_only_through_the_lanes():
    vendors = [module for module in FILES if re.fullmatch(r"targets\.(?!base|nvcc)\w+|emulator", module)]
    general = (module for module in FILES if not within(module, KNOW_VENDORS))
    assert [(module, other) for module in general for other in imports(module) if within(other, vendors)] == []


def test_the_general_stages_name_no_vendor():
    exempt = (*KNOW_VENDORS, *SPELL_THE_INTERFACE, SCRIPTS, "operators.request")
    general = [path for module, path in FILES.items() if not within(module, exempt)]
    lines = (line for path in (*general, *PACKAGE.glob("report/templates/*")) for line in path.read_text().split("\n"))
    assert [line for line in lines if VENDORS.search(line)] == ['DEFAULT_TARGETS = ("cuda", "hip")']


def definitions(module):
    """Functions, classes, constants and methods, less the methods that a base, `getattr` or Triton may call."""
    is_plain = "getattr(self" not in FILES[module].read_text() and not within(module, [SCRIPTS])
    for node in tree(module).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        if isinstance(node, ast.ClassDef) and not node.bases and is_plain:
            yield from (each.name for each in node.body if isinstance(each, ast.FunctionDef))
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name))


def test_all_that_is_defined_is_used_by_the_product():
    users = [*FILES.values(), *PACKAGE.rglob("templates/*"), *REPOSITORY.glob("suites/*.py"), REPOSITORY / "noxfile.py"]
    words = Counter(word for path in users if path.is_file() for word in re.findall(r"\w+", path.read_text()))
    defined = Counter(name for module in FILES for name in definitions(module))
    assert [name for name, times in defined.items() if words[name] <= times and not name.startswith("__")] == []


def test_no_function_or_pattern_is_written_twice():
    places = defaultdict(list)
    for module in FILES:
        for node in ast.walk(tree(module)):
            if isinstance(node, ast.FunctionDef):
                text = "\n".join(map(ast.unparse, node.body[bool(ast.get_docstring(node)) :]))
                places[text if len(text) > 80 else None].append(f"{module}.{node.name}")
            elif isinstance(node, ast.Call) and ast.unparse(node.func).startswith("re.") and node.args:
                text = ast.unparse(node.args[0])
                places[text if len(text) > 16 and text[0] in "'\"" else None].append(f"{module}:{node.lineno}")
    assert [names for text, names in places.items() if text and len(names) > 1] == []


def test_archives_are_unpacked_in_one_place():
    assert [module for module, path in FILES.items() if re.search(r"extractall|unpack_archive", path.read_text())] == []


def imported_by(statement):
    listing = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())


def test_what_is_slow_to_import_waits_until_it_is_needed():
    slow = {"numpy", "scipy", "docker", "pytest", "tree_sitter", "elftools", "portfarm.compare"}
    assert not imported_by("import portfarm.commands.run") & slow
    assert not imported_by("import portfarm.cli") & {*slow, "pydantic", "yaml", "rich", "jinja2", "portfarm.lanes"}
