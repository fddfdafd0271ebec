"""What tells the port's compiler which operators each translation unit has."""

import json
from pathlib import Path

from portfarm.files import write_atomically
from portfarm.targets.ascend.convert.operators import Operators
from portfarm.targets.hip.source.tree import SourceTree
from portfarm.targets.nvcc.driver import to_ascend

_HEAD = "// Made with the operators. The port's nvcc includes it ahead of {}.\n#pragma once\n\n"


def write_tables(port: Path, operators: Operators, tree: SourceTree) -> None:
    declarations = "".join(f'extern "C" portfarm::Launcher launch_{name};\n' for name in operators.by_name)
    text = f"{_HEAD.format('every CUDA file')}#include <cuda_runtime.h>\n\n{declarations}"
    write_atomically(port / "units/launchers.h", text)
    write_atomically(port / to_ascend.NO_TABLE, _table("a file that had no kernels", [], operators))
    entries = []
    for number, (unit, names) in enumerate(operators.of_unit.items()):
        table = f"units/{number}.h"
        write_atomically(port / table, _table(ascii(unit.source), names, operators))
        entries.append({"source": unit.source, "macros": unit.macros, "table": table, "operators": names})
    # A macro that no source spells cannot change a kernel.
    spelt = sorted(word for word in tree.spellings if word.isidentifier())
    write_atomically(port / to_ascend.UNITS, json.dumps({"version": 1, "units": entries, "words": " ".join(spelt)}))


def _table(source: str, names: list[str], operators: Operators) -> str:
    kernels = [operators.by_name[name].kernel for name in names]
    rows = "".join(
        f'    {{"launch_{each.name}", launch_{each.name}, {json.dumps(each.symbol)}, {json.dumps(each.signature)}}},\n'
        for each in kernels
    )
    table = f"[[maybe_unused]] static const portfarm::Operator portfarm_operators[] = {{\n{rows}    {{}}}};\n"
    return f'{_HEAD.format(source)}#include "launchers.h"\n\n{table}'
