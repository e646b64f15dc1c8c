"""Which earlier prompt's problem a prompt is about. The model's word "again" is an opinion, and the record decides."""

from collections.abc import Sequence

from context_graph.daemon.calls.failures import error_lines
from context_graph.daemon.engine.topics import complains, topic_of
from context_graph.daemon.findings.attempts import MAX_ERRORS, MAX_MET, MAX_SUBJECTS, PROMPT_CHARS, Attempt, marks
from context_graph.daemon.lazy import lazy
from context_graph.daemon.prompts.conversation import AGAIN_ODDS, RESENT_CHARS, Prompt
from context_graph.daemon.prompts.kinds import PromptKind
from context_graph.daemon.prompts.model import shipped_model
from context_graph.daemon.prompts.wording import subjects
from context_graph.daemon.text.excerpts import digest, one_line
from context_graph.daemon.text.normalise import normalise, without_positions
from context_graph.daemon.text.terms import terms_of

FIRST = 1  # The number of a session's first problem.
READ_CHARS, PASTE_CHARS = 600, 4000
# The share of a prompt's subjects that an earlier one must hold, if its words clearly say "again", and if they do not.
SHARE_IF_SAID, SHARE = 0.25, 0.5
# With so few subjects, and such odds of "again", a prompt leans on the report that went just before it.
FEW_SUBJECTS, PLAINLY_AGAIN = 3, 0.6
SAME_SYMPTOM = 2  # With so many subjects in common, a complaint may call the broken thing by another name.

_CODE_NAME = lazy(r"\b[a-z]{1,8}\d{1,3}[a-z]{0,8}\b")  # Such as e2e or s3, which hold no word.


def attempt_after(text: str, prompt: Prompt, earlier: Sequence[Attempt]) -> Attempt:
    """What starts with this prompt. Its `problem` is that of an earlier attempt, or a new one."""
    named = _subjects(text)
    errors = (digest(without_positions(normalise(line))) for line in error_lines(text[:PASTE_CHARS]))
    attempt = Attempt(
        one_line(text, PROMPT_CHARS),
        complained=prompt.kind in (PromptKind.COMPLAINT, PromptKind.AGAIN),
        reports=prompt.wrong,
        subjects=list(named),
        errors=list(dict.fromkeys(errors))[-MAX_ERRORS:],
        worded=_worded(text),
    )
    origin = _origin(attempt, named, text, prompt, earlier) if earlier else None
    attempt.problem = origin.problem if origin else max((each.problem + 1 for each in earlier), default=FIRST)
    attempt.opens = origin is None and prompt.kind is not PromptKind.FOLLOW_UP
    return attempt


def end_turn(attempt: Attempt, message: str) -> None:
    """The user may go on in the words that the agent had for its work."""
    attempt.ended = True
    if attempt.files:
        attempt.answer = list(_subjects(message))
        attempt.worded = [*dict.fromkeys(attempt.worded + _worded(message))][:MAX_MET]


def is_resent(text: str, earlier: Sequence[Attempt]) -> bool:
    """Whether the latest prompt has come once more, and the user has seen no finished answer to it."""
    if (
        not earlier
        or (last := earlier[-1]).ended
        or last.prompt[:RESENT_CHARS] != one_line(text, PROMPT_CHARS)[:RESENT_CHARS]
    ):
        return False
    # A few words may well be typed twice, about an edit that the user has tried out meanwhile.
    return not last.files or (len(text) > RESENT_CHARS and last.after is None)


def _origin(
    attempt: Attempt, named: dict[int, str], text: str, prompt: Prompt, earlier: Sequence[Attempt]
) -> Attempt | None:
    last = earlier[-1]
    if prompt.kind is PromptKind.TASK:
        return None
    if pasted := next((each for each in reversed(earlier) if {*each.errors} & {*attempt.errors}), None):
        return pasted
    if prompt.kind is PromptKind.FOLLOW_UP:
        goes_on = prompt.bare or not named or (prompt.question and not last.files)
        return last if goes_on or _share(named, last) >= SHARE else None
    # A question or a commit may have come between an attempt and the user's word on it.
    last = next((each for each in reversed(earlier) if each.files or each.reports), last)
    again = shipped_model().read(one_line(text, PASTE_CHARS)).again if prompt.kind is PromptKind.AGAIN else AGAIN_ODDS
    said = again > AGAIN_ODDS
    named = _without_complaining(named)
    # What is pasted below may be an old screen, shown for something new. The first line says what for.
    opening = _without_complaining(_subjects(text.lstrip().partition("\n")[0]))
    # Where both show errors and none is the same, the problem has changed.
    possible = [each for each in earlier if not (each.errors and attempt.errors)]
    possible = _about_its_topic(text, possible)
    alike = [
        each
        for each in reversed(possible)
        if (said or each.reports or each is last)
        and _share(named, each) >= (SHARE_IF_SAID if said else SHARE)
        and (said or not opening or _share(opening, each) >= SHARE_IF_SAID)
    ]
    if alike:
        return max(alike, key=lambda each: min(_share(named, each), SHARE))
    # A pair of characters from a script without spaces is less than a word.
    size = sum(1 if len(word) > 2 else 0.4 for word in named.values())
    # If the session has had one request only, there is nothing else that "still" could mean.
    only = all(each.problem == FIRST for each in earlier)
    reported = only or any(each.reports for each in earlier if each.problem == last.problem)
    leans = size <= (FEW_SUBJECTS if reported and again > PLAINLY_AGAIN else 0)
    touches = reported and not named.keys().isdisjoint([*last.subjects, *last.answer])
    return last if said and (leans or touches) and last in possible else None


def _about_its_topic(text: str, attempts: list[Attempt]) -> list[Attempt]:
    """A complaint that names what is broken is about no problem whose whole record lacks that name."""
    if not (topic := topic_of(text[:READ_CHARS])):
        return attempts
    name, symptom = {*marks(topic.words)}, _without_complaining(_subjects(topic.onwards)).keys()
    problems = {
        each.problem
        for each in attempts
        if not name.isdisjoint([*each.worded, *each.met, *_worded(" ".join(each.files))])
        or len(symptom & each.subjects) >= SAME_SYMPTOM
    }
    return [each for each in attempts if each.problem in problems]


def _worded(text: str) -> list[int]:
    return marks(terms_of(text[:READ_CHARS]).words)


def _subjects(text: str) -> dict[int, str]:
    """The words that say what a text is about, by the digests of their stems."""
    head = text[:READ_CHARS]
    found = [(stem, word) for word in terms_of(head).words for stem in subjects([word])]
    found += [(name, name) for name in _CODE_NAME.findall(head.lower())]
    return {digest(stem): word for stem, word in found[:MAX_SUBJECTS]}


def _without_complaining(named: dict[int, str]) -> dict[int, str]:
    return {mark: word for mark, word in named.items() if not complains(word)}


def _share(named: dict[int, str], attempt: Attempt) -> float:
    return len(named.keys() & attempt.subjects) / max(1, len(named))
