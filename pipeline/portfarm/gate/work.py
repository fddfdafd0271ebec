"""The gate on what a model of the chip counted in one case, against the last accepted run."""

from collections.abc import Iterator, Sequence

from portfarm.devices.timeline import plain_name
from portfarm.gate.reference import judge_losses, reference_among, without_reference
from portfarm.history import PastWork
from portfarm.history.entry import WORK
from portfarm.model.performance import Gate
from portfarm.model.status import Status
from portfarm.model.work import KernelWork

_LIMIT = 1.05
_COUNTS = {
    "bytes_moved": "bytes moved",
    "vector_operations": "vector operations",
    "cube_operations": "cube operations",
    "scalar_operations": "scalar operations",
    "busiest_load": "load of the busiest core",
}


def check_work(now: Sequence[KernelWork], past: Sequence[PastWork], accept: str | None = None) -> Gate:
    """`past` is of the same case and command, oldest first."""
    if not past:
        return Gate(WORK, Status.SKIPPED, "no earlier run of this case to compare its work with")
    # A small rise passes but never moves the reference, so that small rises cannot add up.
    reference = reference_among(past, lambda run, before: bool(_losses(run.kernels, before.kernels, 1.0)))
    if reference is None:
        return without_reference(WORK)
    losses = _losses(now, reference.kernels, _LIMIT)
    return judge_losses(WORK, losses, reference.started, f"no count is over {_LIMIT - 1:.0%} higher", accept)


def _losses(now: Sequence[KernelWork], before: Sequence[KernelWork], limit: float) -> list[str]:
    """Each kernel's. Failing those, the totals', which hold kernels that are new or renamed."""
    earlier = {kernel.name: kernel for kernel in before}
    kept = [kernel for kernel in now if kernel.name in earlier]
    losses = [loss for k in kept for loss in _rises(plain_name(k.name), [k], [earlier[k.name]], limit)]
    return losses or list(_rises("all kernels", now, before, limit))


def _rises(name: str, now: Sequence[KernelWork], before: Sequence[KernelWork], limit: float) -> Iterator[str]:
    for count, words in _COUNTS.items():
        old, new = (sum(getattr(kernel, count) for kernel in kernels) for kernels in (before, now))
        if new > old * limit:
            yield f"{name}: {words} {old:,} -> {new:,}"
