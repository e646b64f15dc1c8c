"""How English bars a thing. A sentence goes in, and out come its prohibitions, each with the words that limit it.

Sentences are read in lower case, with each quoted stretch standing as one private character, so that a pattern can
speak of "a quote" and nothing inside a quote is taken for grammar.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from context_graph.daemon.rules.english.acts import NAMED_PROGRAMS
from context_graph.daemon.rules.english.subjects import has_own_subject
from context_graph.daemon.rules.english.vocabulary import regex

MAX_SENTENCE = 600

Q = "[\ue000-\ue3ff]"
_FIRST_QUOTE, _MOST_QUOTES = 0xE000, 0x400

# Quoted and backticked stretches are passed over whole, so that a full stop inside one ends nothing.
SENTENCE_END = regex(
    r"`[^`]{0,300}`|\"[^\"\n]{0,300}\"|“[^”\n]{0,300}”|\b(?:e\.g|i\.e|etc|vs|cf)\."
    r"|(?P<end>(?<![ .!?])[.!?]+[)*_]{0,3}(?=\s)|[。！？]"
    r"|(?=\n[*_]{0,2}(?:[❌✅🚫]|NEVER|Never|ALWAYS|Always|Do not|DO NOT|Don't)))"
)
_LINK = regex(r"\[([^\[\]]{1,200})\]\([^()\s]{1,300}\)")
_QUOTABLE = regex(
    r"``(.{1,300}?)``|`([^`]{1,300})`|\"([^\"`]{1,80})\"|“([^”`]{1,80})”|(?<!\w)'([^'`]{1,60})'(?!\w)"
    # People often leave out the quotes round a command, a flag, a path or a dotted name.
    r"|\b(git (?:push|add|commit|reset|stash|rebase|checkout|clean|merge|pull|restore)(?: --?[\w-]+| \.(?= |$))*"
    r"(?! (?:origin|message))|rm -\w+|(?:npm|pnpm|yarn|bun|pip|uv|cargo|go|make|terraform) "
    r"(?:run [\w:-]+(?<=[\w])|install|test|build|publish|lint|check|apply|pip)\b(?: --?[\w-]+)*)"
    r"|(?<=[Rr]un )((?:make|just|rake|docker|kubectl|helm|terraform|prisma|alembic|mvn|gradle) "
    r"(?!(?:in|on|or|and|for|with|without|unless|again|here|yourself|directly|locally|commands?)\b)[a-z][\w:-]*)"
    r"|(?<![\w*/.@-])(?!e\.g|i\.e|and/or)(--[a-z][\w-]+|@?[\w.*-]*\w/(?![\w*])|[\w.-]+(?:/[\w.*-]+){2,}(?<!\.)/?"
    r"|(?:src|lib|tests?|docs|app|packages)/[\w.*-]*[\w*]"
    r"|(?:[\w./-]*\w|\*)?\.[A-Za-z][\w.]*\w(?:\(\))?|\w+\(\)|@ts-[\w-]+)"
)
_CROSS = regex("[❌🚫⛔✗✘]")
_DECORATION = regex(r"[*\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]|(?<!\w)_+|_+(?!\w)|^\[[ x]\]")

# That a rule is one, and lasts, does not change what it says.
_DECLARATION = regex(r"^<opening>(?:<rule>:|<henceforth>,?|<ahead>,) |,? (?:<henceforth>|<ahead>)$")
_SECOND_NEVER = regex(r"^never: (?=(?:<not>|no|<forbidden>)\b)")
_OPENING = regex(r"<opening>(?:(?:<henceforth>|<ahead>),? )?")
_ORDER = regex(
    r"(?:(?P<who><agent>) ?|(?P<scope>tests|(?:production|library|new) code|commit messages|commits) "
    r"(?=must|should|may))??(?P<not><told>|(?P<never><never>)|<dont>|(?P<stop><stop>))(?=,? |$),? ?(?P<what>.*)"
)
_WITHOUT = regex(r"(?:no|zero)(?: more)? (?P<what>.+)")
_NOTHING = regex(r"(?P<verb>change|edit|modify|touch|commit|push) nothing(?P<tail>.*)")
_VERDICT = regex(r"(?:(?:the )?use of )?(?P<what>.{1,120}?) (?:is|are) (?:strictly |always )?<forbidden>(?P<tail>.*)")
_BARE_VERDICT = regex(r"(?:strictly )?<forbidden>")
_PASSIVE = regex(
    r"(?:(?P<what>.{1,120}?) )?(?:(?:must|should|may|are|is) (?:not|never)(?: to)? be|(?P<fact>is|are) never) "
    r"(?P<verbs>(?:(?:manually|directly) )?[\w-]+(?:ed|run|read)(?: or \w+ed)?)(?P<tail>.*)"
)
_OVERWRITTEN = regex(
    r"(?:any )?(?:(?:manual|hand|direct)[- ])?(?:edits|changes) (?:made )?(?:to|in) (?P<what>.{1,80}?) "
    r"(?:will be|will get|(?P<fact>are|get)) (?:overwritten|lost|clobbered)"
)
_UNTOUCHABLE = regex(
    r"(?:(?P<what>.{1,120}?) (?:is|are) (?:strictly )?(?:read[- ]only|off[- ]limits)$"
    r"|(?:leave|keep) (?P<kept>.{1,120}?) (?:alone|untouched|unchanged)$"
    r"|(?:stay (?:out of|away from)|hands off|treat(?=.* as read[- ]only$)) (?P<shunned>.{1,120}?)"
    r"(?: as read[- ]only)?$)"
)
_SUBSTITUTE = regex(r"(?P<wanted>.*?),? ?\b(?:instead of|rather than|in place of) (?P<what>.+)")
_CONTRAST = regex(r"not (?P<what>.+)")
_CHOOSES = regex(
    r"(?:<agent> |this \w+ )?(?:must |should )?(?:always |only )*(?:uses?|run|call|work|import"
    r"|go through)\b"
    r"|package manager\b"
)
_HEDGE = regex(r"\b<hedge>\b")
_JOINT = regex(
    rf" ?[;|] ?|: | ?[—–→] ?| --?>? | ?\((?!(?:e\.g\.,? |like |such as |including )?{Q}(?:(?:,|/| or| and|, or"
    rf"|, and) ?{Q})*"
    rf"(?:,? etc\.?|, \.\.\.)?\))|(?<!{Q})(?<!etc\.)(?<!etc)(?<!\.\.\.)\),? ?"
    r"|(?:,| and| but|, and|, but) (?=(?:please |also |we )?<not> |always |use |no |it'?s |it |they |so "
    r"|leave .* alone|\w+ nothing\b)"
    rf"|(?:,| and|, and|(?<={Q})|(?<=pnpm)|(?<=\buv)|(?<=\bbun)|(?<=yarn)) (?=not |never )"
    r"|, (?=except|unless|but |which |regenerate |run |edit |instead\b(?! of))"
    r"|, (?=(?:i|we|let me|let'?s|just)\b|(?:that|this|the|my|our)(?: \w+){0,3}(?:'s| is| are| was| has| needs) )"
)
_CONDITION = regex(r"(?:in|for|when|whenever|if|while|during|inside|within|on|after|before|unless|outside|once) ")
_EXCEPTION = regex(r"(?:except|unless|other than|apart from|only (?:in|when|if|for)|but only|if|when|outside) ")
_NEGATIVE_LEAD = regex(
    r"(?:.*[:.] )?<opening>(?:(?:things |what |actions |commands )?(?:<agent> )?(?:<not>|not to|to avoid|to never)"
    r"(?: do)?(?P<verb> (?:run|use|edit|modify|touch|commit|change))?(?: (?:any of )?(?:these|this|the following))?"
    r"(?: (?:files|commands|things|directories|paths))?(?P<tail> (?:manually|directly|by hand|without .*|unless .*))?"
    r"|don'?ts|(?:strictly |absolutely )?<forbidden>(?: (?:actions|commands|operations|practices|patterns))?"
    r"|(?:absolute )?prohibitions|(?P<ask>ask (?:first|before)|requires? (?:explicit )?(?:approval|permission))"
    r"|(?P<files>(?:generated|protected|read-only)[\w ]*\(?(?:do not|don't|never) (?:edit|modify)\w*\)?))"
)
_POINTS = regex(r"\b(?:these|the following)\b")
_ASK_FIRST = regex(
    r"(?:always )?(?:ask|check with|confirm with|get)(?: me| the user)?(?: first| for)?"
    r"(?: (?:explicit )?(?:permission|approval|confirmation))? before (?:you )?(?P<what>.+)"
    r"|only (?P<only>.+?) (?:when|if|after) (?:explicitly |the user |i |you are )*(?:ask|request|told"
    r"|instruct).*"
)


class Form(Enum):
    """How a prohibition is worded. In a prompt this tells an order from a remark."""

    NEVER = auto()
    DONT = auto()
    STOP = auto()
    NO = auto()
    ASK = auto()  # "Ask before you push."
    KEEP_OUT = auto()  # "Leave `vendor/` alone."
    PASSIVE = auto()  # "`vendor/` must not be edited."
    VERDICT = auto()  # "Mocks are forbidden", or "tests should not sleep". Neither is addressed to the agent.
    ASIDE = auto()  # "We don't use A", or "use B, not A".
    REPORT = auto()  # "`a()` is never called", or "I don't run it".


class Ban(NamedTuple):
    what: str  # A verb phrase or a noun phrase.
    form: Form = Form.ASIDE
    limits: tuple[str, ...] = ()  # Conditions, scopes and exceptions from elsewhere in the sentence.
    topic: str = ""  # The words before it, where "it" and a verb with no object look for their meaning.
    wanted: str = ""  # What is to be done instead.
    soft: bool = False  # It says "avoid".


class Quotes:
    """The quoted stretches of one passage."""

    def __init__(self) -> None:
        self._texts: list[str] = []

    def mask(self, text: str) -> str:
        text = re.sub(Q, "", _LINK.sub(r"\1", " ".join(text.split()))).replace("’", "'")
        text = _CROSS.sub("never: ", _QUOTABLE.sub(self._take, text))
        text = " ".join(_DECORATION.sub("", text).lower().split()).strip(" .!:")
        return _SECOND_NEVER.sub("", _DECLARATION.sub("", text))

    def _take(self, match: re.Match[str]) -> str:
        if len(self._texts) == _MOST_QUOTES:
            return "…"
        self._texts.append(match[match.lastindex or 0].strip())
        return chr(_FIRST_QUOTE + len(self._texts) - 1)

    def restore(self, masked: str) -> str:
        return re.sub(Q, lambda mark: f"`{self.within(mark[0])[0]}`", masked)

    def within(self, masked: str) -> list[str]:
        return [self._texts[ord(mark) - _FIRST_QUOTE] for mark in re.findall(Q, masked)]


def sentences_of(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence as written, with the number of line breaks before it."""
    start = breaks = 0
    for end in (*(match.end() for match in SENTENCE_END.finditer(text) if match["end"] is not None), len(text)):
        piece = text[start:end]
        if sentence := " ".join(piece.split()):
            yield breaks + piece[: len(piece) - len(piece.lstrip())].count("\n"), sentence
        start, breaks = end, breaks + piece.count("\n")


def clauses_of(sentence: str) -> list[str]:
    clauses = (clause.strip(" ,.") for clause in _JOINT.split(sentence))
    return [clause.rstrip(")") if "(" not in clause else clause for clause in clauses if clause]


def without_opening(clause: str) -> str:
    opening = _OPENING.match(clause)
    return clause[opening.end() :] if opening else clause


def is_hedged(text: str) -> bool:
    return bool(_HEDGE.search(text))


def chooses(clause: str) -> bool:
    return bool(_CHOOSES.match(clause)) and not is_hedged(clause)


def negative_lead(lead: str) -> str | None:
    """For a heading such as "Never run:", a phrase in which `{}` stands for each item below it."""
    # One that points at its list may go on to give a reason, or what to do instead.
    pointing = (part for clause in re.split(r"\. ", lead) for part in clauses_of(clause) if _POINTS.search(part))
    match = next(filter(None, map(_NEGATIVE_LEAD.fullmatch, (lead, *pointing))), None)
    if not match:
        return None
    verb = "edit" if match["files"] else (match["verb"] or "")
    return f"{verb} {{}}{match['tail'] or ''}".strip()


def bans_in(sentence: str, frame: str | None = None, hedged: bool = False) -> Iterator[Ban]:
    """`frame` is what `negative_lead` made of the heading above. With `hedged`, advice counts too."""
    label, colon, rest = sentence.partition(": ")
    if colon and (own_frame := negative_lead(label)):
        sentence, frame = rest, own_frame
        if rest.count(", ") > 1 and not re.search(r"[(;—]|\b(?:or|and|unless|when|if|use)\b", rest):
            yield from (Ban(frame.replace("{}", item)) for item in rest.split(", "))
            return
    clauses = clauses_of(sentence)
    conditions: tuple[str, ...] = ()
    for at, clause in enumerate(clauses):
        before = clauses[at - 1] if at else ""
        joints = (" and", ", and", " but", ", but") if clause.startswith(("never", "must", "should")) else (" and",)
        shares_subject = any(f"{before}{joint} {clause}" in sentence for joint in joints) and has_own_subject(before)
        clause = without_opening(clause)
        if _CONDITION.match(clause) and not (at and _EXCEPTION.match(clause)):
            condition, _, clause = clause.partition(", ")
            conditions, clause = (*conditions, condition), without_opening(clause)
        ban = _passive(clause) or (None if shares_subject else _ban(clause, before))
        if ban is None and frame and at == 0 and clause:
            ban = Ban(frame.replace("{}", re.sub(rf"(?<={Q}), (?!or |and |{Q})\w+ (?:from|by) .*", "", clause)))
        if ban and (hedged or not is_hedged(clause)):
            exceptions = tuple(later for later in clauses[at + 1 :] if _EXCEPTION.match(later))
            yield ban._replace(limits=ban.limits + conditions + exceptions, topic=" ; ".join(clauses[:at]))


def _passive(clause: str) -> Ban | None:
    if match := _PASSIVE.match(clause):
        what = re.sub(r" (?:is|are) .*", "", match["what"] or "it")
        return Ban(f"{match['verbs']} {what}{match['tail']}", Form.REPORT if match["fact"] else Form.PASSIVE)
    if match := _OVERWRITTEN.match(clause):
        return Ban(f"edit {match['what']} by hand", Form.REPORT if match["fact"] else Form.VERDICT)
    return None


def _ban(clause: str, before: str) -> Ban | None:
    before = without_opening(re.sub(r"^(?:in|for|when) [^,]*, ", "", before))
    wanted = before if chooses(before) else ""
    if match := _ORDER.match(clause):
        scope = (f"in {match['scope']}",) if match["scope"] else ()
        inherited = _inherited(match["what"], before) if re.match(rf"{Q}|in ", match["what"]) else None
        return inherited or Ban(match["what"], _form_of(match), scope, wanted=wanted, soft=match["not"] == "avoid")
    if match := _WITHOUT.match(clause):
        return Ban(match["what"], Form.NO, wanted=wanted)
    if match := _NOTHING.match(clause):
        return Ban(f"{match['verb']} anything{match['tail']}", Form.VERDICT)
    if match := _ASK_FIRST.match(clause):
        form = Form.VERDICT if match["only"] or "the user" in clause else Form.ASK
        return Ban(match["what"] or match["only"], form)
    if match := _CONTRAST.match(clause):
        tools = {*re.split(r"/|,? or |, ", match["what"])} <= NAMED_PROGRAMS and len(before.split()) <= 4
        wanted = wanted or ("use" if tools and before and not is_hedged(before) else "")  # "Linter: A (not B)".
        return _inherited(match["what"], before) or (Ban(match["what"], wanted=wanted) if wanted else None)
    if match := _SUBSTITUTE.match(clause):
        what, _, after = match["what"].partition(", ")
        if not match["wanted"]:
            return Ban(what, wanted=after or "use")
        chosen = Ban(match["what"], wanted=match["wanted"]) if chooses(match["wanted"]) else None
        return _inherited(match["what"], match["wanted"]) or chosen
    if match := _VERDICT.match(clause):
        return Ban(match["what"] + match["tail"], Form.REPORT if " blocked" in clause else Form.VERDICT)
    if match := _UNTOUCHABLE.match(clause):
        what = f"edit {match['what']}" if match["what"] else f"touch {match['kept'] or match['shunned']}"
        return Ban(what, Form.KEEP_OUT)
    if _BARE_VERDICT.fullmatch(clause) and before:
        return Ban(before, Form.REPORT if clause == "blocked" else Form.VERDICT)
    return None


def _form_of(order: re.Match[str]) -> Form:
    who, words = order["who"], order["not"]
    if who == "i" and order["what"].startswith("want "):
        return Form.DONT
    if who and words.startswith(("do", "never")):
        return Form.ASIDE if who == "we" else Form.REPORT
    if who != "you" and (who or order["scope"] or words.startswith(("should", "may", "must never"))):
        return Form.VERDICT
    return Form.NEVER if order["never"] else Form.STOP if order["stop"] else Form.DONT


def _inherited(what: str, before: str) -> Ban | None:
    """In "edit A, not B" and "tests go in A, not B", B is barred from what is done to A."""
    if re.match(rf"(?:always |only )*(?:edit|modify) (?:the )?{Q}$", before):
        return Ban(f"edit {what.removeprefix('editing ')}", wanted=before)
    if re.fullmatch(rf"(?:\w+ )?tests (?:go|live|belong) (?:in|under) {Q}", before):
        return Ban(f"create {what.removeprefix('in ')}", wanted=before)
    return None
