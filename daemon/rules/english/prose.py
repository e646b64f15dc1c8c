"""How English bars a thing. A sentence goes in, and out come its prohibitions, each with the words that limit it.

Sentences are read in lower case, with each quoted stretch standing as one private character, so that a pattern can
speak of "a quote" and nothing inside a quote is taken for grammar.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from context_graph.daemon.rules.english.acts import NAMED_PROGRAMS

MAX_SENTENCE = 600

Q = "[\ue000-\ue3ff]"
_FIRST_QUOTE, _MOST_QUOTES = 0xE000, 0x400

_END = re.compile(
    r"`[^`]{0,300}`|\"[^\"\n]{0,200}\"|\b(?:e\.g|i\.e|etc|vs|cf)\."
    r"|(?P<end>(?<![ .!?])[.!?]{1,3}[)*_]{0,3}(?=\s)|(?=\n[*_]{0,2}(?:[❌✅🚫]|NEVER|Never|ALWAYS|Always|Do not|DO NOT"
    r"|Don't)))"
)
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,300}\)")
_QUOTABLE = re.compile(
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
_CROSS = re.compile("[❌🚫⛔✗✘]")
_DECORATION = re.compile(r"[*\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]|(?<!\w)_+|_+(?!\w)|^\[[ x]\]")

_AGENT = r"(?:you|we|i|claude(?: code)?|(?:the |an |ai |coding )*(?:agents?|assistants?|ai|llms?)|contributors)"
_OPENING = (
    r"(?:(?:please|pls|also|and|but|so|or|then|just|oh|ok|okay|ugh|btw|no(?=,)|important|note|critical|absolutely"
    r"|remember(?: to| that)?|(?:make|be) sure (?:to|you|that you)|from now on|going forward|again),? )*"
)
_NOT = (
    r"(?:never(?: ever)?|do not(?: ever)?|don'?t(?: ever)?|(?:must|should|shall|may) (?:not|never)|mustn'?t|shouldn'?t"
    r"|(?:are|is|'re) not (?:allowed|permitted) to|(?:are|is) (?:forbidden|prohibited) (?:to|from)|avoid|refrain from"
    r"|under no circumstances(?: should you)?|(?:can|could|would) you (?:please )?(?:not|never|stop)|stop(?= \w+ing)"
    r"|(?:don'?t|do not|never) want you to|it is (?:forbidden|prohibited) to)"
)
_ORDER = re.compile(
    rf"{_OPENING}(?:{_AGENT} ?|(?P<scope>tests|(?:production|library|new) code|commit messages|commits) "
    rf"(?=must|should|may))?(?P<not>{_NOT})(?= |$),? ?(?P<what>.*)"
)
_WITHOUT = re.compile(rf"{_OPENING}(?:no|zero)(?: more)? (?P<what>.+)")
_BARRED_WORD = r"(?:forbidden|prohibited|banned|disallowed|blocked|not (?:allowed|permitted))"
_VERDICT = re.compile(
    rf"{_OPENING}(?:(?:the )?use of )?(?P<what>.{{1,120}}?) (?:is|are) (?:strictly |always )?{_BARRED_WORD}(?P<tail>.*)"
)
_PASSIVE = re.compile(
    rf"{_OPENING}(?:(?P<what>.{{1,120}}?) )?(?:(?:must|should|may|are|is) (?:not|never)(?: to)? be|(?:is|are) never) "
    r"(?P<verbs>(?:(?:manually|directly) )?[\w-]+(?:ed|run|read)(?: or \w+ed)?)(?P<tail>.*)"
)
_OVERWRITTEN = re.compile(
    r"(?:any )?(?:(?:manual|hand|direct)[- ])?(?:edits|changes) (?:made )?(?:to|in) (?P<what>.{1,80}?) "
    r"(?:will be|will get|are|get) (?:overwritten|lost|clobbered)"
)
# "The worker retries and never calls X" tells of the program, and not of the agent.
_ABOUT_A_THING = re.compile(
    rf"(?!{_OPENING}(?:{_AGENT}|always|never|use|run|keep)\b)(?:\S+ ){{1,5}}(?:must|should|will|is|are|can) "
)
_UNTOUCHABLE = re.compile(
    rf"{_OPENING}(?:(?P<what>.{{1,120}}?) (?:is|are) (?:strictly )?(?:read[- ]only|off[- ]limits)$"
    r"|(?:leave|keep) (?P<kept>.{1,120}?) (?:alone|untouched|unchanged)$"
    r"|(?:stay out of|hands off|treat(?=.* as read[- ]only$)) (?P<shunned>.{1,120}?)(?: as read[- ]only)?$)"
)
_SUBSTITUTE = re.compile(r"(?P<wanted>.*?),? ?\b(?:instead of|rather than|in place of) (?P<what>.+)")
_CONTRAST = re.compile(r"(?:and |but )?not (?P<what>.+)")
_CHOOSES = re.compile(
    rf"{_OPENING}(?:{_AGENT} |this \w+ )?(?:must |should )?(?:always |only )*(?:uses?|run|call|work|import"
    rf"|go through)\b"
    r"|package manager\b"
)
_HEDGE = re.compile(
    r"\b(?:prefer\w*|consider|try|generally|usually|ideally|typically|normally|possible|practical|feasible|might"
    r"|recommended|discouraged|sparingly|optional(?:ly)?|can use|may use|by default|e\.g\.,? use)\b"
)
_JOINT = re.compile(
    rf" ?[;|] ?|: | ?[—–→] ?| --?>? | ?\((?!(?:e\.g\.,? |like |such as |including )?{Q}(?:(?:,|/| or| and|, or"
    rf"|, and) ?{Q})*"
    rf"(?:,? etc\.?|, \.\.\.)?\))|(?<!{Q})(?<!etc\.)(?<!etc)(?<!\.\.\.)\),? ?"
    rf"|(?:,| and| but|, and|, but) (?=(?:please |also |we )?{_NOT} |always |use |no |it'?s |it |they |so )"
    rf"|(?:,| and|, and|(?<={Q})|(?<=pnpm)|(?<=\buv)|(?<=\bbun)|(?<=yarn)) (?=not |never )"
    r"|, (?=except|unless|but |which |regenerate |run |edit |instead\b(?! of))"
)
_CONDITION = re.compile(r"(?:in|for|when|whenever|if|while|during|inside|within|on|after|before|unless|outside|once) ")
_EXCEPTION = re.compile(r"(?:except|unless|other than|apart from|only (?:in|when|if|for)|but only|if|when|outside) ")
_NEGATIVE_LEAD = re.compile(
    rf"(?:.*[:.] )?{_OPENING}(?:(?:things |what |actions |commands )?(?:{_AGENT} )?(?:{_NOT}|not to|to avoid|to never)"
    r"(?: do)?(?P<verb> (?:run|use|edit|modify|touch|commit|change))?(?: (?:any of )?(?:these|this|the following))?"
    r"(?: (?:files|commands|things|directories|paths))?(?P<tail> (?:manually|directly|by hand|without .*|unless .*))?"
    rf"|don'?ts|(?:strictly |absolutely )?{_BARRED_WORD}(?: (?:actions|commands|operations|practices|patterns))?"
    r"|(?:absolute )?prohibitions|(?P<ask>ask (?:first|before)|requires? (?:explicit )?(?:approval|permission))"
    r"|(?P<files>(?:generated|protected|read-only)[\w ]*\(?(?:do not|don't|never) (?:edit|modify)\w*\)?))"
)
_POINTS = re.compile(r"\b(?:these|the following)\b")
_ASK_FIRST = re.compile(
    rf"{_OPENING}(?:always )?(?:ask|check with|confirm with|get)(?: me| the user)?(?: first| for)?"
    r"(?: (?:explicit )?(?:permission|approval|confirmation))? before (?:you )?(?P<what>.+)"
    rf"|{_OPENING}only (?P<only>.+?) (?:when|if|after) (?:explicitly |the user |i |you are )*(?:ask|request|told"
    rf"|instruct).*"
)


class Ban(NamedTuple):
    what: str  # A verb phrase or a noun phrase.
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
        return re.sub(rf"^never: (?=(?:{_NOT}|no|{_BARRED_WORD})\b)", "", text)

    def _take(self, match: re.Match[str]) -> str:
        if len(self._texts) == _MOST_QUOTES:
            return "…"
        self._texts.append(match[match.lastindex or 0].strip())
        return chr(_FIRST_QUOTE + len(self._texts) - 1)

    def within(self, masked: str) -> list[str]:
        return [self._texts[ord(mark) - _FIRST_QUOTE] for mark in re.findall(Q, masked)]


def sentences_of(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence as written, with the number of line breaks before it."""
    start = breaks = 0
    for end in (*(match.end() for match in _END.finditer(text) if match["end"] is not None), len(text)):
        piece = text[start:end]
        if sentence := " ".join(piece.split()):
            yield breaks + piece[: len(piece) - len(piece.lstrip())].count("\n"), sentence
        start, breaks = end, breaks + piece.count("\n")


def clauses_of(sentence: str) -> list[str]:
    clauses = (clause.strip(" ,.") for clause in _JOINT.split(sentence))
    return [clause.rstrip(")") if "(" not in clause else clause for clause in clauses if clause]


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


def bans_in(sentence: str, frame: str | None = None) -> Iterator[Ban]:
    """`frame` is what `negative_lead` made of the heading above."""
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
        shares_subject = f"{before} and {clause}" in sentence and _ABOUT_A_THING.match(before)
        if _CONDITION.match(clause) and not (at and _EXCEPTION.match(clause)):
            condition, _, clause = clause.partition(", ")
            conditions += (condition,)
        ban = _passive(clause) or (None if shares_subject else _ban(clause, before))
        if ban is None and frame and at == 0 and clause:
            ban = Ban(frame.replace("{}", re.sub(rf"(?<={Q}), (?!or |and |{Q})\w+ (?:from|by) .*", "", clause)))
        if ban and not is_hedged(clause):
            exceptions = tuple(later for later in clauses[at + 1 :] if _EXCEPTION.match(later))
            yield ban._replace(limits=ban.limits + conditions + exceptions, topic=" ; ".join(clauses[:at]))


def _passive(clause: str) -> Ban | None:
    if match := _PASSIVE.match(clause):
        what = re.sub(r" (?:is|are) .*", "", match["what"] or "it")
        return Ban(f"{match['verbs']} {what}{match['tail']}")
    if match := _OVERWRITTEN.match(clause):
        return Ban(f"edit {match['what']} by hand")
    return None


def _ban(clause: str, before: str) -> Ban | None:
    before = re.sub(r"^(?:in|for|when) [^,]*, ", "", before)
    wanted = before if chooses(before) else ""
    if match := _ORDER.match(clause):
        scope = (f"in {match['scope']}",) if match["scope"] else ()
        inherited = _inherited(match["what"], before) if re.match(rf"{Q}|in ", match["what"]) else None
        return inherited or Ban(match["what"], scope, wanted=wanted, soft=match["not"] == "avoid")
    if match := _WITHOUT.match(clause):
        return Ban(match["what"], wanted=wanted)
    if match := _ASK_FIRST.match(clause):
        return Ban(match["what"] or match["only"])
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
        return Ban(match["what"] + match["tail"])
    if match := _UNTOUCHABLE.match(clause):
        return Ban(f"edit {match['what']}" if match["what"] else f"touch {match['kept'] or match['shunned']}")
    if re.fullmatch(rf"(?:strictly )?{_BARRED_WORD}", clause) and before:
        return Ban(before)
    return None


def _inherited(what: str, before: str) -> Ban | None:
    """In "edit A, not B" and "tests go in A, not B", B is barred from what is done to A."""
    if re.match(rf"{_OPENING}(?:always |only )*(?:edit|modify) (?:the )?{Q}$", before):
        return Ban(f"edit {what.removeprefix('editing ')}", wanted=before)
    if re.fullmatch(rf"(?:\w+ )?tests (?:go|live|belong) (?:in|under) {Q}", before):
        return Ban(f"create {what.removeprefix('in ')}", wanted=before)
    return None
