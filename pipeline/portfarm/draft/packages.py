"""The system packages that a project's includes and CMake files ask for."""

import re
from collections.abc import Iterator
from pathlib import Path

from portfarm.draft.sheet import Sheet
from portfarm.lanes import OWN_PORTS

_KNOWN = {
    "freeglut3-dev": ("glut", r"GL/(free)?glut\.h"),
    "libbenchmark-dev": ("benchmark", r"benchmark/benchmark\.h"),
    "libblas-dev": ("blas", r"cblas\.h"),
    "libboost-dev": ("boost", r"boost/.+"),
    "libeigen3-dev": ("eigen3", r"(eigen3/)?Eigen/.+"),
    "libfftw3-dev": ("fftw3?", r"fftw3\.h"),
    "libfmt-dev": ("fmt", r"fmt/.+"),
    "libfreeimage-dev": ("freeimage", r"FreeImage\.h"),
    "libgflags-dev": ("gflags", r"gflags/.+"),
    "libgl-dev": ("opengl", r"GL/gl\.h"),
    "libglew-dev": ("glew", r"GL/glew\.h"),
    "libglfw3-dev": ("glfw3", r"GLFW/.+"),
    "libglm-dev": ("glm", r"glm/.+"),
    "libgmock-dev": ("gmock", r"gmock/.+"),
    "libgmp-dev": ("gmp", r"gmp(xx)?\.h"),
    "libgoogle-glog-dev": ("glog", r"glog/.+"),
    "libgsl-dev": ("gsl", r"gsl/gsl_.+"),
    "libgtest-dev": ("gtest", r"gtest/.+"),
    "libhdf5-dev": ("hdf5", r"hdf5\.h|H5Cpp\.h"),
    "libjpeg-dev": ("jpeg", r"jpeglib\.h"),
    "liblapack-dev": ("lapack", ""),
    "libopencv-dev": ("opencv", r"opencv2/.+"),
    "libopenmpi-dev": ("mpi", r"mpi\.h"),
    "libpng-dev": ("png", r"png\.h"),
    "libspdlog-dev": ("spdlog", r"spdlog/.+"),
    "libssl-dev": ("openssl", r"openssl/.+"),
    "libtbb-dev": ("tbb", r"(oneapi/)?tbb/.+"),
    "libtiff-dev": ("tiff", r"tiffio\.h"),
    "libyaml-cpp-dev": ("yaml-cpp", r"yaml-cpp/.+"),
    "nlohmann-json3-dev": ("nlohmann_json", r"nlohmann/.+"),
    "pybind11-dev": ("pybind11", ""),
    "zlib1g-dev": ("zlib", r"zlib\.h"),
}
"""By Debian's name, patterns for CMake's name and for the headers."""
_IN_TOOLCHAINS = re.compile(
    r"(?i)cuda\w*|cu(b|dnn)|cccl|thrust|nccl|openmp|threads|pkgconfig|python\w*|perl|"
    + "|".join(signs.packages for signs in OWN_PORTS.values())
)
_BOOST_LIBRARIES = {"filesystem", "iostreams", "program_options", "regex", "serialization", "thread", "timer"}
_DIRECTIVE = re.compile(r'^[ \t]*#[ \t]*(if|endif|include)\w*[ \t]*(?:[<"]([^>"\n]+))?', re.MULTILINE)
_GUARD = re.compile(r"^[ \t]*#[ \t]*ifndef[ \t]+(\w+)\s*#[ \t]*define[ \t]+\1[ \t]*\r?$", re.MULTILINE)


def fill(sheet: Sheet) -> None:
    """Only what is always needed is listed. What an `if` guards is left to the user."""
    asked = [*_by_cmake(sheet), *_by_include(sheet)]
    sheet.packages |= {package for package, certain in asked if certain}
    if optional := sorted({package for package, _ in asked} - sheet.packages):
        sheet.notes.append(f"Could not work out whether the build needs {', '.join(optional)}; if so, add `packages`.")


def _by_cmake(sheet: Sheet) -> Iterator[tuple[str, bool]]:
    for call in sheet.calls:
        if call.command != "find_package" or not call.words or _IN_TOOLCHAINS.fullmatch(call.words[0]):
            continue
        name, required = call.words[0], "REQUIRED" in call.words and not call.conditional
        package = next((package for package, (cmake, _) in _KNOWN.items() if re.fullmatch(cmake, name.lower())), None)
        if package:
            yield package, required
        elif required:
            sheet.notes.append(f"Could not work out what provides {name}, for {sheet.name(call.file)}; see `packages`.")
        for library in _BOOST_LIBRARIES.intersection(call.words) if name == "Boost" else ():
            yield f"libboost-{library.replace('_', '-')}-dev", required


def _by_include(sheet: Sheet) -> Iterator[tuple[str, bool]]:
    """CMake decides which sources it builds, and may fetch what they include, so there none is certain."""
    own = {file.name for file in sheet.files}
    for text in sheet.texts.values():
        depth = 0
        for directive, header in _DIRECTIVE.findall(_GUARD.sub("", text, count=1)):
            depth += (directive == "if") - (directive == "endif")
            if directive == "include" and header and Path(header).name not in own:
                packages = (package for package, (_, headers) in _KNOWN.items() if re.fullmatch(headers, header))
                yield from ((package, depth <= 0 and not sheet.calls) for package in packages)
