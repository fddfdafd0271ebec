"""The whole of kernel.cpp."""

from collections.abc import Mapping, Sequence

from portfarm.targets.ascend.translate.algebra.term import Term
from portfarm.targets.ascend.translate.emit.code import comment, support
from portfarm.targets.ascend.translate.emit.cube_kernel import INCLUDES, cube_kernel
from portfarm.targets.ascend.translate.emit.host import Host
from portfarm.targets.ascend.translate.emit.vector_kernel import vector_kernel
from portfarm.targets.ascend.translate.plan.nests import Nest
from portfarm.targets.ascend.translate.plan.products import Product
from portfarm.targets.ascend.translate.result import Kernel


def source(kernel: Kernel, product: Product | None, nests: Sequence[Nest], conditions: Mapping[Term, str]) -> str:
    """`conditions` may still grow while the kernels are written."""
    host, checks, pieces = Host(), Host(), []
    checks.head, checks.code.names = host.head, host.code.names
    if product:
        pieces.append(cube_kernel(kernel.name, product, host))
    if nests:
        checks.code.line("const int64_t cores = VectorCores();")
        checks.code.line('if (cores < 1) return "ACL does not say how many vector cores there are";')
        pieces.append(vector_kernel(kernel.name, nests, host))
    checks.check(conditions)
    launcher = checks.body + host.code.text
    private, kernels = ("".join(getattr(piece, part) for piece in pieces) for part in ("private", "kernels"))
    on_core = support("core.h", private + kernels) + private
    on_host = support("both.h", launcher).replace("EITHER ", "inline ") + support("host.h", launcher)
    return f"""{comment(f"{kernel.signature}, from {kernel.file}:{kernel.line}, in Ascend C.")}
#include <math.h>
#include <string.h>

#include "acl/acl.h"
#include "kernel_operator.h"
{INCLUDES * bool(product)}#ifdef ASCENDC_CPU_DEBUG
#include "cpu_debug_launch.h"
#endif

{"".join(piece.types for piece in pieces)}namespace {{
namespace on_core {{

using namespace AscendC;

{support("both.h", on_core + kernels).replace("EITHER ", "__aicore__ inline ")}{on_core}}}  // namespace on_core

namespace on_host {{

{on_host}}}  // namespace on_host
}}  // namespace

{kernels}\
// It gets what cudaLaunchKernel would, and returns null, or why the launch cannot be served.
extern "C" const char* launch_{kernel.name}(const uint32_t grid[3], const uint32_t block[3],
    aclrtStream stream, void** arguments) {{
  using namespace on_host;
  (void)grid, (void)block, (void)stream, (void)arguments;
{launcher}  return nullptr;
}}
"""
