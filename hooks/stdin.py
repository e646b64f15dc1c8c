"""Reading a hook's stdin within a deadline and a size, whatever the other end does."""

import posix
import time

from context_graph.shm.home import Home, setting

CHUNK, _HEAD = 1 << 16, 4096
_CALL_PATIENCE_NS, _LARGEST_CALL = 200_000_000, 4 << 20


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


def read_call() -> bytes:
    """A call that the client proposes. Empty if it is too large to be judged in time."""
    payload = read_stdin(time.monotonic_ns() + _CALL_PATIENCE_NS, _LARGEST_CALL)
    return payload if len(payload) <= _LARGEST_CALL else b""


def string_field(payload: bytes, name: bytes) -> str:
    """The first string under this name in a JSON text. Good for ids and keywords, which have no escapes."""
    before, _, rest = payload.partition(b'"' + name + b'"')[2].partition(b'"')
    return rest.partition(b'"')[0].decode("utf-8", "replace") if before.strip() == b":" else ""


def _becomes_readable(deadline_ns: int) -> bool:
    import select

    left = (deadline_ns - time.monotonic_ns()) / 1e9
    return left > 0 and bool(select.select([0], [], [], left)[0])


def is_turned_away(home: Home, payload: bytes) -> bool:
    """Whether it is from a client that we do not know. Claude Code's own are told at a glance, whatever they gain."""
    head, session = payload[:_HEAD], setting(b"CLAUDE_CODE_SESSION_ID")
    is_own = session and string_field(head, b"session_id") == session and b'"transcript_path"' in head
    if is_own and string_field(head, b"hook_event_name")[:1].isupper() and b'"cwd"' in head:
        return False
    from context_graph.hooks.strangers import turned_away

    return turned_away(home, payload)
