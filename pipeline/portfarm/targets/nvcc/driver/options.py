"""nvcc's command line, with every spelling of an option reduced to its long name."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

INPUT = "input"
UNKNOWN = "unknown"


def _names(table: str) -> dict[str, str]:
    """From `long:short` entries, or just `long` where both are spelled alike, to the long name of each spelling."""
    entries = [entry.partition(":") for entry in table.split()]
    return {spelling: long for long, _, short in entries for spelling in (f"--{long}", f"-{short or long}")}


_LISTS = _names("""
    pre-include:include library:l define-macro:D undefine-macro:U include-path:I system-include:isystem library-path:L
    compiler-options:Xcompiler linker-options:Xlinker archive-options:Xarchive ptxas-options:Xptxas
    nvlink-options:Xnvlink options-file:optf run-args
""")
_VALUES = _names("""
    output-file:o output-directory:odir dependency-output:MF dependency-target-name:MT compiler-bindir:ccbin
    archiver-binary:arbin cudart cudadevrt libdevice-directory:ldir target-directory:target-dir
    optimization-info:opt-info optimize:O Ofast-compile:Ofc dopt ftemplate-backtrace-limit ftemplate-depth x std
    machine:m static-global-template-stub device-entity-has-hidden-visibility threads:t split-compile
    split-compile-extended fdevice-time-trace keep-dir time gpu-architecture:arch gpu-code:code generate-code:gencode
    relocatable-device-code:rdc entries:e maxrregcount ftz prec-div prec-sqrt fmad default-stream Werror diag-error
    diag-suppress diag-warn host-linker-script:hls brief-diagnostics:brief-diag jump-table-density:jtd
    device-stack-protector compress-mode frandom-seed sanitize Xcudafe Xfatbin Xcicc
""")
_FLAGS = _names("""
    cuda cubin fatbin ptx optix-ir ltoir preprocess:E generate-dependencies:M generate-nonsystem-dependencies:MM
    generate-dependencies-with-compile:MD generate-nonsystem-dependencies-with-compile:MMD
    generate-dependency-targets:MP compile:c device-c:dc device-w:dw device-link:dlink link lib run
    objdir-as-tempdir:objtemp allow-unsupported-compiler use-local-env profile:pg debug:g device-debug:G
    generate-line-info:lineinfo dlink-time-opt:dlto lto gen-opt-lto no-exceptions:noeh shared
    no-host-device-initializer-list:nohdinitlist no-host-device-move-forward:nohdmoveforward expt-relaxed-constexpr
    extended-lambda expt-extended-lambda m64 forward-unknown-to-host-compiler forward-unknown-to-host-linker
    forward-unknown-opts dont-use-profile:noprof dryrun verbose:v keep save-temps no-align-double
    no-device-link:nodlink use_fast_math extra-device-vectorization disable-warnings:w keep-device-functions
    source-in-ptx:src-in-ptx restrict Wreorder Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this
    Wno-deprecated-declarations Wno-deprecated-gpu-targets resource-usage:res-usage extensible-whole-program:ewp
    no-compress list-gpu-code:code-ls list-gpu-arch:arch-ls display-error-number:err-no
    no-display-error-number:no-err-no relocatable-link:r jobserver help:h version:V
""")
_TAKE_VALUES = _LISTS | _VALUES
_ATTACHED = re.compile(r"(-isystem|-[DUILlo])(.+)|(-[Ot])(\d+)", re.DOTALL)
_LIST_ITEM = re.compile(r"""(?:\\.|"[^"]*"|[^,])+""", re.DOTALL)


class OptionError(Exception):
    pass


@dataclass(frozen=True)
class Option:
    name: str
    """The long name, INPUT for a file, or UNKNOWN for an option that nvcc would hand to the host compiler."""
    values: tuple[str, ...]
    words: tuple[str, ...]
    """As it was written."""


@dataclass(frozen=True)
class CommandLine:
    options: tuple[Option, ...]

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for option in self.options if option.name in names for value in option.values]

    def last(self, name: str, default: str = "") -> str:
        return (self.values(name) or [default])[-1]


def parse(words: Sequence[str], locate: Callable[[str], Path] = Path) -> CommandLine:
    """`locate` finds an options file by its name."""
    return CommandLine(tuple(_options(words, locate, depth=0)))


def _options(words: Sequence[str], locate: Callable[[str], Path], depth: int) -> Iterator[Option]:
    remaining = iter(words)
    for word in remaining:
        option = _option(word, remaining)
        if option.name != "options-file":
            yield option
            continue
        if depth > 16:
            raise OptionError(f"the options file {option.values[0]} includes itself")
        for name in option.values:
            try:
                inner = shlex.split(locate(name).read_text(errors="surrogateescape"))
            except (OSError, ValueError) as error:
                raise OptionError(f"cannot read the options file {name}: {error}") from error
            yield from _options(inner, locate, depth + 1)


def _option(word: str, remaining: Iterator[str]) -> Option:
    if not word.startswith("-"):
        return Option("options-file", (word[1:],), (word,)) if word[:1] == "@" else Option(INPUT, (word,), (word,))
    if word in _FLAGS:
        return Option(_FLAGS[word], (), (word,))
    spelling, equals, value = word.partition("=")
    written: tuple[str, ...] = (word,)
    if spelling not in _TAKE_VALUES:
        attached = _ATTACHED.fullmatch(word)
        if not attached:
            return Option(UNKNOWN, written, written)
        spelling, value = (group for group in attached.groups() if group)
    elif not equals:
        following = next(remaining, None)
        if following is None:
            raise OptionError(f"argument expected after '{word}'")
        value, written = following, (word, following)
    return Option(_TAKE_VALUES[spelling], _items(spelling, value), written)


def _items(spelling: str, value: str) -> tuple[str, ...]:
    if spelling not in _LISTS:
        return (value,)
    items = [item.replace("\\,", ",") for item in _LIST_ITEM.findall(value)]
    if not _LISTS[spelling].endswith("-options"):
        return tuple(items)
    try:
        return tuple(word for item in items for word in shlex.split(item))
    except ValueError as error:
        raise OptionError(f"{spelling} {value}: {error}") from error
