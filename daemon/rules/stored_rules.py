"""What a repository remembers of rules between sessions, beside its pins. Only the user's own act changes it."""

from msgspec import Struct

from context_graph.daemon.rules.rule import Rule

MAX_DECLARED = 200


class Declared(Struct, omit_defaults=True):
    """A rule from a prompt that opened with "Rule:"."""

    text: str
    sessions: list[str] = []  # Those that declared it. None did, if the user confirmed it by a command.


class StoredRules(Struct, omit_defaults=True):
    declared: list[Declared] = []
    hard: list[Rule] = []  # Kept whole, so that one outlives the prompt or the line that it came from.
    dropped: list[str] = []  # The keys of the rules in files that the user does not want checked.
    unconfirmed: list[str] = []  # These were only repeated. They hold nowhere until the user confirms them.
    announced: list[str] = []  # The keys of sessions' typed rules of which the user has had a notice.

    @property
    def lasting(self) -> list[str]:
        return [each.text for each in self.declared]


def declare(stored: StoredRules, text: str, session_id: str = "") -> bool:
    """False if there is no room for it."""
    key = Rule(text).key
    known = next((each for each in stored.declared if Rule(each.text).key == key), None)
    if known is None:
        if len(stored.declared) >= MAX_DECLARED:
            return False
        stored.declared.append(Declared(text, [session_id] if session_id else []))
    elif known.sessions:
        known.sessions = list(dict.fromkeys([*known.sessions, session_id])) if session_id else []
    return True


def withdraw(stored: StoredRules, session_id: str, but: list[str] | None = None) -> list[str]:
    """Take back what a session declared, `but` for these texts. Returns the rules that no other session holds up."""
    own = [each for each in stored.declared if session_id in each.sessions and each.text not in (but or ())]
    gone = [each.text for each in own if each.sessions == [session_id]]
    stored.declared = [each for each in stored.declared if each.text not in gone]
    for each in own:
        each.sessions.remove(session_id)
    return gone


def merged(ours: StoredRules, theirs: StoredRules) -> StoredRules:
    lasting = {*ours.lasting, *theirs.lasting}
    return StoredRules(
        ours.declared + [each for each in theirs.declared if each.text not in ours.lasting],
        list({rule.key: rule for rule in theirs.hard + ours.hard}.values()),
        list(dict.fromkeys(ours.dropped + theirs.dropped)),
        [text for text in dict.fromkeys(ours.unconfirmed + theirs.unconfirmed) if text not in lasting],
    )
