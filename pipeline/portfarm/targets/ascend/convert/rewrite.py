"""Takes device code out of the host's files, and turns launches into calls. Every line keeps its number."""

import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from portfarm.targets.ascend.convert.functions import Definition, DeviceCode, body_of, parameter_name
from portfarm.targets.hip.convert.rewrite import apply
from portfarm.targets.hip.rules.note import Edit, after, replace
from portfarm.targets.hip.source.file import SourceFile, Token
from portfarm.targets.hip.source.launches import Launch, launches
from portfarm.targets.hip.source.lexer import words
from portfarm.targets.hip.source.tree import SourceTree

_BEFORE_AN_EXPRESSION = words("return else do if while for switch case")


@dataclass(frozen=True)
class Binding:
    """What is known of one kernel's definition."""

    operator: str | None = None
    """The name of its only one. None leaves the choice to the time that it runs."""
    parameters: Sequence[str] = ()
    """Their names, as the compiler saw them."""


def rewrite(tree: SourceTree, code: DeviceCode, bind: Callable[[Definition], Binding]) -> None:
    found = {file: list(launches(file)) for file in tree.files.values()}
    bare = {each for all_of in found.values() for each in all_of if _is_whole_macro(each)}
    macros = {directive.subject.text for each in bare if (directive := each.opening.first.directive)}
    for file, definitions in code.definitions.items():
        edits = [edit for each in definitions for edit in _emptied(each, tree, bind)]
        edits += [edit for each in found[file] for edit in _as_call(each, in_macro_alone=each in bare)]
        edits += _uses_of(macros, file)
        if edits:
            write_edited(tree.root, file, edits)


def write_edited(root: Path, file: SourceFile, edits: Sequence[Edit]) -> None:
    path = root / file.path
    mode = stat.S_IMODE(path.stat().st_mode)
    path.unlink()
    path.write_bytes(apply(file.text, edits).encode("latin-1"))
    path.chmod(mode)


def _emptied(definition: Definition, tree: SourceTree, bind: Callable[[Definition], Binding]) -> Iterator[Edit]:
    ranges = body_of(definition)
    if not ranges:
        return
    body = "PORTFARM_DEVICE_CODE"
    if definition.is_kernel:
        binding, names = bind(definition), []
        parameters = definition.parameter_list
        macro_writes_them = definition.name.text in tree.macros and "void" not in definition.head.texts
        if binding.parameters and (macro_writes_them or any(each.last.text in tree.macros for each in parameters)):
            parameters, names = [], list(binding.parameters)
        for index, parameter in enumerate(parameters):
            place, named = parameter_name(parameter)
            name = place.text if named else f"portfarm_{index}"
            if not named:
                yield after(place, f" {name}")
            names.append(name + "..." * (place.previous.text == "..." if named else place.text == "..."))
        operator = f"PORTFARM_OPERATOR(launch_{binding.operator})" if binding.operator else "PORTFARM_THIS_KERNEL"
        body = f"portfarm::launch({', '.join([operator, *names])})"
    for number, (start, end) in enumerate(ranges):
        if not definition.name.file.text[start:end].isspace():
            yield Edit(start, end, "" if number else f"{{ {body}; }}")


def _is_whole_macro(launch: Launch) -> bool:
    """As in `#define CONFIGURE(grid, block) <<<grid, block>>>`."""
    directive = launch.opening.first.directive
    return bool(directive and directive.name == "define" and directive.body.begin == launch.opening.begin)


def _as_call(launch: Launch, *, in_macro_alone: bool) -> Iterator[Edit]:
    file = launch.opening.file
    configuration = f"portfarm::Launch({file.text[launch.opening.last.end : launch.closing.first.start]})"
    if in_macro_alone:
        yield replace(launch.opening.first.through(launch.closing.last), configuration)
    else:
        yield from _moved_ahead(configuration, launch.opening.first, launch.closing.last)


def _uses_of(macros: set[str], file: SourceFile) -> Iterator[Edit]:
    for use in file.find_any(macros):
        if use.previous.text not in ("define", "undef", "ifdef", "ifndef", "defined", "("):
            takes_arguments = use.next.text == "(" and use.next.partner.next.text == "("
            last = use.next.partner if takes_arguments else use
            yield from _moved_ahead(use.through(last).source, use, last)


def _moved_ahead(configuration: str, first: Token, last: Token) -> Iterator[Edit]:
    """From `callee FIRST..LAST (arguments)` to `(configuration, callee(arguments))`."""
    callee = _start_of(first.previous).through(first.previous)
    closer = last.next.partner if last.next.text == "(" else None
    yield replace(callee.first.through(last), f"{'(' if closer else ''}{configuration}, {callee.source}")
    if closer:
        yield after(closer, ")")


def _start_of(last: Token) -> Token:
    """The first token of the postfix expression that ends with `last`."""
    directive = last.directive
    floor = directive.body.begin if directive else 1
    token = last
    while True:
        if token.text in (")", "]") and token.partner:
            token = token.partner
            called = token.previous.is_name and token.previous.text not in _BEFORE_AN_EXPRESSION
            if token.position > floor and (called or token.text == "["):
                token = token.previous
                continue
            return token
        if token.text.startswith(">"):
            token = token.before_template_arguments
        if token.position > floor and token.previous.text == "template":
            token = token.previous
        joint = token.previous
        if token.position <= floor or joint.text not in ("::", "##", ".", "->"):
            return token
        scope = joint.previous
        has_scope = (scope.is_name and scope.text not in _BEFORE_AN_EXPRESSION) or scope.text.startswith(">")
        if joint.text == "::" and (joint.position <= floor or not has_scope):
            return joint
        token = scope
