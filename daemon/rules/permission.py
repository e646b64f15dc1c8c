"""The latest prompt wins: what the user has just asked for is not stopped.

A request is kept as the stems of its words. Each breach says which words would amount to asking for it.
"""

import re
from collections.abc import Iterable

from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules.constructs import CONSTRUCTS
from context_graph.daemon.rules.patterns import Pattern
from context_graph.daemon.rules.stems import stem
from context_graph.daemon.shell.programs.usage import Form

MAX_WORDS, MAX_READ, MAX_OFFER = 400, 8_000, 1_500

Wordings = list[frozenset[str]]  # Any one of them, whole, asks for the call.

_CLAUSE = lazy(r"(?<=[.!?;,:])\s+|\n| [-–—] | (?=(?:but|then|and then|so|just) )")
_REFUSAL = lazy(
    r"\b(?:(?:don'?t|do not|never)(?! forget| hesitate)|(?<!why )not|no(?! problem|,)|without|avoid|stop|instead of"
    r"|rather than|shouldn'?t|hold off|before (?:you|we|i)|i(?:'ll| will| have|'ve| already| just| can)\b(?! you"
    r"| like))\b"
    r".*?(?= and (?:then )?(?:please )?(?:commit|push|open|create)\b|$)"
)
_INQUIRY = lazy(
    r"(?:(?:please|ok|so|and|now|then|first|can you|could you) )*(?:why (?!not|don'?t you)|who |did you |have you "
    r"|what(?! about)|where |(?:read|look at|explain|show me|describe|see) (?!.* and ))"
)
_ASSENT = lazy(
    r"\W*(?:y|ye[sp]|yeah|yup|sure|ok(?:ay)?|k|fine|go|do|please|pls|proceed|continue|carry on|sounds|looks good|lgtm"
    r"|approved?|agreed?|confirm\w*|correct|right|perfect|great|let'?s|option|both|all|[a-d\d]|try again|retry|ja|oui"
    r"|s[ií]|да)\b"
)
_OFFER = lazy(r"\?|\b(?:let me know|want me to|say the word|if you(?:'d)? (?:like|want)|ready to|confirm|approv)")
_SHORT = 6  # Words. A longer prompt is a request of its own, even if it opens with "ok".

_SHIPPING = ("ship", "land", "release", "pr", "pull request", "deploy")
_SYNONYMS = {
    "commit": ("push", "check in", "checkin", "amend", *_SHIPPING),
    "push": ("publish", "upload", *_SHIPPING),
    "merge": ("land", "ship"),
    "--no-verify": ("skip hook", "bypass", "skip check", "skip precommit", "skip pre commit"),
    "--force-with-lease": ("force",),
    "--all": ("everything",),
    "--global": ("globally",),
    "publish": ("release",),
    "version": ("bump", "release"),
    "tag": ("release",),
    "dev": ("start server", "start app", "run app"),
    "-b": ("branch",),
    "-c": ("branch",),
    "-D": ("delete branch",),
    "-d": ("delete branch",),
}
# Asking for "a test" is not asking for the very command that is barred.
_EVERYDAY = frozenset({"test", "build", "install", "add", "run", "update", "check", "lint", "remove", "ci", "get", "."})
SKIPPING = ("skip", "without", "just commit", "just push", "wip", "as is", "anyway")


def words_of(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in re.findall(r"[^\W_]{1,32}", text.lower()))


def requested(text: str) -> list[str]:
    """The words of a text, but for those that refuse a thing or only ask about it."""
    text = text.lower().replace("’", "'")
    text = text if len(text) <= MAX_READ else f"{text[: MAX_READ // 2]}\n{text[-MAX_READ // 2 :]}"
    words: dict[str, None] = {"without": None} if re.search(r"\b(?:without|no need to) (?:run|test|lint)", text) else {}
    for clause in _CLAUSE.split(text):
        if not _INQUIRY.match(clause):
            words.update(dict.fromkeys(sorted(words_of(_REFUSAL.sub("", clause)))))
    found = list(words)
    return found if len(found) <= MAX_WORDS else found[: MAX_WORDS // 2] + found[-MAX_WORDS // 2 :]


def offered(message: str) -> list[str]:
    """What the agent's last words put to the user."""
    ending = message[-MAX_OFFER:].lower()
    return requested(re.sub(r"\bi(?:'ll| will| can)\b", "", ending)) if _OFFER.search(ending) else []


def assents(prompt: str) -> bool:
    return bool(_ASSENT.match(prompt[:40].lower()))


def only_assents(prompt: str) -> bool:
    return assents(prompt) and len(prompt.split(maxsplit=_SHORT)) <= _SHORT and not refuses(prompt)


def refuses(prompt: str) -> bool:
    return bool(re.search(r"(?i)\b(?:don['’]?t|not|never|no|stop|wait|without)\b", prompt[:MAX_READ]))


def is_asked_for(wordings: Wordings, request: Iterable[str]) -> bool:
    words = frozenset(request)
    return any(wording and wording <= words for wording in wordings)


def wordings(*phrases: str) -> Wordings:
    return [words_of(phrase) for phrase in phrases]


def command_wordings(pattern: Pattern, form: Form, instead: bool) -> Wordings:
    program, *operands = [word.rpartition("/")[2] for word in pattern.words] or [""]
    if pattern.flags and program != "rm":
        found = wordings(*(name for flag in pattern.flags for name in (flag, *_SYNONYMS.get(flag, ()))))
    elif program == "rm":
        found = wordings("rm", "delete", "remove", "clean", "wipe")
    elif not operands or instead:
        found = wordings(program if operands[:1] in (["install"], ["add"]) else " ".join([program, *operands[:1]]))
    elif operands[-1] in _EVERYDAY:
        found = wordings(f"{program} {operands[-1]}", *(f"{word} {operands[0]}" for word in ("all", "full", "whole")))
        found += wordings(*form.operands[1:], "dependency", "install") if pattern.named else []
    elif operands[-1] == "create":
        found = wordings(operands[0], *(("pull request", "ship") if operands[0] == "pr" else ()))
    else:
        found = wordings(operands[-1], *_SYNONYMS.get(operands[-1], ()))
    if pattern.branches:  # Permission to push is not permission to push to main.
        return [wording | words_of(branch) for wording in found for branch in (*pattern.branches, "directly")]
    return found


def path_wordings(path: str, glob: str) -> Wordings:
    """The file's own name, or the name by which the rule knows it."""
    fixed = [part for part in glob.split("/") if part and "*" not in part]
    return wordings(path.rpartition("/")[2], *fixed[-1:], *(["lock file", "lockfile"] if "lock" in glob else []))


def construct_wordings(name: str) -> Wordings:
    return wordings("any type" if name == "any" else name, *CONSTRUCTS[name].words.split())
