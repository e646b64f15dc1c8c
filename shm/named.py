"""Shared memory and queues, by name. posix-ipc has no wheel for Python 3.14, so it may be missing.

Python's own module then reaches the same segments, and there is no queue.
"""

import posix

__all__ = ["open_segment", "posix_ipc", "remove_queue", "remove_segment"]

try:
    import posix_ipc
except ImportError:
    posix_ipc = None


def open_segment(name: str, flags: int) -> int:
    """A descriptor, as from `open` with these flags and mode 0600. Any failure is an OSError."""
    if not posix_ipc:
        import _posixshmem

        return int(_posixshmem.shm_open(name, flags, 0o600))
    creation = flags & (posix.O_CREAT | posix.O_EXCL)
    try:
        return int(posix_ipc.SharedMemory(name, creation, mode=0o600, read_only=not flags & posix.O_RDWR).fd)
    except posix_ipc.PermissionsError as error:
        raise PermissionError(f"{name}: {error}") from None
    except posix_ipc.ExistentialError as error:
        raise (FileExistsError if flags & posix.O_EXCL else FileNotFoundError)(f"{name}: {error}") from None


def remove_segment(name: str) -> None:
    """If there is one, and it is ours to remove."""
    import _posixshmem

    try:
        _posixshmem.shm_unlink(name)
    except OSError:
        pass


def remove_queue(name: str) -> None:
    """Also without posix-ipc: a hook that has it would post to a queue that a killed daemon left, and wake nobody."""
    if posix_ipc:
        try:
            posix_ipc.unlink_message_queue(name)
        except (posix_ipc.Error, OSError, AttributeError):  # macOS has no such function.
            pass
        return
    try:
        import ctypes

        ctypes.CDLL("librt.so.1").mq_unlink(name.encode())
    except (ImportError, OSError, AttributeError):
        pass
