"""What a toolchain is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from portfarm.toolchains.layers import Layer

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class VendorImage:
    """A folder of images/ whose Dockerfile builds on a vendor's image."""

    folder: str
    bases: Mapping[str, str]
    """The images that it starts from, by build argument."""
    packages: Mapping[str, str] = field(default_factory=dict)
    """By library, the package to add for those that the vendor's image lacks."""
    last_resort: bool = False
    """It holds the same as the toolchain's layers, and is for machines that cannot make those."""


@dataclass(frozen=True)
class Library:
    for_building: Layer
    for_running: Layer


@dataclass(frozen=True)
class Installation:
    """A toolchain that this machine has of its own."""

    env: Mapping[str, str]
    version: str


@dataclass(frozen=True)
class Toolchain:
    name: str
    compiler: str
    find: Callable[[], Installation]
    """Look for it on this machine. Raises UnavailableError."""
    env: Mapping[str, str]
    """Inside its image or root file system."""
    layers: Sequence[Layer] = ()
    """Its root file system, if it can have one with no container registry."""
    suite: str = ""
    """The release of Debian that the first of `layers` holds."""
    image: VendorImage | None = None
    libraries: Mapping[str, Library] = field(default_factory=dict)
    """Extras for `layers`."""
    built_in: Sequence[str] = ()
    """The libraries that it has without asking."""
    headers: Mapping[str, Layer] = field(default_factory=dict)
    """Headers that go with it under every executor, by the variable that names their folder."""
    setup: str | None = None
    """A shell script of the image that sets more variables."""
