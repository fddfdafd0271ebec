"""nvcc's options as hipcc's, and as the host compiler's."""

import re

from .options import INPUT, UNKNOWN, CommandLine

_ONCE_WARNINGS = ("implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-pointer-types")
_SAME_RANDOM_NUMBERS = "-D_GLIBCXX_USE_OLD_GENERATE_CANONICAL"
"""From a given seed, libstdc++ 16 would draw other floats than the original's library does."""
HOST_DEFAULTS = {
    "c": ["-std=gnu17", *(f"-Wno-error={name}" for name in _ONCE_WARNINGS)],
    "c++": ["-std=gnu++17", _SAME_RANDOM_NUMBERS],
}
"""Those of the versions of gcc that nvcc works with. Newer ones default to C23 and C++20, and refuse more."""

# nvcc accepts all of these, at most with a warning.
LENIENCE = [
    "-Wno-address-of-temporary",
    "-Wno-c++11-narrowing",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-non-pod-varargs",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
    "-Wno-unused-result",
    "-Wno-unused-value",
    "-Wno-unknown-warning-option",
    "-Wno-unused-command-line-argument",
]
_PREPROCESSOR = {
    "define-macro": "-D",
    "undefine-macro": "-U",
    "include-path": "-I",
    "system-include": "-isystem",
    "pre-include": "-include",
    "dependency-output": "-MF",
    "dependency-target-name": "-MT",
}
_NVCCS_OWN = ("__CUDACC__",)
"""FindCUDA defines this when it lists dependencies, and ROCm's headers would take it for NVIDIA's platform."""
_SWITCHES = {
    "generate-dependencies": "-M",
    "generate-nonsystem-dependencies": "-MM",
    "generate-dependencies-with-compile": "-MD",
    "generate-nonsystem-dependencies-with-compile": "-MMD",
    "generate-dependency-targets": "-MP",
    "preprocess": "-E",
    "disable-warnings": "-w",
    "no-exceptions": "-fno-exceptions",
}
_FOR_THE_LINKER = re.compile(r"-Wl,|-[lL]|-static|-shared|-rdynamic|-(no-)?pie$")
_FOR_BOTH_STEPS = re.compile(r"-pthread|-fopenmp|-fsanitize|-?-coverage")
# Another compiler has other warnings, so they cannot be errors; and its link-time optimisation is its own.
_DROPPED = re.compile(r"-Werror|-pedantic-errors|-flto|-fno-fat-lto-objects|-std=|-f(PIC|pic|PIE|pie)$")
# nvcc applies the host compiler's options on code generation to host code alone.
_HOST_CODE = re.compile(r"-O|-m|-g|-f(no-)?(fast-math|unsafe-math|finite-math|associative-math|fp-contract|visibility)")


def host_options(line: CommandLine) -> list[str]:
    return [word for word in line.values("compiler-options", UNKNOWN) if not _DROPPED.match(word)]


def is_relocatable(line: CommandLine) -> bool:
    return line.has("device-c") or line.last("relocatable-device-code") == "true"


def for_host_source(line: CommandLine, language: str) -> list[str]:
    """nvcc leaves `c` and `c++` files to the host compiler."""
    return for_gcc(line, language, "-D__HIP_PLATFORM_AMD__")


def for_gcc(line: CommandLine, language: str, *macros: str) -> list[str]:
    dialect = HOST_DEFAULTS["c"] if language == "c" else [standard(line)]
    tuning = [f"-O{level}" for level in line.values("optimize")] + (["-g"] if line.has("debug") else [])
    options = [word for word in host_options(line) if not _FOR_THE_LINKER.match(word)]
    return ["-x", language, *dialect, "-fPIC", *macros, *_shared(line), *tuning, *options]


def for_device_source(line: CommandLine, arch: str) -> list[str]:
    # nvcc optimises device code whatever -O says, and host code only as far as it says.
    flags = ["-x", "hip", f"--offload-arch={arch}", "-O3", "-Xarch_host", f"-O{line.last('optimize', '0')}"]
    # clang makes more of signed overflow than gcc, whose host code wraps in practice.
    flags += ["-Xarch_host", "-fwrapv"]
    flags += [standard(line), "-fPIC", "-include", "hip/hip_runtime.h", *_shared(line), *_arithmetic(line)]
    if is_relocatable(line):
        flags.append("-fgpu-rdc")
    if line.last("default-stream") == "per-thread":
        flags.append("-fgpu-default-stream=per-thread")
    if line.has("debug"):
        flags += ["-Xarch_host", "-g"]
    if line.has("device-debug", "generate-line-info"):
        flags += ["-Xarch_device", "-gline-tables-only"]
    for word in host_options(line):
        if not _FOR_THE_LINKER.match(word):
            flags += ["-Xarch_host", word] if _HOST_CODE.match(word) else [word]
    return flags + LENIENCE


def for_link(line: CommandLine, objects: dict[str, str]) -> list[str]:
    """The files, each source replaced by its entry in `objects`, and the linker's options in their own order."""
    words = ["-shared"] if line.has("shared") else []
    libraries = []
    for option in line.options:
        if option.name == INPUT:
            words.append(objects.get(option.values[0], option.values[0]))
        elif option.name == "linker-options":
            words += [word for value in option.values for word in ("-Xlinker", value)]
        elif option.name == "library-path":
            words += [f"-L{value}" for value in option.values]
        elif option.name == "library":
            libraries += [f"-l{value}" for value in option.values]  # nvcc puts them after the files.
        elif option.name in ("compiler-options", UNKNOWN):
            words += [word for word in option.values if _FOR_THE_LINKER.match(word) or _FOR_BOTH_STEPS.match(word)]
    return words + libraries


def standard(line: CommandLine) -> str:
    """The project's standard, but no older than C++17, which ROCm's libraries need."""
    asked = [*line.values("std"), *(word for word in line.values("compiler-options") if word.startswith("-std="))]
    year = asked[-1].rpartition("+")[2] if asked else ""
    dialect = "c" if asked and "gnu" not in asked[-1] else "gnu"
    return f"-std={dialect}++{year if year.startswith('2') else '17'}"


def _shared(line: CommandLine) -> list[str]:
    flags = [_SAME_RANDOM_NUMBERS]
    for option in line.options:
        if option.name in _PREPROCESSOR:
            values = (value for value in option.values if value not in _NVCCS_OWN)
            flags += [word for value in values for word in (_PREPROCESSOR[option.name], value)]
        elif option.name in _SWITCHES:
            flags.append(_SWITCHES[option.name])
        elif option.name == "ftemplate-depth":
            flags.append(f"-ftemplate-depth={option.values[0]}")
    return flags


def _arithmetic(line: CommandLine) -> list[str]:
    """Never -ffast-math: unlike --use_fast_math, it reorders sums and assumes that there is no NaN."""
    fast = line.has("use_fast_math")

    def holds(name: str, default: bool) -> bool:
        return line.last(name, str(default).lower()) == "true"

    flags = ["-fgpu-approx-transcendentals"] if fast else []
    if holds("ftz", fast):
        flags.append("-fgpu-flush-denormals-to-zero")
    if not holds("prec-div", not fast) and not holds("prec-sqrt", not fast):
        flags.append("-fno-hip-fp32-correctly-rounded-divide-sqrt")
    if not holds("fmad", True):
        flags.append("-ffp-contract=off")
    return flags
