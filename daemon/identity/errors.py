"""What can go wrong with a stored identity. Each has its exit code."""

from enum import IntEnum


class CoreError(Exception):
    """The base of the errors below."""


class NotFound(CoreError):  # noqa: N818
    """Nothing is stored for that session, which is normal for a new one."""


class CorruptedIdentity(CoreError):  # noqa: N818
    """A stored identity cannot be read, or holds impossible values."""


class DatabaseCorruption(CoreError):  # noqa: N818
    """The store itself is damaged."""


class SerializationError(CoreError):
    """A value cannot be written, or a reply is not in the expected form."""


class CliExitCode(IntEnum):
    """As Claude Code reads a hook's."""

    SUCCESS = 0
    WARNING = 1  # The user sees the first line of stderr, and the session goes on.
    BLOCKING = 2  # Blocks a tool, a prompt or a stop. Only `restore-identity` may use it, where it blocks nothing.


def exit_code_for_error(error: BaseException) -> CliExitCode:
    if isinstance(error, CorruptedIdentity | DatabaseCorruption):
        return CliExitCode.BLOCKING
    return CliExitCode.SUCCESS if isinstance(error, NotFound) else CliExitCode.WARNING
