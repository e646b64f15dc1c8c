"""The orders in a sentence, beside its prohibitions, that got no check."""

import re
from collections.abc import Iterator

from context_graph.daemon.rules.english import before
from context_graph.daemon.rules.english.compile import is_command
from context_graph.daemon.rules.english.prose import Q, Quotes, bans_in, clauses_of, without_opening
from context_graph.daemon.rules.english.vocabulary import regex

MAX_GAP = 120

_ORDER = regex(r"(?:only|keep|ensure|ask|<work>|<task>) (?!(?:is|are|files?)\b)|.*\b<binding>\b")
# It says how to do without the barred thing, and whoever keeps the ban has followed it.
_REMEDY = regex(
    r"(?!.*\b(?:before|after)\b)(?:(?:always )?use |(?:run|edit|modify|change|update|regenerate) .*"
    rf"(?:{Q}|\b(?:source|it|them)\b)|.*\binstead\b)"
)
_STEP = regex(r",? (?:and|then|and then) |, ")


def is_order(clause: str) -> bool:
    return " " in clause and bool(_ORDER.match(without_opening(clause)))


def unchecked_orders(sentence: str, checked: list[str], quotes: Quotes, gated: bool, framed: bool) -> Iterator[str]:
    """`checked` are the clauses that gave a check. A `gated` sentence has one for what is due before a commit.

    A `framed` one stands under a heading such as "Never:", so its first clause is a prohibition.
    """
    bars = framed or any(bans_in(sentence))
    for clause in map(without_opening, clauses_of(sentence)[framed:]):
        if any(bans_in(clause)) or (bars and _REMEDY.match(clause)):
            continue
        steps = _STEP.split(clause)
        if clause in checked:
            yield from filter(is_order, steps[1:])
        elif gated:
            yield from (step for step in steps if is_order(step) and not _is_due(step, quotes))
        elif is_order(clause):
            yield clause


def shown(gaps: list[str], quotes: Quotes) -> str:
    text = "; ".join(dict.fromkeys(quotes.restore(gap).strip(" ,") for gap in gaps))
    return text if len(text) <= MAX_GAP else f"{text[: MAX_GAP - 1]}…"


def _is_due(step: str, quotes: Quotes) -> bool:
    points = re.search(r"\b(?:these|this|following|all|them|pass|run before)\b|^(?:\w+ )?run$", step)
    return bool(points or before.kinds_in(f"run {step}")) or any(map(is_command, quotes.within(step)))
