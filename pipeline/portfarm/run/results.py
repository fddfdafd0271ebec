"""What every result of a bundle has in common."""

import shlex
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from portfarm.build.bundle import Bundle, Failure
from portfarm.files import read_excerpt, slug
from portfarm.lanes import LANES
from portfarm.model.results import Port, Result
from portfarm.model.status import Status
from portfarm.output import port_folder

_BLOCKERS_SHOWN = 3
_PUBLISHED_BYTES = 16 << 20
"""Of a longer output, only the two ends are published. All of it is compared."""


def new_result(
    bundle: Bundle, kind: Literal["case", "benchmark", "port"], name: str, status: Status, message: str
) -> Result:
    port, lane = bundle.port, LANES[bundle.port.lane]
    return Result(
        port.project,
        port.lane,
        name,
        status,
        message,
        kind=kind,
        variant=port.variant,
        emulated=lane.emulated,
        reproduce=reproduction(bundle, None if kind == "port" else name),
        toolchain=port.toolchain,
    )


def not_built(bundle: Bundle, kind: Literal["case", "benchmark", "port"], name: str, failure: Failure) -> Result:
    result = new_result(bundle, kind, name, failure.status, failure.message)
    return blocked_by_findings(result, bundle.port_within(failure.files), bundle.accept)


def reproduction(bundle: Bundle, case: str | None, *other_lanes: str) -> str:
    port = bundle.port
    origin = f"./{bundle.origin}" if bundle.origin.startswith("-") else bundle.origin
    command = ["portfarm", "run", origin, "--lanes", ",".join(dict.fromkeys([*other_lanes, port.lane]))]
    if port.toolchain and port.toolchain.name != LANES[port.lane].toolchains[0]:
        command += ["--toolchains", port.toolchain.name]
    return shlex.join(command if case is None else [*command, f"--case={case}"])


def files_folder(project: str, lane: str, variant: str, kind: str, name: str) -> Path:
    """Where one result's files are published, relative to the output folder."""
    return port_folder(project, lane, variant) / f"{kind}s" / slug(name)


def keep(file: Path, name: str, result: Result, out: Path) -> str:
    """Copy `file` among the published files of `result`, and give its path relative to `out`."""
    path = files_folder(result.project, result.lane, result.variant, result.kind, result.case) / name
    (out / path).parent.mkdir(parents=True, exist_ok=True)
    if file.stat().st_size > _PUBLISHED_BYTES:
        (out / path).write_text(read_excerpt(file, _PUBLISHED_BYTES))
    else:
        shutil.copyfile(file, out / path)
    return path.as_posix()


def blocked_by_findings(result: Result, port: Port, accept: Mapping[str, str]) -> Result:
    """A result short of a pass is `blocked` where a finding says that the port needs hand work."""
    blockers = [each for each in port.findings if each.blocks(result.message)]
    # Findings are of the original. A port that has patches and does not fail may have had that work done.
    short = result.status == Status.FAILED or (result.status == Status.UNVERIFIED and not port.patches)
    if not (blockers and short):
        return result
    named = [f"{each.code} {each.file}:{each.line}: {each.reason}. {each.remedy}" for each in blockers]
    more = [f"and {len(named) - _BLOCKERS_SHOWN} more"] if len(named) > _BLOCKERS_SHOWN else []
    codes = dict.fromkeys(each.code for each in blockers)
    reasons = [accept[code] for code in codes if code in accept]
    return replace(
        result,
        status=Status.BLOCKED,
        message="\n".join([result.message, *named[:_BLOCKERS_SHOWN], *more]),
        accepted="; ".join(reasons) if len(reasons) == len(codes) else None,
    )
