#!/usr/bin/env python3
"""Stands in for CANN's compiler: builds Ascend C for Portfarm's model of it, with the toolchain's clang.

It runs inside the toolchain, so it may use only the standard library.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HOME = Path(__file__).resolve().parents[1]
CLANG = str(HOME / "bin" / "clang++")

_SOURCES = (".asc", ".cce", ".cpp", ".cc", ".cxx")
_WITH_VALUE = {"-o", "-x", "-I", "-D", "-U", "-L", "-l", "-include", "-isystem", "-iquote", "-MF", "-MT", "-MQ"}
_WITH_VALUE |= {"-Xlinker", "-mllvm", "--npu-arch", "--npu-soc", "--run-mode"}
_CANN_ONLY = re.compile(r"--(npu-|cce-|run-mode|sanitizer|asc-)|-mllvm|-x|-g(?!cc)|-ffast-math|-f\w+-prefix-map")
_LINKING = re.compile(r"-(l|L|Wl,|Xlinker|shared|rdynamic|static|pie|no-pie)")
_PREPROCESSING = re.compile(r"-(I|D|U|M|include|isystem|iquote)")
_TOKENS = re.compile(
    r"""R"([^\s(]*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|\b\d[\w.']*|'(?:\\.|[^'\\\n])*'|operator\s*<<|<<<|>>>(?=\s*\()""",
    re.S,
)
_NAME = re.compile(r"(?:(?<![\w>])::\s*)?(?:\w+\s*::\s*)*\w+\s*$")
_KERNEL = re.compile(r'extern "C"[^;{}]*?"ascend\.kernel"[^;{}]*?\bvoid\s+(\w+)\s*\(([^()]*)\)\s*\{')
_PLAIN = re.compile(r"(std::)?(u?int\d+_t|size_t|((un)?signed|char|short|int|long|float|double|bool|half| )+)")
_LAUNCH_HEADER = '#pragma once\n#include "acl/acl.h"\n#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n'
_UNKNOWN = re.compile(
    r"error: (?:no (?:member|type|template) named '(\w+)' in (?:namespace )?"
    r"'(?:AscendC|[Mm]atmul|platform_ascendc|optiling)"
    r"|(?:use of undeclared identifier|unknown type name) '((?:acl|ACL_|asc_)\w+)'"
    r"|'((?:(?:acl|aclnn|lib|tiling|adv_api|basic_api|c_api|tensor_api|register|utils)/|kernel_operator_)[\w/]+\.h)'"
    r" file not found)"
)
_UNDECLARED = re.compile(r"error: (?:use of undeclared identifier|unknown type name|no template named) '([A-Z]\w+)'")


def with_launches(text: str) -> str:
    """Turn each `kernel<<<shape>>>(` into a call that notes the shape, and then one of the kernel."""
    if "<<<" not in text:
        return text
    pieces, done, opened = [], 0, None
    for token in _TOKENS.finditer(text):
        if token[0] == "<<<":
            opened = token.start()
        elif token[0] == ">>>" and opened is not None:
            start = _callee(text, opened)
            shape = text[opened + 3 : token.start()]
            pieces += [text[done:start], f" ::portfarm::ascend::configure({shape}), ", text[start:opened]]
            done, opened = token.end(), None
    return "".join([*pieces, text[done:]])


def _callee(text: str, end: int) -> int:
    """Where the expression starts that ends at `end`: a name, perhaps with template arguments, or parentheses."""
    while end and text[end - 1].isspace():
        end -= 1
    closer = text[end - 1]
    if opener := {">": "<", ")": "(", "]": "["}.get(closer):
        depth = 0
        for end in range(end - 1, -1, -1):  # noqa: B020
            depth += (text[end] == closer) - (text[end] == opener)
            if not depth:
                break
    name = None if closer == ")" else _NAME.search(text, max(0, end - 400), end)
    return name.start() if name else end


def launchers(text: str, folder: Path) -> str:
    """Declare CANN 8's `aclrtlaunch_NAME` for each kernel, in a header of `folder`, and give their definitions."""
    definitions = []
    for name, listed in _KERNEL.findall(re.sub(r"(?m)^#.*", "", text)):
        parameters, arguments, structures = ["uint32_t blocks", "void* stream"], [], ""
        for index, parameter in enumerate(each for each in listed.split(",") if each.strip() not in ("", "void")):
            kind = " ".join(re.sub(r"\b(const|struct|__restrict_*)\b|\b\w+\s*$", " ", parameter).split())
            if "*" in kind:
                kind, argument = "void*", f"({kind})a{index}"
            elif _PLAIN.fullmatch(kind):
                argument = f"a{index}"
            else:
                structures += "" if "::" in kind else f"struct {kind};\n"
                kind, argument = f"{kind}*", f"*a{index}"
            parameters.append(f"{kind} a{index}")
            arguments.append(argument)
        head = f'extern "C" uint32_t aclrtlaunch_{name}({", ".join(parameters)})'
        (folder / f"aclrtlaunch_{name}.h").write_text(f"{_LAUNCH_HEADER}{structures}{head};\n")
        call = f"{name}<<<blocks, 0, stream>>>({', '.join(arguments)})"
        definitions.append(f"{head} {{ {call}; return portfarm_ascend_launch_status(); }}\n")
    return "".join(definitions)


def _clang(*arguments: str) -> None:
    ran = subprocess.run([CLANG, *arguments], stderr=subprocess.PIPE, text=True, errors="replace")
    sys.stderr.write(ran.stderr)
    if ran.returncode:
        known = (HOME / "unmodelled.txt").read_text().partition("\n")[2].split()
        lacked = ["".join(groups) for groups in _UNKNOWN.findall(ran.stderr)]
        lacked += [name for name in _UNDECLARED.findall(ran.stderr) if name in known]
        if lacked:
            _lacks(", ".join(dict.fromkeys(lacked)))
        sys.exit(ran.returncode)


def _lacks(what: str) -> None:
    sys.exit(f"bisheng: error: Portfarm's model of Ascend C lacks {what}")


def _compile(source: str, output: str, options: list[list[str]], scratch: Path) -> None:
    headers = next((option[0].partition("=")[2] for option in options if option[0].startswith("--launchers=")), None)
    options = [option for option in options if not option[0].startswith("--launchers=")]
    early = [word for option in options if not _LINKING.match(option[0]) for word in option]
    late = [word for o in options if not (_LINKING.match(o[0]) or _PREPROCESSING.match(o[0])) for word in o]
    if {"-MD", "-MMD"} & set(early):
        early += [] if {"-MT", "-MQ"} & set(early) else ["-MT", output]
        early += [] if "-MF" in early else ["-MF", str(Path(output).with_suffix(".d"))]
    common = ["-std=c++17", "-O1", "-fPIC", "-ffp-contract=off", "-fno-strict-aliasing"]
    common += ["-Xclang", "-ffloat16-excess-precision=none", "-Xclang", "-fbfloat16-excess-precision=none"]
    text = scratch / "source.ii"
    language = ("-isystem", str(HOME / "include"), "-include", "portfarm/language.h", "-x", "c++")
    _clang(*common, *early, *language, "-E", source, "-o", str(text))
    code = text.read_text("latin-1")
    text.write_text(with_launches(code + (launchers(code, Path(headers)) if headers else "")), "latin-1")
    plugin = (f"-fpass-plugin={HOME}/lib64/plugin.so", "-gline-tables-only", "-Wno-parentheses-equality")
    _clang(*common, *late, *plugin, "-c", str(text), "-o", output)


def _parse(arguments: list[str]) -> tuple[list[list[str]], list[str]]:
    """The options, each with its value, and the files."""
    options, files, words = [], [], iter(arguments)
    for word in words:
        if word in _WITH_VALUE:
            options.append([word, next(words, "")])
        elif word.startswith("-"):
            options.append([word])
        elif word:
            files.append(word)
    for option in map("=".join, options):
        if re.match(r"--(npu-arch|cce-aicore-arch)=(?!dav-(2201|c220))|--cce-auto-sync=off|--enable-simt", option):
            _lacks(option)
    return [option for option in options if not _CANN_ONLY.match(option[0])], files


def main(arguments: list[str]) -> None:
    options, files = _parse(arguments)
    if not files:
        os.execv(CLANG, [CLANG, *(word for option in options for word in option)])
    output = next((option[1] for option in options if option[0] == "-o"), None)
    links = ["-c"] not in options and ["-dc"] not in options
    options = [option for option in options if option[0] not in ("-o", "-c", "-dc")]
    with tempfile.TemporaryDirectory() as folder:
        for index, file in enumerate(files):
            if file.endswith(_SOURCES) or not links:
                files[index] = f"{folder}/{index}.o" if links else output or f"{Path(file).stem}.o"
                _compile(file, files[index], options, Path(folder))
        if links:
            flags = [word for option in options if not _PREPROCESSING.match(option[0]) for word in option]
            _clang(*files, *flags, f"-L{HOME}/lib64", "-lascendcl", "-o", output or "a.out")


if __name__ == "__main__":
    main(sys.argv[1:])
