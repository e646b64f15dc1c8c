"""The ways in which one clause asks for an act: by its verb and object, or by spelling out a command."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile

from context_graph.daemon.rules.clauses import DETERMINERS, Clause, Mood, words_of
from context_graph.daemon.rules.patterns import Pattern, matches
from context_graph.daemon.rules.stems import stem
from context_graph.daemon.shell.parts import names
from context_graph.daemon.shell.programs.usage import Form, form_of

Wording = Callable[[Clause], bool]

RUNNING = names("run rerun re-run execute use do try call invoke pass")
_PREPOSITIONS = names("in into inside within under to onto on at from for with using via by of about against as over")
_ADVERBS = names(
    "up out off back down now please pls again too first here there directly anyway already yourself manually then"
    " once together locally globally quickly instead today or so straight right"
)
_SUBORDINATORS = names("if when after before because since until while i we you")
_RELATIVES = names("that which who where whose like")  # What follows narrows the thing before.
_ENDS = _PREPOSITIONS | _ADVERBS | _SUBORDINATORS | _RELATIVES
_PRONOUNS = names("it them everything")
_KINDS = names("fil folder directory dir call statement command flag suit comment")  # As stems.
_WRAPPERS = names("npx bunx sudo uv pnpm exec python -m")


def verb_of(clause: Clause) -> str:
    return "" if clause.mood is Mood.FOREIGN else clause.words[0].lower()


def does(verbs: Collection[str], things: Collection[str], after: Collection[str] = ("",)) -> Wording:
    """One of the verbs, with one of the things as its object or after one of those prepositions.

    The thing "" is no object or a pronoun, and one that starts with a slash may end a longer path.
    """

    def asks(clause: Clause) -> bool:
        return verb_of(clause) in verbs and any(
            lead in after and any(_ends_with(phrase, thing) for thing in things) for lead, phrase in _phrases(clause)
        )

    return asks


def lacks_destination(clause: Clause) -> bool:
    """A thing that is added to something else is not what changes."""
    return not any(lead in ("to", "into", "in", "onto") for lead, _ in _phrases(clause))


def does_anything(verb: str, but: Collection[str] = ()) -> Wording:
    """The verb with any object that shows it to be a verb: "commit the notes", and not "commit messages"."""

    def asks(clause: Clause) -> bool:
        following = "".join(clause.words[1:2]).lower()
        is_verb = verb_of(clause) == verb and (following in DETERMINERS or "." in following or "/" in following)
        return is_verb and not holds(*but)(clause)

    return asks


def holds(*phrases: str) -> Wording:
    def asks(clause: Clause) -> bool:
        text = f" {' '.join(_stems(' '.join(clause.words)))} "
        return any(f" {' '.join(_stems(phrase))} " in text for phrase in phrases)

    return asks


def opens(*phrases: str) -> Wording:
    """With these very words, perhaps after "do a"."""

    def asks(clause: Clause) -> bool:
        words = [word.lower() for word in clause.words if word.lower() not in DETERMINERS]
        text = " ".join(words[verb_of(clause) in RUNNING :]).replace("-", " ")
        return any(f"{text} ".startswith(f"{phrase} ") for phrase in phrases if clause.mood is not Mood.FOREIGN)

    return asks


def borrows(name: str) -> Wording:
    """Another language has the word, perhaps with an ending of its own."""
    return lambda clause: (
        clause.mood is Mood.FOREIGN
        and any(word.lower().startswith(name) and len(word) <= len(name) + 3 * (len(name) > 3) for word in clause.words)
    )


def both(one: Wording, other: Wording) -> Wording:
    return lambda clause: one(clause) and other(clause)


def spells(pattern: Pattern, form: Form) -> Wording:
    """The command stands in the clause as a command. `form` is the one that is about to run."""

    def asks(clause: Clause) -> bool:
        words, verb = clause.words, verb_of(clause)
        flags = [word for word in words if word.startswith("-")]
        if pattern.flags and verb in RUNNING | {*form.operands[:1]}:
            given = form_of([form.name, *form.operands[:1], *flags]).flags
            object_is_flag = verb not in RUNNING or "".join(words[1:3]).removeprefix("the").startswith("-")
            if given.issuperset(pattern.flags) and (object_is_flag or does(RUNNING, [""])(clause)):
                return True
        for at in _command_places(clause, form):
            rest = [*takewhile(lambda word: word in form.operands or word.lower() not in _ENDS, words[at + 1 :])]
            spelled = form_of([words[at] if "/" in words[at] else words[at].lower(), *rest, *flags])
            # A clause that opens with the command and goes on in other words is about it.
            is_english = at == 0 and not flags and not {*form.operands}.issuperset(spelled.operands)
            if spelled.name == form.name and matches(pattern, spelled) and not is_english:
                return True
        return False

    return asks


def _command_places(clause: Clause, form: Form) -> Iterator[int]:
    verb = verb_of(clause)
    by_means = verb in RUNNING | {*form.operands} or does([verb], [""])(clause)
    expected = True
    for at, word in enumerate(word.lower() for word in clause.words):
        if expected or clause.mood is Mood.FOREIGN:
            yield at
        expected = (
            (expected and (word in RUNNING or word in _WRAPPERS or word in DETERMINERS))
            or (by_means and word in ("with", "using", "via"))
            or (word == "running" and clause.words[at - 1] == "by")
        )


def _phrases(clause: Clause) -> Iterator[tuple[str, list[str]]]:
    """The verb's object and the nouns after it, each with its preposition. One that a relative narrows is left out."""
    words = [word.lower() for word in clause.words[1:]]
    if words[:1] in (["up"], ["down"], ["out"], ["off"]):
        del words[0]
    lead, phrase = "", list[str]()
    for word in words:
        if word in _RELATIVES and phrase:
            if "." in phrase[-1]:
                yield lead, phrase
            return
        if lead == "to" and len(phrase) == 1 and _opens_a_purpose(phrase[0], word):
            return
        if word in _ENDS and word != "that":
            yield lead, phrase
            if word in _SUBORDINATORS:
                return
            lead, phrase = word, []
        elif word in ("this", "next") and phrase:
            yield lead, phrase
            lead, phrase = word, []
        else:
            phrase.append(word)
    yield lead, phrase


def _opens_a_purpose(first: str, second: str) -> bool:
    """After "to", a word with an object of its own is a verb: "to match the schema". What follows is not acted on."""
    return first.isalpha() and first not in DETERMINERS and (second in DETERMINERS or "/" in second or "." in second)


def _ends_with(phrase: Sequence[str], thing: str) -> bool:
    if not thing:
        return all(word in _PRONOUNS or word in DETERMINERS for word in phrase)
    if thing.startswith("/"):
        return any(word.endswith(thing.lower()) for word in phrase)
    said, wanted = _stems(" ".join(phrase)), _stems(thing)
    while said and said[-len(wanted) :] != wanted and (said[-1] in _KINDS or said[-1].isdigit()):
        del said[-1]
    return bool(wanted) and said[-len(wanted) :] == wanted


def _stems(text: str) -> list[str]:
    """A path stays as it is."""
    words = words_of(text.lower())
    parts = (part for word in words for part in ([word] if "." in word or "/" in word else word.split("-")))
    return [stem(part) if part.isalpha() else part for part in parts if part]
