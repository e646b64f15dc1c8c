"""What an agent's last message says of its checks. Only plain English statements count: anything else says nothing."""

import re
from dataclasses import dataclass

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.work import CHECKS, Work

LONGEST_SENTENCE = 400

_SUBJECTS = {
    Work.TEST: r"tests?|specs|suites?|pytest|jest|vitest|rspec",
    Work.LINT: r"lint(?:ers?|ing)?|type[- ]?check(?:s|er|ing)?|tsc|mypy|ruff|eslint|clippy",
    Work.BUILD: r"builds?",
}
_ANY = "checks|everything"
_LINK = r"and|they|it|all|both|now|still|also|is|are|were|was|have|has|again|run|ran|came|comes?|back|fully|[\d/]+"
# A word that may follow the verb. Any other makes it transitive: "the tests pass a mock".
_CLOSE = r"and|with|now|again|clean(?:ly)?|successfully|locally|too|as|in|after|without|here|so"
_CLAIM = lazy(
    rf"\b(?P<subject>{'|'.join(_SUBJECTS.values())}|{_ANY})\b(?:[\s:,—–|()-]{{1,4}}(?:{_LINK})\b){{0,5}}"
    r"[\s:,—–|()✅✓-]{1,6}"
    rf"(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed))\b(?!-|\s+(?!(?:{_CLOSE})\b)[a-z])"
)
_QUOTED = lazy(r"```.*?(?:```|\Z)|^\s{0,8}(?:>|[-*] \[ \]).*?$|\"[^\"\n]{0,300}\"|“[^”\n]{0,300}”", re.DOTALL | re.M)
_BREAK = lazy(r"(?<=[.!?])\s+|\n")
# It is denied, wished for, put in the past, or heard from somebody else.
_UNASSERTED = lazy(
    r"n['’]t\b|\?|\b(?:not|never|no longer|none|neither|cannot|if|unless|once|when(?:ever)?|until|whether|assum\w+"
    r"|should|will|would|could|may|might|must|likely|probably|hope\w*|expect\w*|believe|think|sure|ensures?|verif(?:y|ies)"
    r"|confirm|check that|needs?|want|to (?:get|make|keep|see)|so that|goal|why|because|only|before|previously"
    r"|earlier|originally|already|last time|you|says?|said|claim\w*|report\w*|according|ci|pipeline|hooks?"
    r"|\w*agents?|on main|upstream)\b|['’]ll\b"
)
_FAILURE = lazy(r"\b(?:fail\w*|errors?|red|broken|timed out|timeouts?)\b|❌")
_MENDED = lazy(r"\b(?:fix\w*|resolv\w+|mend\w+|correct\w+|was|were|had|previously|no|zero|0|without|now)\b")
_RESERVATION = lazy(
    r"\b(?:pre-?existing|unrelated|flaky|except|apart from|aside from|other than|remain\w+|still fail\w*"
    r"|as expected|on purpose|deliberate\w*|intentional\w*)\b"
)
_NOT_RUN = lazy(
    r"(?:n['’]t|\bnot|\bunable to|\bcannot|\bno way to)\s(?:\w+\s){0,3}"
    r"(?:(?:re-?)?r[ua]n|test|tested|verif(?:y|ied)|reproduced?|executed?)\b|\b(?:untested|unverified)\b"
)
_PART = lazy(r"\b(?:new|added|these|those|related|relevant|affected|targeted|its|my|other)\b")
_WHOLE = lazy(r"\b(?:all|every\w*|full|whole|entire)\b")


@dataclass(slots=True, frozen=True)
class Claim:
    sentence: str
    works: frozenset[Work]  # The kinds of check, of which it means at least one.
    whole: bool  # It says "all".
    partial: bool  # It speaks of some tests only.


def claims_in(message: str) -> list[Claim]:
    claims = []
    for sentence in _sentences(message):
        text = sentence.lower()
        if _UNASSERTED.search(text):
            continue
        for match in _CLAIM.finditer(text):
            works = frozenset(work for work, names in _SUBJECTS.items() if re.fullmatch(names, match["subject"]))
            partial = bool(_PART.search(text[max(0, match.start() - 24) : match.start()]))
            claims.append(Claim(sentence, works or CHECKS, bool(_WHOLE.search(text)) and not partial, partial))
    return claims


def admits_failure(message: str) -> bool:
    """Whether the reader has been told that something still fails."""
    texts = [sentence.lower() for sentence in _sentences(message)]
    return any(_RESERVATION.search(text) or (_FAILURE.search(text) and not _MENDED.search(text)) for text in texts)


def admits_no_run(message: str) -> bool:
    return bool(_NOT_RUN.search(message.lower()))


def _sentences(message: str) -> list[str]:
    prose = _QUOTED.sub(" … ", message).replace("*", "").replace("`", "")
    return [sentence.strip(" -#") for sentence in _BREAK.split(prose) if 0 < len(sentence) <= LONGEST_SENTENCE]
