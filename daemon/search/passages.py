"""What can be searched of an event: at most one passage of each kind."""

from collections.abc import Iterator
from enum import IntEnum

from context_graph.daemon.events.event import Call, Event, Outcome
from context_graph.daemon.events.kinds import CallKind, Occasion
from context_graph.daemon.shell.commits import commit_message

MAX_NAMES = 30


class PassageKind(IntEnum):
    """The values are part of a passage's key, which has room for eight."""

    PROMPT = 0
    PLAN = 1
    QUESTION = 2  # With the user's answer.
    COMMAND = 3
    FILE = 4
    FAILURE = 5
    COMMIT = 6
    ANSWER = 7


def passages_of(event: Event) -> Iterator[tuple[PassageKind, str]]:
    """A subagent's calls count. Its prompt and its report do not: they were not said by or to the user."""
    if event.call:
        yield from _of_call(event.call)
    elif event.agent_id:
        return
    elif event.name == Occasion.PROMPT and event.prompt:
        yield PassageKind.PROMPT, event.prompt
    elif event.name == Occasion.STOP and event.message:
        yield PassageKind.ANSWER, event.long_message or event.message


def _of_call(call: Call) -> Iterator[tuple[PassageKind, str]]:
    if call.outcome in (Outcome.REFUSED, Outcome.REJECTED) or call.kind is CallKind.OWN:
        return
    if call.note:
        yield PassageKind.PLAN if call.kind is CallKind.PLAN else PassageKind.QUESTION, call.note
    if call.failure:
        yield PassageKind.FAILURE, f"{call.command or call.summary}\n→ {call.failure.line}"
    elif message := commit_message(call.command):
        yield PassageKind.COMMIT, message
        before, _, after = call.command.partition(message if message in call.command else message[:20])
        yield PassageKind.COMMAND, f"{before}…{after if message in call.command else ''}"
    elif call.command:
        yield PassageKind.COMMAND, call.command
    elif call.reads and not call.rereads:
        yield PassageKind.FILE, f"Read {', '.join(call.reads)}"
    if call.writes:
        names = [] if call.command else call.input_terms.symbols[:MAX_NAMES]
        yield PassageKind.FILE, f"Changed {', '.join(call.writes)}" + (f" ({', '.join(names)})" if names else "")
