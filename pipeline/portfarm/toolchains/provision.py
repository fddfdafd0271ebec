"""Making a toolchain ready under each executor."""

import dataclasses
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from portfarm import cache, log, trust
from portfarm.errors import UnavailableError
from portfarm.executors import container, sandbox
from portfarm.executors.base import Command, Environment
from portfarm.executors.engine import Engine, connect
from portfarm.executors.host import Host
from portfarm.files import digest, read_excerpt, read_source
from portfarm.model.machine import ToolchainInfo
from portfarm.toolchains import debian, images, installed, layers, system
from portfarm.toolchains.definition import SYSTEM_PATH, Installation, Toolchain
from portfarm.toolchains.layers import Layer

_BUBBLEWRAP = {"bubblewrap": "bwrap"}
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")
_FIND_TOOLKIT = (
    """found=$(command -v "$0") || { echo "its image has no $0 on PATH" >&2; exit 1; }; readlink -f "$found" """
)
_Isolated = TypeVar("_Isolated", sandbox.Sandbox, container.Container)


@dataclass(frozen=True)
class Request:
    toolchain: Toolchain
    libraries: Sequence[str] = ()
    run_only: bool = False
    on_card: bool = False
    packages: Sequence[str] = ()
    image: str | None = None
    """The project's own, in place of the toolchain's."""

    @property
    def layers(self) -> list[Layer]:
        """Its root file system, from the bottom up."""
        known = self.toolchain.libraries
        chosen = [known[name] for name in sorted(self.libraries) if name in known]
        extras = [library.for_running if self.on_card else library.for_building for library in chosen]
        if self.packages and self.toolchain.layers:
            extras.append(debian.extra_packages(self.toolchain.layers[0], self.toolchain.suite, self.packages))
        stack = (*self.toolchain.layers, *self.toolchain.headers.values(), *extras)
        return list({layer.key: layer for layer in stack}.values())


@dataclass(frozen=True)
class Plan:
    """A way to serve a request, which has cost nothing yet."""

    open: Callable[[], Environment]
    cached: bool = True
    """The toolchain is here already, though perhaps not its libraries."""
    installs: bool = False
    """It would add packages to this machine."""


def plan_docker(request: Request) -> Plan:
    engine, toolchain = connect(), request.toolchain
    vendor, base = toolchain.image, next(iter(toolchain.layers), None)

    def of_vendor() -> Environment:
        assert vendor
        tag = images.with_packages(engine, images.from_vendor(engine, vendor, request.libraries), request.packages)
        return _in_container(engine, toolchain, tag, list(toolchain.headers.values()))

    def of_project() -> Environment:
        assert request.image
        tag = images.with_packages(engine, images.own(engine, request.image), request.packages)
        return _in_container(engine, toolchain, tag, list(toolchain.headers.values()), foreign=True)

    def of_layers() -> Environment:
        assert base
        return _in_container(engine, toolchain, images.imported(engine, base), request.layers[1:])

    def of_either() -> Environment:
        try:
            return of_vendor()
        except UnavailableError as error:
            log.warn(f"{toolchain.name} will be made with no registry, since {error}")
            return of_layers()

    if request.image:
        _refuse(images.obstacle(engine, [request.image]))
        return Plan(of_project)
    if vendor and images.inspect(engine, images.vendor_tag(vendor, request.libraries)):
        return Plan(of_vendor)
    if base and images.inspect(engine, images.imported_tag(base)) and all(each.cached for each in toolchain.layers[1:]):
        return Plan(of_layers)
    if vendor and not base:
        _refuse(images.obstacle(engine, vendor.bases.values()))
        return Plan(of_vendor, cached=False)
    wanted = vendor and (not vendor.last_resort or system.obstacle(_needs(request.layers)))
    if vendor and wanted and not images.obstacle(engine, vendor.bases.values()):
        return Plan(of_either, cached=False)
    return _plan_layers(of_layers, request, {})


def plan_sandbox(request: Request) -> Plan:
    toolchain = request.toolchain

    def open_sandbox() -> Environment:
        system.install(_BUBBLEWRAP)
        _refuse(sandbox.obstacle())
        tree = layers.stack(request.layers)
        info = ToolchainInfo(toolchain.name, "", "sandbox", f"sha256:{tree.digest}")
        return _introduce(sandbox.Sandbox(info, _variables(toolchain, {}), tree.files), toolchain)

    if request.image:
        raise UnavailableError(f"the project's own image, {request.image}, needs a Docker engine")
    if not toolchain.layers:
        raise UnavailableError("it comes only as its vendor's image, which needs a Docker engine")
    _refuse(sandbox.obstacle())
    return _plan_layers(open_sandbox, request, _BUBBLEWRAP)


def plan_host(request: Request) -> Plan:
    toolchain = request.toolchain
    if trust.withheld():
        raise UnavailableError(f"it isolates nothing, and {trust.VARIABLE} is set")
    try:
        found = toolchain.find()
    except UnavailableError:
        if not request.run_only:
            raise
        found = Installation({}, "no compiler")
    wanted = {name: layer for name, layer in toolchain.headers.items() if not (request.run_only or name in os.environ)}
    needs = _needs(list(wanted.values()))
    _refuse(system.obstacle(needs))
    if not request.run_only:  # What a bundle loads is checked before it runs.
        _refuse(system.not_installed(request.packages))

    def open_host() -> Environment:
        if request.image:
            log.warn(f"the host executor takes this machine for the image {request.image}")
        folders = {name: str(layers.headers_folder(layers.provide(layer).files)) for name, layer in wanted.items()}
        return Host(ToolchainInfo(toolchain.name, found.version, "host"), {**found.env, **folders})

    return Plan(open_host, installs=bool(system.absent(needs)))


def _plan_layers(action: Callable[[], Environment], request: Request, tools: Mapping[str, str]) -> Plan:
    needs = {**tools, **_needs(request.layers)}
    _refuse(system.obstacle(needs))
    return Plan(action, all(layer.cached for layer in request.toolchain.layers), bool(system.absent(needs)))


def _needs(stack: Sequence[Layer]) -> dict[str, str]:
    return {package: sign for layer in stack if not layer.cached for package, sign in layer.needs.items()}


def _refuse(reason: str | None) -> None:
    if reason:
        raise UnavailableError(reason)


def _in_container(
    engine: Engine, toolchain: Toolchain, tag: str, extras: Sequence[Layer], *, foreign: bool = False
) -> Environment:
    for layer in extras:
        tag = images.extended(engine, tag, layer)
    image = images.inspect(engine, tag)
    if image is None:
        raise UnavailableError(f"the image {tag} was removed while it was being opened")
    own = dict(entry.split("=", 1) for entry in (image.get("Config") or {}).get("Env") or ())
    info = ToolchainInfo(toolchain.name, "", "docker", image["Id"])
    env = _variables(toolchain, own)
    if foreign:  # Its own search paths lead, and its toolkit lies wherever its compiler does.
        env |= {name: f"{own[name]}:{env[name]}" for name in _SEARCH_PATHS if name in own and name in toolchain.env}
    return _introduce(container.Container(info, env, engine, image["Id"], foreign), toolchain, foreign=foreign)


def _variables(toolchain: Toolchain, of_image: Mapping[str, str]) -> dict[str, str]:
    headers = dict.fromkeys(toolchain.headers, str(layers.headers_folder(Path("/"))))
    plain = {"LC_ALL": "C.UTF-8", "HOME": "/tmp", "TMPDIR": "/tmp"}
    return {"PATH": SYSTEM_PATH, **of_image, **plain, **toolchain.env, **headers}


def _introduce(environment: _Isolated, toolchain: Toolchain, *, foreign: bool = False) -> _Isolated:
    """Add what only the toolchain itself can tell: the variables that its script sets, and its version."""

    def ask(entry: Path) -> None:
        env = installed.variables_of(output(installed.setup_command(toolchain.setup), {})) if toolchain.setup else {}
        if foreign and "PORTFARM_TOOLKIT" in toolchain.env:
            compiler = Path(output(("sh", "-c", _FIND_TOOLKIT, toolchain.compiler), env).strip())
            env["PORTFARM_TOOLKIT"] = str(compiler.parent.parent)
        version = installed.version_of(output((toolchain.compiler, "--version"), env))
        (entry / "facts.json").write_text(json.dumps([env, version]))

    def output(argv: tuple[str, ...], env: Mapping[str, str]) -> str:
        with cache.workspace() as scratch:
            if environment.run(Command(argv, scratch / "out", scratch / "err", env=env)).exit_code:
                raise UnavailableError(f"{toolchain.name} is broken: {read_excerpt(scratch / 'err').strip()}")
            return read_source(scratch / "out")

    key = digest(environment.info.digest or "", toolchain.compiler, json.dumps(dict(environment.env)))[:12]
    env, version = _facts(cache.ensure(f"toolchains/facts-{key}", ask, intact=lambda entry: bool(_facts(entry))))
    info = dataclasses.replace(environment.info, version=version)
    return dataclasses.replace(environment, info=info, env={**environment.env, **env})


def _facts(entry: Path) -> list[Any]:
    try:
        return list(json.loads((entry / "facts.json").read_bytes()))
    except (OSError, ValueError):
        return []
