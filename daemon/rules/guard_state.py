"""What the guard keeps of one session. All of it comes from redacted events, but for short digests of calls."""

from collections.abc import Iterable

from msgspec import Struct

from context_graph.daemon.rules import offers
from context_graph.daemon.rules.clauses import Clause, Mood, clauses_in, words_of
from context_graph.daemon.rules.requests import planned, requested

MAX_STOPS, MAX_LIFTS, MAX_LIFT_CHARS, MAX_CLAUSES = 64, 8, 200, 100


class GuardState(Struct, omit_defaults=True):
    request: list[str] = []  # What the user has asked for in this turn, a clause each.
    offer: list[str] = []  # What the agent put to the user as it ended the last turn.
    working: bool = False  # The turn has not ended, so a further prompt adds to the request.
    lifts: list[str] = []  # Sentences that lift a rule. They hold for pins and files too, in this session.
    stopped: list[int] = []  # The calls that were stopped in this turn.
    unread: list[str] = []  # A prompt with its `own`, whose clauses are yet to join the request.

    @property
    def asked(self) -> list[str]:
        """The whole request."""
        if self.unread:
            prompt, own = self.unread[0], self.unread[-1]
            self.request, self.unread = _stored([*clauses_in(self.request), *requested(prompt, own)]), []
        return self.request


def hear_prompt(state: GuardState, prompt: str, own: str, lifts: list[str], defer: bool = False) -> None:
    """`own` is the prompt without the rules that it sets. With `defer` it is read only if a call breaks a rule."""
    continues = offers.only_assents(prompt)
    kept = clauses_in(state.asked) if continues or (state.working and not offers.refuses(prompt)) else []
    kept += offers.accepted(clauses_in(state.offer), prompt)
    state.request = _stored(kept if defer else kept + requested(prompt, own))
    state.unread = [prompt, own] if defer else []
    state.lifts = [*state.lifts, *(lift for lift in lifts if len(lift) <= MAX_LIFT_CHARS)][-MAX_LIFTS:]
    state.offer, state.working = [], True
    if not continues:
        state.stopped = []


def hear_answer(state: GuardState, note: str) -> None:
    """A plan that the user approved, or lines of `question → answer`."""
    clauses = clauses_in(state.asked)
    for line in note.splitlines():
        question, _, answer = line.rpartition(" → ")
        clauses += offers.accepted([*offers.offered(question), *planned(question)], answer) + planned(answer)
    state.request = _stored(clauses)


def retract(state: GuardState, quote: str) -> None:
    """Nothing that this piece of a prompt said is permission any longer."""
    clauses = clauses_in(state.asked)
    agreed = offers.short_of([clause for clause in clauses if clause.mood is Mood.AGREED], quote)
    read = [clause.words for clause in planned(quote)]
    state.request = _stored(
        clause
        for clause in clauses
        if clause.words not in read and not _overlap(" ".join(clause.words), quote)
        if clause.mood is not Mood.AGREED or clause in agreed
    )
    state.lifts = [lift for lift in state.lifts if not _overlap(lift, quote)]


def note_stop(state: GuardState, call: int) -> None:
    state.stopped = [*(each for each in state.stopped if each != call), call][-MAX_STOPS:]


def end_turn(state: GuardState, message: str) -> None:
    state.offer, state.working = _stored(offers.offered(message)), False


def _stored(clauses: Iterable[Clause]) -> list[str]:
    found = list(dict.fromkeys(map(str, clauses)))
    return found if len(found) <= MAX_CLAUSES else found[: MAX_CLAUSES // 2] + found[-MAX_CLAUSES // 2 :]


def _overlap(one: str, other: str) -> bool:
    """One holds the other, or ends as the other begins. Not every language puts spaces between its words."""
    first, second = ([word.lower() for word in words_of(text)] for text in (one, other))
    for a, b in ((first, second), (second, first)):
        text = " ".join(a)
        if a and (f" {text} " if text.isascii() else text) in f" {' '.join(b)} ":
            return True
        if any(a[-size:] == b[:size] for size in range(1, min(len(a), len(b)))):
            return True
    return False


def as_requests(text: str) -> list[str]:
    return _stored(requested(text, text))
