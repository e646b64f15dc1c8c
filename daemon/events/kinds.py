"""The kinds of event and of call. Everything above the clients speaks in these."""

from enum import StrEnum


class Occasion(StrEnum):
    """What an event reports. The values are stored, and shown in JSON, for every client alike."""

    START = "SessionStart"
    PROMPT = "UserPromptSubmit"
    PROPOSAL = "PreToolUse"
    CALL = "PostToolUse"
    FAILED_CALL = "PostToolUseFailure"
    BATCH = "PostToolBatch"  # The end of the calls that the model made in one message.
    SUBAGENT_START = "SubagentStart"
    SUBAGENT_STOP = "SubagentStop"
    COMPACTION = "PreCompact"
    STOP = "Stop"  # The end of a turn.
    HALT = "StopFailure"  # The turn ended on an error of the model's provider, or on a limit.
    INTERRUPT = "Interrupt"
    END = "SessionEnd"


AFTER_CALLS = frozenset({Occasion.CALL, Occasion.FAILED_CALL, Occasion.BATCH})


class CallKind(StrEnum):
    SHELL = "shell"
    EDIT = "edit"
    LOOKUP = "lookup"  # It reads or searches.
    FETCH = "fetch"  # It gets a page from the web.
    DELEGATE = "delegate"  # It may change files that it does not name, as a subagent does.
    QUESTION = "question"  # It asks the user, and its result is their answer.
    PLAN = "plan"  # It puts a plan to the user, and succeeds if they approve.
    EXTENSION = "extension"  # A tool of an MCP server.
    OWN = "own"  # A tool of our own MCP server.
    OTHER = "other"
