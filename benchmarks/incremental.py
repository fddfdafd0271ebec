"""A cold run, a rerun and an edit, beside a plain script that runs the same hipify, compiler and test commands.

    python benchmarks/incremental.py [--projects 4] [-j N] [--executor sandbox] [--shipped]

Each project has three CUDA sources, a Makefile and three cases, and runs on cuda-emu and hip-emu. The script enters
each toolchain once for a project, gives hipify all of its files at once, and compares outputs with `cmp`.
"""

import argparse
import compileall
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from portfarm import emulator
from portfarm.executors.base import Command, Environment, Mount
from portfarm.targets.nvcc.driver.hip_flags import for_device_source
from portfarm.targets.nvcc.driver.options import parse
from portfarm.toolchains import open_environment

KERNEL = """#include <cuda_runtime.h>
#include "ops.h"
__global__ void {name}_kernel(const float* in, float* out, int n) {{
  __shared__ float tile[128];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  if (i < n) out[i] = tile[threadIdx.x] * {factor} + tile[threadIdx.x ^ 1];
}}
void {name}(const float* in, float* out, int n) {{ {name}_kernel<<<(n + 127) / 128, 128>>>(in, out, n); }}
"""
MAIN = """#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include "ops.h"
int main(int, char** argv) {
  int n = atoi(argv[1]);
  std::vector<float> values(n);
  for (int i = 0; i < n; ++i) values[i] = i % 17;
  float *a, *b;
  cudaMalloc(&a, n * sizeof(float));
  cudaMalloc(&b, n * sizeof(float));
  cudaMemcpy(a, values.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  first(a, b, n);
  second(b, a, n);
  cudaMemcpy(values.data(), a, n * sizeof(float), cudaMemcpyDeviceToHost);
  for (int i = 0; i < n; i += n / 50) printf("%d: %.1f\\n", i, values[i]);
}
"""
SOURCES = ("main", "first", "second")
SIZES = (1000, 20_000, 200_000)
MAKEFILE = "ops: main.o first.o second.o\n\tnvcc -o $@ $^\n%.o: %.cu ops.h\n\tnvcc -O2 -c -o $@ $<\n"
LANES = "--lanes=cuda-emu,hip-emu"


def write_project(folder: Path, number: int) -> None:
    files = {f"{name}.cu": KERNEL.format(name=name, factor=number + 2) for name in SOURCES[1:]}
    files |= {"main.cu": MAIN, "Makefile": MAKEFILE}
    files["ops.h"] = "".join(f"void {name}(const float*, float*, int);\n" for name in SOURCES[1:])
    files["portfarm.yaml"] = "cases:\n" + "".join(f"  - {{name: n{n}, run: ./ops {n}}}\n" for n in SIZES)
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)


class Script:
    def __init__(self, executor: str, jobs: int) -> None:
        self.jobs = jobs
        self.rocm, self.cuda = (open_environment(name, executor) for name in ("rocm-debian", "cuda-13"))
        self.hip_emulator, self.cuda_emulator = emulator.prepare(self.rocm), emulator.prepare(self.rocm, self.cuda)

    def run(self, projects: Path, scratch: Path) -> None:
        folders = sorted(shutil.copytree(projects, scratch).iterdir())
        with ThreadPoolExecutor(self.jobs) as pool:
            list(pool.map(lambda work: work[0](work[1]), [(s, f) for f in folders for s in (self.nvcc, self.hipcc)]))
            list(pool.map(self.test, folders))

    def nvcc(self, folder: Path) -> None:
        lines = [f"nvcc -lineinfo -arch=sm_90 -O2 -c {name}.cu -o {name}.cuda.o" for name in SOURCES]
        self.enter(self.cuda, folder, [*lines, "nvcc -arch=sm_90 -cudart shared *.cuda.o -o cuda"])

    def hipcc(self, folder: Path) -> None:
        flags = [*for_device_source(parse(["-O2"]), "gfx942"), *self.hip_emulator.compile_flags(self.rocm)]
        lines = ["mkdir port", "cp *.cu *.h port", "cd port", "hipify-perl -inplace *.cu *.h"]
        lines += [f"hipcc {shlex.join(flags)} -c {name}.cu" for name in SOURCES]
        self.enter(self.rocm, folder, [*lines, "g++ *.o -lamdhip64 -o ../hip"])

    def test(self, folder: Path) -> None:
        lines = []
        for size in SIZES:
            for program, mount in (("cuda", self.cuda_mount), ("hip", self.hip_emulator.mount)):
                env = emulator.Emulator(mount).run_env(self.rocm, threads=len(os.sched_getaffinity(0)))
                lines.append(f"env {shlex.join(map('='.join, env.items()))} ./{program} {size} >{program}.txt")
            lines.append("cmp cuda.txt hip.txt")
        self.enter(self.rocm, folder, lines)

    @property
    def cuda_mount(self) -> Mount:
        return Mount(self.cuda_emulator.mount.host, "/cuda-emulator")

    def enter(self, env: Environment, folder: Path, lines: list[str]) -> None:
        work, log = Mount(folder, "/work", writable=True), folder / "log"
        mounts = (work, self.hip_emulator.mount, self.cuda_mount)
        if env.run(Command(("sh", "-ec", "\n".join(lines)), log, cwd=env.locate(work), mounts=mounts)).exit_code:
            sys.exit(log.read_text())


def timed(title: str, work: Callable[[], object], beside: tuple[float, float] | None = None) -> tuple[float, float]:
    """Wall and CPU seconds. A Docker engine's own CPU time, and so its containers', is not counted."""

    def now() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), time.process_time() + children.ru_utime + children.ru_stime

    start = now()
    work()
    wall, cpu = (after - before for after, before in zip(now(), start, strict=True))
    ratios = f"{wall / beside[0]:10.3f} {cpu / beside[1]:10.3f}" if beside else ""
    print(f"{title:44} {wall:8.2f} {cpu:8.2f} {ratios}", flush=True)
    return wall, cpu


def begin() -> None:
    compileall.compile_dir(Path(emulator.__file__).parents[1], quiet=1)  # As installing Portfarm does.
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    print(f"{'':44} {'wall s':>8} {'CPU s':>8} {'wall ratio':>10} {'CPU ratio':>10}")


def command_line(scratch: Path, *args: object) -> tuple[list[str], dict[str, str]]:
    """With a cache of its own, and with Python's bytecode, as an installed Portfarm has."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"PORTFARM_WORK_CACHE": str(scratch / "cache"), "PORTFARM_CACHE_SIZE": "5G"}
    return [sys.executable, "-m", "portfarm", *map(str, args)], env


def portfarm(scratch: Path, *args: object) -> None:
    argv, env = command_line(scratch, *args)
    if (done := subprocess.run(argv, env=env, capture_output=True, text=True)).returncode:
        sys.exit(done.stdout + done.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--projects", type=int, default=4)
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--executor", default="sandbox")
    parser.add_argument("--shipped", action="store_true", help="time projects/ instead, with no script beside it")
    options = parser.parse_args()
    script = Script(options.executor, options.jobs)
    with tempfile.TemporaryDirectory() as name:
        scratch, projects = Path(name), Path(name, "projects")

        def run() -> None:
            work = (LANES, f"-j{options.jobs}", f"--executor={options.executor}", f"--out={scratch / 'out'}")
            portfarm(scratch, "run", projects, *work)

        begin()
        timed("portfarm --help", lambda: portfarm(scratch, "--help"))
        if options.shipped:
            projects = Path(__file__).resolve().parents[1] / "projects"
            timed("unchanged, over cold", run, timed("cold", run))
            return
        for number in range(options.projects):
            write_project(projects / f"ops{number}", number)
        plain = timed("the script", lambda: script.run(projects, scratch / "script"))
        cold = timed("cold, over the script", run, plain)
        timed("unchanged, over cold", run, cold)
        (projects / "ops0/first.cu").write_text(KERNEL.format(name="first", factor=1))
        timed("one source edited, over cold", run, cold)
        for log in sorted(scratch.glob("out/*/ports/ops0/*/compiles.log")):
            print(f"  {log.parent.name}: {', '.join(log.read_text().splitlines())}")


if __name__ == "__main__":
    main()
