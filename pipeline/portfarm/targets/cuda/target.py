"""The baseline is the user's source as it stands."""

from collections.abc import Sequence
from pathlib import Path

from portfarm.model.findings import Diagnostic, Finding
from portfarm.model.project import TargetOptions
from portfarm.targets.base import PLAIN, Recipe


class CudaTarget:
    arch = "sm_90"
    converters = ()

    def assess(self, tree: Path, options: TargetOptions) -> tuple[Finding, ...]:
        return ()

    def convert(
        self, tree: Path, options: TargetOptions, executor: str, log: Path, recipe: Recipe = PLAIN
    ) -> tuple[Finding, ...]:
        return ()

    def libraries(self, tree: Path) -> tuple[str, ...]:
        from portfarm.targets.hip.findings import libraries

        return libraries(tree)

    def lacking(self, tree: Path, libraries: Sequence[str], toolchain: str) -> tuple[Finding, ...]:
        return ()

    def causes(self, diagnostics: Sequence[Diagnostic]) -> tuple[Finding, ...]:
        return ()
