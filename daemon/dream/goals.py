"""What a prompt does to the goal and the rules: nothing, a remark on the present task, or a new task."""

import re
from typing import NamedTuple

from context_graph.daemon.dream.quoting import plain
from context_graph.daemon.rules._hearing import ASKS_FOR_WORK, take_rules
from context_graph.daemon.rules._hearing import MAX_RULES as MAX_RULES
from context_graph.daemon.rules._hearing import MAX_RULES_BYTES as MAX_RULES_BYTES
from context_graph.daemon.rules._lifts import is_lift
from context_graph.daemon.rules._typed import LEAD_IN, normal

MAX_REMARK_WORDS = 40
MAX_REMARK_CHARS = 600

_ASSENT = re.compile(
    r"y|yes|yeah|yep|yup|ok|okay|k|sure|fine|good|great|nice|perfect|cool|right|correct|agreed|exactly|thanks|thank"
    r"|thx|you|please|pls|go|on|ahead|for|it|do|that|this|so|continue|proceed|resume|carry|keep|going|working|next"
    r"|sounds|looks|lgtm|to|me|let|lets|s|and|then|now|with|the|task|work|plan|where|left|off|from|try|again|retry|all"
    r"|done|hey|hi|hello|claude|also|but|oh|btw|actually|rest|remaining|tasks|step|finish|up|implementation|until|are|approved|well|sorry|i"
    r"|excellent|awesome|brilliant|amazing|job|very|much|a|lot|works|worked|got|makes|sense|alright|cheers|is|both"
    r"|changed|my|mind|one|two|more|thing|things|were|what|doing|ja|weiter|bitte|danke|mach|oui|merci|vas|sí|si|sim"
    r"|sigue|continúa|vale|dale|gracias|да|давай|продолжай|спасибо|はい|続けて(?:ください)?|お願いします|好的?|是的?|请?继续|네|계속"
)
_NEW_TASK = re.compile(
    r"\b(?:(?:new|next|another|different) (?:task|feature|topic|bug|job)|mov(?:e|ing) on|switch(?:ing)? to|instead"
    r"|forget (?:that|it|about)|never ?mind)\b"
)
_ADDS_TO_TASK = re.compile(
    r"(?:(?:oh|ok|okay|yes|hmm+|and|please|can you|could you)\W+)*"
    r"(?:also|no|nope|but|wait|still|hmm+|i forgot|i (?:don't )?think|i meant?"
    r"|it(?!'s been)|that|that's|they|same|there's)\b"
)
_CHORE = re.compile(
    rf"{LEAD_IN}(?:(?:can|could) you |let's )?(?:please )?(?:commit|push|re-?run|run|try|test it|undo)\b"
)
_ASKS_AFTER_WORK = re.compile(r"(?:(?:ok|okay|so|and|why|what|how)\W+)*(?:did|didn't|have|are|were) you\b")
# Sentences that carry a conversation along. A prompt made of nothing else sets no task.
_SMALL_TALK = (
    # What the user has done, or will do.
    r"(?:i(?:'ve| have| just| already)* )?(?:did|ran(?! into)|(?:add|upload|delet|remov|creat|mov|merg|push|fix"
    r"|install|updat|chang|restart|reject|accept|committ|deploy)ed) (?!.* now )[^,]{1,50}$",
    r"i(?:'ll| will) (?!need|want)",
    r".{1,40} (?:is|are|has been|have been) (?:now )?(?:uploaded|added|installed|done|running|back|merged|set)$",
    r"it (?:works|worked|is now)\b|.*\bstill\b|.{0,30}\b(?:again|further)\b",
    r"(?:that|it) (?:seems to have |has )?(?:failed|did(?:n'?t| not))\b|(?:take a )?look at \S+$",
    # A question about the work in hand. "Can we …?" is a request.
    r"(?:is(?! there| it possible)|are|was|does|do|did|should|will|if (?:we|you))\b.*\?$",
    r".*\b(?:yes|right|correct|no)\?$",
    r"(?:why|what)\b.{0,30}\b(?:we|you|i|remaining|left|next)\b.*\?$",
    # A go-ahead that names nothing.
    r"(?:fix|confirm|check|verify|rebuild|implement|apply)(?: it| that| them| both| all)?$",
    r"(?:let'?s )?(?:do|tackle|fix|address|go with|option) (?:option )?#?\d[\d, &-]*(?:and \d+)?$",
    r"(?:let'?s )?skip .{1,40} (?:for now|and continue)",
)
_IS_SMALL_TALK = re.compile(rf"{LEAD_IN}(?:{'|'.join(_SMALL_TALK)})")
_ANSWERS_THE_AGENT = re.compile(
    r"yes,? (?:please )?\w+ (?:the|that|this) \w+$|(?:(?:can|could) you |please )?use [\w.-]+ instead\b[^,]{0,80}$"
    r"|.{0,50}, (?:please )?(?:continue|go on|carry on)$|you (?:tried|forgot|missed|broke)\b.{0,120}$"
)
_CONVERSATIONAL = re.compile(
    r"(?:run|i|you|we|ok|okay|oh|so|well|yes|let's|do|does|is|are|would|should|the|this|there|why|maybe|actually"
    r"|great|nice|looks|see|hey|hold on)\b"
)
_POINTS_BACK = re.compile(r"\b(?:it|that|them|they|these|those|this|above|still|again|also|otherwise|too|then)\b")


class Said(NamedTuple):
    rules: list[str]  # All that stand after the prompt.
    rest: str  # The prompt without the rules that it set or lifted. Empty if that leaves only assent.


def hear(prompt: str, rules: list[str]) -> Said:
    heard = take_rules(prompt, rules)
    rest = plain(heard.rest)
    return Said(heard.rules, "" if _is_assent(rest) else rest)


def _is_assent(text: str) -> bool:
    return len(text) < 200 and all(_ASSENT.fullmatch(word) for word in re.findall(r"\w+", text.lower()))


def is_remark(text: str) -> bool:
    """Whether words that follow a task only bear on it, and would make no sense as a goal of their own."""
    text = normal(text)
    words = text.split()
    if text.startswith("/"):
        return len(words) == 1
    if _ANSWERS_THE_AGENT.match(text):
        return True
    if _NEW_TASK.search(text) and not _ADDS_TO_TASK.match(text):
        return False
    if len(words) > MAX_REMARK_WORDS or len(text) > MAX_REMARK_CHARS:
        return False
    if adds := _ADDS_TO_TASK.match(text):
        turns = re.search(r"\b(?:now|next|instead|done|works|fixed)\b", text)
        if not turns and (adds[0].endswith(("also", "forgot")) or not ASKS_FOR_WORK.search(text)):
            return True
    if _ASKS_AFTER_WORK.match(text) or re.search(r"\btry (?:\w+ ){0,3}again\b", text):
        return True
    if ASKS_FOR_WORK.search(text):
        return False
    if is_lift(text):
        return True
    if all(_is_assent(part) or _IS_SMALL_TALK.match(normal(part)) for part in re.split(r"(?<=[.!?]) ", text)):
        return True
    if not text.isascii() and len(words) <= 2:
        return len(text) < 6  # Some scripts put no spaces between words.
    if len(words) <= 2 or (len(words) <= 6 and _CHORE.match(text)):
        return True
    # In "That's done. On to the footer", only the first sentence points back.
    return len(words) <= 14 and bool(_POINTS_BACK.search(re.split(r"[.!] ", text)[-1]))


def leans_on_earlier(goal: str) -> bool:
    """Whether a new goal is a turn in a conversation, which is hard to follow without the request that began it."""
    text = normal(goal)
    if _NEW_TASK.search(text) or re.search(r"\b(?:now|next|done|finished)\b", text):
        return False
    return bool(_CONVERSATIONAL.match(text) or _POINTS_BACK.search(text[:80])) and not ASKS_FOR_WORK.search(text)
