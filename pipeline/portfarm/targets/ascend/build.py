"""Building with CANN: a converted port, or a hand-written Ascend C project by its own CMake file."""

import re

from portfarm.errors import UsageError
from portfarm.model.machine import KernelResources
from portfarm.targets.ascend.host.build import with_host
from portfarm.targets.base import Builder, BuildSetup, BuildSite

_ATLAS_A2 = re.compile(r"Ascend910B\d[\w-]*", re.IGNORECASE)

# The toolkit's folder is known only where the build runs, so it reaches CMake through the environment.
_CACHE = """\
set(ASCEND_CANN_PACKAGE_PATH "$ENV{ASCEND_HOME_PATH}" CACHE PATH "")
set(ASCEND_HOME_PATH "$ENV{ASCEND_HOME_PATH}" CACHE PATH "")
"""
# With no driver installed, programs link against the stubs in devlib.
_PREAMBLE = """\
export ASCEND_HOME_PATH="${ASCEND_HOME_PATH:-${ASCEND_TOOLKIT_HOME:?set_env.sh of CANN has not been sourced}}"
export ASCEND_CANN_PACKAGE_PATH="$ASCEND_HOME_PATH" ASCEND_INSTALL_PATH="$ASCEND_HOME_PATH"
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$ASCEND_HOME_PATH/$(uname -m)-linux/devlib"
"""


class AscendBuilder:
    def prepare(self, site: BuildSite) -> BuildSetup:
        if site.arch.lower() == "ascend910b":
            raise UsageError("ascend: arch Ascend910B is the first 910 to CANN; give a full name, such as Ascend910B3")
        (site.scratch.host / "cann.cmake").write_text(_CACHE)
        # CANN 8's ascendc.cmake reads the first two; the ASC language of 8.5 and later reads the others.
        settings = {"SOC_VERSION": site.arch, "RUN_MODE": "npu", "CMAKE_ASC_RUN_MODE": "npu"}
        if _ATLAS_A2.fullmatch(site.arch):
            settings["CMAKE_ASC_ARCHITECTURES"] = "dav-2201"
        setup = BuildSetup(
            env={"SOC_VERSION": site.arch, "RUN_MODE": "npu", "CMAKE_BUILD_TYPE": "Release"},
            cmake_args=(
                *("-C", f"{site.env.locate(site.scratch)}/cann.cmake"),
                *(f"-D{name}={value}" for name, value in settings.items()),
            ),
            preamble=_PREAMBLE,
        )
        return with_host(setup, site)

    def kernels(self, report: str) -> tuple[KernelResources, ...]:
        """CANN's compiler reports no resources."""
        return ()


BUILDER: Builder = AscendBuilder()
