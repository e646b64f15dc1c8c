"""Whose rule it is. One for workers, reviewers or the program does not bind the agent that we watch."""

from context_graph.daemon.rules.english.vocabulary import regex

_ROLE = r"(?:(?:the|an?|all|each|every|only) )?(?:(?!<work>|<not>|no\b|always\b|ask\b)[\w-]+ )?<role>(?: agents?)?"
_ADDRESSES_A_ROLE = regex(rf"<opening>(?:(?:as|for) )?{_ROLE}(?: only| rules?| role)?(?:[:,]| [-–—(]| [a-z])")
_NAMES_A_ROLE = regex(rf"(?:(?:\w+ )?for |as )?{_ROLE}(?: (?:only|rules|role|instructions|guidelines|protocol))?")
_SUBJECT = r"<opening>(?!(?:all |every |each )?<agent>\b|<not>\b|<work>|<task>\b|<courtesy>\b|always\b|keep\b)"
# A determiner or a plural opens a subject, and so does whatever stands before an auxiliary.
_OWN_SUBJECT = regex(
    rf"{_SUBJECT}(?:(?:the|an?|each|every) |(?:[\w-]+ )?[\w-]+[^\Wsu]s <work>|[\w-]+[^\Wsu]s \w"
    r"|(?:\S+ ){1,5}(?:must|should|will|is|are|can|may) )"
)
_ANOTHER_RUNS = regex(rf"{_SUBJECT}(?:[\w-]+ ){{1,3}}(?:must|should|will|have to) (?:always )?run (?!before|and|with)")


def has_own_subject(clause: str) -> bool:
    """If so, a verb that is joined to it by "and" has that subject too."""
    return bool(_OWN_SUBJECT.match(clause))


def is_for_another(sentence: str, leads: list[str]) -> bool:
    if _ADDRESSES_A_ROLE.match(sentence) or _ANOTHER_RUNS.match(sentence):
        return True
    return any(map(_NAMES_A_ROLE.fullmatch, leads))
