"""Which environments may share what one of them compiled."""

from portfarm.executors.base import Environment
from portfarm.executors.container import Container


def compiler_of(env: Environment) -> str:
    """The same whatever a toolchain's libraries. A project's image can claim any version, so it shares nothing."""
    info = env.info
    own = f" {info.digest}" if isinstance(env, Container) and env.foreign else ""
    return f"{info.name} {info.version} {info.digest is None}{own}"
