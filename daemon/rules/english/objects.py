"""A prohibition taken apart: its verbs, the things that they act on, and the words that are left over."""

import re
from enum import Flag, auto
from typing import NamedTuple

from context_graph.daemon.rules.constructs import construct_named, constructs_opening
from context_graph.daemon.rules.english.acts import NAMED_PROGRAMS, deeds_in
from context_graph.daemon.rules.english.prose import Ban, Q, Quotes
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.shell.programs.git import has_suffix


class Sense(Flag):
    """What a verb may do to its object."""

    NONE = 0
    RUN = auto()
    USE = auto()
    INSERT = auto()  # Put it into code or a message.
    EDIT = auto()
    CREATE = auto()
    REMOVE = auto()
    STAGE = auto()
    READ = auto()


_SENSES = {
    "run execute invoke launch start do": Sense.RUN,
    "use call pass": Sense.USE | Sense.INSERT,
    "edit modify change alter update hand-edit patch rewrite overwrite": Sense.EDIT,
    "touch": Sense.EDIT | Sense.REMOVE,
    "delete remove": Sense.REMOVE,
    "generate": Sense.CREATE,
    "create add introduce reintroduce write put": Sense.CREATE | Sense.INSERT,
    "include leave import append insert contain": Sense.INSERT,
    "commit": Sense.STAGE | Sense.INSERT,
    "stage push": Sense.STAGE,
    "open print display view cat": Sense.READ,
    "read access": Sense.READ | Sense.INSERT,
    # These have a meaning only as a deed or a construct.
    "amend rebase merge stash skip bypass disable publish install force-push force close submit make bump mention"
    " suppress silence perform approve tag rename move deploy release squash upgrade": Sense.NONE,
}
SENSES = {verb: sense for verbs, sense in _SENSES.items() for verb in verbs.split()}
_LEMMAS = {
    form: verb
    for verb in SENSES
    for stem in (verb, verb.removesuffix("e"), verb + verb[-1], verb[:-1] + verb[-1].replace("y", "i"))
    for form in (verb, f"{stem}ing", f"{stem}ed")
} | {"written": "write"}
_PHRASAL = {
    r"(?:mak(?:e|ing) (?:any )?)?(?:manual |direct )?(?:changes|edits|modifications) (?:to|in)|writ(?:e|ing) (?:to"
    r"|into)"
    r"|hand edit|mess with": "edit",
    r"check(?:ing|ed)? in": "commit",
    r"rely on|reach for|fall back (?:to|on)|resort to|shell out to": "use",
    r"import (?:anything |directly )?from": "import",
    r"force push(?:ing|ed)": "force-push",
}
_ADVERB = regex(r"(?:(?:ever|actually|just|automatically|proactively|blindly|simply|try to|attempt to|to) )*")
_BY_HAND = regex(r"(?:manually|directly) ")
_NEXT_VERB = regex(r"(?:, or |, nor |, | or | nor | and |/)(?=(?:manually |directly )?(?!commit messages)([a-z-]+))")

_TAIL = regex(r"(?<![\w-])<preposition>(?![\w-])")
_CONTAINER = regex(
    r"(?:(?:any|the|all|existing|generated|auto-generated|new|vendored) )*(?:files?|anything|code|contents?|things"
    r"|stuff)"
    r" (?:in|inside|under|within|of|from|matching) (?:the )?"
)
# These fill a folder. In a single file they would be only a part of it.
_HOLDINGS = regex(
    r"(?:(?:any|the|existing|applied|generated) )*(?:migrations?|snapshots?|fixtures?|bindings|output|sources?|assets"
    rf"|types|artifacts)(?: files)? (?:in|inside|under) (?:the )?(?={Q})"
)
_EXAMPLES = regex(r",? \(?(?:such as|like|e\.g\.,?|including) | \(")
_QUOTED = regex(rf"(?:<quality> )*({Q}(?:/{Q})*)(?: <head>){{0,2}}")
_OPENING_QUALITY, _CLOSING_HEAD = regex("<quality> "), regex(" <head>$")
_PRONOUN = regex(r"(?:it|them|one|th(?:is|at|ese|ose))(?: (?:files?|folders?|director(?:y|ies)|commands?))?|")
_FOLDERS = frozenset({"vendor", "dist", "node_modules", "migrations"})


class Things(NamedTuple):
    quoted: list[str]  # Unquoted names of programs and folders too.
    constructs: list[str]
    nouns: list[str]  # Those that mean nothing more to us.
    pronoun: bool  # It says "it", or has no object.
    tail: str


def verb_phrases(what: str) -> list[tuple[str, str]]:
    """Each verb with its own words. In "edit or delete X", both have X. A noun phrase has an empty verb."""
    what = what[len(_ADVERB.match(what)[0]) :]  # type: ignore[index]
    for phrasal, verb in _PHRASAL.items():
        what = re.sub(rf"^(?:{phrasal})\b", verb, what)
    pieces, done = [], 0
    if _split(what)[0]:
        for joint in _NEXT_VERB.finditer(what):
            # After "unless" or "without", further verbs belong to the exception.
            is_verb = joint[1] in _LEMMAS or any(not tail[:1].isalpha() for _, tail in deeds_in(what[joint.end() :]))
            if is_verb and not re.search(r"\b(?:unless|without|until|to \w+e)\b", what[: joint.start()]):
                pieces.append(what[done : joint.start()])
                done = joint.end()
    phrases = [_split(piece) for piece in (*pieces, what[done:])]
    last = phrases[-1][1]
    shared = re.search(r"\b(?:unless|without|until|when|if|while|during|before|after|except|that|for)\b.*", last)
    return [
        (verb, f"{rest} {shared[0]}" if shared else rest) if rest else (verb, last) for verb, rest in phrases[:-1]
    ] + phrases[-1:]


def _split(phrase: str) -> tuple[str, str]:
    manner = _BY_HAND.match(phrase)
    first, _, rest = phrase[manner.end() if manner else 0 :].partition(" ")
    if first not in _LEMMAS:
        return "", phrase
    if first.endswith("ed") and (not rest or _TAIL.match(rest)):
        rest = f"it {rest}".strip()  # "Never pushed" is said of something.
    return _LEMMAS[first], f"{rest} by hand".strip() if manner or first.startswith("hand") else rest


def things_in(words: str, quotes: Quotes) -> Things:
    things = Things([], [], [], False, "")
    holdings = _HOLDINGS.match(words)
    if container := _CONTAINER.match(words) or (None if holdings and has_suffix(quotes.within(words)[0]) else holdings):
        words = re.sub(r"^([a-z][\w-]+)\b(?! folder| dir)", r"\1 folder", words[container.end() :])
    for name, rest in constructs_opening(words):
        if _TAIL.search(words[: len(words) - len(rest)]):  # Its name has a preposition of its own.
            return things._replace(constructs=[name], tail=rest)
    words = _EXAMPLES.sub(", ", words).replace(")", "")
    end = _TAIL.search(words)
    objects, tail = (words[: end.start()], words[end.start() :]) if end else (words, "")
    objects = objects.strip(" ,")
    for item in re.split(r",? (?:or|and|nor) |, ", objects):
        _take(item.strip(), things, quotes)
    return things._replace(pronoun=bool(_PRONOUN.fullmatch(objects)), tail=tail)


def _take(item: str, things: Things, quotes: Quotes) -> None:
    if quoted := _QUOTED.fullmatch(item):
        spelled = re.sub(r"^(?:an?|the|any) |`", "", quotes.restore(item))
        if re.search(rf"\w {Q}", re.sub(r"^(?:an?|the|any) ", "", item)) and (name := construct_named(spelled)):
            return things.constructs.append(name)  # "A bare `except`" is not every `except`.
        things.quoted.extend(quotes.within(quoted[1]))
        return None
    whole = item
    while True:
        for noun in (item, _CLOSING_HEAD.sub("", item)):
            if name := construct_named(noun):
                return things.constructs.append(name)
            if all(part in NAMED_PROGRAMS for part in noun.split("/")):
                return things.quoted.extend(noun.split("/"))
        if not (quality := _OPENING_QUALITY.match(item)):
            break
        item = item[quality.end() :]
    folder = re.fullmatch(r"([\w-]+) (?:folder|directory|dir)", item)
    if item in _FOLDERS or (folder and folder[1] not in ("this", "that", "root", "project", "home", "parent", "other")):
        return things.quoted.append(f"{folder[1] if folder else item}/")
    return things.nouns.append(whole)


def leans_back(ban: Ban, quotes: Quotes) -> bool:
    """Whether its object is in an earlier sentence."""
    verb, words = verb_phrases(ban.what)[-1]
    return bool(verb) and not re.search(Q, ban.topic) and things_in(words, quotes).pronoun
