"""Telling a full disk from other faults."""

import errno
import os

NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def is_lack_of_space(fault: object) -> bool:
    """LevelDB passes on the system's words for an error, and not its number."""
    return any(words in str(fault) for words in NO_ROOM)
