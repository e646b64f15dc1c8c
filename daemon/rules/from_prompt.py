"""What a prompt does to the standing rules: it sets some, and ends others."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from context_graph.daemon.rules.english.lapses import lapsed
from context_graph.daemon.rules.english.lifts import is_lift, lifted_by, replaces
from context_graph.daemon.rules.english.sentences import MAX_SCANNED, own_sentences
from context_graph.daemon.rules.english.typed import clauses, find_rules, normal
from context_graph.daemon.rules.english.vocabulary import regex

MAX_RULES = 40
MAX_RULES_BYTES = 8_000

_RULES_HEADING = regex(
    r"(?i)(?:^|(?<=[.!?]) )[#* ]{0,8}(?:(?:a|few|two|three|some|my|the|here|are|ground|house|first|follow|these) ){0,5}"
    r"(?:rules?|constraints|conventions)(?: (?:for|in|to) [\w ]{1,30})?(?:[:.]\**|$)"
)
_ASKS_FOR_WORK = regex(
    r"(?:^|[.!?,:] |(?:please|pls|let'?s|now|then|so|you|we should|to) )(?:<task>|investigate|debug|review|look into) "
    r"(?!(?:it|them|sure)\b|(?:that|this|these|those)(?:$|\W\W| (?:in|to|too|please|again)\b))"
)


class Heard(NamedTuple):
    rules: list[str]  # All that stand after the prompt.
    rest: str  # The prompt on one line, without the rules that it set or lifted.
    given: list[str]  # Those that it set, whether or not they stood already.
    lifts: list[str]  # Its sentences that have the form of a lift.
    crowded_out: list[str]  # Those for which a session has no room. The user must hear of them.


def take_rules(prompt: str, rules: list[str], pasted: Sequence[tuple[int, int]] = ()) -> Heard:
    """Nothing in a pasted span sets a rule or lifts one."""
    given: list[str] = []
    lifts: list[str] = []
    sentences = [
        each
        for each in own_sentences(prompt)
        if not any(start < each.end and each.start < end for start, end in pasted)
    ]
    said = [prompt[each.start : each.end] for each in sentences[:MAX_RULES]]
    over_now = lapsed([part for rule in rules for part in clauses(rule)], said)
    rules = _without(list(rules), over_now)
    found = find_rules(prompt, sentences)
    kept: list[str] = []
    unread: list[str] = []
    done = 0
    for sentence in sentences:
        if len(kept) > MAX_RULES:
            # No person sets and lifts more in one breath, and each one costs a pass over the rest.
            unread = [prompt[start:end] for start, end in found.values() if start >= sentence.start]
            break
        start, end = sentence.start, sentence.end
        text = prompt[start:end]
        lifted = []
        if is_lift(text):
            lifts.append(text)
            lifted = lifted_by(text, [*over_now, *(part for rule in rules for part in clauses(rule))])
        rules = _without(rules, lifted)
        if sentence in found and not (lifted and found[sentence][0] == start):
            start, end = found[sentence]
            given.append(" ".join(prompt[start:end].split()))
            rules = _with(rules, given[-1])
        elif not lifted or _ASKS_FOR_WORK.search(re.split("[,;] | and ", normal(text) + ", ", maxsplit=1)[1]):
            continue
        # A rule left inside the goal would be told twice, and would outlive its lifting.
        kept.append(
            re.sub(r"(?:[,;:(]|,? (?:and|but)|(?:^|\s)(?:[-–—*•]|\d\d?[.)]))$", "", prompt[done:start].rstrip())
        )
        done = end
    rest = " ".join(" ".join([*kept, prompt[done:MAX_SCANNED]]).replace("\\\n", "\n").split())
    if done:
        rest = _RULES_HEADING.sub("", rest).strip(" ,;")
    over = 0
    while len(rules) - over > MAX_RULES or len("".join(rules[over:]).encode()) > MAX_RULES_BYTES:
        over += 1
    return Heard(rules[over:], rest, [rule for rule in given if rule in rules], lifts, rules[:over] + unread)


def _without(rules: list[str], ended: list[str]) -> list[str]:
    """Of a sentence with several rules, those that have not ended stay."""
    if not ended:
        return rules
    kept: list[str] = []
    for rule in rules:
        parts = clauses(rule)
        live = [part for part in parts if part not in ended]
        kept += [rule] if live == parts else live
    return kept


def _with(rules: list[str], new: str) -> list[str]:
    parts = clauses(new)
    ended = [old for rule in rules for old in clauses(rule) if any(replaces(part, old) for part in parts)]
    return [*_without(rules, ended), new]
