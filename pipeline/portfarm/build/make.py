"""Makefile projects, and the case in their `run`, `test` or `check` goal.

A bundle runs where there may be no compiler for the Makefile to find, so the goal's commands are taken out of it.
"""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from portfarm.build.shell import Shell
from portfarm.load.selection import MAKEFILES
from portfarm.model.project import Case
from portfarm.toolchains import COMPILERS

NAMES = MAKEFILES
_GOALS = ("run", "test", "check")

_START = r"^\s*(?:\w+=\S*\s+)*(?:(?:ccache|time)\s+)?[\"']?(?:\S*/)?"
_TOOLS = "|".join([*COMPILERS, r"g?cc|[gc]\+\+|clang(?:\+\+)?|ar|ranlib|ld|strip"])
_COMPILES = re.compile(rf"{_START}(?:{_TOOLS})(?:-\d+)?[\"']?\s")
_TIDIES = re.compile(_START + r"(?:mkdir|rm|cp|mv|ln|touch|echo|printf|sed|patch|chmod|true)(?:\s|$)")
_RECURSES = re.compile(r"(?:^|[;&(]|\bdo\b|\bthen\b)\s*(?:\S*/)?g?make(?:\s|;|$)")
_RUNS_A_PROGRAM = re.compile(
    r"(?:.*(?:[;&|(]|\bdo))?\s*(?:\w+=\S*\s+)*(?:(?:time|mpirun|srun)\s.*?)?\.\.?/(?!\S*\.(?:sh|py|pl)\b)"
)
_RECIPE = re.compile(r"(?:\S.*:\d+|<builtin>): (?:update )?target '")
_FOLDER = re.compile(r"make(?:\[\d+\])?: (Entering|Leaving) directory '(.*)'$")
_CHAIN = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"])*"|\\.|(?!&&)[^;])+""")
_SET_BY_MAKE = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKE_TERMOUT", "MAKE_TERMERR", "SHLVL", "PWD", "OLDPWD", "_"}


@dataclass(frozen=True)
class _Line:
    cwd: str
    text: str


def build(shell: Shell) -> None:
    building, running = _split(_dry_run(shell))
    if any(_RUNS_A_PROGRAM.match(line.text) for line in running):
        shell.run(_script(building, shell))  # The default goal would run the program, and no device is here.
    else:
        shell.run(shlex.join(["make", *shell.options]))


def goal_cases(shell: Shell, *, build: bool) -> list[Case]:
    """One case, for the first goal that runs something. With `build`, makes whatever else that goal needs."""
    for goal in (*_GOALS, None):
        building, running = _split(_dry_run(shell, goal))
        if build and building and goal:
            shell.run(_script(building, shell))
        runs = _RUNS_A_PROGRAM.match if goal is None else lambda text: not _TIDIES.match(text)
        if any(runs(line.text) for line in running):
            return [Case(goal or "run", _script(running, shell), shell.in_tree(), env=_exported(shell))]
    return []


def _dry_run(shell: Shell, goal: str | None = None) -> list[_Line]:
    words = [*shell.options, *([goal] if goal else [])]
    trace = shell.ask("make", "--dry-run", "--trace", "--print-directory", *words) or ""
    folders = [shell.inside()]
    in_recipe = False  # What comes before the first recipe is the Makefile's own $(info).
    lines: list[_Line] = []
    for text in re.sub(r"\\\n\t?", " ", trace).split("\n"):
        if moved := _FOLDER.match(text):
            in_recipe = moved[1] == "Leaving"
            folders = folders[:-1] if in_recipe else [*folders, moved[2]]
        elif _RECIPE.match(text):
            in_recipe = True
        elif in_recipe and text.strip() and not re.match(r"\s*#|make(\[\d+\])?: ", text) and not _RECURSES.search(text):
            lines += _unchain(_Line(folders[-1], shell.relative(text.strip(), folders[-1])))
    return lines


def _unchain(line: _Line) -> Iterator[_Line]:
    """Part `nvcc main.cu && ./a.out` into what builds and what runs."""
    parts = [part.strip("& \t") for part in _CHAIN.findall(line.text)]
    if not any(map(_COMPILES.match, parts)) or re.match(r"(for|if|while|case)\b|[({]", line.text):
        yield line
        return
    for part in filter(None, parts):
        if part.startswith("cd "):
            line = replace(line, cwd=os.path.normpath(os.path.join(line.cwd, part[3:].strip(" '\""))))
        else:
            yield replace(line, text=part)


def _split(lines: list[_Line]) -> tuple[list[_Line], list[_Line]]:
    """Into those that build, and those that run what was built."""
    end = max((index + 1 for index, line in enumerate(lines) if _COMPILES.match(line.text)), default=0)
    # Between two compilations, a program that writes to a file is taken to generate source.
    early_runs = [line for line in lines[:end] if _RUNS_A_PROGRAM.match(line.text) and ">" not in line.text]
    return [line for line in lines[:end] if line not in early_runs], early_runs + lines[end:]


def _script(lines: list[_Line], shell: Shell) -> str:
    commands = []
    for line in lines:
        text = line.text
        if line.cwd != shell.inside():
            text = f"cd {shlex.quote(os.path.relpath(line.cwd, shell.inside()))} && {text}"
        # make gives each line a shell of its own, and stops at the first that fails.
        commands.append(f"({text}\n) || exit" if len(lines) > 1 and re.search(r"[;&|]|\bcd\b", text) else text)
    return "\n".join(commands)


def _exported(shell: Shell) -> dict[str, str]:
    """The variables that the Makefile exports to its recipes."""
    recipe = "--eval=portfarm-env: ; @printf '\\0'; env -0"
    inherited = set((shell.ask("env", "-0") or "").split("\0"))
    assignments = [word for word in shell.options if re.match(r"\w+[:+?]?=", word)]
    entries = (shell.ask("make", "--silent", recipe, *assignments, "portfarm-env") or "").split("\0")[1:]
    pairs = (entry.partition("=") for entry in entries if entry and entry not in inherited)
    # The lane's own options may differ from the baseline's, and reach the case through its commands.
    left_out = {*_SET_BY_MAKE, "PATH", "MAKEOVERRIDES", *(re.split(r"\W", word)[0] for word in assignments)}
    left_out.add("TMPDIR")  # Each command on the host has one of its own.
    return {name: shell.relative(value, shell.inside()) for name, _, value in pairs if name not in left_out}
