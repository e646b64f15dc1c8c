"""Short stretches of a session that many tests need."""

from support import payloads as p
from support.work import INVOICES

NUDGE = "[context-graph] Seen"
AGAIN = "[context-graph] Still seen"
BUILD_ERROR = "ld: cannot find -lzebra: No such file or directory"


def opening(subject=INVOICES, calls=4, **fields):
    return [p.session_start(**fields), p.prompt(subject.request, **fields), *subject.calls(calls, **fields)]


def stuck(times, **fields):
    return [p.failed_bash("make build", BUILD_ERROR, **fields) for _ in range(times)]


def unstuck(calls=8, **fields):
    fix = [p.edit("Makefile", "-lzebra", "-lz", **fields), p.bash("make build", "built", **fields)]
    return [*fix, *INVOICES.calls(4 + calls, **fields)[4:]]


def nudges(texts):
    return [text for text in texts if text.startswith((NUDGE, AGAIN))]


def turn(request, path):
    """A request, and the work that answers it in one file."""
    return [p.prompt(request), p.read(path), p.edit(path, "a", "b"), p.stop(last_assistant_message="Done.")]
