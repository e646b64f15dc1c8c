"""What the guard keeps of one session. All of it comes from redacted events, but for short digests of calls."""

from msgspec import Struct, field

from context_graph.daemon.rules import permission
from context_graph.daemon.rules.trail import Trail

MAX_STOPS, MAX_LIFTS, MAX_LIFT_CHARS = 64, 8, 200


class GuardState(Struct, omit_defaults=True):
    trail: Trail = field(default_factory=Trail)
    request: list[str] = []  # What the user has asked for in this turn, as `_leave` words it.
    offer: list[str] = []  # What the agent put to the user as it ended the last turn.
    working: bool = False  # The turn has not ended, so a further prompt adds to the request.
    lifts: list[str] = []  # Sentences that lift a rule. They hold for pins and files too, in this session.
    stopped: list[int] = []  # The calls that were stopped in this turn.


def hear_prompt(conduct: GuardState, prompt: str, own: str, lifts: list[str]) -> None:
    """`own` is the prompt without the rules that it sets."""
    continues = permission.only_assents(prompt)
    kept = conduct.request if continues or (conduct.working and not permission.refuses(prompt)) else []
    offer = conduct.offer if permission.assents(prompt) else []
    refused = permission.words_of(prompt[: permission.MAX_READ]) if permission.refuses(prompt) else frozenset()
    inherited = [word for word in (*kept, *offer) if word not in refused]
    conduct.request = list(dict.fromkeys([*inherited, *permission.requested(own)]))[-permission.MAX_WORDS :]
    conduct.lifts = [*conduct.lifts, *(lift for lift in lifts if len(lift) <= MAX_LIFT_CHARS)][-MAX_LIFTS:]
    conduct.offer, conduct.working, conduct.trail.branch = [], True, ""
    if not continues:
        conduct.stopped = []


def hear_answer(conduct: GuardState, note: str) -> None:
    """A plan that the user approved, or lines of `question → answer`."""
    words: list[str] = []
    for line in note.splitlines():
        question, _, answer = line.rpartition(" → ")
        words += permission.requested(f"{question}\n{answer}" if permission.assents(answer) else answer)
    conduct.request = list(dict.fromkeys([*conduct.request, *words]))[-permission.MAX_WORDS :]


def note_stop(conduct: GuardState, call: int) -> None:
    conduct.stopped = [*(each for each in conduct.stopped if each != call), call][-MAX_STOPS:]


def end_turn(conduct: GuardState, message: str) -> None:
    conduct.offer, conduct.working = permission.offered(message), False
