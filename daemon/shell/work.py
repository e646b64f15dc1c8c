"""The kinds of work that a shell command does."""

from enum import StrEnum


class Work(StrEnum):
    LOOK = "look"  # It shows files or state.
    CHORE = "chore"  # It makes folders, stages files, ends processes.
    EDIT = "edit"  # It writes, moves or removes the files that it names.
    INSTALL = "install"
    FORMAT = "format"
    TEST = "test"
    LINT = "lint"  # Type checkers too, and a formatter that only checks.
    BUILD = "build"
    COMMIT = "commit"
    PUSH = "push"
    REVISE = "revise"  # Version control changes the working files: a checkout, a merge, a stash.
    DESTROY = "destroy"  # It throws away a tree of files, uncommitted work or history.
    RUN = "run"  # Any other program.
    UNKNOWN = "unknown"  # The text does not say which program runs.


CHECKS = frozenset({Work.TEST, Work.LINT, Work.BUILD})
