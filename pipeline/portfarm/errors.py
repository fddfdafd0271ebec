"""Errors that Portfarm explains to its user. Each carries the exit code it ends the program with."""

import errno


class PortfarmError(Exception):
    """The message is shown as it is, with no traceback, so it must name the cause."""

    exit_code = 3


class UsageError(PortfarmError):
    """Bad arguments, a bad manifest, or a stored file that cannot be read."""

    exit_code = 2


class FarmError(PortfarmError):
    """The farm's fault rather than the project's: an `error` result."""


class UnavailableError(FarmError):
    """This machine cannot serve a lane, executor or toolchain. The message says why, and what would mend it."""


class ProjectError(PortfarmError):
    """The project's fault, such as a patch that does not apply: a `failed` result."""

    exit_code = 1


class BlockedError(ProjectError):
    """The port needs hand work before anything can be built: a `blocked` result."""


def not_written(what: str, error: OSError) -> PortfarmError:
    """A full or failing disk is the farm's fault. Otherwise the user named a place that will not do."""
    kind = FarmError if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO) else UsageError
    return kind(f"{what}: {error.strerror or error}")
