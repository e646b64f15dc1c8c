"""The few lines of a long text that matter later: the steps of a plan, and the question that a short prompt answers."""

import re

from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.quoting import clip, plain

MAX_SCANNED = 20_000
PLAN_CHARS, STEP_CHARS = 420, 80
QUESTION_CHARS, OPTION_CHARS, OUTCOME_CHARS = 150, 110, 150
ANSWER_CHARS = 100  # A longer prompt explains itself.
MIN_HEADINGS = 3

_FENCED = lazy(r"(?ms)^ {0,8}```.*?(?:^ {0,8}```|\Z)")
_HEADING = lazy(r"(?m)^#{1,4} +(.+)")
_NUMBERED_HEADING = lazy(r"(?m)^(?:#{2,4} +|\*\*)((?:\w{1,12} )?\d{1,2}[a-z]?[.:)] .+)")
_SUBHEADING = lazy(r"(?m)^### +(.+)")
_NUMBERED = lazy(r"(?m)^(\d{1,2}[.)] .+)")
_BULLET = lazy(r"(?m)^[-*] +(.+)")
_OPTION = lazy(r"(?m)^[#*|\- ]{0,8}(?:\w{4,12} )?#?(\d{1,2}|[A-Da-d])\*{0,2}(?:[.:)]| [|—–-])(?!\d).+")
# After "all", a number is a count.
_CHOICE = lazy(r"(?<![A-Za-z\d.'’-])(?<!all )(?:\d{1,2}|[A-Db-d]|^a(?=\W*$))(?![A-Za-z\d'’]|\.\d)")
_QUESTION = lazy(r"[?？؟]")
_SENTENCE_END = lazy(r"[.!] |[。！\n]")


def steps_of(plan: str) -> str:
    """A plan's steps on one line, from the strongest structure that it has. Any other note is its own outline."""
    text = _FENCED.sub("", plan[:MAX_SCANNED])
    for pattern in (_NUMBERED_HEADING, _SUBHEADING, _NUMBERED, _BULLET, _HEADING):
        if len(steps := pattern.findall(text)) > 1:
            return clip("; ".join(clip(unmarked(step), STEP_CHARS) for step in steps), PLAN_CHARS)
    return clip(unmarked(text), PLAN_CHARS)


def steps_in_request(prompt: str) -> str:
    """The steps of a plan that was given as the prompt."""
    text = _FENCED.sub("", prompt[:MAX_SCANNED])
    is_plan = len(text) > 2 * PLAN_CHARS and len(_HEADING.findall(text)) >= MIN_HEADINGS
    return steps_of(text) if is_plan else ""


def question_answered(reply: str, answer: str, asked: bool) -> str:
    """The options of the agent's reply that a short answer picks by number or letter, else the closing question."""
    if len(answer) > ANSWER_CHARS or _QUESTION.search(answer):
        return ""
    options = {match[1].lower(): match[0] for match in _OPTION.finditer(reply)}
    choices = dict.fromkeys(choice.lower() for choice in _CHOICE.findall(answer))
    if picked := [clip(unmarked(options[choice]), OPTION_CHARS) for choice in choices if choice in options]:
        return "; ".join(picked[:3])
    if not asked:
        return ""
    end = max(match.end() for match in _QUESTION.finditer(reply))
    *before, question = filter(None, map(unmarked, _SENTENCE_END.split(reply[:end])))
    # "Shall I?" is about the sentence before it.
    if before and len(question) < QUESTION_CHARS // 3:
        question = f"{clip(before[-1], QUESTION_CHARS - len(question) - 2).rstrip('.')}. {question}"
    return clip(question, QUESTION_CHARS)


def gist(reply: str) -> str:
    """How the agent's message opens, which is usually the outcome, and the question that it closes with."""
    text = _FENCED.sub("", reply)
    whole = unmarked(text)
    if len(whole) <= OUTCOME_CHARS + QUESTION_CHARS // 2:
        return whole
    asked = bool(_QUESTION.search(text[-QUESTION_CHARS:]))
    return f"{clip(whole, OUTCOME_CHARS)} {question_answered(text, '', asked)}".rstrip()


def ending(reply: str, limit: int) -> str:
    """The end of the agent's message, from the start of a word. What is left to do usually stands there."""
    whole = unmarked(reply)
    return whole if len(whole) <= limit else f"…{whole[-limit:].split(' ', 1)[-1]}"


def unmarked(text: str) -> str:
    """On one line, without the marks of emphasis and headings."""
    return plain(re.sub(r"\*\*|(?<!\S)#{1,4} |-{3,}", "", text)).strip("|- ")
