"""Exit codes, as Claude Code reads them."""


class CliExitCode:
    """Plain integers, since importing `enum` would double a hook's time."""

    SUCCESS = 0
    WARNING = 1  # The user sees the first line of stderr, and the session goes on.
    BLOCKING = 2  # Blocks a tool, a prompt or a stop. Only `restore-identity` may use it, where it blocks nothing.


BY_ERROR = {
    "CorruptedIdentity": CliExitCode.BLOCKING,
    "DatabaseCorruption": CliExitCode.BLOCKING,
    "NotFound": CliExitCode.SUCCESS,  # A first session.
}


def exit_code_for_error(error: BaseException) -> int:
    """Goes by class name, because hooks do not import the daemon's packages."""
    names = (kind.__name__ for kind in type(error).__mro__)
    return next((BY_ERROR[name] for name in names if name in BY_ERROR), CliExitCode.WARNING)
