"""What a prompt can be."""

from enum import StrEnum


class PromptKind(StrEnum):
    NONE = ""
    TASK = "task"  # It starts a new piece of work, which may be a bug to mend.
    FOLLOW_UP = "follow-up"
    COMPLAINT = "complaint"  # What the agent has done is wrong, or does not work.
    AGAIN = "again"  # What was reported before is still not right.
