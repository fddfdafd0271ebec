"""Translates CUDA kernels to Ascend C. docs/ascend-kernels.md has the method."""

from collections.abc import Collection, Sequence
from pathlib import Path

from portfarm.executors.base import Environment
from portfarm.targets.ascend.translate.result import Kernel, Parameter, Refusal, Translation, Unreadable

__all__ = ["Kernel", "Parameter", "Refusal", "Translation", "Unreadable", "translate"]


def translate(
    env: Environment,
    tree: Path,
    source: str,
    flags: Sequence[str],
    scratch: Path,
    taken: Collection[str] = (),
    *,
    only_launched: bool = False,
) -> tuple[Translation | Refusal, ...]:
    """Each kernel that `source` defines. `flags` are its -I and -D options, and `taken` the names already in use.

    `only_launched` leaves out the kernels that the file does not launch, provided that it launches any.
    """
    from portfarm.targets.ascend.translate.front.clang import read_kernels
    from portfarm.targets.ascend.translate.kernels import unique_name
    from portfarm.targets.ascend.translate.stages import translate_kernel

    names, results = set(taken), []
    functions = read_kernels(env, tree, source, flags, scratch)
    for function in [each for each in functions if only_launched and each.launches] or functions:
        results.append(translate_kernel(function, unique_name(function, names)))
        names.add(results[-1].kernel.name)
    return tuple(results)
