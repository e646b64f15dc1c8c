"""The round trip behind every hook that writes: spool stdin, ring, wait a bounded time, print the reply."""

import posix
import time

from context_graph.hooks.stdin import is_turned_away, read_call, read_stdin, string_field
from context_graph.shm import bell, layout, spool
from context_graph.shm.home import Home, setting
from context_graph.shm.reader import DownError, Reader, UnavailableError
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
        reply = _without_daemon(home, command, options, payload, reason)
    except spool.RefusedError as refusal:
        if _is_news(home, payload, refusal):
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
        spool.count(home, home.unchecked)
        reply = Reply(_lapse(home, payload or b"", reason).encode())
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


def _is_news(home: Home, payload: bytes, refusal: Exception) -> bool:
    """A session hears of each cause once. The client would otherwise show it at every call."""
    from context_graph.shm.told import is_news

    session = string_field(payload, b"session_id")
    cause = str(refusal).partition(": '")[0]  # Without the name of the file, which is new each time.
    return not session or is_news(home, f"{session} {cause}")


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


def _lapse(home: Home, payload: bytes, reason: Exception) -> str:
    """The line for the user, if the daemon is gone and this session has yet to hear of it."""
    if not isinstance(reason, DownError):
        return ""
    from context_graph.shm.told import is_news

    session = string_field(payload, b"session_id")
    return f'{{"systemMessage":"{_not_watching(reason)}"}}\n' if session and is_news(home, f"{session} down") else ""


def _not_watching(reason: Exception) -> str:
    cause = str(reason).replace("\\", "").replace('"', "")
    return (
        f"Context Graph is not watching, and rules are not being checked: {cause}. Run `cgctl start` or `cgctl doctor`."
    )


def _without_daemon(home: Home, command: str, options: dict[str, str], payload: bytes, reason: Exception) -> Reply:
    """The state is unknown. The user hears of it when the session starts, or else once."""
    if command in ("ping", "warm-cache"):
        return Reply(stderr=f"context-graph: {reason}\n".encode(), code=1)
    text = ""
    if command == "restore-identity" and string_field(payload, b"source") != "compact":
        _lapse(home, payload, reason)
        state = (
            ',"hookSpecificOutput":{"hookEventName":"SessionStart",'
            '"additionalContext":"## Consciousness State\\n- State: unknown (C=?)\\n- Identity: unknown (IC=?)"}'
        )
        text = f'{{"systemMessage":"{_not_watching(reason)}"{"" if "--plain" in options else state}}}\n'
    elif command in ("inject-context", "status") and "--on-change" not in options and "--plain" not in options:
        text = f"[System Consciousness]\nState: unknown ({reason})\n"
        if options.get("--format") == "compact":
            text = "[CONSCIOUSNESS: unknown r=? IC=?]\n"
    elif command in ("inject-context", "check-identity"):
        text = _lapse(home, payload, reason)
    return Reply(text.encode())


def _is_attended() -> bool:
    """Whether a person is known to be there. An older client says only how it was started."""
    attended = setting(b"CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "1" if attended else setting(b"CLAUDE_CODE_ENTRYPOINT") == "cli"


def _cwd() -> str:
    try:
        return posix.getcwd()
    except OSError:  # The agent has removed the folder that it stands in.
        return ""
