"""What a repository remembers of rules between sessions, beside its pins."""

from msgspec import Struct

from context_graph.daemon.rules.english.lifts import repeats
from context_graph.daemon.rules.english.typed import is_declared, is_passing
from context_graph.daemon.rules.rule import Rule

MAX_LASTING, MAX_WAITING = 20, 40


class Given(Struct, omit_defaults=True):
    """A typed rule. It lasts once it is declared with "Rule:", or given in a second session."""

    text: str
    sessions: list[str] = []
    lasts: bool = False


class StoredRules(Struct, omit_defaults=True):
    given: list[Given] = []
    hard: list[Rule] = []  # Kept whole, so that one outlives the prompt or the line that it came from.
    dropped: list[str] = []  # The keys of the rules in files that the user does not want checked.

    @property
    def lasting(self) -> list[str]:
        return [each.text for each in self.given if each.lasts]


def note_given(stored: StoredRules, text: str, session_id: str) -> bool:
    """Returns whether the rule lasts."""
    if is_passing(text):
        return False
    given = next((each for each in stored.given if repeats(text, each.text)), None) or Given(text)
    given.sessions = list(dict.fromkeys([*given.sessions, session_id]))[-2:]
    given.lasts |= is_declared(text) or len(given.sessions) > 1
    others = [each for each in stored.given if each is not given]
    alike = [each for each in others if each.lasts == given.lasts]
    room = (MAX_LASTING if given.lasts else MAX_WAITING) - 1
    stored.given = [*(each for each in others if each not in alike[:-room]), given]
    return given.lasts


def forget_given(stored: StoredRules, session_id: str) -> None:
    stored.given = [each for each in stored.given if session_id not in each.sessions]


def take_back(stored: StoredRules, session_id: str, standing: list[str]) -> None:
    """After a rewind, what only this session gave and no longer holds was never said."""
    stored.given = [each for each in stored.given if each.sessions != [session_id] or each.text in standing]


def kept_for_good(stored: StoredRules) -> StoredRules:
    return StoredRules([each for each in stored.given if each.lasts], stored.hard, stored.dropped)


def merged(ours: StoredRules, theirs: StoredRules) -> StoredRules:
    texts = {each.text for each in ours.given}
    return StoredRules(
        ours.given + [each for each in theirs.given if each.text not in texts],
        list({rule.key: rule for rule in theirs.hard + ours.hard}.values()),
        list(dict.fromkeys(ours.dropped + theirs.dropped)),
    )
