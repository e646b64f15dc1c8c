"""What the daemon answers to a search of past sessions, and to a request for the turns around a result."""

from msgspec import Struct

MAX_QUERY = 1000  # Characters.
RESULTS, MAX_RESULTS = 8, 50
MAX_AROUND = 5  # Turns on each side.


class Excerpt(Struct):
    kind: str  # prompt, answer, plan, question, commit, command, failure or file.
    at: float
    text: str
    ref: str  # Its session and step, by which the turns around it are asked for.


class Result(Excerpt):
    """A session's best match."""

    session_id: str
    client: str  # Empty for Claude Code.
    also: list[Excerpt] = []


class Found(Struct):
    results: list[Result] = []
    missing_words: list[str] = []  # Of a query that has results, those that no session holds.
    incomplete: str = ""  # Why some sessions were not searched.


class Turn(Struct):
    """From one prompt of the user's to the next."""

    passages: list[Excerpt]
    left_out: int  # Passages for which there was no room.


class Turns(Struct):
    session_id: str
    client: str
    turns: list[Turn]
    earlier: str  # The ref of the turn before these, if there is one.
    later: str
