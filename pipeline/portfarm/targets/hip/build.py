"""Building a HIP port through the project's own CUDA build files."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from portfarm.executors.base import Mount
from portfarm.model.machine import KernelResources
from portfarm.targets.base import BuildSetup, BuildSite, PyTorch
from portfarm.targets.cuda.build import SPARE, NvccBuilder, search_headers_in, setup_nvcc
from portfarm.targets.hip.libraries import links
from portfarm.targets.hip.own_build import with_hipcc, without_nvcc
from portfarm.targets.nvcc import toolkit
from portfarm.targets.nvcc.driver import identity
from portfarm.targets.nvcc.driver.settings import Settings

PORT_FOLDER = "portfarm_hip"
_HEADERS = f"{PORT_FOLDER}/include"
_RUNTIME = "-lamdhip64 AS_NEEDED(-lomp)"
"""clang's OpenMP runtime comes along, as a host compiler may link what hipcc compiled."""
_WAVES_PER_SIMD = 8
_REGISTER_BYTES = 4
_NOTES = {"registers": "vgpr_count", "scalar_registers": "sgpr_count", "scratch_bytes": "private_segment_fixed_size"}


def write_toolkit(folder: Path, settings: Settings, libraries: Collection[str] | None = None) -> None:
    """A stand-in for the whole CUDA toolkit, on top of ROCm, with all of its optional libraries or only `libraries`."""
    toolkit.write_compiler(folder, settings, str(identity.CAPABILITY))
    toolkit.write_platform(folder, "__HIP_PLATFORM_AMD__")
    toolkit.write_landmarks(folder)
    inputs = {name: " ".join(f"AS_NEEDED(-l{each})" for each in names) for name, names in links(libraries).items()}
    inputs |= dict.fromkeys(("cudart", "cudadevrt", "cuda", "culibos"), "")
    toolkit.write_links(folder, {name: text or _RUNTIME for name, text in inputs.items()})


def _append_headers(variable: str) -> str:
    # /usr/include must keep its own place in the search, or #include_next breaks in the C++ library.
    return (
        f'if [ "{variable}" != /usr/include ]; then export C_INCLUDE_PATH="$C_INCLUDE_PATH:{variable}" '
        f'CPLUS_INCLUDE_PATH="$CPLUS_INCLUDE_PATH:{variable}"; fi'
    )


class HipccBuilder:
    def prepare(self, site: BuildSite) -> BuildSetup:
        setup = self._as_nvcc(site)
        if not site.own_port:
            return setup
        return with_hipcc(without_nvcc(setup) if site.own_build else setup, site, "hipcc")

    def _as_nvcc(self, site: BuildSite) -> BuildSetup:
        folder = Mount(site.scratch.host / "toolkit", toolkit.HOME)
        inside = site.env.locate(folder)
        settings = Settings("hipcc", site.arch, list(site.compile_flags), site.report)
        write_toolkit(folder.host, settings, site.libraries)
        torch_env = {"FORCE_CUDA": "1", "PYTORCH_ROCM_ARCH": site.arch}
        return BuildSetup(
            env={
                **dict.fromkeys(("CUDA_PATH", "CUDA_HOME", "CUDAToolkit_ROOT"), inside),
                "CUDACXX": f"{inside}/bin/nvcc",
                "HIP_PLATFORM": "amd",
            },
            prepend={
                "PATH": (f"{inside}/bin",),
                "LIBRARY_PATH": (f"{inside}/lib64",),
                **search_headers_in(f"{inside}/include", f"{site.env.locate(site.tree)}/{_HEADERS}"),
            },
            mounts=(folder,),
            preamble=_append_headers("$PORTFARM_TOOLKIT/include")
            + '\nexport LIBRARY_PATH="$LIBRARY_PATH:$PORTFARM_TOOLKIT/lib:$PORTFARM_TOOLKIT/llvm/lib"',
            respellings=toolkit.respellings(inside),
            aliases={inside: toolkit.HOME},
            device_marks=(b"libamdhip64", b"libhip", b"libroc"),
            pytorch=PyTorch("ROCm", "hip", str(identity.CAPABILITY), "rocm/pytorch", torch_env),
        )

    def kernels(self, report: str) -> tuple[KernelResources, ...]:
        """Read clang's kernel-resource-usage remarks. Only a kernel's own state its LDS size."""
        found = {}
        for entry in report.split("Function Name: ")[1:]:
            name, _, rest = entry.partition("\n")
            facts = {key: int(value) for key, value in re.findall(r"(?m)^([A-Za-z ]+?)(?: \[.*\])?: (\d+)$", rest)}
            if "LDS Size" in facts:
                found[name] = KernelResources(
                    name,
                    registers=facts.get("VGPRs", 0) + facts.get("AGPRs", 0),
                    scalar_registers=facts.get("TotalSGPRs", facts.get("SGPRs")),
                    spill_bytes=facts.get("VGPRs Spill", 0) * _REGISTER_BYTES,
                    scratch_bytes=facts.get("ScratchSize"),
                    shared_bytes=facts["LDS Size"],
                    occupancy=min(1, facts["Occupancy"] / _WAVES_PER_SIMD) if "Occupancy" in facts else None,
                )
        return tuple(found[name] for name in sorted(found))


def kernel_in_notes(kernel: str, text: str) -> tuple[KernelResources, ...]:
    """Read the notes at the end of one kernel's assembly."""
    notes = {name: int(value) for name, value in re.findall(r"\.(\w+): +(\d+)$", text, re.MULTILINE)}
    facts = {name: notes.get(note) for name, note in _NOTES.items()}
    return (KernelResources(kernel, spill_bytes=notes.get("vgpr_spill_count", 0) * _REGISTER_BYTES, **facts),)


class HipOnNvccBuilder(NvccBuilder):
    def prepare(self, site: BuildSite) -> BuildSetup:
        setup = setup_nvcc(site, ["-D__HIP_PLATFORM_NVIDIA__", "-include", "hip/hip_runtime.h"])
        (folder,) = setup.mounts
        toolkit.write_platform(folder.host / SPARE, "__HIP_PLATFORM_NVIDIA__")
        spare = f"{site.env.locate(folder)}/{SPARE}/include"
        headers = search_headers_in(spare, f"{site.env.locate(site.tree)}/{_HEADERS}")
        more = [_append_headers("$PORTFARM_HIP_INCLUDE"), _append_headers("$PORTFARM_TOOLKIT/include")]
        setup = replace(setup, prepend={**setup.prepend, **headers}, preamble="\n".join(more), pytorch=None)
        return with_hipcc(setup, site, "nvcc") if site.own_port else setup
