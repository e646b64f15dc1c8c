"""The status line: the user's own, if there is one, the brief line, and what matters now."""

import posix
import time

from context_graph.hooks.stdin import read_stdin, string_field
from context_graph.shm.home import Home, setting
from context_graph.shm.reader import look

STDIN_PATIENCE_NS = 200_000_000
# The least that any pipe holds, so handing the payload on cannot block. The client sends about 2 KB.
PIPE_CAPACITY = 16384


def status_line(own_command: str) -> int:
    payload = read_stdin(time.monotonic_ns() + STDIN_PATIENCE_NS, PIPE_CAPACITY)
    own = _output_of(own_command, payload[:PIPE_CAPACITY]).rstrip(b"\n") if own_command else b""
    line, _, note = look(Home(), string_field(payload, b"session_id") or setting(b"CLAUDE_CODE_SESSION_ID"))
    posix.write(1, b" ".join(filter(None, (own, line.encode(), note[1:]))) + b"\n")
    return 0


def _output_of(command: str, payload: bytes) -> bytes:
    (stdin, feed), (output, stdout) = posix.pipe(), posix.pipe()
    posix.write(feed, payload)
    posix.close(feed)
    actions = [(posix.POSIX_SPAWN_DUP2, stdin, 0), (posix.POSIX_SPAWN_DUP2, stdout, 1)]
    sigpipe = 13  # Python ignores it, and a shell pipeline expects the default.
    child = posix.posix_spawn(
        "/bin/sh", ["sh", "-c", command], posix.environ, file_actions=actions, setsigdef=[sigpipe]
    )
    posix.close(stdin)
    posix.close(stdout)
    with open(output, "rb") as pipe:
        text = pipe.read()
    posix.waitpid(child, 0)
    return text
