"""Keeping glibc's allocator from holding on to what a compaction or a large payload once needed."""

import ctypes

_ARENA_MAX, _MMAP_THRESHOLD = -8, -3  # The numbers of mallopt's parameters.
_MAPPED_FROM = 1 << 20  # glibc would raise this with each large block, and then never give such blocks back.
_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "malloc_trim")


def configure() -> None:
    """Call before any thread starts. LevelDB's thread then shares the one heap."""
    if _IS_GLIBC:
        _LIBC.mallopt(_ARENA_MAX, 1)
        _LIBC.mallopt(_MMAP_THRESHOLD, _MAPPED_FROM)


def give_back() -> None:
    if _IS_GLIBC:
        _LIBC.malloc_trim(0)
