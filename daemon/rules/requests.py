"""The clauses of a text that ask for something, each from its verb on. Reports, questions and refusals are left out."""

import re
from collections.abc import Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules.clauses import DETERMINERS, Clause, Mood, words_of
from context_graph.daemon.rules.english.sentences import MAX_SCANNED, Voice, own_sentences
from context_graph.daemon.rules.stems import stem
from context_graph.daemon.shell.parts import names

MAX_WORDS, MAX_SENTENCE = 24, 1_000

_SUBJECTS = names("i we you he she they it there i'm i'll i've i'd we're we'll we've you're you've it's that's there's")
_QUESTIONS = names("why who what what's which where how whether")
_FINITE = names(
    "is are was were has had does did should must would could can will isn't aren't wasn't doesn't didn't won't can't"
    " fails failed broke breaks works worked gives returns throws hangs takes seems keeps says"
)
_SUBORDINATORS = _SUBJECTS - {"it"} | _QUESTIONS | names("that if when once as so because since after before until")
_NO_VERBS = DETERMINERS | _SUBJECTS | _SUBORDINATORS
_BEFORE_A_NOUN = DETERMINERS - {"this"}
_SHIPPING = names("commit push pr ship merge")
_VERBS = names(
    "add build check create deploy explain fix make open raise read release revert review run show test undo update"
    " write publish delete remove reset"
)
# Words that tell English from the other languages that share its letters, and those from it.
_ENGLISH = names("the this that it is are to and of for with you please my our your what why not")
_FOREIGN = names(
    "el la los las de del y que por favor haz hacer un una le les des et fais faire une der die das den und bitte dann"
    " mach ein einen e o os faz faça um uma il fai het een en maak og och ve yap dan"
)

_JOINT = lazy(
    r"(?i)(`[^`]{0,300}`|\"[^\"]{0,300}\")|([,;:](?=\s|$)|[，、]|\s[-–—]+\s|\.{2,}(?!/)|\s[+&]&?\s"
    r"|\b(?:(?<!ahead )and|but|then|so(?= just| please))\b(?![-./]\w))"
)
_ASIDE = lazy(r" \(([^()]{0,200})\)")
_FILLER = (
    r"ok(?:ay)?|yes|yeah|yep|y|sure|great|good|nice|cool|perfect|thanks|alright|now|so|also|just|first|next|finally"
    r"|actually|simply|definitely|only|maybe|quickly|afterwards|manually|instead|go(?= [a-z]+ (?:the|it)\b)"
)
_POLITE = (
    r"please|pls|plz|kindly|let'?s(?= \w)|let us|(?:can|could|would|will) (?:you|u)|go ahead(?: and)?|feel free to"
)
_LEAVE = (
    r"(?:can|could|shall) we|(?:you|we) (?:can|may|should|must|need to|have to)|you(?:'re| are) (?:free|allowed) to"
    r"|i(?:'d| would)? (?:like|want|need|allow|authori[sz]e) you to|you have (?:my )?permission to"
    r"|(?:(?:it'?s|it is) )?(?:fine|ok|okay|time) to|(?:don'?t|do not) (?:forget|hesitate) to|why (?:not|don'?t you)"
    r"|(?:remember|try|make sure|be sure) to|make sure you|how about (?:we|you)"
)
_LEAD = lazy(rf"(?i)(?:(?:{_POLITE}|{_LEAVE}|{_FILLER})(?: |$))*")
_ASKS = lazy(rf"(?i)\b(?:{_POLITE}|{_LEAVE})\b")
_PREAMBLE = lazy(
    rf"(?i)(?:(?:when|once|if|after|i think)\b.*? (?=(?:{_POLITE}|{_LEAVE}) )|.*? (?=(?:please|pls|go ahead and) \w)"
    r"|(?:when|once|if|after) (?:\S+ ){0,4}?(?:done|finished|pass|passes|green|ready) |after that )"
)
_NEGATION = lazy(
    r"(?i)\b(?:don'?t|not|never|no|cannot|without|avoid|stop|except|instead of|rather than|hold off)\b(?!-)"
)
_WAIVER = lazy(
    r"(?i)(?:without|no need (?:to|for)|(?:don'?t|do not) (?:bother|need to|worry about)) (?:run(?:ning)? )?"
)
_DEFERRED = lazy(r"(?i)\b(?:later|tomorrow|(?:when|once|after|until|if|unless) (?:i|i've|i'm|asked|told))\b")
# After one of these, "and push" tells what the software is to do.
_SPECIFIES = lazy(
    r"(?i)\b(?:how|whether|lets?|allows?|can|should|will)\b|^(?:make|have) (?:the|it|our) (?!changes?|fix|edit)\w+ \w"
    rf"|^(?:add|create|write|build) (?!.*\b(?:branch|worktree) to ).* to (?:{'|'.join(sorted(_VERBS | _SHIPPING))})\b"
)
_PASSIVE = lazy(r"(?i)(?:get|have) (.{1,60}) (commit(?=ted)|push|merge|deploy|publish)(?:t?ed|d)\b")
_FOREIGN_DOUBT = lazy(
    r"(?i)\b(?:no|não|non|ne|pas|nicht|kein\w*|nie|niet|nunca|jamais|sin|sem|sans|ohne|senza|не|нет|без|warum"
    r"|pourquoi|por qu[eé]|perché|почему)\b|不|别|別|勿|为什么|ない|なぜ|지 ?마|말고|왜"
)
_SLASH = lazy(r"(?i)(?:\A\s*[/$]|\b(?:run|use) /)([\w:-]{1,80})(?![\w/:-]|\.\w)")
_RUN_THIS = lazy(r"(?i)\b(?:run|execute) (?:this|these|the following)(?: commands?)?:\s*(?:```\w*\n([^`]{0,2000})```)?")
_PLAN = lazy(r"(?i)\s*implement (?:the following|this) plan:")
_FILE = lazy(r"[\w./-]+\.[a-z]{1,5}")
_MARKUP = lazy(r"^[\s#>*•-]*(?:\[.\] |\d{1,2}[.)] )?")


def requested(prompt: str, own: str) -> list[Clause]:
    """What is pasted asks for nothing, nor does what is missing from `own`."""
    prompt = prompt[:MAX_SCANNED]
    found = [clause for name in _SLASH.finditer(prompt) for clause in _invoked(prompt, name)]
    if _PLAN.match(prompt):
        return found + planned(prompt)
    prompt = _RUN_THIS.sub(lambda match: "run " + ", run ".join((match[1] or "").strip().splitlines()), prompt)
    if opening := _SLASH.match(prompt):
        prompt = prompt[opening.end() :]
    said = {word.lower() for word in words_of(own)}
    for start, end, voice in own_sentences(prompt):
        if voice is Voice.AFTERWORD and prompt[:start].rstrip().endswith(":"):
            continue
        found += [
            clause
            for clause in asked_in(prompt[start:end])
            if said.issuperset(word.lower() for word in clause.words[1:] or clause.words)
        ]
    return found


def planned(plan: str) -> list[Clause]:
    lines = (_MARKUP.sub("", line) for line in plan[:MAX_SCANNED].splitlines())
    return [clause for line in lines for sentence in re.split(r"(?<=[.!?]) ", line) for clause in asked_in(sentence)]


def asked_in(sentence: str) -> Iterator[Clause]:
    sentence = sentence[:MAX_SENTENCE].replace("’", "'").replace("**", "").strip()
    if not (all_words := words_of(sentence)):
        return
    if _is_foreign(all_words):
        for piece in re.split(r"[,;，、。]", sentence):
            words = words_of(piece)
            if words and not _FOREIGN_DOUBT.search(piece):
                yield Clause(Mood.FOREIGN, tuple(words[-MAX_WORDS:]))
        return
    verb, may_follow, closed = "", True, False
    pieces = list(_pieces(sentence))
    # A sentence that opens with a file is about that file, and so is its "it".
    topic = next((word for word in all_words[:1] if _FILE.fullmatch(word)), "")
    for at, (joint, piece) in enumerate(pieces):
        text, invited = _from_its_verb(" ".join(words_of(piece)))
        if not text:
            continue
        later = pieces[at + 1 :]
        if invited or (joint != "and" and not closed) or joint in ("but", ";"):
            may_follow, closed = True, False
        if negation := _NEGATION.search(text):
            if may_follow and (waiver := _WAIVER.match(text, negation.start())):
                yield Clause(Mood.ASKED, ("skip", *text[waiver.end() :].split()[:MAX_WORDS]))
            text = text[: negation.start()]
        words = text.split()[:MAX_WORDS]
        if words and verb and joint in ("and", ",") and _is_a_thing(words[0]):
            words.insert(0, verb)
        if topic and at and words[1:2] == ["it"]:
            words[1] = topic
        is_label = len(words) == 1 and bool(later) and later[0][0] == ":" and later[0][1].strip()[:1] not in "`\"'"
        asks = may_follow and _is_imperative(words) and not (is_label or _DEFERRED.search(text))
        if asks:
            yield Clause(Mood.ASKED, tuple(words))
        verb = words[0] if asks else ""
        may_follow = asks and not _SPECIFIES.search(text)
        if negation and not words:
            closed = any(re.search(r"(?i)\bn?or\b", each) for _, each in later)
        elif not asks and words:
            closed |= words[0].lower() in _QUESTIONS or words[0].lower() in _FINITE or bool(_DEFERRED.search(text))


def _pieces(sentence: str) -> Iterator[tuple[str, str]]:
    """Each with the joint before it. What is said in brackets comes last, so that it parts nothing."""
    joint, start = "", 0
    sentence = "; ".join([_ASIDE.sub("", sentence), *_ASIDE.findall(sentence)])
    for match in _JOINT.finditer(sentence):
        if match[2]:
            yield joint, sentence[start : match.start()]
            joint, start = match[2].strip().lower(), match.end()
            joint = "and" if joint in ("+", "&", "&&") else joint
    yield joint, sentence[start:]


def _from_its_verb(text: str) -> tuple[str, bool]:
    """Also whether words such as "please" stood before it."""
    start = _lead_end(text, 0)
    preamble = _PREAMBLE.match(text, start)
    if preamble and not _is_imperative(text[start : preamble.end()].split()) and not _NEGATION.search(preamble[0]):
        start = _lead_end(text, preamble.end())
    rest = text[start:]
    first, _, following = rest.partition(" ")
    gerund, _, remainder = following.partition(" ")
    if first.lower() == "try" and gerund.endswith("ing"):
        rest = next((f"{verb} {remainder}" for verb in _VERBS | _SHIPPING if stem(verb) == stem(gerund)), rest)
    elif passive := _PASSIVE.match(rest):
        rest = f"{passive[2]} {passive[1]}{rest[passive.end() :]}"
    return rest, bool(_ASKS.search(text, 0, start))


def _lead_end(text: str, start: int) -> int:
    lead = _LEAD.match(text, start)
    return lead.end() if lead else start


def _is_imperative(words: list[str]) -> bool:
    lower = [word.lower() for word in words]
    if not lower or lower[0] in _NO_VERBS:
        return False
    if lower[0] == "do" and lower[1:2] in (["you"], ["we"], ["i"]):
        return False
    for before, word in zip(["", *lower], lower, strict=False):
        if word in _SUBORDINATORS or word == "sure":
            break
        if word in _FINITE and before not in _BEFORE_A_NOUN:
            return False
    return True


def _is_a_thing(word: str) -> bool:
    return word.lower() in DETERMINERS or "." in word or "/" in word


def _is_foreign(written: list[str]) -> bool:
    words = [*map(str.lower, written)]
    if not _ENGLISH.isdisjoint(words):
        return False
    foreign = sum(word in _FOREIGN or (word.isalpha() and not word.isascii()) for word in words)
    return foreign > (words[:1] == ["y"])


def _invoked(prompt: str, name: re.Match[str]) -> Iterator[Clause]:
    """A slash command asks for what its name says: `/create-pr`, `/smart-commit`, `/commit-push-pr`."""
    if _NEGATION.search(prompt, max(name.start() - 20, 0), name.start()):
        return
    yield Clause(Mood.ASKED, (f"/{name[1]}",))
    words = [word for word in re.split("[-_]", re.split(":|__", name[1].lower())[-1]) if word != "and"]
    while words and words[0] not in _VERBS | _SHIPPING:
        del words[0]
    if _SHIPPING.issuperset(words):
        yield from (Clause(Mood.ASKED, (word,)) for word in words)
    else:
        yield Clause(Mood.ASKED, tuple(words))
