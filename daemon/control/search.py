"""What the daemon answers to a search of past sessions, and to a request for the turns around a result."""

from typing import Annotated

from msgspec import Struct

from context_graph.daemon.control.replies import Time

MAX_QUERY = 1000  # Characters.
RESULTS, MAX_RESULTS = 8, 50
MAX_AROUND = 5  # Turns on each side.
Client = Annotated[str, "The coding agent that ran the session."]


class Excerpt(Struct):
    kind: Annotated[str, "prompt, answer, plan, question, commit, command, failure or file."]
    at: Time
    text: str
    ref: Annotated[str, "Its session and step, by which the turns around it are asked for."]


class Result(Excerpt):
    """A session's best match."""

    session_id: str
    client: Client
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
    client: Client
    turns: list[Turn]
    earlier: Annotated[str, "The ref of the turn before these, if there is one."]
    later: str
