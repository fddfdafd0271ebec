"""The gate that needs no card: what the compiler says each kernel takes, against the last accepted run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from portfarm.devices.timeline import plain_name
from portfarm.gate.reference import judge_losses, reference_among, without_reference
from portfarm.history import PastResources
from portfarm.history.entry import RESOURCES
from portfarm.model.machine import KernelResources
from portfarm.model.performance import Gate
from portfarm.model.status import Status


def check_resources(now: Sequence[KernelResources], past: Sequence[PastResources], accept: str | None = None) -> Gate:
    """Fails on more spills or scratch, or less occupancy, unless `accept` gives a reason.

    `past` is of the same toolchain, oldest first.
    """
    if not any(value is not None for k in now for value in (k.spill_bytes, k.scratch_bytes, k.occupancy)):
        return Gate(RESOURCES, Status.SKIPPED, "the compiler reported no kernel's spills, scratch or occupancy")
    if not past:
        return Gate(RESOURCES, Status.SKIPPED, "no earlier run with this toolchain to compare resources with")
    reference = reference_among(past, lambda run, before: any(_losses(run.kernels, before.kernels)))
    if reference is None:
        return without_reference(RESOURCES)
    kept = "no kernel has more spills or scratch, or less occupancy,"
    return judge_losses(RESOURCES, list(_losses(now, reference.kernels)), reference.started, kept, accept)


def _losses(now: Sequence[KernelResources], before: Sequence[KernelResources]) -> Iterator[str]:
    names = {kernel.name for kernel in now}
    same, renamed = defaultdict(list), defaultdict(list)
    for kernel in before:
        same[kernel.name].append(kernel)
        if kernel.name not in names:
            renamed[plain_name(kernel.name)].append(kernel)
    for kernel in now:
        name = plain_name(kernel.name)
        # A changed parameter changes the mangled name. A kernel that is really new may do anything but spill.
        forebears = same[kernel.name] or renamed[name] or [KernelResources(name, spill_bytes=0)]
        if fewest := min((list(_worse(kernel, forebear)) for forebear in forebears), key=len):
            yield f"{name}: {', '.join(fewest)}"


def _worse(now: KernelResources, before: KernelResources) -> Iterator[str]:
    sizes = {"spills": (before.spill_bytes, now.spill_bytes), "scratch": (before.scratch_bytes, now.scratch_bytes)}
    for what, (old, new) in sizes.items():
        if old is not None and new is not None and new > old:
            yield f"{what} {old} -> {new} bytes"
    if before.occupancy is not None and now.occupancy is not None and now.occupancy < before.occupancy:
        yield f"occupancy {before.occupancy:.0%} -> {now.occupancy:.0%}"
