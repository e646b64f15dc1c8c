"""The round trip behind every hook that writes: spool stdin, ring, wait a bounded time, print the reply."""

import posix
import time

from context_graph.hooks.stdin import is_turned_away, read_call, read_stdin, string_field
from context_graph.shm import bell, layout, spool
from context_graph.shm.home import Home, setting
from context_graph.shm.reader import Reader, UnavailableError
from context_graph.shm.reply import Reply

MS = 1_000_000

# Milliseconds from start to giving up: well inside the client's timeouts, with room for the interpreter's start.
BUDGETS = {
    "restore-identity": 1900,
    "persist-identity": 2900,
    "check-identity": 450,
    "inject-context": 900,
    "observe": 450,
    "guard": 450,
    "status": 900,
    "warm-cache": 2900,
    "ping": 2900,
}
# These bring no event, so there is nothing to keep for a daemon that is away.
QUESTIONS = ("status", "warm-cache", "ping", "guard")
FIRST_PAUSE, LONGEST_PAUSE = 0.0001, 0.005


def relay(command: str, options: dict[str, str]) -> int:
    began, budget = time.monotonic_ns(), BUDGETS[command] * MS
    home = Home()
    payload = b"" if command in QUESTIONS else read_stdin(began + budget * 2 // 3, spool.MAX_PAYLOAD)
    if payload and (("--from" not in options and is_turned_away(home, payload)) or _is_off(home, options, payload)):
        return 0
    try:
        reply = _ask(home, command, options, payload, began + budget)
    except UnavailableError as reason:
        from context_graph.hooks.away import without_daemon

        reply = without_daemon(home, command, options, payload, reason)
    except spool.RefusedError as refusal:
        from context_graph.hooks.away import is_new_refusal

        if is_new_refusal(home, payload, refusal):
            raise
        return 0
    _deliver(home, reply)
    return reply.code if command == "restore-identity" else min(reply.code, 1)


def put_to_guard(home: Home, options: dict[str, str], payload: bytes | None) -> bool:
    """Whether nothing more is to be printed. On any fault the call runs, and is counted."""
    deadline = time.monotonic_ns() + BUDGETS["guard"] * MS
    try:
        if payload is None and is_turned_away(home, payload := read_call()):
            return True
        if not payload:
            raise UnavailableError("there is no call to judge")
        if _is_off(home, options, payload):
            return False
        reply = _ask(home, "guard", options, payload, deadline)
    except (UnavailableError, spool.RefusedError, OSError) as reason:
        from context_graph.hooks.away import lapse

        spool.count(home, home.unchecked)
        reply = Reply(lapse(home, payload or b"", reason).encode())
    _deliver(home, reply)
    return bool(reply.stdout)


def _is_off(home: Home, options: dict[str, str], payload: bytes) -> bool:
    if not posix.access(home.off, posix.F_OK):
        return False
    from context_graph.shm.switches import is_off

    project = "" if "--from" in options else setting(b"CLAUDE_PROJECT_DIR")
    named = string_field(payload, b"cwd")
    return is_off(home, project or (named if named and "\\" not in named else _cwd()))


def _deliver(home: Home, reply: Reply) -> None:
    spool.write_all(2, reply.stderr)
    spool.write_all(1, reply.stdout)
    if reply.receipt:
        try:
            bell.ring(home, spool.write(home, {"command": "receipt"}, reply.receipt))
        except OSError:  # A full disk. Failing now would make the client throw away what was printed.
            pass


def _ask(home: Home, command: str, options: dict[str, str], payload: bytes, deadline: int) -> Reply:
    fields = {name[2:]: value for name, value in options.items()} | {"command": command, "cwd": _cwd()}
    if "--from" in options:  # Claude Code's variables would be those of a session that has started this client.
        fields["client"] = str(posix.getppid())
    else:
        fields |= {
            "project": setting(b"CLAUDE_PROJECT_DIR"),
            "client": setting(b"CLAUDE_PID"),
            "session": setting(b"CLAUDE_CODE_SESSION_ID"),
            "attended": "1" if _is_attended() else "",
        }
    if command == "restore-identity" and (above := setting(b"CODEX_SESSION_ID")):
        fields["above"] = above
    reader = None
    try:
        try:
            reader = Reader(home)
            _require_daemon(reader, command)
        except UnavailableError:
            if command not in QUESTIONS:
                _send(home, fields, payload, attended=False)
            raise
        ticket = _send(home, fields | {"deadline": str(deadline)}, payload, attended=True)
        return _wait(reader, command, ticket, deadline)
    finally:
        if reader:
            reader.close()


def _send(home: Home, fields: dict[str, str], payload: bytes, attended: bool) -> str:
    try:
        ticket = spool.write(home, fields, payload, attended)
    except Exception as error:
        if fields["command"] != "guard":
            spool.count_drop(home)
        raise spool.RefusedError(f"this event was not recorded: {error}") from None
    bell.ring(home, ticket)
    return ticket


def _wait(reader: Reader, command: str, ticket: str, deadline: int) -> Reply:
    pause = FIRST_PAUSE
    while (answer := reader.find(layout.REPLIES, ticket)) is None:
        if time.monotonic_ns() >= deadline:
            raise UnavailableError("the daemon did not answer in time")
        if pause == LONGEST_PAUSE:
            _require_daemon(reader, command)
        time.sleep(pause)
        pause = min(pause * 1.04, LONGEST_PAUSE)
    return Reply.decode(answer)


def _require_daemon(reader: Reader, command: str) -> None:
    if not reader.flags() & (layout.TAKING | layout.GUARDING if command == "guard" else layout.TAKING):
        raise UnavailableError("the daemon is not taking events")


def _is_attended() -> bool:
    """Whether a person is known to be there. An older client says only how it was started."""
    attended = setting(b"CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "1" if attended else setting(b"CLAUDE_CODE_ENTRYPOINT") == "cli"


def _cwd() -> str:
    try:
        return posix.getcwd()
    except OSError:  # The agent has removed the folder that it stands in.
        return ""
