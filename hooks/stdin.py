"""Reading a hook's stdin within a deadline and a size, whatever the other end does."""

import posix
import time

CHUNK = 1 << 16


def read_stdin(deadline_ns: int, limit: int) -> bytes:
    """What arrived by the deadline. More than `limit` bytes means that there was too much."""
    chunks, size = [], 0
    try:
        if posix.isatty(0):
            return b""
        posix.set_blocking(0, False)
        try:
            while size <= limit:
                try:
                    chunk = posix.read(0, CHUNK)
                except BlockingIOError:
                    if _becomes_readable(deadline_ns):
                        continue
                    break
                if not chunk:
                    break
                chunks.append(chunk)
                size += len(chunk)
        finally:
            posix.set_blocking(0, True)
    except OSError:  # There is no stdin.
        pass
    return b"".join(chunks)


def string_field(payload: bytes, name: bytes) -> str:
    """The first string under this name in a JSON text. Good for ids and keywords, which have no escapes."""
    before, _, rest = payload.partition(b'"' + name + b'"')[2].partition(b'"')
    return rest.partition(b'"')[0].decode("utf-8", "replace") if before.strip() == b":" else ""


def _becomes_readable(deadline_ns: int) -> bool:
    import select

    left = (deadline_ns - time.monotonic_ns()) / 1e9
    return left > 0 and bool(select.select([0], [], [], left)[0])
