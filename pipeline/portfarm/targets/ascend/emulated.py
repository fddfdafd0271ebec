"""Building an Ascend C project for Portfarm's model, whose folder stands in for CANN's."""

import re
from dataclasses import replace

from portfarm.model.machine import KernelResources
from portfarm.targets.ascend import model
from portfarm.targets.ascend.build import AscendBuilder
from portfarm.targets.base import BuildSetup, BuildSite


class EmulatedAscendBuilder:
    def prepare(self, site: BuildSite) -> BuildSetup:
        setup = AscendBuilder().prepare(site)
        home = site.env.locate(model.prepare(site.env).mount)
        folders = {"PATH": f"{home}/bin", "CMAKE_PREFIX_PATH": home, "LD_LIBRARY_PATH": f"{home}/lib64"}
        variables = {"ASCEND_HOME_PATH": home, "ASCEND_TOOLKIT_HOME": home, "PORTFARM_ASCEND_REPORT": site.report}
        return replace(
            setup,
            env={**setup.env, **variables},
            prepend={**setup.prepend, **{name: (*setup.prepend.get(name, ()), own) for name, own in folders.items()}},
            gap=re.compile("Portfarm's model of Ascend C lacks .*"),
        )

    def kernels(self, report: str) -> tuple[KernelResources, ...]:
        return tuple(KernelResources(name) for name in dict.fromkeys(report.split()))
