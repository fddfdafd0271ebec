"""How a project is switched on, run and already ported, as far as its files say."""

import re
from collections.abc import Collection
from pathlib import Path

from portfarm.build import pytorch, systems
from portfarm.draft.sheet import Sheet
from portfarm.lanes import OWN_PORTS

_SWITCH = re.compile(r"(?i)(?:\w+_)?(?:(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?|(?:USE|ENABLE|WITH)_CUDA)")
_MAIN_WITH_ARGUMENTS = re.compile(r"\bmain\s*\(\s*int\b(?s:.*?)\bargv\s*\[\s*[1-9a-z]")
_SKIP_CODE = re.compile(
    r"^[ \t]*#[ \t]*define[ \t]+(\w*(?:EXIT_(?:WAIVED|SKIP\w*)|SKIP_\w*CODE))[ \t]+(\d+)", re.MULTILINE
)
_RUNNERS = {
    "GoogleTest": (re.compile(r"#[ \t]*include[ \t]*.gtest/gtest\.h"), "./TESTS --gtest_output=xml:report.xml"),
    "pytest": (re.compile(r"^(?:import pytest|def test_)", re.MULTILINE), "python3 -m pytest --junitxml=report.xml"),
}


def fill(sheet: Sheet) -> None:
    for call in sheet.calls:
        is_switch = call.command == "option" and call.words and _SWITCH.fullmatch(call.words[0])
        is_off = "".join(call.words[2:]).upper() in ("", "OFF", "FALSE", "NO", "0")
        if is_switch and is_off and call.file.parent == sheet.root:  # Not those of a library that it holds.
            sheet.options.append(f"-D{call.words[0]}=ON")
    for target, signs in OWN_PORTS.items():
        if ported := _having(sheet, signs.text, {signs.suffix}):
            sheet.notes.append(
                f"Found {signs.title} in {sheet.names(ported)}. To test that port in place of a converted one, set "
                f"`{target}: {{convert: none}}`, with its `build` or `options`."
            )
    if programs := _having(sheet, _MAIN_WITH_ARGUMENTS):
        sheet.notes.append(f"Could not work out the arguments of {sheet.names(programs)}; see `cases` and `matrix`.")
    for name, code in sorted({found for text in sheet.texts.values() for found in _SKIP_CODE.findall(text)}):
        sheet.notes.append(f"{name} is {code}; a case whose program exits with it to skip needs `skip_codes: {code}`.")
    for runner, (pattern, command) in _RUNNERS.items():
        found_anyway = runner == "pytest" and systems.detect(sheet.root) == pytorch.SYSTEM
        if not found_anyway and (tests := _having(sheet, pattern)):
            sheet.notes.append(
                f"Found {runner} in {sheet.names(tests)}. For a result for each test, list the case "
                f"`{{name: tests, run: '{command}', junit: report.xml}}`."
            )


def _having(sheet: Sheet, pattern: re.Pattern[str], suffixes: Collection[str] = ()) -> list[Path]:
    return [file for file, text in sheet.texts.items() if file.suffix in suffixes or pattern.search(text)]
