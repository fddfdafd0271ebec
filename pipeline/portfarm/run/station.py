"""A bundle, checked against the machine that is to run it."""

import functools
import platform
import re
from dataclasses import dataclass, replace
from pathlib import Path

from portfarm import cache, log
from portfarm.build.bundle import TREE, Bundle
from portfarm.build.compile import TREE_INSIDE
from portfarm.errors import FarmError, UnavailableError
from portfarm.executors.base import Command, DeviceAccess, Environment, Limits, Mount, with_variables
from portfarm.files import read_excerpt
from portfarm.lanes import LANES, Emulation, Emulator, Hardware, Lane
from portfarm.load.data import found_here
from portfarm.model.machine import Card
from portfarm.model.project import Case, LaneOptions
from portfarm.toolchains import open_environment


@dataclass(frozen=True)
class Station:
    folder: Path
    bundle: Bundle
    executor: str
    cards: tuple[Card, ...] = ()
    """Those that were well when the run began."""

    @property
    def lane(self) -> Lane:
        return LANES[self.bundle.port.lane]

    @functools.cached_property
    def cases(self) -> dict[str, Case]:
        return {case.name: case for case in self.bundle.cases}

    @property
    def env(self) -> Environment:
        """Where its commands run."""
        runs_on, own = self.lane.runs_on, self.bundle.options
        if isinstance(runs_on, Hardware):
            return _environment(self.bundle, self.executor)
        if runs_on.runs_in and own.image:
            raise UnavailableError(f"{self.lane.name} runs programs in {runs_on.runs_in}, not in a project's `image`")

        def with_packages(*more: str) -> Environment:
            if runs_on.runs_in:
                return _opened(runs_on.runs_in, self.executor, (), (*own.packages, *more), None, on_card=False)
            return _environment(self.bundle, self.executor, more)

        # Nothing is installed on the host. There the emulator names a package if it misses one.
        plain = with_packages()
        return with_packages(*runs_on.packages(self.bundle.extras)) if plain.info.digest else plain

    @property
    def emulator(self) -> Emulator | None:
        runs_on = self.lane.runs_on
        if not isinstance(runs_on, Emulation):
            return None
        return runs_on.prepare(self.env, _environment(self.bundle, self.executor) if runs_on.runs_in else None)

    def library_path(self, tree: str) -> tuple[str, ...]:
        """The folders of the bundle's own shared libraries, where commands see its tree at `tree`."""
        return tuple(dict.fromkeys(str(Path(tree, library).parent) for library in self.bundle.libraries))


@functools.cache
def well_cards(hardware: Hardware) -> tuple[Card, ...]:
    """Raises UnavailableError where there is no card, and FarmError where every one is sick."""
    health = {card: hardware.driver.health(card) for card in hardware.driver.discover()}
    complaints = [f"card {card.index} ({card.name}) is sick: {why}" for card, why in health.items() if why]
    if len(complaints) == len(health):
        raise FarmError("; ".join(complaints))
    for complaint in complaints:
        log.warn(f"{complaint}; it is left out")
    return tuple(card for card, why in health.items() if not why)


def set_up(folder: Path, bundle: Bundle, executor: str) -> Station:
    """Raises FarmError if the bundle cannot run here."""
    runs_on = LANES[bundle.port.lane].runs_on
    cards = well_cards(runs_on) if isinstance(runs_on, Hardware) else ()
    if bundle.machine != platform.machine():
        raise FarmError(f"the bundle was built for {bundle.machine}, and this machine is {platform.machine()}")
    env = _environment(bundle, executor)
    built, here = bundle.port.toolchain, env.info
    # The host's own compiler has no part in running a bundle. There, its libraries decide.
    if built and here.digest and built.version != here.version:
        raise FarmError(f"the bundle was built with {built.version}, and {here.name} here has {here.version}")
    # Where two toolchains serve, each may need an executor of its own.
    shared = isinstance(runs_on, Hardware) or not runs_on.runs_in
    station = Station(folder, with_data(folder, bundle), here.executor if shared else executor, cards)
    _check_libraries(station, runs_on.driver.access(cards[:1]) if isinstance(runs_on, Hardware) else DeviceAccess())
    return station


def with_data(folder: Path, bundle: Bundle) -> Bundle:
    """`bundle`, with its data as this machine has it."""
    return replace(bundle, data=found_here(bundle.data, folder))


def _environment(bundle: Bundle, executor: str, packages: tuple[str, ...] = ()) -> Environment:
    toolchain = bundle.port.toolchain.name if bundle.port.toolchain else LANES[bundle.port.lane].toolchains[0]
    own, on_card = bundle.options, not LANES[bundle.port.lane].emulated
    return _opened(toolchain, executor, bundle.extras, (*own.packages, *packages), own.image, on_card=on_card)


@functools.cache
def _opened(
    toolchain: str,
    executor: str,
    extras: tuple[str, ...],
    packages: tuple[str, ...],
    image: str | None,
    *,
    on_card: bool,
) -> Environment:
    own = LaneOptions(packages=packages, image=image)
    return open_environment(toolchain, executor, libraries=extras, own=own, run_only=on_card, on_card=on_card)


def _check_libraries(station: Station, devices: DeviceAccess) -> None:
    tree = Mount(station.folder / TREE, TREE_INSIDE)
    inside = station.env.locate(tree)
    binaries = [f"./{path}" for path in station.bundle.executables]
    emulator = station.emulator
    if not binaries:
        return
    stand_ins = (emulator.run_env(station.env, threads=1)["LD_LIBRARY_PATH"],) if emulator else ()
    folders = (*stand_ins, *station.library_path(inside))
    with cache.workspace() as scratch:
        command = Command(
            ("ldd", *binaries),
            stdout=scratch / "ldd",
            cwd=inside,
            prepend={"LD_LIBRARY_PATH": folders} if folders else {},
            mounts=(tree, emulator.mount) if emulator else (tree,),
            limits=Limits(seconds=600),
            devices=devices,
        )
        station.env.run(with_variables(command, station.bundle.options.env))
        listing = read_excerpt(scratch / "ldd", 1 << 26)
    if missing := sorted(set(re.findall(r"(\S+?)'? (?:=> )?not found", listing.replace("`", " ")))):
        raise FarmError(
            f"the bundle needs {', '.join(missing)}, which the {station.env.info.executor} executor lacks here"
        )
