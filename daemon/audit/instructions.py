"""The sentences of a prompt that may be standing instructions, by signs that hold in any language.

An instruction comes along with one request after another. A request is the prompt itself, and a template is laid out
with headings or tags, or comes as a block. Only of English do we also know some forms that a rule takes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from context_graph.daemon.audit.causes import key_of
from context_graph.daemon.events.event import Event
from context_graph.daemon.lazy import lazy
from context_graph.daemon.prompts.model import shipped_model
from context_graph.daemon.rules.english.sentences import own_sentences
from context_graph.daemon.rules.english.typed import find_rules
from context_graph.daemon.rules.requests import asked_in

LONGEST_PROMPT, LONGEST_SENTENCE, MAX_SENTENCES = 4000, 300, 8
FEWEST_WORDS, FEWEST_SIGNS = 3, 6  # The second is for scripts without spaces.
MOSTLY = 0.7
FILLER = "-"  # In place of the rest, for a sentence that is no instruction and may be part of a template.

_LAID_OUT = lazy(r"(?m)^(?:#{1,6} \S|</?[A-Za-z][\w-]*>\s*$|\*\*[^*\n]{1,40}(?::\*\*|\*\*:))")
_COMMAND = lazy(r"[/$][\w:-]+(?:\s|$)")
_WIDE_END = lazy(r"(?<=[。！？।])")
_POINTS_AT_THE_TASK = lazy(
    r"(?i)\b(?:it|this|these|that one|skills?|the (?:issue|problem|bug|error|following|above))\b"
)
_BINDS = lazy(r"(?i)\b(?:not|no|never|always|should|must|use|prefer)\b|n't\b")


class Said(NamedTuple):
    key: str
    text: str
    beside: str  # A key for the rest of the prompt. Empty if the sentence has the form of a rule, and needs no rest.


def instructions_in(event: Event) -> Iterator[Said]:
    prompt = event.prompt
    if len(prompt) > LONGEST_PROMPT or _LAID_OUT.search(prompt):
        return
    spans = [
        each for each in own_sentences(prompt) if not any(a < each.end and each.start < b for a, b in event.pasted)
    ]
    if len(spans) > 2 * MAX_SENTENCES:
        return
    rules = find_rules(prompt, spans)
    for span in spans if len(spans) <= MAX_SENTENCES else spans[-MAX_SENTENCES:]:
        start, end = rules.get(span, span[:2])
        for text in filter(_is_prose, map(str.strip, _WIDE_END.split(prompt[start:end]))):
            rest = _bare(prompt.replace(text, "", 1))
            if span in rules:
                yield Said(key_of(_bare(text)), text, "")
            elif rest:
                yield Said(key_of(_bare(text)), text, key_of(rest) if _may_instruct(text) else FILLER)


def is_request_or_courtesy(text: str) -> bool:
    """By the model that reads prompts, which knows the commoner languages."""
    odds = shipped_model().read(text)
    return odds.task > 0 or odds.bare > 0


def stands_in(text: str, file: str) -> bool:
    return _bare(text) in _bare(file)


def _may_instruct(text: str) -> bool:
    """English may show that it is about the task in hand, or a mere report. Other languages cannot."""
    if _COMMAND.match(text) or _POINTS_AT_THE_TASK.search(text):
        return False
    return any(asked_in(text)) or not text.isascii() or bool(_BINDS.search(text))


def _is_prose(text: str) -> bool:
    """No question, no lead-in to something else, and no line of a log."""
    if len(text) > LONGEST_SENTENCE or text.endswith(("?", "？", ":", "：")):
        return False
    letters = sum(map(str.isalpha, text))
    is_long = len(text.split()) >= FEWEST_WORDS or (not text.isascii() and letters >= FEWEST_SIGNS)
    return is_long and (letters + text.count(" ") >= MOSTLY * len(text) or not text.isascii())


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
