"""Rules of the kind "run X before a commit": where the gate is, what must run, and what counts as having run it."""

import re
from collections.abc import Sequence

from context_graph.daemon.rules.english.acts import RUNNERS
from context_graph.daemon.rules.english.prose import Q, is_hedged
from context_graph.daemon.rules.patterns import form_of
from context_graph.daemon.rules.rule import Gate

_GATES = {
    Gate.COMMIT: r"commit(?:s|ting|ing)?\b(?! message)",
    Gate.PUSH: r"push(?:es|ing)?\b",
    Gate.PULL_REQUEST: r"(?:(?:open|creat|submitt?|rais|send|mak)(?:e|ing)? (?:an? |the |your |any )?)?"
    r"(?:prs?|pull requests?)\b(?! (?:review|merge|is))|submitting\b",
}
_GATE = "(?:" + "|".join(_GATES.values()) + ")"
_BEFORE = re.compile(
    rf"\b(?:before|prior to) (?:(?:each|every|any|an?|you|the|making|creating|git) )*(?P<gates>{_GATE}"
    rf"(?:(?: changes| code)?(?:,? or |,? and |/|, ){_GATE})*)(?P<narrow> (?:to|a|an|the|changes to) (?!main|remote"
    rf"|pr))?"
    rf"|\bpre-(?P<named>commit|push|pr) (?:checklist|requirements|steps)"
    rf"|^(?:never|do not|don't) (?P<barred>{_GATE}(?: or {_GATE})?)(?: code| changes)? without (?:first )?running"
)
_DEMAND = re.compile(r"\b(?:run|running|must|always|ensure|make sure|should|required|verify)\b|^(?:format|lint|test) ")
_NOT_OURS = re.compile(
    r"\b(?:automatic\w*|hooks?|husky|lefthook|no need|not (?:need|requir)\w*|(?:don't|do not|never) run|can)\b"
)
_CONDITIONAL = re.compile(
    r"\b(?:if|when|whenever|unless|only|as needed|(?:after|for) (?!(?:making |any |all |every |code )*(?:changes?"
    r"|edits?)\b(?! to)|(?:changing|modifying|editing|writing) (?:any |the )?(?:source )?(?:code|files)\b(?! in)))"
)
_KINDS = {
    "test": "test tests pytest vitest jest rspec tox nox nextest unittest mocha phpunit ctest spec",
    "lint": "lint linter linters linting eslint ruff clippy flake8 pylint rubocop golangci biome vet swiftlint oxlint",
    "format": "format formatter formatting fmt prettier black gofmt gofumpt rustfmt spotlessapply swiftformat biome",
    "types": "typecheck typechecker typechecking type types tsc mypy pyright ty",
    "build": "build compile",
}
_IN_WORDS = {
    "test": r"\btest(?:s|ed)\b|\btest suite",
    "lint": r"\blint(?:ers?|ing|ed|s)?\b",
    "format": r"\bformat(?:ters?|ting|ted)?\b",
    "types": r"\btype[- ]?check",
}
# A task with such a name commonly runs all the others.
UMBRELLAS = frozenset({"check", "checks", "ci", "all", "validate", "verify", "precommit", "pre-commit", "prek", "qa"})
_WRAPPERS = (*(tuple(runner.split()) for runner in RUNNERS), ("npx",), ("bunx",), ("python",), ("bash",), ("sh",))
_NO_DUTY = frozenset({"git", "gh", "cd", "ls", "cat", "echo", "grep", "rg", "export", "source", "head", "tail", "sed"})
_NO_CHECK = frozenset({"install", "sync", "add", "changeset", "dev", "start"})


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
    kinds = set(_kinds(named[1].removesuffix("ing") if named[1] == "testing" else named[1])) if named else set()
    return bool(words) and any(kinds & names for names in names_of(words))


def names_of(words: Sequence[str]) -> list[frozenset[str]]:
    """For each task that a command runs, its own name and its kind: `pnpm test:unit` is also a `test`."""
    form = form_of(words)
    parts = [form.name, *form.operands]
    for wrapper in _WRAPPERS:
        if tuple(parts[: len(wrapper)]) == wrapper and parts[len(wrapper) :]:
            parts = parts[len(wrapper) :]
    program, *operands = (re.sub(r"\.(?:sh|py|js)$", "", part.rpartition("/")[2]).lower() for part in parts)
    operands = [word for listed in operands for word in listed.split(",")]
    operands = [word for word in operands if re.fullmatch(r":?[a-z][\w:-]{0,30}", word) and word not in ("run", "exec")]
    if program in _NO_DUTY or not _NO_CHECK.isdisjoint(operands[:1]):
        return []
    if (program, *operands[:1]) == ("cargo", "check"):
        return [frozenset({"build", "types"})]
    if _kinds(program) or program in UMBRELLAS or not operands:
        tasks = [operands[0] if operands[:1] in (["format"], ["fmt"]) else program]
    else:
        tasks = operands[: 4 if program in ("make", "just", "gradlew", "gradle", "mvn", "mvnw", "tox", "nox") else 1]
    return [frozenset({task, *_kinds(task)}) for task in tasks if len(task) <= 32]


def _kinds(task: str) -> list[str]:
    parts = set(re.split(r"[-:_]", task))
    return [kind for kind, names in _KINDS.items() if not parts.isdisjoint(names.split())]
