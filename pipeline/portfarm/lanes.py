"""The targets and lanes. This is the one place that joins the general stages to the vendors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from portfarm import emulator
from portfarm.devices.base import Driver, Instruments, Sanitizer
from portfarm.executors.base import Environment, Mount
from portfarm.model.machine import KernelResources
from portfarm.targets.ascend import build as ascend_build
from portfarm.targets.ascend import cards as ascend_cards
from portfarm.targets.ascend import instruments as ascend_instruments
from portfarm.targets.ascend import model as ascend_model
from portfarm.targets.ascend.emulated import EmulatedAscendBuilder
from portfarm.targets.ascend.target import AscendTarget
from portfarm.targets.base import Builder, Target
from portfarm.targets.cuda import cards as cuda_cards
from portfarm.targets.cuda import instruments as cuda_instruments
from portfarm.targets.cuda.build import NvccBuilder
from portfarm.targets.cuda.emulated import EmulatedNvccBuilder
from portfarm.targets.cuda.sanitizer import SANITIZER
from portfarm.targets.cuda.target import CudaTarget
from portfarm.targets.hip import cards as hip_cards
from portfarm.targets.hip import instruments as hip_instruments
from portfarm.targets.hip.build import HipccBuilder, HipOnNvccBuilder, kernel_in_notes
from portfarm.targets.hip.standalone import stand_alone
from portfarm.targets.hip.target import SIGNS, HipTarget


class Emulator(Protocol):
    @property
    def mount(self) -> Mount: ...

    def compile_flags(self, env: Environment) -> tuple[str, ...]: ...

    def run_env(self, env: Environment, *, threads: int, devices: int = 1) -> dict[str, str]: ...


@dataclass(frozen=True)
class Hardware:
    driver: Driver
    instruments: Instruments
    sanitizer: Sanitizer | None = None


@dataclass(frozen=True)
class Emulation:
    prepare: Callable[[Environment, Environment | None], Emulator]
    """From the toolchain that programs run in, and the one that built them if that is another."""
    runs_in: str | None = None
    """That toolchain, where it is not the lane's own. The emulator then has no part in the build."""

    def packages(self, libraries: Sequence[str]) -> tuple[str, ...]:
        """What it needs, to run a program that links `libraries`."""
        return tuple(emulator.PACKAGES[name] for name in libraries if name in emulator.PACKAGES)


@dataclass(frozen=True)
class Lane:
    name: str
    target: str
    builder: Builder
    toolchains: tuple[str, ...]
    """Those that it can build with. The first is the default."""
    arch_of: str
    """The target whose `arch` setting it follows."""
    runs_on: Hardware | Emulation

    @property
    def emulated(self) -> bool:
        return isinstance(self.runs_on, Emulation)


TARGETS: dict[str, Target] = {"cuda": CudaTarget(), "hip": HipTarget(), "ascend": AscendTarget()}

STAND_ALONE = {"hip": stand_alone, "ascend": AscendTarget.stand_alone}
"""By target, what makes its ports build without Portfarm."""

OWN_PORTS = {"hip": SIGNS}
"""By target, how to tell that a project has been ported to it already."""

TRITON_REPORTS: dict[str, Callable[[str, str], Sequence[KernelResources]]] = {
    "cuda": lambda _, report: NvccBuilder().kernels(report),
    "hip": kernel_in_notes,
}
"""By target, what reads a named kernel's resources from Triton's report. The others take no kernel in Python."""

REHEARSED = {"ascend": ("ascend-emu", AscendTarget.add_tests)}
"""By target, the lane on which a port's launches are recorded, and what makes tests of them for the port to carry."""

_NVIDIA = Hardware(cuda_cards.DRIVER, cuda_instruments.INSTRUMENTS, SANITIZER)
_AMD = Hardware(hip_cards.DRIVER, hip_instruments.INSTRUMENTS)
_ASCEND = Hardware(ascend_cards.DRIVER, ascend_instruments.INSTRUMENTS)

BASELINE = Lane("cuda-gpu", "cuda", NvccBuilder(), ("cuda-13", "cuda-12.9"), "cuda", _NVIDIA)
EMULATED_BASELINE = Lane(
    "cuda-emu", "cuda", EmulatedNvccBuilder(), BASELINE.toolchains, "cuda", Emulation(emulator.prepare, "rocm-debian")
)
"""It serves where no card has given a baseline."""
LANES = {
    lane.name: lane
    for lane in (
        BASELINE,
        EMULATED_BASELINE,
        Lane("hip-gpu", "hip", HipccBuilder(), ("rocm-debian", "rocm"), "hip", _AMD),
        Lane("hip-nvidia", "hip", HipOnNvccBuilder(), ("hip-nvidia",), "cuda", _NVIDIA),
        Lane(
            "hip-emu",
            "hip",
            HipccBuilder(),
            ("rocm-debian", "rocm"),
            "hip",
            Emulation(emulator.prepare),
        ),
        Lane("ascend-npu", "ascend", ascend_build.BUILDER, ("cann",), "ascend", _ASCEND),
        Lane(
            "ascend-emu",
            "ascend",
            EmulatedAscendBuilder(),
            ("rocm-debian", "rocm"),
            "ascend",
            Emulation(ascend_model.prepare),
        ),
    )
}
