"""Finds places for faults in CUDA source, and plants many at once, to be turned on one at a time when it runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

_SWITCH = """\
#ifndef PLANTED_SWITCH
#define PLANTED_SWITCH
#include <cuda_runtime.h>
#include <cstdlib>
static __constant__ int planted_on_device;
static inline int planted_on_host() { return atoi(getenv("PLANTED")); }
// It goes before the grid of each launch.
static inline bool planted_arm() {
  static const int number = planted_on_host();
  static const cudaError_t once = cudaMemcpyToSymbol(planted_on_device, &number, sizeof number);
  return once != cudaSuccess;
}
#endif
"""
_SWAPS = """+ -   - +   * +   / *   % /   << >>   >> <<   & |   | &   ^ |   && ||   || &&
    < <=   <= <   > >=   >= >   == !=   != ==   += =   -= +=   *= =   |= =   ^= ="""
_OPERATORS = dict(re.findall(r"(\S+) (\S+)", _SWAPS))
_LOOKALIKES = {
    "threadIdx.x": "threadIdx.y",
    "threadIdx.y": "threadIdx.x",
    "blockIdx.x": "blockIdx.y",
    "blockIdx.y": "blockIdx.x",
    "blockDim.x": "gridDim.x",
    "gridDim.x": "blockDim.x",
}
_FUNCTIONS = {
    "min": "max",
    "max": "min",
    "fminf": "fmaxf",
    "fmaxf": "fminf",
    "expf": "exp2f",
    "rsqrtf": "sqrtf",
    "floorf": "rintf",
    "atomicAdd": "atomicExch",
    "__shfl_down_sync": "__shfl_up_sync",
    "__shfl_up_sync": "__shfl_down_sync",
    "__shfl_xor_sync": "__shfl_down_sync",
    "__float2half": "__float2half_rz",
}
_WIDER = {"16": "32", "31": "63", "32": "64"}
"""As if the warp were a wavefront."""
_CONSTANT = {"array_declarator", "template_argument_list", "gnu_asm_expression", "static_assert_declaration"}
_ATTRIBUTES = re.compile(rb"__(global|device|host|shared|constant|forceinline|restrict)__|__launch_bounds__\(.*?\)")


@dataclass(frozen=True)
class Fault:
    file: Path
    line: int
    start: int
    end: int
    before: str
    after: str
    """Empty where a statement is left out."""
    on_device: bool

    def __str__(self) -> str:
        change = f"`{self.before}` becomes `{self.after}`" if self.after else f"`{self.before}` is left out"
        return " ".join(f"{self.file}:{self.line}: {change}".split())


def _sources(project: Path) -> list[Path]:
    return sorted(path for path in project.rglob("*") if path.suffix in (".cu", ".cuh"))


def _nodes(node: Node) -> Iterator[Node]:
    """All but what the compiler must be able to work out."""
    if node.type in _CONSTANT or re.match(rb"(static |if )?constexpr|asm\b", node.text or b""):
        return
    yield node
    for child in node.children:
        if node.type != "case_statement" or child != node.child_by_field_name("value"):
            yield from _nodes(child)


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _device_change(node: Node) -> str | None:
    text = _text(node)
    if node.type in ("binary_expression", "assignment_expression") and len(node.children) == 3:
        left, operator, right = map(_text, node.children)
        return f"({left}) {_OPERATORS[operator]} ({right})" if operator in _OPERATORS else None
    if node.type == "number_literal" and text.isdigit():
        return _WIDER.get(text, str(int(text) + 1))
    if node.type == "number_literal" and re.fullmatch(r"[\d.e-]+f", text):
        return f"{float(text[:-1]) * 1.01 or 0.01:e}f"
    if node.type == "call_expression" and (name := _text(node.children[0])) in _FUNCTIONS:
        return _FUNCTIONS[name] + text.removeprefix(name)
    return "" if node.type == "expression_statement" and text != ";" else _LOOKALIKES.get(text)


def _host_change(node: Node) -> str | None:
    """A launch, copy or fill is lost, or a copy is short."""
    if node.type == "expression_statement":
        return "" if re.search(r"<<<|cudaMem(cpy|set)", _text(node)) else None
    call = node.parent.parent if node.parent else None
    is_size = call and re.match(r"cudaMemcpy(Async)?\(", _text(call)) and node in node.parent.named_children[2:3]
    return f"({_text(node)}) - 4" if is_size and node.parent.type == "argument_list" else None


def find_faults(project: Path) -> Iterator[Fault]:
    for path in _sources(project):
        data = path.read_bytes()
        plain = _ATTRIBUTES.sub(lambda found: b" " * len(found[0]), data)  # They defeat the parser.
        root = Parser(Language(tree_sitter_cuda.language())).parse(plain).root_node
        for function in (node for node in _nodes(root) if node.type == "function_definition"):
            body = function.child_by_field_name("body")
            head = data[data.rfind(b"\n", 0, function.start_byte) + 1 : body.start_byte]
            on_device = bool(re.search(rb"__(global|device)__", head))
            for node in _nodes(body) if b"__host__" not in head else ():
                after = _device_change(node) if on_device else _host_change(node)
                if after is not None:
                    place = (path.relative_to(project), node.start_point.row + 1, node.start_byte, node.end_byte)
                    yield Fault(*place, _text(node), after, on_device)


def plant(project: Path, faults: Sequence[Fault]) -> None:
    """The variable PLANTED gives the number of the one that acts, from 1."""
    for path in _sources(project) if faults else ():
        data = path.read_bytes()
        # Where insertions meet, what closes comes first, and outer ones go outside.
        insertions = [(found.end(), 1, 0, "planted_arm() ? 0 : ") for found in re.finditer(rb"<<<", data)]
        for number, fault in enumerate(faults, 1):
            if project / fault.file == path:
                test = f"{'planted_on_device' if fault.on_device else 'planted_on_host()'} == {number}"
                opening = f"({test} ? ({fault.after}) : (" if fault.after else f"{{ if (!({test})) "
                size = fault.end - fault.start
                insertions += [(fault.start, 1, -size, opening), (fault.end, 0, size, "))" if fault.after else " }")]
        for at, _, _, text in sorted(insertions, reverse=True):
            data = data[:at] + text.encode() + data[at:]
        path.write_bytes(_SWITCH.encode() + data)
