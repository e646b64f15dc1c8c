"""Reading rules out of passages: a sentence at a time, in the light of what stands round it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from context_graph.daemon.calls.facts import Gate
from context_graph.daemon.rules.checks.before import Before, demanded
from context_graph.daemon.rules.checks.kinds import Check
from context_graph.daemon.rules.english import before
from context_graph.daemon.rules.english.bounds import checks_of_fence
from context_graph.daemon.rules.english.choices import checks_of_order
from context_graph.daemon.rules.english.compile import Setting, checks_of, is_command
from context_graph.daemon.rules.english.gaps import is_order, shown, unchecked_orders
from context_graph.daemon.rules.english.limits import Limits, limits_of
from context_graph.daemon.rules.english.objects import leans_back
from context_graph.daemon.rules.english.prose import (
    MAX_SENTENCE,
    Ban,
    Form,
    Q,
    Quotes,
    bans_in,
    clauses_of,
    negative_lead,
    sentences_of,
    without_opening,
)
from context_graph.daemon.rules.english.subjects import is_for_another
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.globs import TESTS, globs_of, is_path
from context_graph.daemon.rules.markdown import Passage
from context_graph.daemon.rules.patterns import Pattern, pattern_of
from context_graph.daemon.shell.programs.tasks import UMBRELLAS, names_of
from context_graph.daemon.shell.programs.usage import NARROWING, usage_of

MAX_ADVISED = 300
MAX_SHOWN, MAX_LEAD = 6, 200
MAX_SENTENCES = 40  # Of one passage.

# Without one of these, an imperative is more often a step of a recipe.
_STANDING = regex(
    r"^<opening>(?:keep|ensure|ask|use)\b|\b(?:<binding>|only|before|after|when(?:ever)?|every|each|any)\b"
)
_WITHOUT = regex(r"(?i)^without (?=\w+ing\b)")
_DISAPPROVAL = regex(r"(?i)❌|✗|\b(?:bad|wrong|incorrect|never|not|don't|avoid|instead of|fails?|breaks?|no)\b")
_APPROVAL = regex(r"(?i)✅|✓|\b(?:good|correct|right|do|use|instead(?! of))\b")
_PERMISSION = regex(r"\b(?:is|are|'s) (?:only )?(?:fine|ok|okay|allowed|acceptable|permitted|exempt)\b|\bmay use\b")
_EXCEPTION = regex(r"(?:the )?(?:only |one |sole )?exceptions?\b")
_OCCASION = regex(r"(?:when|if|while|during)\b[^,:]*")
# Under such a heading, a bar on a deed holds for one role or one procedure.
_SPECIAL = regex(r"\b(?:examples?|templates?|reviewers?|sub-?agents?|orchestrator|\w+ mode|phase \d|step \d)\b")
_WRONG_COLUMN = regex(
    r"(?:never: ?)?(?:never|don'?t|do not|avoid|instead of|wrong|bad|forbidden|banned|not)(?: (?:use|do|run|this))*"
)
_SHORTCUT = regex(r"\b(?:shortcut|alternatively|all of the (?:above|\w+ checks)|all (?:the )?checks|in one|at once)\b")


class Found(NamedTuple):
    text: str
    line: int
    lead: str  # Only where the text means little without it.
    checks: tuple[Check, ...]
    uncovered: str  # What those leave out, if there are any.


class _Sentence(NamedTuple):
    text: str
    line: int
    masked: str
    bans: list[Ban]


class _Read(NamedTuple):
    passage: Passage
    quotes: Quotes
    leads: list[str]
    framed: bool  # It stands under a heading such as "Never:".
    sentences: list[_Sentence]


def read_rules(passages: list[Passage], typed: bool = False) -> Iterator[Found]:
    reads = [_read(passage) for passage in passages]
    nearby = [_advice(read) for read in reads]
    advised = list(dict.fromkeys(pattern for patterns in nearby for pattern in patterns))[:MAX_ADVISED]
    duties = _duties_of(reads)
    for number, read in enumerate(reads):
        whole = " . ".join(sentence.masked for sentence in read.sentences)
        permitted = _permitted(read) if _holds_generally(read) else None
        for at, sentence in enumerate(read.sentences):
            ours = not is_for_another(sentence.masked, read.leads[:2])
            checks: list[Check] = list(duties.get((number, at), ())) if ours else []
            gaps: list[str] = []
            topic = _topic(read, at)
            if ours and permitted is not None:
                block = _commands_in(read.passage.block) if _opens(sentence) else []
                previous, lead = topic.masked if topic else "", "".join(read.leads[:1])
                setting = Setting(read.quotes, whole, previous, lead, block, nearby[number], advised, permitted, typed)
                more, gaps = _checks_of(sentence, setting, read.framed, gated=bool(checks))
                checks += more
            if checks or (read.framed and not at) or (_binds(sentence) and not read.passage.heading):
                yield _found(read, at, tuple(dict.fromkeys(checks)), shown(gaps, read.quotes) if checks else "")


def checks_in(text: str) -> tuple[Check, ...]:
    """The checks of a rule that stands alone. It may be put as a polite question."""
    return tuple(dict.fromkeys(check for found in _read_typed(text) for check in found.checks))


def uncovered_in(text: str) -> str:
    """What the checks of a rule that stands alone leave out, if it has any."""
    parts = _read_typed(text)
    gaps = [found.uncovered if found.checks else found.text for found in parts]
    return shown([*filter(None, gaps)], Quotes()) if any(found.checks for found in parts) else ""


def _read_typed(text: str) -> list[Found]:
    return list(read_rules([Passage(_WITHOUT.sub("Avoid ", text.rstrip("?")), 0)], typed=True))


def _checks_of(sentence: _Sentence, setting: Setting, framed: bool, gated: bool) -> tuple[list[Check], list[str]]:
    """Its checks but for those of a gate, and the words that all of them leave out."""
    checks: list[Check] = []
    gaps: list[str] = []
    for ban in sentence.bans:
        found, left = checks_of(ban, setting)
        checks += found
        gaps += [] if gated and "without" in ban.what else left  # "Never push without running X" is the gate.
    checked = []
    for clause in [] if framed else _general_clauses(sentence.masked):
        fences = checks_of_fence(clause, setting.quotes) if setting.typed else ()
        if found := [*checks_of_order(clause, setting), *fences]:
            checks += found
            checked.append(clause)
    if checks or gated:
        gaps += unchecked_orders(sentence.masked, checked, setting.quotes, gated, framed)
    return checks, gaps


def _binds(sentence: _Sentence) -> bool:
    """Whether it bars or demands a thing. In passing, a "no" or a "not" more often describes one."""
    in_passing = (Form.NO, Form.ASIDE, Form.REPORT)
    bars = any(not ban.topic or ban.form not in in_passing for ban in sentence.bans)
    return bars or (is_order(sentence.masked) and bool(_STANDING.search(sentence.masked)))


def _topic(read: _Read, at: int) -> _Sentence | None:
    """The earlier sentence that names what this one speaks of: the one before, or one that opens with a name."""
    if at and re.search(Q, read.sentences[at - 1].masked):
        return read.sentences[at - 1]
    return read.sentences[0] if at and re.match(Q, read.sentences[0].masked) else None


def _found(read: _Read, at: int, checks: tuple[Check, ...], uncovered: str) -> Found:
    """The rule's words, with as much of their surroundings as it takes to understand them."""
    passage, sentence, topic = read.passage, read.sentences[at], _topic(read, at)
    text, line = passage.written or sentence.text, sentence.line
    if topic and not passage.written and any(leans_back(ban, read.quotes) for ban in sentence.bans):
        text, line = f"{topic.text} {text}", topic.line
    if _opens(sentence) or (passage.heading and checks):
        text = f"{text} {'; '.join(_commands_in(passage.block)[:MAX_SHOWN])}".strip()
    owed = any(isinstance(check, Before) for check in checks) and not before.gates_in(sentence.masked)
    lead = passage.leads[0] if passage.leads and (owed or (read.framed and not at)) else ""
    return Found(text, line, " ".join(lead.split())[-MAX_LEAD:], checks, uncovered)


def _opens(sentence: _Sentence) -> bool:
    return sentence.text.rstrip("*").endswith(":")


def _read(passage: Passage) -> _Read:
    quotes = Quotes()
    leads = [quotes.mask(lead[-MAX_SENTENCE:]) for lead in passage.leads[:3]]
    frame = negative_lead(leads[0]) if leads and passage.listed else None
    sentences: list[_Sentence] = []
    for breaks, text in sentences_of(passage.text):
        if len(text) > MAX_SENTENCE or len(sentences) == MAX_SENTENCES:
            continue
        masked = quotes.mask(text)
        bans = [] if text.endswith("?") else list(bans_in(masked, None if sentences else frame))
        for header, cell in [] if sentences else passage.cells:
            if _WRONG_COLUMN.fullmatch(quotes.mask(header) or "-"):
                bans += bans_in(quotes.mask(cell), "{}")
        sentences.append(_Sentence(text, passage.line + breaks, masked, bans))
    return _Read(passage, quotes, leads, frame is not None, sentences)


def _holds_generally(read: _Read) -> bool:
    if not read.leads:
        return True
    occasion = _OCCASION.match(read.leads[0])
    special = len(read.leads[0].split()) <= 6 and _SPECIAL.search(read.leads[0])
    return not special and (not occasion or limits_of([occasion[0]], read.quotes) is not None)


def _general_clauses(sentence: str) -> list[str]:
    if re.match(r"(?:in|for|when|if|inside|within) (?!this )", sentence):
        return []
    return list(map(without_opening, clauses_of(sentence.replace("package manager:", "package manager is"))))


def _permitted(read: _Read) -> Limits | None:
    """What the passage allows after all. None if it makes an exception that we cannot read."""
    permitted = Limits()
    for sentence in read.sentences:
        clauses = clauses_of(sentence.masked)
        for at, clause in enumerate(clauses):
            if _EXCEPTION.match(clause) or _PERMISSION.search(clause):
                words = " ".join(clauses[at:]) if _EXCEPTION.match(clause) else clause
                quoted = read.quotes.within(words)
                tests = TESTS if re.search(r"\btests?\b", words) else ()
                if not quoted and not tests and _EXCEPTION.match(clause):
                    return None
                permitted.excepted += (*tests, *(glob for text in quoted if is_path(text) for glob in globs_of(text)))
                permitted.spared += [text for text in quoted if text.startswith("-") or is_command(text)]
    return permitted


def _advice(read: _Read) -> list[Pattern]:
    """The commands that a passage shows with approval."""
    barred = {
        text for s in read.sentences for ban in s.bans for text in read.quotes.within(ban.what + "".join(ban.limits))
    }
    quoted = [
        text
        for sentence in read.sentences
        for clause in clauses_of(sentence.masked)
        if not _DISAPPROVAL.search(re.split(r"instead of|rather than", clause)[0])
        for text in read.quotes.within(clause)
        if text not in barred and is_command(text)
    ]
    last = read.sentences[-1] if read.sentences else None
    shuns = last and _opens(last) and _DISAPPROVAL.search(last.text) and not _APPROVAL.search(last.text[-20:])
    listed = [] if shuns else _commands_in(read.passage.block)
    return [pattern for text in (*quoted, *listed) if (pattern := pattern_of(text)) and pattern.words]


def _commands_in(block: list[str]) -> list[str]:
    """The commands of a block of shell code, but for those that a comment marks as wrong."""
    commands: list[str] = []
    wrong = False
    for line in block[:MAX_ADVISED]:
        code, _, comment = f" {line[:MAX_SENTENCE]}".partition(" #")
        if not code.strip():
            wrong = bool(_DISAPPROVAL.search(comment))
        elif not wrong and not re.search(r"(?i)❌|\b(?:bad|wrong|never|don't)\b", comment):
            commands += [part.strip().removeprefix("$ ") for part in code.split("&&") if part.strip()]
    return commands


Need = frozenset[str | Pattern]  # Kinds of check, or commands. Any one will do.


def _duties_of(reads: list[_Read]) -> dict[tuple[int, int], list[Before]]:
    """By the number of the passage, and of the sentence in it."""
    found: dict[tuple[int, int], tuple[tuple[Gate, ...], list[Need]]] = {}
    shortcuts: set[str | Pattern] = set()
    for number, read in enumerate(reads):
        above = before.gates_in(read.leads[0]) if read.leads and before.is_unconditional(read.leads[0]) else ()
        for at, sentence in enumerate(read.sentences):
            masked = sentence.masked
            gates = (
                before.gates_in(masked) if before.is_demand(masked) or read.passage.heading or _opens(sentence) else ()
            )
            if not gates and not at and (before.opens_with_a_step(masked) or _opens(sentence)):
                gates, masked = above, re.split(r" (?:to|[-—–]) |\(", masked)[0]
            if _SHORTCUT.search(sentence.masked):
                shortcuts.update(*_needs(read, sentence, sentence.masked, in_words=False))
                if not before.gates_in(sentence.masked):
                    continue
            if gates and before.is_unconditional(masked) and _holds_generally(read):
                found[number, at] = (gates, _needs(read, sentence, masked, in_words=not read.passage.heading))
    return {place: [_duty(gates, need, shortcuts) for need in needs] for place, (gates, needs) in found.items()}


def _duty(gates: tuple[Gate, ...], need: Need, shortcuts: set[str | Pattern]) -> Before:
    """A command is satisfied only by itself, or by one that the file says does it all."""
    kinds = {each for each in need if isinstance(each, str)}
    commands = sorted((each for each in (*need, *shortcuts) if isinstance(each, Pattern)), key=repr)
    return Before(gates, tuple(sorted(kinds and kinds | UMBRELLAS)), tuple(dict.fromkeys(commands)))


def _needs(read: _Read, sentence: _Sentence, masked: str, in_words: bool) -> list[Need]:
    quoted = [part.strip() for text in read.quotes.within(masked) for part in text.split("&&")]
    commands = [text for text in quoted if is_command(text)]
    if not commands and (_opens(sentence) or read.passage.heading) and sentence is read.sentences[-1]:
        block = read.passage.block
        if any(re.search(r"(?i)#.*\b(?:if|or|optional|only|when|for)\b", line) for line in block):
            return []
        commands = _commands_in(block)
    if any(command.startswith("cd ") for command in commands):
        return []  # They are one folder's checks, and we cannot tell when those are due.
    patterns = [each for pattern in filter(None, map(demanded, commands)) for each in _one_by_one(pattern)]
    needs: list[Need] = [frozenset({pattern}) for pattern in patterns if names_of(pattern.words)]
    if needs and re.search(r"\bor\b(?! (?:push|commit|open|creat|submit))|e\.g\.", masked):
        return [frozenset().union(*needs)]
    return needs or ([*before.kinds_in(masked)] if in_words and not quoted and not _opens(sentence) else [])


def _one_by_one(pattern: Pattern) -> list[Pattern]:
    """Without flags, since a sentence does not say which of them matter."""
    program, *targets = pattern.words
    if targets and usage_of(program).targets:
        return [Pattern((program, each)) for each in targets]
    return [Pattern(pattern.words, named=pattern.named or not NARROWING.isdisjoint(pattern.flags))]
