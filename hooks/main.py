"""`context-graph-cli`: finds the command, and makes sure that no fault of ours reaches the session as exit 2."""

import posix
import sys

from context_graph.shm import VERSION, layout
from context_graph.shm.home import Home, setting
from context_graph.shm.reader import look

# Command, to the options it takes and whether each has a value.
OPTIONS: dict[str, dict[str, bool]] = {
    "session restore-identity": {"--plain": False},
    "session persist-identity": {},
    "session observe": {},
    "consciousness brief": {"--guard": False, "--always": True},
    "consciousness check-identity": {"--auto-dream": False},
    "consciousness inject-context": {"--format": True, "--on-change": False, "--plain": False},
    "consciousness status": {},
    "consciousness status-line": {"--with": True},
    "internal warm-cache": {},
    "internal ping": {},
}

USAGE = """\
Usage: context-graph-cli GROUP COMMAND [OPTIONS]

The commands that Claude Code runs as hooks, with the event on stdin. `cgctl install` sets them up.

  session restore-identity       SessionStart: print the summary and the brief
      --plain                    the brief alone
  session persist-identity       SessionEnd: store the session
  session observe                Stop, PreCompact, SubagentStart, SubagentStop
  consciousness brief            PreToolUse: print the brief line, from shared memory
      --guard                    and stop a call that breaks a rule
      --always TOOL              ask the daemon about this tool even where there is no rule
  consciousness check-identity   After a tool call: score it, and print a nudge if it earned one
      --auto-dream               dream when IC falls under 0.5
  consciousness inject-context   UserPromptSubmit: print the state
      --format F                 compact, standard or verbose
      --on-change                only when it has changed
      --plain                    never: only nudges
  consciousness status           Print the state of this session, or of the project's latest
  consciousness status-line      Print the brief line for the status line
      --with COMMAND             after the output of your own status line command
  internal warm-cache            Have the daemon publish every session again
  internal ping                  Make a round trip through spool, queue, daemon and segment

Each also takes --from CLIENT, where the client is not Claude Code.
"""


def main() -> None:
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except (Exception, KeyboardInterrupt) as error:
        try:
            posix.write(2, f"context-graph: {str(error) or type(error).__name__}\n".encode("utf-8", "replace"))
        except OSError:
            pass
        return 1


def brief() -> int:
    """The hot path: no stdin, no spool, no store, and no module beyond the reader."""
    return _print_brief(*look(Home(), setting(b"CLAUDE_CODE_SESSION_ID"))[:2])


def _guard(options: dict[str, str]) -> int:
    """Only where the session has a rule to check does the call go to the daemon."""
    home, payload, other_client, always = Home(), None, "--from" in options, False
    session = "" if other_client else setting(b"CLAUDE_CODE_SESSION_ID")
    # A client that was started from a session's shell has that session's variables, but is another process.
    if not session or setting(b"CLAUDE_PID") not in ("", str(posix.getppid())):
        from context_graph.hooks.stdin import is_turned_away, read_call, string_field

        payload = read_call()
        if not other_client and is_turned_away(home, payload):
            return 0
        session = string_field(payload, b"session_id") or session
        always = string_field(payload, b"tool_name") == options.get("--always")
    line, flags, note = look(home, session)
    if always or not note.startswith(layout.FREE):
        from context_graph.hooks.relay import put_to_guard

        if put_to_guard(home, options, payload):
            return 0
    return 0 if other_client else _print_brief(line, flags)


def _print_brief(line: str, flags: int) -> int:
    if flags & layout.BRIEF_TO_MODEL and not posix.isatty(1):
        line = f'{{"hookSpecificOutput":{{"hookEventName":"PreToolUse","additionalContext":"{line}"}}}}'
    try:
        posix.write(1, f"{line}\n".encode())
    except OSError:
        pass
    return 0


def _dispatch(arguments: list[str]) -> int:
    command = " ".join(arguments[:2])
    if command == "consciousness brief" and len(arguments) == 2:
        return brief()
    if not arguments or arguments[-1] in ("-h", "--help", "--version"):
        posix.write(1, (f"context-graph-cli {VERSION}\n" if "--version" in arguments else USAGE).encode())
        return 0
    if command not in OPTIONS:
        raise ValueError(f"unknown command {command!r}; see context-graph-cli --help")
    options = _parse(arguments[2:], OPTIONS[command] | {"--from": True})
    if command == "consciousness brief":
        return _guard(options) if "--guard" in options else brief()
    if command == "consciousness status-line":
        from context_graph.hooks.status_line import status_line

        return status_line(options.get("--with", ""))
    from context_graph.hooks.relay import relay

    return relay(arguments[1], options)


def _parse(words: list[str], known: dict[str, bool]) -> dict[str, str]:
    options = {}
    rest = iter(words)
    for word in rest:
        name, _, value = word.partition("=")
        if name in known:
            options[name] = (value or next(rest, "")) if known[name] else "1"
        else:
            # Settings written by a later release may carry one, and the event must still count.
            posix.write(2, f"context-graph: ignored the unknown option {word!r}\n".encode("utf-8", "replace"))
    if options.get("--format", "standard") not in ("compact", "standard", "verbose"):
        raise ValueError(f"--format is compact, standard or verbose, not {options['--format']!r}")
    return options
