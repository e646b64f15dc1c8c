"""What an agent's last message says that it did. Only plain English statements count: anything else says nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.work import CHECKS, Work

LONGEST_SENTENCE = 400

_TYPES = r"type[- ]?check(?:s|er|ing)?|types|tsc|mypy"
_TOOLS = "pytest|jest|vitest|rspec|tsc|mypy|ruff|eslint|clippy"
_SUBJECTS = {
    Work.TEST: r"test suites?|tests?|specs|suites?|pytest|jest|vitest|rspec",
    Work.LINT: rf"lint(?:ers?|ing)?|{_TYPES}|ruff|eslint|clippy",
    Work.BUILD: r"builds?",
}
_SUBJECT = rf"\b(?:{'|'.join(_SUBJECTS.values())}|checks|everything)\b"
_LINK = r"and|they|it|all|both|now|still|also|is|are|were|was|have|has|again|run|ran|came|comes?|back|fully|[\d/]+"
# A word that may follow the verb. Any other makes it transitive, or narrows it: "pass a mock", "pass in the cart".
_CLOSE = r"and|with|now|again|clean(?:ly)?|successfully|locally|too|as|after|without|here|so|in \d\S*"
_CLAIM = lazy(
    rf"(?P<subjects>{_SUBJECT}(?:(?:,? and |, | [&+] )(?:the |all )?{_SUBJECT}){{0,4}}|\b(?P<n>\d+)/(?P=n)\b)"
    rf"(?:[\s:,—–|()-]{{1,4}}(?:{_LINK})\b){{0,5}}[\s:,—–|()✅✓-]{{1,6}}"
    rf"(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed))\b(?!-|\s+(?!(?:{_CLOSE})\b)[a-z])"
)
# Any other word before the subject picks some checks out: "the new tests", "the cart's tests".
_UNQUALIFIED = lazy(
    r"(?:^|[^\w\s'’/]|\s[-/]|\b(?:and|but|so|now|that|with|ran|re-?ran))"
    r"(?P<lead>(?:\s*\b(?:all|of|the|both|every|full|whole|entire|complete|[\d/]+)\b)*)\s*$"
)
_WHOLE = lazy(r"\b(?:all|every\w*|full|whole|entire|complete)\b")
_NUMBER = lazy(r"(?<![\w.])\d{1,6}(?![\w.])")
_DEED = lazy(
    r"(?:^|[,:] |\b(?:and|then|i|i['’]ve|i have|changes|all) )(?:now |also )?(?P<verb>committed|pushed)"
    r"(?=\W*$|[,.:!] | (?:as|successfully|and pushed|(?:it|them|everything|(?:the|all|my) (?:changes?|fix|branch))"
    r"(?=\W*$|, | as | and )|(?:to|on) (?:the )?(?:origin|main|master|remote|branch))\b)"
)
_WORK_DONE = lazy(r"\b(?:changes|everything|fix|work) (?:is|are|was|were|ha(?:s|ve) been)\b")
_PASSIVE = lazy(r"\b(?:is|are|was|were|be|been|gets?)\b")  # Code, too, commits and pushes things.
_DEEDS = {"committed": Work.COMMIT, "pushed": Work.PUSH}

_QUOTED = lazy(r"```.*?(?:```|\Z)|^\s{0,8}(?:>|[-*] \[ \]).*?$|\"[^\"\n]{0,300}\"|“[^”\n]{0,300}”", re.DOTALL | re.M)
_BREAK = lazy(r"(?<=[.!?])\s+")
_ITEM = lazy(r"\s*(?:[-*•|]|\d+[.)])")
_CLAUSE = lazy(r"; | [—–] |,? so (?!that|long)|, (?:and|which) ")
# It is denied, wished for, put in the past, or heard from somebody else.
_UNASSERTED = lazy(
    r"n['’]t\b|\b(?:not|nothing|never|no longer|none|neither|cannot|should|will|would|could|can|may|might|must|likely"
    r"|probably|hope\w*|expect\w*|believe|think|sure|ensures?|verif(?:y|ies)|confirm|check that|needs?|want"
    r"|to (?:get|make|keep|see)|so that|goal|why|because|only|before|previously|earlier|originally|already|last time"
    r"|you|says?|said|claim\w*|report\w*|according|ci|pipeline|hooks?|\w*agents?|on main|upstream)\b|['’]ll\b"
)
# These govern all the clauses of their sentence.
_CONDITION = lazy(r"\?|\b(?:if|unless|once|when(?:ever)?|until|whether|assum\w+|provided)\b")
_PLAN = lazy(r"\b(?:plan|criteria|next|steps?|to-?do|checklist)\b")
_EXCEPTION = lazy(r"\b(?:but|except\w*|apart|aside|other than|besides|excluding|save|bar|minus|though|although)\b")

_NOTHING_WRONG = lazy(r"\b(?:no|zero|0|without) (?:\w+ )?(?:fail\w*|errors?|warnings?|issues?)")
_TROUBLE = lazy(
    r"\b(?:fail\w*|errors|(?:an?|one|\d+|the) (?:\w+ )?error(?! [a-z]+ing)|red|broken|timed? out|unrelated|remain\w*"
    r"|skip\w*|ignor\w+|exclud\w+|deselect\w*|reject\w*|block\w+|as expected|on purpose|deliberate\w*|intentional\w*)\b"
    r"|❌|n['’]t pass|\bnot pass"
)
_OF_CHECKS = lazy(r"test|\b(?:specs?|suites?|lint\w*|types?|build|checks?|hooks?|commit|push|errors|one|two|\d+)\b")
_KNOWN_TROUBLE = lazy(r"\b(?:pre-?existing|flak\w+|failures|(?:the|that|this|only) (?:\w+ )?failure|still fail\w*)\b")
_MENDED = lazy(r"^(?:i |i['’]ve )?(?:fixed|resolved|mended|corrected)\b(?!.*\b(?:but|still|remain\w*|except|other))")
_NOT_RUN = lazy(
    r"(?:n['’]t|\bnot|\bunable to|\bcannot|\bno way to)\s(?:\w+\s){0,3}"
    r"(?:(?:re-?)?r[ua]n|test|tested|verif(?:y|ied)|reproduced?|executed?)\b|\b(?:untested|unverified)\b"
)


@dataclass(slots=True, frozen=True)
class Claim:
    sentence: str
    works: frozenset[Work]  # A commit, a push, or the kinds of check of which it means at least one.
    whole: bool = False  # It says "all".
    count: int = 0  # Of tests, if it gives one.
    tool: str = ""  # The program, if it names one.
    types: bool = False  # It speaks of a type checker, and not of a linter.


def claims_in(message: str) -> list[Claim]:
    """A claim about some of the checks is left out: which ones it means is a guess."""
    claims: list[Claim] = []
    for sentence, heading in _sentences(message):
        text = sentence.lower()
        if _CONDITION.search(f"{heading} {text}") or _UNASSERTED.search(heading) or _PLAN.search(heading):
            continue
        for clause in _CLAUSE.split(text) if not _EXCEPTION.search(text) else ():
            if not _UNASSERTED.search(clause):
                claims += [*_of_checks(sentence, clause), *_of_deeds(sentence, clause)]
    return claims


def _of_deeds(sentence: str, clause: str) -> Iterator[Claim]:
    clause = _WORK_DONE.sub("changes", clause)
    for match in _DEED.finditer(clause):
        if not _PASSIVE.search(_WORK_DONE.sub("changes", sentence.lower()).partition(match["verb"])[0]):
            yield Claim(sentence, frozenset({_DEEDS[match["verb"]]}))


def _of_checks(sentence: str, clause: str) -> Iterator[Claim]:
    for match in _CLAIM.finditer(clause):
        if not (before := _UNQUALIFIED.search(clause[: match.start()])):
            continue
        said = f"{before['lead']} {match[0]}"
        whole, count = bool(_WHOLE.search(said)), int(next(iter(_NUMBER.findall(said)), 0))
        if count and not (whole or "/" in said):
            continue  # So many did pass, whatever the others did.
        for subject in re.findall(_SUBJECT, match["subjects"]) or ["tests"]:
            works = frozenset(work for work, names in _SUBJECTS.items() if re.fullmatch(names, subject))
            tool = subject if re.fullmatch(_TOOLS, subject) else ""
            tests = count if works == {Work.TEST} else 0
            yield Claim(sentence, works or CHECKS, whole or bool(tests), tests, tool, bool(re.match(_TYPES, subject)))


def admits_failure(message: str) -> bool:
    """Whether the reader may have been told that something still fails. A word of trouble must be about a check."""
    for sentence, _ in _sentences(message):
        text = _NOTHING_WRONG.sub("", _CLAIM.sub("", sentence.lower()))
        if not _MENDED.match(text) and (
            _KNOWN_TROUBLE.search(text) or (_TROUBLE.search(text) and _OF_CHECKS.search(text))
        ):
            return True
    return False


def admits_no_run(message: str) -> bool:
    return bool(_NOT_RUN.search(message.lower()))


def _sentences(message: str) -> Iterator[tuple[str, str]]:
    """Each with the line that heads its list, in lower case."""
    heading = ""
    for line in filter(str.strip, _QUOTED.sub(" … ", message).replace("**", "").replace("`", "").split("\n")):
        listed = bool(_ITEM.match(line))
        for sentence in _BREAK.split(line.replace("*", "")):
            if 0 < len(sentence) <= LONGEST_SENTENCE:
                yield sentence.strip(" -#"), heading if listed else ""
        if not listed:
            heads = line.startswith("#") or line.rstrip().endswith(":")
            heading = _BREAK.split(line.strip())[-1][-LONGEST_SENTENCE:].lower() if heads else ""
