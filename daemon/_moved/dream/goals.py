"""The first release's questions about a prompt, answered by the model from the words alone."""

from typing import NamedTuple

from context_graph.daemon.dream._conversation import is_bare
from context_graph.daemon.dream._prompt_model import shipped_model
from context_graph.daemon.dream.quoting import plain
from context_graph.daemon.rules._hearing import MAX_RULES as MAX_RULES
from context_graph.daemon.rules._hearing import MAX_RULES_BYTES as MAX_RULES_BYTES
from context_graph.daemon.rules._hearing import take_rules

MAX_REMARK_WORDS = 40
MAX_REMARK_CHARS = 600


class Said(NamedTuple):
    rules: list[str]  # All that stand after the prompt.
    rest: str  # The prompt without the rules that it set or lifted. Empty if that leaves only assent.


def hear(prompt: str, rules: list[str]) -> Said:
    heard = take_rules(prompt, rules)
    rest = plain(heard.rest)
    return Said(heard.rules, "" if is_bare(rest, shipped_model().read(rest)) else rest)


def is_remark(text: str) -> bool:
    return len(text) <= MAX_REMARK_CHARS and len(text.split()) <= MAX_REMARK_WORDS and leans_on_earlier(text)


def leans_on_earlier(goal: str) -> bool:
    return shipped_model().read(goal).task < 0
