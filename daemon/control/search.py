"""What the daemon answers to a search of past sessions, and to a request for the turns around a result."""

from typing import Annotated

from msgspec import Struct

from context_graph.daemon.control.replies import Time

MAX_QUERY = 1000  # Characters.
RESULTS, MAX_RESULTS = 8, 50
MAX_AROUND = 5  # Turns on each side.
Client = Annotated[str, "The coding agent that ran the session."]


class Undoing(Struct):
    """A later call that took back a change or a commit."""

    text: str
    at: Time
    ref: str


class Excerpt(Struct):
    kind: Annotated[str, "prompt, answer, plan, question, commit, command, failure or file."]
    at: Time
    text: str
    ref: Annotated[str, "Its session and step, by which the turns around it are asked for."]
    undone: list[Undoing] = []  # Of its call, or for what was said, of its turn.


class Result(Excerpt, kw_only=True):
    """A session's best match."""

    session_id: str
    client: Client
    repository: str
    also: list[Excerpt] = []


class Found(Struct):
    results: list[Result] = []
    missing_words: list[str] = []  # Of a query that has results, those that no session holds.
    incomplete: str = ""  # Why some sessions were not searched.


class Turn(Struct):
    """From one prompt of the user's to the next."""

    passages: list[Excerpt]
    left_out: int  # Passages for which there was no room.
    undone: list[Undoing] = []


class Turns(Struct):
    session_id: str
    client: Client
    turns: list[Turn]
    earlier: Annotated[str, "The ref of the turn before these, if there is one."]
    later: str


class Changer(Struct):
    """A session that changed a file."""

    session_id: str
    client: Client
    repository: str
    at: Time  # Of its last change,
    ref: str  # and where that is.
    changes: int  # Calls.
    requests: list[Excerpt]
    left_out: int  # Requests for which there was no room.


class Changers(Struct):
    sessions: list[Changer] = []
    left_out: int = 0
    incomplete: str = ""
