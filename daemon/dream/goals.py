"""What a prompt does to the goal and the rules: nothing, a remark on the present task, or a new task."""

import re
from typing import NamedTuple

from context_graph.daemon.dream.lifts import is_lift, lifted_by, replaces
from context_graph.daemon.dream.prompts import MAX_SCANNED, own_sentences
from context_graph.daemon.dream.quoting import plain
from context_graph.daemon.dream.rules import LEAD_IN, find_rules, normal

MAX_RULES = 24
MAX_REMARK_WORDS = 40

_ASSENT = re.compile(
    r"y|yes|yeah|yep|yup|ok|okay|k|sure|fine|good|great|nice|perfect|cool|right|correct|agreed|exactly|thanks|thank"
    r"|thx|you|please|pls|go|on|ahead|for|it|do|that|this|so|continue|proceed|resume|carry|keep|going|working|next"
    r"|sounds|looks|lgtm|to|me|let|lets|s|and|then|now|with|the|task|work|plan|where|left|off|from|try|again|retry|all"
    r"|done|hey|hi|hello|claude|also|but|oh|btw|actually|rest|remaining|tasks|step|finish|up|approved|well|sorry|i"
    r"|changed|my|mind|one|two|more|thing|things|were|what|doing|ja|weiter|bitte|danke|mach|oui|merci|vas|sí|si|sim"
    r"|sigue|continúa|vale|dale|gracias|да|давай|продолжай|спасибо|はい|続けて(?:ください)?|お願いします|好的?|是的?|请?继续|네|계속"
)
_NEW_TASK = re.compile(
    r"\b(?:(?:new|next|another|different) (?:task|feature|topic|bug|job)|mov(?:e|ing) on|switch(?:ing)? to|instead"
    r"|forget (?:that|it|about)|never ?mind)\b"
)
_ORDER = (
    r"(?:add|build|create|implement|write|fix|refactor|rename|remove|delete|migrate|update|upgrade|port|convert|make"
    r"|move|replace|change|document|investigate|debug|optimi[sz]e|set up|review|translate|rewrite|work on|support)"
)
_ASKS_FOR_WORK = re.compile(
    rf"(?:^|[.!?,:] |(?:please|let's|now|then|you|we should|to) ){_ORDER} (?!(?:it|that|them|this|these|those|sure)\b)"
)
_ADDS_TO_TASK = re.compile(
    r"(?:(?:oh|ok|okay|yes|hmm+|and|please|can you|could you)\W+)*"
    r"(?:also|no|nope|but|wait|still|hmm+|i forgot|i (?:don't )?think|i meant?|it|it's|that|that's|they|same|there's)\b"
)
_CHORE = re.compile(
    rf"{LEAD_IN}(?:(?:can|could) you |let's )?(?:please )?(?:commit|push|re-?run|run|try|test it|undo)\b"
)
_POINTS_BACK = re.compile(r"\b(?:it|that|them|they|these|those|this|above|still|again|also|otherwise|too|then)\b")


class Said(NamedTuple):
    rules: list[str]  # All that stand after the prompt.
    rest: str  # The prompt without the rules that it set or lifted. Empty if that leaves only assent.


def hear(prompt: str, rules: list[str]) -> Said:
    rules = list(rules)
    sentences = list(own_sentences(prompt))
    found = {end: start for start, end in find_rules(prompt, sentences)}
    kept: list[str] = []
    done = 0
    for start, end, _ in sentences:
        sentence = prompt[start:end]
        lifted = lifted_by(sentence, rules)
        rules = [rule for rule in rules if rule not in lifted]
        if end in found and not lifted and not (found[end] == start and is_lift(sentence)):
            start = found[end]
            rule = " ".join(prompt[start:end].split())
            rules = [*(old for old in rules if not replaces(rule, old)), rule][-MAX_RULES:]
        elif not lifted or _ASKS_FOR_WORK.search(re.split("[,;] ", normal(sentence) + ", ", maxsplit=1)[1]):
            continue
        # A rule left inside the goal would be told twice, and would outlive its lifting.
        kept.append(
            re.sub(r"(?:[,;:(]|,? (?:and|but)|(?:^|\s)(?:[-–—*•]|\d\d?[.)]))$", "", prompt[done:start].rstrip())
        )
        done = end
    rest = plain(" ".join([*kept, prompt[done:MAX_SCANNED]]).replace("\\\n", "\n"))
    if done:
        rest = re.sub(r"(?i)(?:^|(?<=[.!?]) )[\w ,]{0,40}\b(?:rules?|constraints|conventions)[\w ]{0,30}:?$", "", rest)
    assent = all(_ASSENT.fullmatch(word) for word in re.findall(r"\w+", rest[:200].lower())) and len(rest) < 200
    return Said(rules, "" if assent else rest)


def is_remark(text: str) -> bool:
    """Whether words that follow a task only bear on it, and would make no sense as a goal of their own."""
    text = normal(text)
    words = text.split()
    if text.startswith("/"):
        return len(words) == 1
    if _NEW_TASK.search(text) and not _ADDS_TO_TASK.match(text):
        return False
    if len(words) > MAX_REMARK_WORDS:
        return False
    if _ADDS_TO_TASK.match(text) and not re.search(r"\b(?:now|next|instead)\b", text):
        return True
    if _ASKS_FOR_WORK.search(text):
        return False
    if not text.isascii() and len(text) > 4 * len(words) + 12:
        return False  # Another language, in which none of these signs can be read.
    short = len(words) <= 12
    return len(words) <= 2 or bool(_CHORE.match(text) and short) or bool(_POINTS_BACK.search(text) and len(words) <= 25)
