"""Rules as people mention them in passing, with no "always" or "never" to mark them.

A short sentence is one if it states a general truth about how work is done here, or if it compiles to a check as it
would in an instruction file.
"""

import re

from context_graph.daemon.rules.english.reader import read_rules
from context_graph.daemon.rules.markdown import Passage

MAX_WORDS = 16

_EXCLAMATION = re.compile(
    r"(?:(?:ugh|argh|hey|hm+|nope|nah|fyi|ps|dude|man|seriously|no)[,:!]? (?=no |we |you |stop ))*"
)
_PARTICULAR = r"(?!(?:it|this|that|these|those|them|to|if|when|how|what|your?|option|\d)\b)"
_GENERAL_TRUTHS = (
    rf"we (?:only |always |don'?t |do not )?(?:use|prefer|keep|put|write|name|deploy with) {_PARTICULAR}.*"
    r"\b(?:here|this (?:repo|project|codebase|team)|not|never|for (?:all|every\w*)|only|everywhere)\b",
    rf"we(?:'re| are) an? \w+ shop|(?:here|in this \w+),? we (?:use|prefer|keep|put|write) {_PARTICULAR}",
    rf"(?:i|we) (?:prefer|hate|dislike|can'?t stand) (?!the\b|an?\b){_PARTICULAR}[\w -]+s(?: please)?$",
    r"(?:all|every) (?!the\b|of\b)(?:[\w-]+ ){1,3}(?:must|has to|have to|needs? to) \w",
    r"(?:new |all )?(?!the\b|th[eo]se\b|this\b)(?:\w+ )?\w+s (?:always )?(?:go|live|belong) (?:in|under|next to) \S",
    r"you keep (?:forgetting|on) (?:to )?\w",
    r"no (?:more )?[\w. -]{2,40},? (?:please|pls)$",
    r".{1,60} (?:is|are) (?:strictly )?read[- ]only$",
)
# The word for "never" in an order, and the negative imperatives that no description shares.
_ELSEWHERE = (
    r"(?:bitte )?(?:niemals|nie wieder) |(?:por favor,? )?(?:nunca|jamás|jamais) \w",
    r"(?:por favor,? )?(?:não (?:use|faça|edite|mexa|altere)|no (?:uses|hagas|edites|toques|modifiques)) \w+ \w",
    r"(?:пожалуйста,? )?(?:никогда|ніколи) не (?!\w+(?:ет|ит|ют|ят|л|ла|ло|ли|тся)\b)\w",
    r"non \w+[aei]re mai\b",
)
_GENERAL = re.compile("|".join((*_GENERAL_TRUTHS, *_ELSEWHERE)))
_TO_REMEMBER = re.compile(
    r"(?:remember|keep in mind|note)(?: that|:) (?!i\b|you\b|it\b|this\b)\S+ (?:\S+ ){0,4}(?:is|are) "
)
# Worth compiling: it bars something, or names a choice.
_BARS_OR_CHOOSES = re.compile(
    r"(?:can|could|would) you (?:please )?(?:not|stop) |no |we (?:only )?use |don'?t |do not "
)


def is_convention(written: str, text: str, start: int) -> bool:
    """`text` is the sentence in its normal form, and `start` is where its opening pleasantries end."""
    if len(text.split()) > MAX_WORDS:
        return False
    if _TO_REMEMBER.match(text):
        return True
    start = _EXCLAMATION.match(text, start).end()  # type: ignore[union-attr]
    if _GENERAL.match(text, start):
        return True
    return bool(_BARS_OR_CHOOSES.match(text, start)) and any(
        found.checks for found in read_rules([Passage(written[start:], 0)])
    )
