"""HIP ports are made by hipify, and repaired around it."""

import re
from collections.abc import Sequence
from pathlib import Path

from portfarm.model.findings import Diagnostic, Finding
from portfarm.model.project import TargetOptions
from portfarm.targets.base import PLAIN, Recipe, Signs

SIGNS = Signs(
    "HIP",
    re.compile(r"""#[ \t]*include[ \t]*[<"]hip/hip_runtime|^[^#\n]*\bhipcc\b|enable_language\(HIP""", re.MULTILINE),
    ".hip",
    r"(hip|roc)\w*",
)


class HipTarget:
    arch = "gfx942"
    converters = ("hipify-perl", "hipify-clang")

    def assess(self, tree: Path, options: TargetOptions) -> tuple[Finding, ...]:
        from portfarm.targets.hip.findings import assess

        return assess(tree, options)

    def convert(
        self, tree: Path, options: TargetOptions, executor: str, log: Path, recipe: Recipe = PLAIN
    ) -> tuple[Finding, ...]:
        from portfarm.targets.hip.convert import convert
        from portfarm.toolchains import open_environment

        # By the converter alone, not by the lane, so that a port is the same wherever it is built.
        toolchain = "rocm" if options.converter == "hipify-clang" else "rocm-debian"
        return convert(tree, options, open_environment(toolchain, executor), log)

    def libraries(self, tree: Path) -> tuple[str, ...]:
        from portfarm.targets.hip.findings import libraries

        return libraries(tree)

    def lacking(self, tree: Path, libraries: Sequence[str], toolchain: str) -> tuple[Finding, ...]:
        from portfarm.targets.hip.findings import missing_library

        return tuple(missing_library(tree, library, toolchain) for library in libraries)

    def causes(self, diagnostics: Sequence[Diagnostic]) -> tuple[Finding, ...]:
        from portfarm.targets.hip.findings.diagnostics import causes

        return causes(diagnostics)
