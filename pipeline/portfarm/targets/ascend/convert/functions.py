"""The definitions of kernels and device functions, found by their tokens: a macro may hold one, or write its head."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from portfarm.targets.hip.source.file import SourceFile, Span, Token, split
from portfarm.targets.hip.source.lexer import words
from portfarm.targets.hip.source.tree import SourceTree

_SPACES = words("__global__ __device__ __host__")
_NOT_A_FUNCTION = words(
    "__launch_bounds__ __maxnreg__ __cluster_dims__ __attribute__ __align__ __builtin_align__ __declspec alignas "
    "decltype sizeof noexcept throw requires"
)
_QUALIFIERS = words(
    "const volatile struct class enum union typename register __restrict__ __restrict __grid_constant__"
)
_TYPES = words("void bool char short int long float double signed unsigned auto")


@dataclass(frozen=True)
class Definition:
    name: Token
    head: Span
    """Up to its body."""
    parameters: Token
    """The `(` of their list."""
    is_kernel: bool

    @property
    def opening(self) -> Token:
        return self.head.last.next

    @property
    def parameter_list(self) -> list[Span]:
        return [each for each in split(self.parameters, self.parameters.partner) if each.texts != ["void"]]


class DeviceCode:
    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree
        self._spaces = {word: frozenset({word}) for word in _SPACES}
        """The execution spaces that each word stands for, itself or as a macro."""
        for _ in range(4):  # Macros are defined through each other, a few deep.
            for name, macros in tree.macros.items():
                bodies = [macro.body.texts for macro in macros if not {"{", ";"} & set(macro.body.texts)]
                given = frozenset().union(*(self._spaces.get(word, ()) for body in bodies for word in body))
                if given and name not in _SPACES:
                    self._spaces[name] = given
        self.kernel_names: set[Token] = set()
        """In declarations too."""
        self.definitions = {file: list(dict.fromkeys(self._in(file))) for file in tree.files.values()}

    def _in(self, file: SourceFile) -> Iterator[Definition]:
        for marker in file.find_any(self._spaces):
            directive = marker.directive
            if directive and (directive.name != "define" or marker.position < directive.body.begin):
                continue
            if marker.previous.text == "]" and marker.previous.previous.text != "]":
                continue  # A lambda keeps its body, which decides what it captures.
            lists, end = self._head_from(marker)
            if not lists:
                continue
            head = marker.statement_start.through(end.previous)
            spaces = frozenset().union(*(self._spaces.get(word, ()) for word in head.texts))
            is_kernel = "__global__" in spaces
            parameters = lists[-1] if is_kernel else lists[0]
            name = parameters.previous.before_template_arguments
            if is_kernel:
                self.kernel_names.add(name)
            stays = "__host__" in spaces or bool({"constexpr", "consteval"} & set(head.texts))
            if end.text == "{" and (is_kernel or not stays):
                yield Definition(name, head, parameters, is_kernel)

    def _head_from(self, marker: Token) -> tuple[list[Token], Token]:
        """The brackets that may hold parameters, and the token that ends the head."""
        lists: list[Token] = []
        initialises = False
        for token in marker.onward():
            before = token.previous
            member = initialises and (before.is_name or before.text == ">")
            assigns = token.text == "=" and before.text != "operator"
            if token.text == ";" or assigns or (token.text == "{" and not member):
                return lists, token
            if token.text == "(" and not initialises and before.text not in _NOT_A_FUNCTION:
                lists.append(token)
            initialises |= token.text == ":" and bool(lists)
        return [], marker


def parameter_name(parameter: Span) -> tuple[Token, bool]:
    """Its name, or else the token after which one would stand."""
    tokens = list(takewhile(lambda each: each.position < parameter.stop and each.text != "=", parameter.first.onward()))
    for token in tokens:
        if token.text == "(" and token.next.text in ("*", "&"):
            inner = token.partner.previous
            return inner, inner.is_name and inner.text not in _QUALIFIERS
    while len(tokens) > 1 and tokens[-1].text == "[":
        tokens.pop()
    *before, last = tokens
    has_type = any(each.text not in _QUALIFIERS for each in before) and before[-1].text != "::"
    named = last.is_name and has_type and last.text not in _TYPES | _QUALIFIERS
    return last.partner if last.text == "(" else last, named


def body_of(definition: Definition) -> list[tuple[int, int]]:
    """The body's ranges of text, which leave out the directives that later code may depend on.

    Each branch of a conditional may open or close braces of its own.
    """
    opening, file = definition.opening, definition.name.file
    if opening.directive:
        return [(opening.start, opening.partner.end)] if opening.partner else []
    directives = iter([each for each in file.directives if each.hash.start > opening.start])
    ranges: list[tuple[int, int]] = []
    start, depth, at_branch, ahead = opening.start, 0, list[int](), next(directives, None)
    token = opening
    while token:
        if ahead and ahead.hash.start < token.start:
            end = ahead.hash.start
            if ahead.name.startswith("if"):
                at_branch.append(depth)
            elif ahead.name.startswith("el") and at_branch:
                depth = at_branch[-1]
            elif ahead.name == "endif":
                del at_branch[-1:]
            elif ahead.name.startswith("el"):  # Another head for the same body.
                ahead = next((each for each in directives if each.name == "endif"), ahead)
                token = file.code_from(ahead.end)
            if ahead.name not in ("pragma", "include"):
                ranges.append((start, end))
                start = ahead.end
            ahead = next(directives, None)
            continue
        depth += (token.text == "{") - (token.text == "}")
        if depth == 0:
            return [*ranges, (start, token.end)]
        token = token.next
    return []
