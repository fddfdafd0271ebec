"""The kernel for the vector cores, and the launcher's part in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.term import ONE, ZERO, make
from portfarm.targets.ascend.translate.emit.core import Core
from portfarm.targets.ascend.translate.emit.host import Host
from portfarm.targets.ascend.translate.emit.tiling import Tiling
from portfarm.targets.ascend.translate.plan.nests import Nest


@dataclass(frozen=True)
class Pieces:
    """Of the file, by where they go."""

    types: str
    private: str
    kernels: str


def _function(name: str, structure: str, nest: Nest, tiling: Tiling, host: Host) -> tuple[str, str, str]:
    """A nest's function, its call, and how many units of work it has."""
    core, units = Core(tiling, nest), tiling.field("units")
    width = "" if nest.tiled is None else tiling.field("width")
    core.run(units, width)
    spans = nest.tiled is None and any(not queue.pitch for queue in core.buffers.inputs.values())
    rows = (tiling.field("span"), tiling.field("buffers")) if spans else None
    layout = core.buffers.lay_out(rows)

    points = ONE
    for var in nest.outer:
        points *= var.data[1]
    if nest.tiled is None:
        host.code.line(f"{units} = {host.text(points)};")
    else:
        length, count = host.name(nest.tiled.data[1]), host.name(points)
        host.code.line(f"{width} = TileLength({length}, {count}, {layout.tile}, cores);")
        host.code.line(f"{units} = Parts({length}, {width}){f' * {count}' * (points is not ONE)};")
    if rows:
        longest, *others = dict.fromkeys(core.lengths or [ZERO + layout.room // 2])
        for other in others:
            longest = make("max", "int", (longest, other))
        host.code.line(f"FitRows({host.text(longest)}, {layout.room}, {layout.tile}, &{rows[0]}, &{rows[1]});")

    parameters = "".join(f", __gm__ {tensor.element.c}* {name}" for tensor, name in core.tensors.items())
    casts = (f"reinterpret_cast<__gm__ {each.element.c}*>({tiling.pointer(each.pointer)})" for each in core.tensors)
    lines = [*(f"  {line}" for line in layout.declarations), "", *layout.body]
    head = f"__aicore__ inline void {name}(TPipe& pipe, const {structure}& tiling{parameters})"
    return "\n".join((f"{head} {{", *lines, "}\n\n")), f"  {name}({', '.join(('pipe', 'tiling', *casts))});\n", units


def vector_kernel(name: str, nests: Sequence[Nest], host: Host) -> Pieces:
    structure, tiling = f"{name}_tiling", Tiling(host)
    host.code.line(f"{structure} tiling = {{}};")
    names = ["Process"] if len(nests) == 1 else [f"Process{index}" for index in range(len(nests))]
    made = [_function(each, structure, nest, tiling, host) for each, nest in zip(names, nests, strict=True)]
    most, *others = (units for _, _, units in made)
    for units in others:
        most = f"Greatest({most}, {units})"
    pointers = list(tiling.pointers.values())
    host.code.line(f"const uint32_t used = static_cast<uint32_t>(Least({most}, cores));")
    host.code.line(f"if (used > 0) {name}_kernel<<<used, nullptr, stream>>>({', '.join((*pointers, 'tiling'))});")

    fields = "".join(
        f"  {kind} {field};\n" for field, kind in sorted(tiling.fields.items(), key=lambda each: each[1] == "float")
    )
    parameters = ", ".join((*(f"GM_ADDR {pointer}" for pointer in pointers), f"{structure} tiling"))
    calls = "  PipeBarrier<PIPE_ALL>();\n  pipe.Reset();\n".join(call for _, call, _ in made)
    kernel = f"""extern "C" __global__ __aicore__ void {name}_kernel({parameters}) {{
  using namespace on_core;
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  TPipe pipe;
{calls}}}

"""
    return Pieces(f"struct {structure} {{\n{fields}}};\n\n", "".join(function for function, _, _ in made), kernel)
