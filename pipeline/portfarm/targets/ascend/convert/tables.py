"""What tells the port's compiler which operators each translation unit has."""

import json
from pathlib import Path

from portfarm.files import write_atomically
from portfarm.targets.ascend.convert.operators import Operators
from portfarm.targets.ascend.convert.survey import Unit
from portfarm.targets.ascend.deliver.render import c_string
from portfarm.targets.hip.source.tree import SourceTree
from portfarm.targets.nvcc.driver import to_ascend

_HEAD = "// Made with the operators. The port's nvcc includes it ahead of {}.\n#pragma once\n\n"


def write_tables(port: Path, operators: Operators, tree: SourceTree) -> None:
    declarations = "".join(f'extern "C" portfarm::Launcher portfarm_launch_{name};\n' for name in operators.by_name)
    text = f"{_HEAD.format('every CUDA file')}#include <cuda_runtime.h>\n\n{declarations}"
    write_atomically(port / "units/launchers.h", text)
    write_atomically(port / to_ascend.NO_TABLE, _table("a file that had no kernels", [], operators))
    parts = [unit for unit in operators.of_unit if unit.part]
    groups = [[unit] for unit in operators.of_unit if not unit.part] + [parts] * bool(parts)
    entries = []
    for number, group in enumerate(groups):
        first, table = group[0], f"units/{number}.h"
        write_atomically(port / table, _table(ascii(first.source), group, operators))
        names = [name for unit in group for name in operators.of_unit[unit]]
        entry = {"source": first.source, "macros": first.macros, "of_parts": bool(first.part)}
        entries.append({**entry, "table": table, "operators": names})
    # A macro that no source spells cannot change a kernel.
    spelt = sorted(word for word in tree.spellings if word.isidentifier())
    write_atomically(port / to_ascend.UNITS, json.dumps({"version": 1, "units": entries, "words": " ".join(spelt)}))


def _rows(unit: Unit, operators: Operators) -> str:
    kernels = [operators.by_name[name].kernel for name in operators.of_unit[unit]]
    rows = "".join(
        f'    {{"launch_{each.name}", portfarm_launch_{each.name}, '
        f"{c_string(each.symbol)}, {c_string(each.signature)}}},\n"
        for each in kernels
    )
    return f"{unit.part.condition}\n{rows}#endif\n" if unit.part else rows


def _table(source: str, units: list[Unit], operators: Operators) -> str:
    rows = "".join(_rows(unit, operators) for unit in units)
    table = f"[[maybe_unused]] static const portfarm::Operator portfarm_table[] = {{\n{rows}    {{}}}};\n"
    return f'{_HEAD.format(source)}#include "launchers.h"\n\n{table}'
