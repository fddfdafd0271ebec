"""CMake projects, and their ctest cases."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from portfarm.build.shell import BuildError, Shell
from portfarm.files import own_file, read_source, stays_in
from portfarm.model.project import Case

FOLDER = "portfarm-build"
_OPTIONS = (
    "-GUnix Makefiles",
    "-DCMAKE_BUILD_TYPE=Release",
    "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON",
    "--no-warn-unused-cli",
)
# Release would define NDEBUG, and so remove the assertions that a project's tests are made of.
_KEEP_ASSERTIONS = tuple(f"-DCMAKE_{language}_FLAGS_RELEASE=-O3" for language in ("C", "CXX", "CUDA"))
_PROJECT = re.compile(r"^\s*(project|cmake_minimum_required)\s*\(", re.IGNORECASE | re.MULTILINE)
_ADD_TEST = re.compile(r'^\s*add_test\((?:\[(=*)\[(?P<quoted>.*?)\]\1\]|(?P<name>\S+)) "(?P<program>/[^"]+)"', re.M)

_Test = dict[str, Any]


def is_project(folder: Path) -> bool:
    lists = folder / "CMakeLists.txt"
    return lists.is_file() and _PROJECT.search(read_source(lists).removeprefix("\ufeff")) is not None


def top_of(shell: Shell) -> Path | None:
    """The project that the folder to build is, or is a part of."""
    if not (shell.folder / "CMakeLists.txt").is_file():
        return None
    above = (shell.site.tree.host / folder for folder in Path(shell.subdir).parents)
    return next(filter(is_project, (shell.folder, *above)), None)


def cases_folder(shell: Shell) -> str:
    """Where the folder's own targets are built, relative to it."""
    return str(FOLDER / shell.folder.relative_to(top_of(shell) or shell.folder))


def build(shell: Shell) -> None:
    top, own = os.path.relpath(top_of(shell) or shell.folder, shell.folder), cases_folder(shell)
    configure = ["cmake", "-S", top, "-B", FOLDER, *_OPTIONS, *_KEEP_ASSERTIONS, *shell.setup.cmake_args]
    shell.run(shlex.join(configure + shell.options))
    if not (shell.folder / own).is_dir():
        raise BuildError(f"{top}/CMakeLists.txt leaves out the folder to build")
    try:
        shell.run(shlex.join(["make", "-C", own, "--no-print-directory", f"-j{shell.jobs}"]))
    finally:
        # Cases run in the build folder, and find the source folder's data there as well.
        ours = all(stays_in(shell.folder / each, shell.site.tree.host) for each in (".", own))
        for entry in shell.folder.iterdir() if ours else ():
            link = shell.folder / own / entry.name
            if entry.name != FOLDER and not os.path.lexists(link):
                link.symlink_to(os.path.relpath(entry, link.parent))


def ctest_cases(shell: Shell, folder: str) -> list[Case]:
    """The tests of the build in `folder`, as commands that need no ctest."""
    if not own_file(shell.folder / folder / "CTestTestfile.cmake", shell.site.tree.host):
        return []
    listing = shell.ask("ctest", "--test-dir", folder, "--show-only=json-v1") or ""
    try:
        listed = json.loads(listing[listing.index("{") :])["tests"]
    except (ValueError, KeyError) as error:
        raise BuildError("ctest cannot list the project's tests") from error
    tests = [{**{entry["name"]: entry["value"] for entry in test.get("properties", ())}, **test} for test in listed]
    tests = [test for test in tests if not test.get("DISABLED")]
    if unbuilt := [test for test in tests if "command" not in test]:
        programs = _programs(shell.folder / folder)
        for test in (test for test in unbuilt if test["name"] in programs):
            test |= {"command": [programs[test["name"]]], "WILL_FAIL": False}
    return [_case(test, tests, shell, folder) for test in tests if not test.get("FIXTURES_CLEANUP")]


def _programs(folder: Path) -> dict[str, str]:
    """By test. ctest itself names only those that exist."""
    files = (file for file in folder.rglob("CTestTestfile.cmake") if own_file(file, folder))
    found = (each for file in files for each in _ADD_TEST.finditer(read_source(file)))
    return {each["quoted"] or each["name"]: each["program"] for each in found}


def _case(test: _Test, tests: list[_Test], shell: Shell, folder: str) -> Case:
    def cwd_of(each: _Test) -> str:
        return str(each.get("WORKING_DIRECTORY") or shell.inside(folder))

    cwd = cwd_of(test)
    lines = [
        f"(cd {shlex.quote(os.path.relpath(cwd_of(each), cwd))} && {_command(each, shell, cwd_of(each))})"
        for each in _prerequisites(test, tests, {test["name"]})
    ]
    return Case(
        name=test["name"],
        run="\n".join([*lines, _command(test, shell, cwd)]),
        cwd=shell.in_tree(os.path.relpath(cwd, shell.inside())),
        pass_patterns=() if test.get("WILL_FAIL") else tuple(test.get("PASS_REGULAR_EXPRESSION", ())),
        fail_patterns=() if test.get("WILL_FAIL") else tuple(test.get("FAIL_REGULAR_EXPRESSION", ())),
        skip_codes=tuple(int(test[key]) for key in ("SKIP_RETURN_CODE",) if key in test),
    )


def _prerequisites(test: _Test, tests: list[_Test], seen: set[str]) -> Iterator[_Test]:
    """Each case runs in a fresh copy of the tree, so it repeats the tests that set it up."""
    for other in tests:
        provides = set(other.get("FIXTURES_SETUP", ())) & set(test.get("FIXTURES_REQUIRED", ()))
        if other["name"] not in seen and (provides or other["name"] in test.get("DEPENDS", ())):
            seen.add(other["name"])
            yield from _prerequisites(other, tests, seen)
            yield other


def _command(test: _Test, shell: Shell, cwd: str) -> str:
    if "command" not in test:
        return shlex.join(["echo", f"ctest finds no executable for {test['name']}"]) + " >&2 && false"
    program, *arguments = (shell.relative(word, cwd) for word in test["command"])
    if os.path.isabs(program):  # A tool of the toolchain, which may lie elsewhere where the case runs.
        program = os.path.basename(program)
    variables = [shell.relative(variable, cwd) for variable in test.get("ENVIRONMENT", ())]
    command = shlex.join([*(["env", *variables] if variables else []), program, *arguments])
    if test.get("WILL_FAIL"):
        return f"if {command}; then false; else test $? -lt 126; fi"  # A crash is not the failure that it expects.
    return command
