"""How a limit on the work in hand ends though nobody lifts it: the user gives the go-ahead, or asks for that very work.

One that outlives the user's intent stops good work, so in doubt it ends.
"""

import re
from functools import lru_cache

from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.files import Files
from context_graph.daemon.rules.checks.kinds import Check
from context_graph.daemon.rules.english.bounds import is_fence, is_freeze
from context_graph.daemon.rules.english.lifts import is_lift
from context_graph.daemon.rules.english.prose import Quotes
from context_graph.daemon.rules.english.reader import checks_in
from context_graph.daemon.rules.english.typed import normal
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.globs import TESTS, fits, is_path

_FOR_GOOD = regex(r"<opening><declared>|.*\b(?:never|ever|always)\b")
_AWAITS = regex(r"\b<for_now>\b|\buntil\b|\bbefore i\b|\b(?:i|me)\b.*\bfirst\b")
_OF_ONE_TASK = regex(r"^without |\b(?:this|these) (?:time|once|one|step|run|turn|task|changes?|work|fix)\b")
_GO_AHEAD = regex(r"(?:<assent>\b\W*)+(?:please|now|thanks)?")
_LOOKS = regex(r"<opening>(?:(?:can|could|would) you )?(?:please )?<looking>\b")
_CLAUSE = regex(r"[,;:] | [-–—] | (?:and|but|then|so) ")
_ASKS_FOR_WORK = regex(r"<opening>(?:(?:can|could|would) (?:you|we) |let'?s |i want you to )?(?:please )?<task>\b")
_REFUSAL = regex(r"\b(?:<not>|not|no(?= )|without)\b.*")
_WRITES_TESTS = regex(
    r"\b(?:add|write|create|update|change|edit|modify|adjust|delete|remove) (?:\S+ ){0,3}(?:test|spec)"
)
_LEADS_TO = {"commit": "push|ship|pr|pull request", "push": "ship|pr|pull request", "create": "pr|pull request|branch"}


def lapsed(rules: list[str], sentences: list[str]) -> list[str]:
    """The rules that a prompt ends. `sentences` are the user's own."""
    if not sentences:
        return []
    return [rule for rule in rules if any(_ends(normal(rule), check, sentences) for check in _limits(rule))]


def after_go_ahead(rules: list[str]) -> list[str]:
    """The rules that stand once the user has said that the work may start."""
    return [rule for rule in rules if not any(map(is_freeze, _limits(rule)))]


@lru_cache(maxsize=128)
def _limits(rule: str) -> tuple[Check, ...]:
    return () if _FOR_GOOD.match(normal(rule)) else checks_in(rule)


def _ends(rule: str, check: Check, sentences: list[str]) -> bool:
    texts = [normal(sentence) for sentence in sentences]
    if is_freeze(check):
        return any(map(_sets_to_work, sentences)) or not any(map(_only_looks, texts))
    if _OF_ONE_TASK.search(rule) and any(map(_asks_for_work, texts)):
        return True
    awaits = bool(_AWAITS.search(rule))
    if awaits and all(map(_GO_AHEAD.fullmatch, texts)):
        return True
    if isinstance(check, Files):
        may_lapse = awaits or is_fence(check) or check.globs == TESTS
        return may_lapse and any(_asks_to_change(check, sentence) for sentence in sentences)
    wanted = " ".join(part for text in texts for part in _wanted(text))
    return isinstance(check, Command) and bool(awaits or _OF_ONE_TASK.search(rule)) and _names(check, wanted)


def _wanted(text: str) -> list[str]:
    """Its clauses, without what they refuse or only ask about."""
    return [_REFUSAL.sub("", clause) for clause in _CLAUSE.split(text) if not _LOOKS.match(clause)]


def _only_looks(text: str) -> bool:
    return text.endswith("?") or any(map(_LOOKS.match, _CLAUSE.split(text)))


def _asks_for_work(text: str) -> bool:
    return any(map(_ASKS_FOR_WORK.match, _wanted(text)))


def _sets_to_work(sentence: str) -> bool:
    text = normal(sentence)
    return is_lift(sentence) or _asks_for_work(text) or bool(re.search(r"\b(?:go ahead|go for it|do it)\b", text))


def _names(check: Command, wanted: str) -> bool:
    acts = {word for pattern in check.barred for word in pattern.words[-1:]}
    return any(re.search(rf"\b(?:{re.escape(act)}|{_LEADS_TO.get(act, '(?!)')})\b", wanted) for act in acts)


def _asks_to_change(check: Files, sentence: str) -> bool:
    if is_fence(check) and (is_lift(sentence) or any(map(is_fence, checks_in(sentence)))):
        return bool(re.search(r"\b(?:edit|touch|modify|change|work|stay)", normal(sentence)))
    if not _sets_to_work(sentence):
        return False
    quotes = Quotes()
    wanted = " ".join(_wanted(quotes.mask(sentence)))
    if check.globs == TESTS:
        return bool(_WRITES_TESTS.search(wanted))
    # A file that is named without its folder may well lie inside the fence.
    named = [text for text in quotes.within(wanted) if is_path(text) and ("/" in text or not is_fence(check))]
    paths = [f"{text}_" if text.endswith("/") else text for text in named]
    return any(fits(path, check.globs) and not fits(path, check.excepted) for path in paths)
