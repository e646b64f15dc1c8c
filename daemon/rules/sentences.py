"""The sentence that an entry names: which rule of the grammar's it replaces, and whether it still stands."""

import re
from collections.abc import Sequence
from functools import lru_cache

from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.source import Origin

MOST_OF_IT = 0.8  # An entry that quotes less of a sentence leaves the rest to the grammar.


def without_replaced(rules: Sequence[Rule], entries: Sequence[Rule] | None = None) -> list[Rule]:
    """An entry of the repository's never replaces a rule of the user's own."""
    entries = [each for each in (rules if entries is None else entries) if each.compiles is not None]
    return [rule for rule in rules if rule.compiles is not None or not any(_replaces(each, rule) for each in entries)]


def stands_in(entry: Rule, text: str) -> bool:
    return bare_words(entry.text) in bare_words.__wrapped__(text)


@lru_cache(maxsize=4096)
def bare_words(text: str) -> str:
    """Without markup, punctuation or case, which a quote seldom keeps."""
    return " ".join(["", *re.findall(r"[^_\W]+", text.casefold()), ""])


def _replaces(entry: Rule, rule: Rule) -> bool:
    if rule.origin is Origin.USER and entry.origin is not Origin.USER:
        return False
    ours, theirs = bare_words(entry.text), bare_words(rule.text)
    if not (theirs in ours or (ours in theirs and len(ours) >= MOST_OF_IT * len(theirs))):
        return False
    # One package's sentence may stand in another's file too. CLAUDE.md and AGENTS.md are often one file.
    return not rule.folder or f"{entry.compiles}".startswith(f"{rule.folder}/")
