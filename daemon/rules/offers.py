"""What the agent offers to do, and whether the user's reply is a yes."""

import re

from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules.clauses import Clause, Mood, words_of
from context_graph.daemon.rules.requests import asked_in, planned

MAX_OFFER, MAX_REPLY = 1_500, 8_000

_OFFER = lazy(
    r"(?i)\b(?:(?:want|like) me to|(?:shall|should|may|can) i|(?:ready|ok|okay|happy|(?:want|like)(?= to)) to"
    r"|i can|(?:and|confirm,?) i(?:'ll| will)|proceed (?:to|with(?: the)?)) "
)
_GO_ON = lazy(r"(?i)\b(?:proceed|go ahead|continue|confirm|approve|(?:sounds?|looks?) good)\b[\w ]{0,20}\?[\s`*]*$")
_STEP = lazy(r"(?m)^[ \t]*(?:[-*•]|\d\d?[.)]) .*")
_YES = r"y|ye[sp]|yeah|yup|sure|go ahead|go for it|do (?:it|that|so)|proceed|approved?|confirm(?:ed)?|ja|oui|s[ií]m?|да"
_NOD = (
    r"ok(?:ay)?|k|fine|go(?: on)?|please(?: do)?|pls|continue|carry on|keep going|(?:sounds|looks) good|lgtm|agreed?"
    r"|correct|right|perfect|great|let's|both|all|try again|retry|thanks|now|and|recommended"
)
_OPENS_WITH_YES = lazy(rf"(?i)(?:(?:{_NOD}) )*(?:{_YES})(?: |$)")
_ONLY_YES = lazy(rf"(?i)(?:(?:{_YES}|{_NOD})(?: |$)){{1,6}}+")
_REFUSAL = lazy(r"(?i)\b(?:don['’]?t|not|never|no|stop|wait|without|hold|but|only|just|later|myself)\b")


def offered(message: str) -> list[Clause]:
    ending = message[-MAX_OFFER:].replace("’", "'").replace("**", "")
    found = planned("\n".join(_STEP.findall(ending))) if _GO_ON.search(ending) else []
    for sentence in re.split(r"(?<=[.!?])\s|\n", ending):
        if (offer := _OFFER.search(sentence)) and not re.search(r"(?i)(?:\bnot|n't) ", sentence[: offer.start()]):
            found += asked_in(re.split(r",? or ", sentence[offer.end() :])[0])
    return [clause._replace(mood=Mood.AGREED) for clause in found if clause.mood is Mood.ASKED]


def accepted(offer: list[Clause], reply: str) -> list[Clause]:
    """A yes with a reservation stops short of the first step that it names."""
    if not (only_assents(reply) or _OPENS_WITH_YES.match(" ".join(words_of(reply[:80])))):
        return []
    if not (reservation := _REFUSAL.search(reply[:MAX_REPLY])):
        return offer
    if reservation[0].lower() in ("only", "just", "wait", "hold", "later"):
        return []
    return short_of(offer, reply[reservation.start() : MAX_REPLY])


def short_of(steps: list[Clause], text: str) -> list[Clause]:
    named = (at for at, step in enumerate(steps) if re.search(rf"(?i)(?<![a-z]){re.escape(step.words[0])}", text))
    return steps[: next(named, None)]


def only_assents(reply: str) -> bool:
    return len(reply) <= 80 and bool(_ONLY_YES.fullmatch(" ".join(words_of(reply))))


def refuses(reply: str) -> bool:
    return bool(re.search(r"(?i)\b(?:don['’]?t|not|never|no|stop|wait|without|hold)\b", reply[:MAX_REPLY]))
