"""Compilers, ready to use under an executor, and fetched into the user's cache when first needed."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass

from portfarm import log, trust
from portfarm.errors import FarmError, UnavailableError, UsageError
from portfarm.executors.base import Environment
from portfarm.executors.session import NO_SPACE
from portfarm.model.machine import ToolchainInfo
from portfarm.model.project import LaneOptions
from portfarm.toolchains import provision
from portfarm.toolchains.catalog import LIBRARIES, TOOLCHAINS
from portfarm.toolchains.definition import Toolchain
from portfarm.toolchains.provision import Plan, Request

__all__ = [
    "COMPILERS",
    "EXECUTORS",
    "LIBRARIES",
    "NAMES",
    "Opening",
    "first_choice",
    "missing_libraries",
    "noting_openings",
    "open_environment",
    "prospects",
    "survey",
]

_PLANNERS: dict[str, Callable[[Request], Plan]] = {
    "docker": provision.plan_docker,
    "sandbox": provision.plan_sandbox,
    "host": provision.plan_host,
}

NAMES = tuple(TOOLCHAINS)
COMPILERS = tuple(dict.fromkeys(each.compiler for each in TOOLCHAINS.values()))
EXECUTORS = tuple(_PLANNERS)


@dataclass(frozen=True)
class Opening:
    """The arguments of one call of `open_environment`."""

    toolchain: str
    executor: str
    libraries: tuple[str, ...]
    own: LaneOptions
    run_only: bool
    on_card: bool

    def open(self) -> Environment:
        noted = _NOTED.get([])
        noted.append((self, None))
        own = self.own
        request = Request(_lookup(self.toolchain), self.libraries, self.run_only, self.on_card, own.packages, own.image)
        env = _open(request, self.executor)
        noted[-1] = self, env.info
        return env


_NOTED: ContextVar[list[tuple[Opening, ToolchainInfo | None]]] = ContextVar("noted")


@contextlib.contextmanager
def noting_openings() -> Iterator[list[tuple[Opening, ToolchainInfo | None]]]:
    """Each toolchain that this thread asks for meanwhile, with what it got. The cache keys work by them."""
    token = _NOTED.set([])
    try:
        yield _NOTED.get()
    finally:
        _NOTED.reset(token)


def open_environment(
    toolchain: str,
    executor: str = "auto",
    *,
    libraries: Sequence[str] = (),
    own: LaneOptions | None = None,
    run_only: bool = False,
    on_card: bool = False,
) -> Environment:
    """`toolchain` under `executor`, provisioned if need be. Raises UnavailableError, which says what would mend it.

    `libraries` come with enough to compile and link, and with all that they load only `on_card`.
    `own` has a project's packages and image.
    With `run_only` the host needs no compiler, and `auto` fetches no toolchain.
    """
    return Opening(toolchain, executor, tuple(libraries), own or LaneOptions(), run_only, on_card).open()


def _open(request: Request, executor: str) -> Environment:
    executor = _named(executor)
    reasons: dict[str, str] = {}
    if request.image:
        trust.check_address(request.image)
    if request.image and executor == "auto":
        executor = "docker"
        reasons["host"] = f"where Portfarm itself runs in {request.image}, pass --executor host"
    failure = None
    plans = _plans(request, EXECUTORS if executor == "auto" else (executor,), reasons)
    for name, plan in _in_turn(plans, request, executor):
        if failure:
            log.warn(f"trying the {name} executor{', which isolates nothing,' * (name == 'host')} as {failure}")
        elif name == "host":
            _warn_of_host()
        try:
            return plan.open()
        except UnavailableError as error:
            if NO_SPACE.lower() in str(error).lower():  # As a skip it would leave the run green.
                raise FarmError(str(error)) from error
            failure = reasons[name] = str(error)
    lines = [f"  {name}: {reason}" for name, reason in reasons.items()]
    raise UnavailableError("\n".join([f"the toolchain {request.toolchain.name} is not available:", *lines]))


@dataclass(frozen=True)
class Prospects:
    problems: dict[str, str | None]
    """By executor: None if it serves the toolchain here or could be made to, or else why not."""
    first: str | None
    """The executor that a run would try first."""


def prospects(toolchain: str) -> Prospects:
    """What `open_environment` would find. Fetches nothing."""
    request = Request(_lookup(toolchain))
    reasons: dict[str, str] = {}
    plans = list(_plans(request, EXECUTORS, reasons))
    first = next((name for name, _ in _in_turn(plans, request, _named("auto"))), None)
    return Prospects({name: reasons.get(name) for name in EXECUTORS}, first)


def survey(toolchain: str) -> dict[str, str | None]:
    return prospects(toolchain).problems


def first_choice(toolchain: str) -> str | None:
    return prospects(toolchain).first


def missing_libraries(toolchain: str, libraries: Sequence[str]) -> tuple[str, ...]:
    """Those of `libraries` that Portfarm cannot supply with `toolchain`."""
    known = _lookup(toolchain)
    return tuple(name for name in libraries if name not in known.libraries and name not in known.built_in)


def _lookup(name: str) -> Toolchain:
    if name not in TOOLCHAINS:
        raise UsageError(f"there is no toolchain {name!r}; choose from {', '.join(NAMES)}")
    return TOOLCHAINS[name]


def _named(executor: str) -> str:
    if executor == "auto":
        executor = os.environ.get("PORTFARM_EXECUTOR") or "auto"
    if executor not in ("auto", *EXECUTORS):
        raise UsageError(f"there is no executor {executor!r}; choose from auto, {', '.join(EXECUTORS)}")
    return executor


@functools.cache
def _warn_of_host() -> None:
    log.warn("the host executor isolates nothing: a project's commands can do whatever you can")


def _plans(request: Request, executors: Sequence[str], reasons: dict[str, str]) -> Iterator[tuple[str, Plan]]:
    for name in executors:
        try:
            yield name, _PLANNERS[name](request)
        except UnavailableError as error:
            reasons[name] = str(error)


def _in_turn(plans: Iterable[tuple[str, Plan]], request: Request, executor: str) -> Iterator[tuple[str, Plan]]:
    """Those that `executor` tries."""
    for name, plan in plans:
        if name == executor or (executor == "auto" and (name == "host" or _worthwhile(plan, request))):
            yield name, plan


def _worthwhile(plan: Plan, request: Request) -> bool:
    """A machine that has the compiler is most often a job's own container, where no package would bring isolation."""
    if trust.withheld():
        return True
    if request.run_only:
        return plan.cached and not plan.installs
    if plan.installs:
        with contextlib.suppress(UnavailableError):
            return provision.plan_host(request).installs
    return True
