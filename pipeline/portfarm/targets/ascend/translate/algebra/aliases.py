"""Each pointer is taken to have its own memory. A launch may pass one array twice where that changes nothing."""

from portfarm.targets.ascend.translate.algebra.data import Field, same
from portfarm.targets.ascend.translate.algebra.logic import negate
from portfarm.targets.ascend.translate.algebra.proof import require


def require_apart(a: Field, b: Field) -> None:
    if min(a.index, b.index) < 0:  # The launcher's own memory.
        return
    condition = same(a, b)
    require(negate(condition), "{} and {} are the same array, and it was translated for two".format(*condition.data))
