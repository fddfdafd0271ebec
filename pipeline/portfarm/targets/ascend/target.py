"""Ascend ports: the kernels are translated, and the host's program is put on ACL."""

from collections.abc import Sequence
from pathlib import Path

from portfarm.model.findings import Diagnostic, Finding
from portfarm.model.project import TargetOptions
from portfarm.targets.ascend import findings
from portfarm.targets.base import PLAIN, Recipe


class AscendTarget:
    arch = "Ascend910B3"
    converters = ()

    def assess(self, tree: Path, options: TargetOptions) -> tuple[Finding, ...]:
        return ()

    def convert(
        self, tree: Path, options: TargetOptions, executor: str, log: Path, recipe: Recipe = PLAIN
    ) -> tuple[Finding, ...]:
        from portfarm.targets.ascend.convert import convert
        from portfarm.toolchains import open_environment

        return convert(tree, options, recipe, open_environment("rocm-debian", executor, own=recipe.packages), log)

    @staticmethod
    def stand_alone(tree: Path, folder: Path, system: str, arch: str) -> None:
        from portfarm.targets.ascend.deliver.standalone import stand_alone

        stand_alone(tree, folder, system, arch)

    @staticmethod
    def add_tests(tree: Path, recorded: Path) -> None:
        from portfarm.targets.ascend.deliver.standalone import add_tests

        add_tests(tree, recorded)

    def libraries(self, tree: Path) -> tuple[str, ...]:
        return ()

    def lacking(self, tree: Path, libraries: Sequence[str], toolchain: str) -> tuple[Finding, ...]:
        return ()

    def causes(self, diagnostics: Sequence[Diagnostic]) -> tuple[Finding, ...]:
        return tuple(findings.causes(diagnostics))
