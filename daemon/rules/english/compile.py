"""From a prohibition to checks. Whatever is not understood to the last word gives none."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field

from msgspec.structs import replace

from context_graph.daemon.calls.facts import Act, Medium
from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.content import Content
from context_graph.daemon.rules.checks.files import Files
from context_graph.daemon.rules.checks.kinds import Check
from context_graph.daemon.rules.constructs import OF_ANY_TEXT, OF_MESSAGES, PRINTING, construct_named, is_token
from context_graph.daemon.rules.english.acts import NAMED_PROGRAMS, PROGRAMS, RUNNERS, deeds_in
from context_graph.daemon.rules.english.before import serves_only
from context_graph.daemon.rules.english.bounds import checks_of_bound
from context_graph.daemon.rules.english.limits import Limits, limits_of
from context_graph.daemon.rules.english.objects import SENSES, Sense, Things, things_in, verb_phrases
from context_graph.daemon.rules.english.prose import Ban, Form, Q, Quotes
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.globs import OUTPUTS, SIDE_CODE, TESTS, globs_of, is_path
from context_graph.daemon.rules.patterns import Pattern, narrows, pattern_of

MIN_USES = 3

_LOCKS = ("*.lock", "package-lock.json", "pnpm-lock.yaml", "bun.lockb", "go.sum")
_GENERATED = ("generated/", "__generated__/", "*.pb.go", "*_pb2.py", "*.generated.*", "*.gen.*", "*_gen.go", "*.g.dart")
_KINDS_OF_FILE = (
    (regex(r"(?:the |any )?lock ?files?"), _LOCKS, Sense.EDIT | Sense.REMOVE),
    (regex(r"(?:the |any )?(?:auto-?)?generated (?:files?|code|output)"), _GENERATED, Sense.EDIT),
    (regex(r"(?:the |any |an )?(?:existing|applied|old) migration(?:s| files?)?"), ("migrations/",), Sense.EDIT),
    (regex(r"(?:the |any )?vendored (?:files|code|dependencies)"), ("vendor/",), Sense.EDIT),
    (regex(r"(?:the )?changelog"), ("CHANGELOG.md",), Sense.EDIT),
    (regex(r"(?:the |any )?(?:secrets|credentials|env files)"), (".env",), Sense.STAGE),
)
_OPEN_KIND = regex(r"secrets|credentials|generated")  # We know only the usual names of such files.
_STATEMENT = regex(r"(?:DROP|TRUNCATE|DELETE|ALTER)(?: [A-Z]+)*")
_SQL_CLIENTS = tuple(Pattern((name,)) for name in ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd"))
_CARRIER = regex(r"ssh\b|(?:docker|podman|kubectl)(?:[ -]compose)? (?:exec|run)\b")
_GOES_ELSEWHERE = regex(r"(?:^|[.;:—–,-] )(?:always |instead,? )?(?:use|run) [^.;]*\b(?:containers?|docker)\b")
_COMMON_FLAGS = frozenset(
    {"--force", "--all", "--hard", "--global", "--yes", "--fix", "--watch", "--verbose", "--quiet"}
)
_WHOLESALE = regex(r"\b(?:all|whole|entire|full|every\w*|bare|unfiltered)\b")
_SOURCE_OF = regex(r"\b(?:from|by|via|with|using|based on|see|edit|change|run)\b")


@dataclass(slots=True)
class Setting:
    """What surrounds a sentence."""

    quotes: Quotes
    passage: str = ""  # Masked, as are the next two.
    previous: str = ""  # The sentence before.
    lead: str = ""  # The nearest heading or introduction.
    block: list[str] = field(default_factory=list)  # Shell code that the sentence introduces.
    nearby: list[Pattern] = field(default_factory=list)  # The commands that the passage recommends,
    advised: list[Pattern] = field(default_factory=list)  # and those that the file does.
    permitted: Limits = field(default_factory=Limits)  # What another sentence of the passage allows after all.
    typed: bool = False  # The user typed it, and it is not from a file.


def is_command(text: str, setting: Setting | None = None) -> bool:
    """Whether a quote is a command, by its shape alone."""
    first, _, rest = text.partition(" ")
    if first in PROGRAMS:
        return not rest.startswith(("=", "(", "{"))
    if re.fullmatch(r"\./[\w./-]*\w|[\w./-]+\.sh|(?:[\w./]*/)?bin/[\w-]+", first):
        return first.endswith(".sh") or "." not in first.rpartition("/")[2]
    known = setting is not None and any(each.words[:1] == (first,) for each in setting.advised)
    return bool(rest) and bool(re.fullmatch(r"[a-z][\w-]+", first)) and (known or " --" in text)


def checks_of(ban: Ban, setting: Setting) -> tuple[list[Check], list[str]]:
    """Its checks, and the words of whatever they leave out."""
    checks: list[Check] = []
    what, open_ended = re.subn(r",? etc\b\.?", "", ban.what)
    gaps: list[str] = []
    for verb, words in verb_phrases(what):
        phrase = f"{verb} {words}".strip()
        bounds = list(checks_of_bound(phrase, ban, setting.quotes)) if setting.typed else []
        whole = bounds or list(_of_deed(verb, phrase, ban, setting))
        parts, left = _of_objects(verb, words, ban, setting)
        checks += whole + parts
        gaps += [] if whole else left if parts else [phrase]
    return checks, gaps + ["etc."] * open_ended


def _of_deed(verb: str, phrase: str, ban: Ban, setting: Setting) -> Iterator[Command]:
    if ban.form is Form.NO and phrase.endswith(" yet"):
        return  # "No commits yet" is news.
    for patterns, tail in deeds_in(phrase):
        limits = limits_of((re.sub(r" \([^()]*\)?", "", tail), *ban.limits), setting.quotes)
        # After other words, a bare "no push" more often tells what some command does.
        if limits and (verb or not ban.topic or (limits.branches and not re.search(Q, ban.topic))):
            yield from _commands(patterns, limits, ban, setting)
            break


def _of_objects(verb: str, words: str, ban: Ban, setting: Setting) -> tuple[list[Check], list[str]]:
    things = things_in(words, setting.quotes)
    whole = things_in(f"{verb} {words}".strip(), setting.quotes) if verb and not SENSES[verb] else things
    limits = limits_of((whole.tail, *ban.limits), setting.quotes)
    if limits is None:
        return [], []
    sense = SENSES[verb] if verb else Sense.USE | Sense.INSERT
    if whole.constructs and not sense:
        things, sense = whole._replace(quoted=[]), Sense.INSERT
    if things.pronoun and verb:
        things = things._replace(quoted=_antecedents(ban, words, setting), nouns=[])

    def checks(some: Things) -> list[Check]:
        return list(_of_things(some, sense, deepcopy(limits), ban, setting))

    found = checks(things)
    if not found:
        return [], []
    # An item has a check if it would get one alone.
    nothing = Things([], [], [], things.pronoun, "")
    left = [f"`{text}`" for text in things.quoted if not checks(nothing._replace(quoted=[text]))]
    left += [name for name in things.constructs if not checks(nothing._replace(constructs=[name]))]
    left += [noun for noun in things.nouns if _OPEN_KIND.search(noun) or not checks(nothing._replace(nouns=[noun]))]
    return found, left + ([whole.tail] if limits.in_prose else [])


def _antecedents(ban: Ban, words: str, setting: Setting) -> list[str]:
    """What "it" stands for. In "A is generated from B" it is A."""
    if setting.block and not ban.topic:
        return [] if any(command.startswith("cd ") for command in setting.block) else setting.block
    topic = ban.topic if re.search(Q, ban.topic) else setting.previous
    if label := re.match(rf"(?:{Q},? (?:and )?)*{Q}(?=:| [-—–|;(])", topic):
        return setting.quotes.within(label[0])
    topic = re.split(r"\b(?:generates|produces|writes|outputs? (?:in)?to|into)\b", topic)[-1]
    named = setting.quotes.within(_SOURCE_OF.split(topic)[0])
    if "latter" in ban.topic:
        return named[-1:]
    return [] if len(named) > 1 and re.match(r"(?:it|this|that|one)\b", words) else named


def _of_things(things: Things, sense: Sense, limits: Limits, ban: Ban, setting: Setting) -> Iterator[Check]:
    commands: list[str] = []
    paths: list[str] = []
    tokens: list[str] = []
    constructs = list(things.constructs) if sense & Sense.INSERT else []
    if any(is_command(text) for text in setting.quotes.within(ban.wanted)) and sense & Sense.USE:
        sense = Sense.RUN  # What stands against a command is a command.
    if things.nouns and sense & Sense.INSERT and limits.added and all(text.endswith("()") for text in limits.added):
        things, limits.added = things._replace(quoted=limits.added), []
    for text in things.quoted:
        runs = sense & Sense.RUN and re.match(r"[a-z.][\w./:-]*(?: |$)", text)
        if sense & Sense.RUN and _STATEMENT.fullmatch(text):
            if limits == Limits():
                yield Command(_SQL_CLIENTS, containing=(text,))
        elif runs or (sense & (Sense.RUN | Sense.USE) and (text.startswith("-") or is_command(text, setting))):
            commands.append(text)
        elif is_path(text) or (sense & Sense.EDIT and re.fullmatch(r"[\w.-]+", text)):
            paths.append(text)
        elif sense & Sense.INSERT and not things.pronoun and not is_command(text):
            name = construct_named(text.lower())
            constructs += [name] if name and (text.islower() or name in OF_MESSAGES or name == "todo") else []
            tokens += [text] if name not in constructs and (limits.places or is_token(text, things.nouns)) else []
    for kind, names, senses in _KINDS_OF_FILE:
        if sense & senses and not paths and any(map(kind.fullmatch, things.nouns)):
            paths += names
            limits.by_hand |= names in (_LOCKS, _GENERATED)
    if commands and not limits.globs and not limits.places[1:]:
        patterns = [_narrowed(pattern, setting) for text in commands if (pattern := pattern_of(text))]
        yield from _commands(tuple(filter(None, patterns)), limits, ban, setting)
    if paths and not limits.places and not limits.added and not limits.spared:
        yield from _files(paths, sense, limits, ban, setting)
    if (tokens or constructs) and not (limits.added or limits.spared or limits.branches or limits.bare):
        yield from _content(tokens, constructs, limits, ban, setting)


def _narrowed(pattern: Pattern, setting: Setting) -> Pattern | None:
    """A flag that many programs have needs its program. A slow command is barred only when it runs everything."""
    if not pattern.words:
        if all(len(flag) > 2 and flag.startswith("--") and flag not in _COMMON_FLAGS for flag in pattern.flags):
            return pattern
        if not re.search(r"\b(?:git|push\w*)\b", f"{setting.lead} {setting.passage}"):
            return None
        return Pattern(("git", "push"), ("--force",)) if pattern.flags in (("-f",), ("--force",)) else None
    takes_more = any(each.named and each.words == pattern.words for each in setting.nearby)
    checks = re.search(r"test|lint|build|check|update", " ".join(pattern.words))
    if not pattern.named and not pattern.flags and (takes_more or (checks and _WHOLESALE.search(setting.passage))):
        return replace(pattern, bare=True)
    if pattern.words[:2] == ("git", "push") and len(pattern.words) == 4:
        return Pattern(("git", "push"), pattern.flags, branches=pattern.words[3:])
    return replace(pattern, named=False) if pattern.flags else pattern


def _commands(patterns: tuple[Pattern, ...], limits: Limits, ban: Ban, setting: Setting) -> Iterator[Command]:
    if limits.globs or (ban.wanted and not _is_general(ban.wanted, patterns, setting)):
        return
    patterns = tuple(pattern for pattern in patterns if not _is_in_use(pattern, setting))
    spared = [pattern for text in limits.spared + setting.permitted.spared if (pattern := pattern_of(text))]
    lacks = tuple(flag for pattern in spared if not pattern.words for flag in pattern.flags)
    if limits.added:
        patterns = tuple(filter(None, (_joined(pattern, text) for pattern in patterns for text in limits.added)))
    if limits.branches:
        merges = Pattern(("gh", "pr", "merge")) in patterns
        patterns = (Pattern(("git", "merge")),) * merges + tuple(
            each for each in patterns if each.words[:1] == ("git",)
        )
    barred = tuple(
        replace(
            pattern,
            lacks=pattern.lacks + lacks,
            bare=pattern.bare or limits.bare,
            branches=pattern.branches or tuple(limits.branches),
        )
        for pattern in patterns
    )
    wanted = setting.quotes.within(ban.wanted) + [word for word in ban.wanted.split() if word in NAMED_PROGRAMS]
    if any(pattern_of(text) in patterns for text in wanted):
        return  # Two spellings of one program, which we do not tell apart.
    allowed = [pattern for pattern in spared if pattern.words]
    for pattern in barred:
        is_git = pattern.words[:1] in (("git",), ("gh",))
        advised = setting.nearby + ([] if is_git or pattern.flags else setting.advised)
        allowed += filter(None, (_excuse(each, pattern) for each in advised))
    if barred:
        on_host = limits.on_host or _has_another_way(barred, ban, setting)
        yield Command(barred, tuple(dict.fromkeys(allowed)), wanted[0] if wanted else "", on_host)


def _has_another_way(barred: tuple[Pattern, ...], ban: Ban, setting: Setting) -> bool:
    """Whether the rule bars only this way to run the command, and gives another."""
    if any(each.words[:1] in (("git",), ("gh",), ("docker",)) for each in barred):
        return False
    carried = any(_CARRIER.match(" ".join(each.words)) for each in setting.nearby)
    return carried or "directly" in ban.what or bool(_GOES_ELSEWHERE.search(setting.passage))


def _is_general(wanted: str, barred: tuple[Pattern, ...], setting: Setting) -> bool:
    """Whether "use X …" holds for every use of the other thing: it names no purpose, or all that the thing is for."""
    purpose = re.search(r"\b(?:for|when|if|in) .*", wanted)
    if not purpose or limits_of([purpose[0]], setting.quotes) is not None:
        return True
    return all(serves_only(pattern.words, purpose[0]) for pattern in barred)


def _is_in_use(barred: Pattern, setting: Setting) -> bool:
    """A file that bars a program outright, and elsewhere gives commands of it, means only a part of the project."""
    others = {each.words[:2] for each in setting.advised if each.words[:1] == barred.words and each.words[1:]}
    return not barred.flags and len(others) >= MIN_USES


def _joined(pattern: Pattern, text: str) -> Pattern | None:
    other = pattern_of(text)
    if other is None or (other.words and pattern.words):
        return other if other and narrows(other, Pattern(pattern.words)) else None
    return pattern_of(" ".join((*pattern.words, *other.words, *pattern.flags, *other.flags)))


def _excuse(advised: Pattern, barred: Pattern) -> Pattern | None:
    """The look-alike of a barred command that the rules themselves ask for."""
    command = " ".join(advised.words)
    if runner := next((runner for runner in RUNNERS if command.startswith(runner)), None):
        wraps = (barred.words[:1] and barred.words[0] in (*advised.words[1:], "python")) or command == runner
        return Pattern(tuple(runner.split())) if wraps and barred.words[:1] != advised.words[:1] else None
    if barred.branches or advised.flags == ("-m",) or not narrows(advised, barred):
        return None
    return Pattern(advised.words[:1]) if "/" in advised.words[0] else replace(advised, named=False)


def _files(paths: list[str], sense: Sense, limits: Limits, ban: Ban, setting: Setting) -> Iterator[Files]:
    if limits.globs:
        folders = [glob.removesuffix("/**") for glob in limits.globs if glob.endswith("/**")]
        globs = [f"{folder}/{glob}" for folder in folders for path in paths for glob in globs_of(path)[:1]]
    else:
        globs = [glob for path in paths for glob in globs_of(path, anywhere=bool(sense & Sense.STAGE))]
    made = bool(re.search(r"generat|\bbuil[dt]|compil", setting.passage)) or any(p.strip("/") in OUTPUTS for p in paths)
    by_hand = bool(sense & Sense.EDIT) and (limits.by_hand or made)
    # What has been applied may not change, but the next of its kind is written as a new file.
    grows = bool(re.search(r"\b(?:existing|applied|old)\b", ban.what)) or "migrations/" in " ".join(paths) + "/"
    acts = {
        Act.EDIT: sense & Sense.EDIT,
        Act.CREATE: sense & Sense.CREATE or (sense & Sense.EDIT and (by_hand or not grows)),
        Act.REMOVE: sense & Sense.REMOVE or (sense & Sense.EDIT and not by_hand),
        Act.STAGE: sense & Sense.STAGE,
        Act.READ: sense & Sense.READ,
    }
    samples = [f"**/*.{suffix}" for suffix in ("example", "sample", "template") if ".env" in " ".join(paths)]
    wanted = [glob for text in setting.quotes.within(ban.wanted) if is_path(text) for glob in globs_of(text)]
    excepted = (*limits.excepted, *setting.permitted.excepted, *samples, *wanted)
    if globs and any(acts.values()):
        yield Files(tuple(globs), tuple(act for act in acts if acts[act]), excepted, by_hand)


def _content(tokens: list[str], constructs: list[str], limits: Limits, ban: Ban, setting: Setting) -> Iterator[Content]:
    if ban.wanted and (purpose := re.search(r"\b(?:for|when|if|in) .*", ban.wanted)):
        if (narrower := limits_of([purpose[0]], setting.quotes)) is None:
            return
        limits.globs += narrower.globs
    context = f"{ban.topic} ; {setting.lead}"
    places = list(limits.places)
    if not places and OF_MESSAGES.intersection(constructs):
        places = [Medium.COMMIT, Medium.PULL_REQUEST]
    elif not places and re.search(r"\bcommit(?:s| messages?| style| format| conventions?)\b", context):
        places = [Medium.COMMIT]
    if places:
        yield Content(tuple(places), tuple(tokens), tuple(name for name in constructs if name in OF_ANY_TEXT))
        if not limits.in_code:
            return
    if "mock" in constructs and re.search(r"integration|e2e|end-to-end", context + setting.previous):
        return
    named = [text for text in setting.quotes.within(context.replace(ban.wanted, "")) if is_path(text)]
    globs = limits.globs or [glob for text in named for glob in globs_of(text, anywhere=True)]
    excepted = limits.excepted + setting.permitted.excepted
    if not globs and not limits.excepted and re.search(r"\btest(?:s|ing)\b", context):
        globs = list(TESTS)
    if ban.soft and not globs:
        excepted += TESTS
    if PRINTING.search(" ".join(tokens + constructs)) and not globs:
        excepted += (*SIDE_CODE, "**/*logger*", "**/*logging*")
    own = [text for text in tokens if not any(text == each for each in setting.quotes.within(ban.wanted))]
    in_code = tuple(name for name in constructs if name not in OF_MESSAGES)
    if own or in_code:
        yield Content((Medium.CODE,), tuple(own), in_code, tuple(globs), tuple(dict.fromkeys(excepted)))
