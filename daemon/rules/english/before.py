"""Rules of the kind "run X before a commit": where the gate is, and what must run."""

import re
from collections.abc import Sequence

from context_graph.daemon.calls.facts import Gate
from context_graph.daemon.rules.english.prose import Q, is_hedged
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.shell.programs.tasks import kinds_of, names_of

_GATES = {
    Gate.COMMIT: r"commit(?:s|ting|ing)?\b(?! message)",
    Gate.PUSH: r"push(?:es|ing)?\b",
    Gate.PULL_REQUEST: r"(?:(?:open|creat|submitt?|rais|send|mak)(?:e|ing)? (?:an? |the |your |any )?)?"
    r"(?:prs?|pull requests?)\b(?! (?:review|merge|is))|submitting\b",
}
_GATE = "(?:" + "|".join(_GATES.values()) + ")"
_BEFORE = regex(
    rf"\b(?:before|prior to) (?:(?:each|every|any|an?|you|the|making|creating|git) )*(?P<gates>{_GATE}"
    rf"(?:(?: changes| code)?(?:,? or |,? and |/|, ){_GATE})*)(?P<narrow> (?:to|a|an|the|changes to) (?!main|remote"
    rf"|pr))?"
    rf"|\bpre-(?P<named>commit|push|pr) (?:checklist|requirements|steps)"
    rf"|^(?:never|do not|don't) (?P<barred>{_GATE}(?: or {_GATE})?)(?: code| changes)? without (?:first )?running"
)
_DEMAND = regex(r"\b(?:run|running|must|always|ensure|make sure|should|required|verify)\b|^(?:format|lint|test) ")
_NOT_OURS = regex(
    r"\b(?:automatic\w*|hooks?|husky|lefthook|no need|not (?:need|requir)\w*|(?:don't|do not|never) run|can)\b"
)
_CONDITIONAL = regex(
    r"\b(?:if|when|whenever|unless|only|as needed|(?:after|for) (?!(?:making |any |all |every |code )*(?:changes?"
    r"|edits?)\b(?! to)|(?:changing|modifying|editing|writing) (?:any |the )?(?:source )?(?:code|files)\b(?! in)))"
)
_IN_WORDS = {
    "test": r"\btest(?:s|ed)\b|\btest suite",
    "lint": r"\blint(?:ers?|ing|ed|s)?\b",
    "format": r"\bformat(?:ters?|ting|ted)?\b",
    "types": r"\btype[- ]?check",
}


def gates_in(sentence: str) -> tuple[Gate, ...]:
    """The gates before which a sentence or heading says that something is due, whatever the change was."""
    match = _BEFORE.search(sentence)
    if not match or match["narrow"] or _NOT_OURS.search(sentence) or is_hedged(sentence):
        return ()
    named = match["gates"] or match["named"] or match["barred"]
    return tuple(gate for gate, words in _GATES.items() if re.search(rf"\b(?:{words})", named))


def is_demand(sentence: str) -> bool:
    return bool(_DEMAND.search(sentence))


def is_unconditional(sentence: str) -> bool:
    return not _CONDITIONAL.search(sentence) and not is_hedged(sentence) and not _NOT_OURS.search(sentence)


def opens_with_a_step(item: str) -> bool:
    return bool(re.match(rf"(?:[\w -]{{1,30}}: )?(?:always )?(?:run |ensure |make sure |all |format |lint |{Q})", item))


def kinds_in(sentence: str) -> list[frozenset[str]]:
    """The duties that a sentence names in words, as in "run the tests"."""
    kinds = [kind for kind, words in _IN_WORDS.items() if re.search(words, sentence)]
    if re.search(r"\b(?:run|running|pass(?:es|ing)?)\b|^(?:always )?(?:format|lint) ", sentence):
        return [frozenset({kind}) for kind in kinds]
    # "Code is always linted and type-checked" does not say that these are two commands.
    return [frozenset(kinds)] if kinds and re.search(r"\b(?:always|be) \w+ed\b", sentence) else []


def serves_only(words: Sequence[str], purpose: str) -> bool:
    """Whether "for testing" is all that this command is for."""
    named = re.fullmatch(r"for (?:running |all )*(\w+)", purpose)
    kinds = kinds_of(named[1].removesuffix("ing") if named[1] == "testing" else named[1]) if named else set()
    return bool(words) and any(kinds & names for names in names_of(tuple(words)))
