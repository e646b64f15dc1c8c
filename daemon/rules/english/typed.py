"""Which sentences of a prompt are rules, or limits on the task. What they bar or demand is for the reader to say.

A rule is always a stretch of the prompt itself, so it comes back word for word.
"""

from functools import lru_cache
from itertools import pairwise

from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.content import Content
from context_graph.daemon.rules.checks.files import Files
from context_graph.daemon.rules.english.prose import Ban, Form, Quotes, bans_in, without_opening
from context_graph.daemon.rules.english.reader import checks_in
from context_graph.daemon.rules.english.sentences import Sentence, Voice
from context_graph.daemon.rules.english.subjects import has_own_subject
from context_graph.daemon.rules.english.vocabulary import regex

MAX_RULE_CHARS = 400
MAX_TERSE_WORDS = 16
MAX_CLAUSES = 12  # Each is read with all that follows it.

# A prohibition that gets no check lasts if what it bars fits the row for its form. Other forms need a check.
_LASTS = {
    Form.NEVER: regex(r"(?!<not_an_order>\b)\S"),
    Form.DONT: regex(r"(?:actually |manually |just )?<lasting_deed>"),
    Form.STOP: regex("<lasting_habit>"),
    Form.NO: regex("<lasting_lack>"),
    Form.ASK: regex(r"\S"),
    Form.KEEP_OUT: regex(r"\w+ (?!(?:it|that|them)\b)"),
    Form.PASSIVE: regex(r"(?:touched|edited|modified|changed|committed|pushed) (?!it\b)"),
}
# After other words it more often belongs to the task, so it takes more.
_LASTS_LATER = {
    Form.NEVER: regex("<work>"),
    Form.DONT: _LASTS[Form.DONT],
    Form.KEEP_OUT: regex(r"touch (?:\S+ ){0,3}\S*<part>"),
}
_DECLARED, _LABELLED = regex("<opening><declared>"), regex("<opening><label>")
_HABIT = regex("<opening><habit>")
_LATER_HABIT = regex(
    r"<opening>(?:(?:(?:you|we) (?:should|must|need to) )?always <work>|(?:(?<=sure you )|(?<=please ))<order_ahead>)"
)
_CUE, _ONCE, _OF_THE_PRODUCT = regex(r"(?<!\w)<cue>"), regex("<once>"), regex("<product>")
_STANDS = regex(r"<stands>|\b(?:always|never|manually)\b")
_AFTERWORD = regex(
    r"<opening>(?:(?:never|<dont>) (?:touch|modify|edit|change|alter|commit|push|force[- ]push|delete|remove|rewrite"
    r"|refactor)\b(?! this file)|from now on|rule:)|(?:please|also|and|btw),? "
)
_POINTS_BACK = regex(
    r"<opening>(?:always|never|<dont>)(?: ever)? \w+ (?:it|them|there|(?:this|that|these|those)(?: one)?"
    r"(?=$|,| again| by | without| unless))(?!\w| <for_now>)"
)
_JOINT = regex(r"`[^`]{0,200}`|\"[^\"]{0,300}\"|(?P<joint>[,;:] (?:and |but )?| (?:and|but|[-–—]) | \()")
_OCCASION = regex(r"(?:when|whenever|if|while|before|after) (?:you|\w+ing)\b|(?:in|for|under) ")
# "They fail and never run" continues a description. A comma or a colon starts afresh.
_DESCRIPTION = regex(
    r"(?:(?:the|an?|my|our|this|these|some)|.*\b(?:if|when|unless|says?|said|told|that|which|should|they|it|i))\b"
    r".*(?<![,;]) (?:and|but) $"
)
_THEN_A_TASK = regex(
    r"<opening>(?:never|<dont>) [^,;]{1,200}(?=[,;] (?:and|but|now|just) (?:please )?(?:fix|implement|build|make"
    r"|<looking>)\b)"
)
# After "to", "so" or "can", the "without" tells what the program is to allow.
_PROVISO = regex(
    r"<opening>(?:(?:can|could) you )?"
    r"(?!(?:i|we|you|it|they|this|that|<not>|<looking>|<courtesy>|always|no|\w+[^\We]ed)\b)"
    r"\w(?:(?! (?:so|that|can|to(?! pass)|which|if|when|is|are|<not>) ).)*"
    r" (?=without (?:\w+ing\b(?! (?:any |the )?(?:code|files|anything))))"
)
_NAMES_A_RULE = regex(r"\b(?:always|never|<dont>|use) ")


def normal(text: str) -> str:
    """The form that patterns are matched on. Offsets into it are offsets into the text."""
    return text.replace("İ", "I").lower().replace("’", "'").rstrip(" .!*_)。！")


def find_rules(prompt: str, sentences: list[Sentence]) -> dict[Sentence, tuple[int, int]]:
    """The sentences of the prompt that hold a rule, each with the rule's start and end."""
    found = {}
    free: Sentence | None = None  # The sentence before, unless it holds a rule.
    for sentence in sentences:
        written = prompt[sentence.start : sentence.end]
        text = normal(written)
        at = 0 if sentence.voice is Voice.LISTED_RULE else _rule_start(written, text, sentence.voice)
        start = None if at is None else sentence.start + at
        if at is not None and _POINTS_BACK.match(text, at):
            # "Never edit it" is worth keeping only with the words that say what "it" is.
            adjoins = free and prompt[free.end : sentence.start] == " "
            start = sentence.start if at else free.start if free and adjoins else None
            if not _STANDS.search(text):
                start = None  # "Draft it, but don't push it" is about one thing, once.
        if start is not None and sentence.end - start <= MAX_RULE_CHARS:
            task = _THEN_A_TASK.match(text, at or 0)
            found[sentence] = (start, sentence.start + task.end() if task else sentence.end)
        free = sentence if start is None else None
    return found


def is_declared(rule: str) -> bool:
    """Whether the user has called it a rule, and not one for this session alone."""
    return bool(_LABELLED.match(normal(rule)))


def clauses(rule: str) -> list[str]:
    """The rules that one sentence holds, as in "Never push, and always run the tests"."""
    text, parts, done = normal(rule), [], 0
    for end, start in _joints(text):
        if _NAMES_A_RULE.search(text, done, end) and _lasts(rule[start:], later=True):
            parts.append(rule[done:end])
            done = start
    return [*parts, rule[done:]]


@lru_cache(maxsize=512)  # The audit reads each prompt again, and users repeat themselves.
def _rule_start(written: str, text: str, voice: Voice) -> int | None:
    if len(text) > 3 * MAX_RULE_CHARS:
        return None
    if text.endswith(("?", "？")):
        if not text.startswith(("can you ", "could you ", "would you ")):
            return None
        text = text[:-1]
    own = voice is Voice.OWN
    habit = _HABIT.match(text) and not _ONCE.search(text) and not _OF_THE_PRODUCT.search(text)
    if (habit or _DECLARED.match(text)) and (own or _AFTERWORD.match(text)):
        return 0
    proviso = _PROVISO.match(text) if own and not has_own_subject(text) else None
    if proviso and _is_a_limit(written[proviso.end() :]):
        return proviso.end()
    if not _CUE.search(text):
        return None
    starts = [0, *(start for _, start in _joints(text))]
    checked = _check_start(written, starts)
    for at, end in pairwise([*starts, len(text)]):
        cued = not at or _CUE.search(text, at, end) or _LATER_HABIT.match(text, at)
        worded = cued and _lasts(written[at : len(text)], later=at > 0) and not _OF_THE_PRODUCT.search(text, at)
        if at != checked and not worded:
            continue
        if not (own or _AFTERWORD.match(text, at)) or (_ONCE.search(text, at) and not _is_a_limit(written[at:])):
            continue
        if _OCCASION.match(text, 0, at):
            return 0  # The occasion is part of the rule.
        if text.startswith(("please ", "make sure "), at) or not _DESCRIPTION.match(text, 0, at):
            return at
    return None


def _is_a_limit(words: str) -> bool:
    """Whether they bar a command or a path, which is worth a check even for one task."""
    return any(isinstance(check, Command | Files) for check in checks_in(words))


def _joints(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _JOINT.finditer(text) if match["joint"]][-MAX_CLAUSES:]


def _opening_ban(clause: str) -> Ban | None:
    ban = next(bans_in(without_opening(Quotes().mask(clause)), hedged=True), None)
    return None if ban is None or ban.topic else ban


def _lasts(clause: str, later: bool) -> bool:
    """Whether the first words of the clause bar or demand a thing for good."""
    if later and _LATER_HABIT.match(normal(clause)):
        return True
    ban, table = _opening_ban(clause), _LASTS_LATER if later else _LASTS
    return ban is not None and ban.form in table and bool(table[ban.form].match(ban.what))


def _check_start(written: str, starts: list[int]) -> int | None:
    """Where the words that give the sentence its checks begin, if it has any and is meant as an order."""
    checks = checks_in(written)
    if not checks:
        return None
    at = 0
    if starts[1:] and not checks_in(written[: starts[1]]):
        at = next(at for at in reversed(starts) if len(checks_in(written[at:])) >= len(checks))
    text = normal(written[at:])
    if _POINTS_BACK.search(text) and not _STANDS.search(text) and not text.startswith("`"):
        return None  # "Read `a.py`, but don't edit it" is one task.
    # "We never call `a()`", "call `a()`, not `b()`" and "it is done, no `a()`" speak of one piece of code.
    of_code = isinstance(checks[0], Content) and "use `" not in text
    in_passing = at > 0 or len(text.split()) > MAX_TERSE_WORDS
    for ban in bans_in(Quotes().mask(written[at:])):
        if ban.form is Form.REPORT or (ban.form is Form.NEVER and not _LASTS[ban.form].match(ban.what)):
            return None
        if of_code and (ban.form is Form.ASIDE or (ban.form is Form.NO and in_passing)):
            return None
    return at
