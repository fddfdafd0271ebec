"""The kernel for the cube cores, and the launcher's part in it."""

from portfarm.targets.ascend.translate.algebra.term import TRUE
from portfarm.targets.ascend.translate.emit.code import Code
from portfarm.targets.ascend.translate.emit.host import Host
from portfarm.targets.ascend.translate.emit.vector_kernel import Pieces
from portfarm.targets.ascend.translate.plan.loops import loops
from portfarm.targets.ascend.translate.plan.products import SUMS, Matrix, Product

INCLUDES = """#define ASCENDC_CUBE_ONLY
#include "kernel_tiling/kernel_tiling.h"
#include "lib/matmul_intf.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"
"""
_DATA_TYPES = {"float": "DT_FLOAT", "half": "DT_FLOAT16", "bfloat16_t": "DT_BF16"}
_LARGEST = (1 << 31) - 1


def _format(matrix: Matrix) -> str:
    return f"CubeFormat::{'NZ' if matrix.fractal else 'ND'}"


def _type(matrix: Matrix) -> str:
    return f"MatmulType<TPosition::GM, {_format(matrix)}, {matrix.tensor.element.c}{', true' * matrix.transposed}>"


def _columns(matrix: Matrix, count: str) -> str:
    """As they are stored: FRACTAL_NZ has whole strips of 32 bytes."""
    strip = 32 // matrix.tensor.element.size
    return f"({count} + {strip - 1}) / {strip} * {strip}" if matrix.fractal else count


def _kernel(name: str, product: Product) -> str:
    a, b, c = product.a, product.b, product.c
    rows = f"row * {32 // a.tensor.element.size}" if a.fractal else "row" if a.transposed else "row * pitch_a"
    columns = "column * pitch_b" if b.fractal or b.transposed else "column"
    shape = (
        "pitch_a" if a.transposed or a.fractal else "tiling.M",
        _columns(b, "tiling.N") if b.transposed or b.fractal else "pitch_b",
        _columns(a, "tiling.Ka") if a.transposed or a.fractal else "pitch_a",
        "pitch_b" if b.transposed or b.fractal else "tiling.Kb",
    )
    at = {
        key: f"Global(reinterpret_cast<__gm__ {matrix.tensor.element.c}*>({key}) + {offset})"
        for key, matrix, offset in (("a", a, rows), ("b", b, columns), ("c", c, "row * pitch_c + column"))
    }
    return f"""extern "C" __global__ __aicore__ void {name}_cube(GM_ADDR a, GM_ADDR b, GM_ADDR c,
    int32_t pitch_a, int32_t pitch_b, int32_t pitch_c, AscendC::tiling::TCubeTiling tiling) {{
  using namespace on_core;
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  (void)pitch_a;
  TPipe pipe;
  Matmul<{_type(a)}, {_type(b)},
         {_type(c)}, MatmulType<TPosition::GM, CubeFormat::ND, float>, kConfig> matmul;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), matmul, &tiling);
  const int64_t down = (tiling.M + tiling.singleCoreM - 1) / tiling.singleCoreM;
  const int64_t row = GetBlockIdx() % down * tiling.singleCoreM, column = GetBlockIdx() / down * tiling.singleCoreN;
  if (column >= tiling.N) return;
  matmul.SetOrgShape({", ".join(shape)}, pitch_c);
  matmul.SetTensorA({at["a"]}, {str(a.transposed).lower()});
  matmul.SetTensorB({at["b"]}, {str(b.transposed).lower()});
  matmul.SetTail(Least<int64_t>(tiling.singleCoreM, tiling.M - row),
                 Least<int64_t>(tiling.singleCoreN, tiling.N - column));
  matmul.IterateAll({at["c"]});
  matmul.End();
}}

"""


def _tile(code: Code, product: Product, sizes: list[str]) -> None:
    code.line("auto* platform = platform_ascendc::PlatformAscendCManager::GetInstance();")
    code.line('if (!platform) return "CANN does not know this chip";')
    code.line("namespace mt = matmul_tiling;")
    code.line("mt::MultiCoreMatmulTiling planner(*platform);")
    code.line("planner.SetDim(platform->GetCoreNumAic());")
    for key, matrix in (("A", product.a), ("B", product.b), ("C", product.c)):
        kind = f"mt::{_format(matrix)}, mt::DataType::{_DATA_TYPES[matrix.tensor.element.c]}"
        code.line(f"planner.Set{key}Type(mt::TPosition::GM, {kind}{', true' * matrix.transposed});")
    code.line(f"planner.SetOrgShape({', '.join(sizes)});")
    code.line(f"planner.SetShape({', '.join(sizes)});")
    code.line("planner.EnableBias(false);")
    code.line("planner.SetBufferSpace(-1, -1, -1);")
    code.line("AscendC::tiling::TCubeTiling cube;")
    code.line('if (planner.GetTiling(cube) == -1) return "CANN finds no tiling for this product";')


def cube_kernel(name: str, product: Product, host: Host) -> Pieces:
    code, matrices = host.code, (product.a, product.b, product.c)
    sizes = [host.name(size) for size in (product.m, product.n, product.k)]
    pitches = [host.name(matrix.pitch) for matrix in matrices]
    code.line(f"if ({host.operand(product.elements)} < 1) return nullptr;")
    code.line(f'if ({sizes[2]} < 1) return "the cube unit cannot sum no products";')
    large = " || ".join(f"{each} > {_LARGEST}" for each in dict.fromkeys((*sizes, *pitches)) if not each.isdigit())
    code.line(f'if ({large or "false"}) return "a matrix has a side of 2^31 or more";')
    if product.c.tensor == SUMS:
        code.line(f"const Workspace workspace({host.operand(product.elements)} * 4, stream);")
        code.line("uint8_t* const sums = workspace.Memory();")
        code.line('if (!sums) return "there is no memory for the product";')
        host.head.known[SUMS.pointer] = "sums"
    _tile(code, product, sizes)
    with host.within(loops(product.batch, TRUE)[1]):
        starts = [
            host.pointer(each.tensor.pointer)
            + f" + {host.operand(each.base * each.tensor.element.size)}" * (each.base.number != 0)
            for each in matrices
        ]
        narrow = [f"static_cast<int32_t>({pitch})" for pitch in pitches]
        code.line(f"{name}_cube<<<cube.usedCoreNum, nullptr, stream>>>({', '.join((*starts, *narrow))}, cube);")
    config = "constexpr MatmulConfig kConfig = GetNormalConfig(true);  // Allows a pitch over 65,535.\n\n"
    return Pieces("", config, _kernel(name, product))
