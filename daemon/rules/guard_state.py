"""What the guard keeps of one session. All of it comes from redacted events, but for short digests of calls."""

from msgspec import Struct

from context_graph.daemon.rules import permission

MAX_STOPS, MAX_LIFTS, MAX_LIFT_CHARS = 64, 8, 200


class GuardState(Struct, omit_defaults=True):
    request: list[str] = []  # What the user has asked for in this turn, as `permission` words it.
    offer: list[str] = []  # What the agent put to the user as it ended the last turn.
    working: bool = False  # The turn has not ended, so a further prompt adds to the request.
    lifts: list[str] = []  # Sentences that lift a rule. They hold for pins and files too, in this session.
    stopped: list[int] = []  # The calls that were stopped in this turn.


def hear_prompt(state: GuardState, prompt: str, own: str, lifts: list[str]) -> None:
    """`own` is the prompt without the rules that it sets."""
    continues = permission.only_assents(prompt)
    kept = state.request if continues or (state.working and not permission.refuses(prompt)) else []
    offer = state.offer if permission.assents(prompt) else []
    refused = permission.words_of(prompt[: permission.MAX_READ]) if permission.refuses(prompt) else frozenset()
    inherited = [word for word in (*kept, *offer) if word not in refused]
    state.request = list(dict.fromkeys([*inherited, *permission.requested(own)]))[-permission.MAX_WORDS :]
    state.lifts = [*state.lifts, *(lift for lift in lifts if len(lift) <= MAX_LIFT_CHARS)][-MAX_LIFTS:]
    state.offer, state.working = [], True
    if not continues:
        state.stopped = []


def hear_answer(state: GuardState, note: str) -> None:
    """A plan that the user approved, or lines of `question → answer`."""
    words: list[str] = []
    for line in note.splitlines():
        question, _, answer = line.rpartition(" → ")
        words += permission.requested(f"{question}\n{answer}" if permission.assents(answer) else answer)
    state.request = list(dict.fromkeys([*state.request, *words]))[-permission.MAX_WORDS :]


def note_stop(state: GuardState, call: int) -> None:
    state.stopped = [*(each for each in state.stopped if each != call), call][-MAX_STOPS:]


def end_turn(state: GuardState, message: str) -> None:
    state.offer, state.working = permission.offered(message), False


def retract(state: GuardState, quote: str) -> None:
    state.request = [word for word in state.request if word not in permission.words_of(quote)]
