"""Secrets that only a program's own usage gives away: its short options, its operands and its standard input.

A command can stand anywhere, in a prompt, a script or a log. So the shell reader is given the rest of the line from
wherever one of these programs is named. Long options such as `--password` are found by their names alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder, cue_of
from context_graph.daemon.secrets.names import is_public, secrecy
from context_graph.daemon.secrets.tables import WORDS, rows
from context_graph.daemon.secrets.text import Span, Text, places, run, word_set
from context_graph.daemon.secrets.values import (
    has_sign,
    holds_id,
    is_path,
    is_stand_in,
    looks_chosen,
    looks_made_up,
    looks_random,
    may_be_commit,
)
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program, Word

REACH = 600


class Usage(NamedTuple):
    """A row of programs.txt, which explains the fields."""

    options: list[str]
    verb: str
    last: int


def _read_usages() -> dict[str, dict[str, list[Usage]]]:
    """By a cue, and then by the name of the program."""
    usages: dict[str, dict[str, list[Usage]]] = {}
    for programs, options, verb, last, _ in rows("programs.txt"):
        usage = Usage(options.strip(".").split(), verb.strip("."), int(last.strip(".") or 0))
        for name in programs.split():
            usages.setdefault(cue_of(name), {}).setdefault(name, []).append(usage)
    return usages


_USAGES = _read_usages()

# A command line with one of these reads a secret from its standard input.
_READS_ONE = lazy(
    r"\bsudo (?:-\w+ )*-\w*S|(?:password|passphrase|token|key)-(?:stdin|fd)|--with-(?:token|api-key)|passwd\b|\blogin\b"
    r"|\bsecrets? (?:put|create|set|add|versions)|\benv add|\b(?:htdigest|kinit|cryptsetup|su|openconnect|secret-tool) "
    r"|pass insert"
    r"|encrypt_string|base64(?! -+[dD])"
)
_PRINTERS = word_set("echo printf yes")
_FEEDS = lazy(r"(?:echo|printf|yes) [^\n]*?\||<<<")
_LITERAL = lazy(r"--from-literal[= ][\"']?([\w.-]++)=[\"']?([^\s\"']++)")
_GROUP = lazy(r"(?<!\S)-[sSfLkivX]{1,5}(?=u(?!\S))")
_PORTS = lazy(r"(?:[\d.]++:)*+\d{1,5}(?:/\w{3})?")
_AFTER_USER = lazy("[:%,]")
_USER_AND_P = lazy(r"-(?<= -)(?:[uU]|-user(?:name)?)[ =]\S++ (?:[^\n|;&]{0,80}? )?-[pPw]( ?)[\"']?([^\s\"']++)")
_ANY_P = lazy(r"p(?<= [-/]p) [\"']?([A-Za-z\d][\w!@#%^&*+-]{7,63}+)(?![^\s\"'])")
_COMMAND_START = lazy(r"[^\n|;&`]*+")  # Matched on the reversed text.
_ACCOUNT_CUES = word_set("passw* user admins adduser* createuser* register login auth")
_ACCOUNT_VERB = lazy(
    r"(?:add|create|new)[-_ ]?user|(?:user|admins)[-_ ]?(?:add|create)|(?:set|change|update)[-_ ]?passw|passwd"
    r"|\w (?:register|login|auth) "
)
# From the verb on: perhaps a user, a host or a file, and then a last operand.
_OPERANDS = lazy(
    r"[a-z]++((?: [^\s|;&]{1,80}+){0,4}?) [\"']?(?!\w++://)"
    r"([^\s\"'`|;-][^\s\"'`|;]{5,128}+)[\"']?(?= *+(?:[\r\n|;&>`]|\Z)| -)"
)
_LINE = lazy(r"(?:\\\r?\n|[^\n`])*+")


def _in_arguments(text: Text) -> Iterator[Span]:
    raw = text.raw
    for name, its_usages in (each for cue in _USAGES.keys() & text.cues for each in _USAGES[cue].items()):
        named = places(text.lowered, name + " ")
        starts = [at for at in named if _starts_word(raw, at)]
        for start, limit in zip(starts, [*starts[1:], len(raw)], strict=False):
            line = _line_at(raw, start, limit)
            if usages := [usage for usage in its_usages if _may_apply(usage, line)]:
                for program in _programs(line)[:1]:
                    for usage in usages:
                        yield from _placed(_given(program, name, usage), line, start)


def _starts_word(text: str, at: int) -> bool:
    """After a dot it is the end of a file's name."""
    before = text[max(0, at - 2) : at]
    return not (before[-1:].isalnum() or before[-1:] == ".") or before == "\\n"


def _after_users(text: Text) -> Iterator[Span]:
    """Any program's `-p` after its `-u`, short of those whose `-p` is known to take no password."""
    for match in _USER_AND_P.finditer(text.raw):
        words = {word.strip("\"'").rpartition("/")[2] for word in _command_before(text.raw, match.start(1)).split()}
        value, other = match[2], match[1] and not words.isdisjoint(WORDS["other -p"])
        if looks_made_up(value) and not may_be_commit(value) and (not other or looks_chosen(value)):
            yield match.span(2)


def _after_any_p(text: Text) -> Iterator[Span]:
    """With no user either, what is given to `-p` has to look the part."""
    for match in _ANY_P.finditer(text.raw):
        if looks_chosen(value := match[1]) and (has_sign(value) or looks_random(value)) and not text.is_name(value):
            yield match.span(1)


def _for_accounts(text: Text) -> Iterator[Span]:
    """The last operand of any command that makes an account, sets its password or logs in to it."""
    for at in text.places(*_ACCOUNT_CUES & text.cues):
        if not (operands := _OPERANDS.match(text.raw, at)) or not looks_made_up(value := operands[2]):
            continue
        command = _command_before(text.raw, operands.start(2)).lstrip(" $").rstrip("\"'")
        words = command.split()
        if not _ACCOUNT_VERB.search(command) or not WORDS["grammar"].isdisjoint(words) or text.is_name(value):
            continue
        if holds_id(value):
            secret = not operands[1]
        elif len(value) >= 16 and looks_random(value):
            secret = (not may_be_commit(value) or words[-1] == "login") and not is_public(words[-1])
        else:
            secret = bool(operands[1]) and looks_chosen(value) and not words[-1].startswith("-")
        if secret:
            yield operands.span(2)


def _command_before(text: str, at: int) -> str:
    return run(_COMMAND_START, text[max(0, at - 200) : at][::-1], 0, 200)[::-1]


def _literals(text: Text) -> Iterator[Span]:
    for match in _LITERAL.finditer(text.raw):
        if not is_stand_in(match[2]) and (secrecy(match[1]) or looks_made_up(match[2])):
            yield match.span(2)


def _programs(line: str) -> tuple[Program, ...]:
    read = read_line(line)
    return read.programs + read.doubtful


def _line_at(text: str, start: int, limit: int) -> str:
    """To the end of the line, or of the quotation that the command stands in."""
    match = _LINE.match(text, start, min(limit, start + REACH))
    line = match[0] if match else ""
    for quote in "\"'":
        if line.count(quote) % 2:
            cut = line.rindex(quote)
            line = line + quote if line[cut - 1] in " =" else line[:cut]
    return line


def _ungrouped(text: str) -> str:
    """Of `-sSu`, only the option that takes a value."""
    return _GROUP.sub("-", text)


def _may_apply(usage: Usage, line: str) -> bool:
    if usage.verb and usage.verb.lower().lstrip("-") not in line.lower():
        return False
    line = _ungrouped(line)
    return bool(usage.last) or any(" " + option.rstrip(":*") in line for option in usage.options)


def _given(program: Program, name: str, usage: Usage) -> Iterator[tuple[Word, str]]:
    """Each word that holds a secret, with the secret."""
    words = list(program.words)
    texts = [name, *(_ungrouped(word.text) for word in words[1:])]
    verb = next((number for number, text in enumerate(texts) if _is_verb(text, usage.verb)), None)
    if usage.verb and verb is None:
        return
    for option in usage.options:
        flag = option.rstrip(":*")
        for number, text in enumerate(texts):
            if text == flag and not option.endswith("*") and number + 1 < len(words):
                word, value = words[number + 1], texts[number + 1]
            elif text.startswith(flag) and (len(flag) == 2 or text.startswith(flag + "=")):
                word, value = words[number], text[len(flag) :].removeprefix("=")
            else:
                continue
            if option.endswith(":"):
                user, value = [*_AFTER_USER.split(value, maxsplit=1), ""][:2]
                value = "" if user in ("env", "file", "fd") else value
            if not value.startswith("-") and not (flag == "-p" and _PORTS.fullmatch(value)):
                yield word, value
            if name == "sshpass":  # The rest belongs to the program that it runs.
                break
    if usage.last and verb is not None:
        yield from ((word, word.text) for word in _last_operands(words[verb + 1 :], usage.last - 1))


def _is_verb(text: str, verb: str) -> bool:
    """A short option may stand in a group, as `-b` does in `-nbB`."""
    return text == verb or (len(verb) == 2 and verb[0] == text[:1] == "-" and text[1:].isalpha() and verb[1] in text)


def _last_operands(words: list[Word], count: int) -> list[Word]:
    """Where a user comes first and the count is exact, even a plain word is the password."""
    operands = [word for word in words if not word.text.startswith(("-", "/")) or is_path(word.text)]
    texts = [word.text for word in operands]
    if len(operands) == count > 1 and words[-count:] == operands and WORDS["grammar"].isdisjoint(texts):
        return [] if is_path(texts[-1]) or texts[-1].startswith("\\") else operands[-1:]
    return [word for word in operands[count - 1 :][:2] if looks_made_up(word.text)]


def _fed(text: Text) -> Iterator[Span]:
    if "<<<" not in text.raw and ("|" not in text.raw or _PRINTERS.isdisjoint(text.cues)):
        return
    done = 0
    for at in text.places("echo ", "printf ", "yes ", "<<<"):
        if at < done:
            continue
        start = max(done, text.line_start(at, 200)) if text.raw[at] == "<" else at
        line = _line_at(text.raw, start, len(text.raw))
        done = max(at + 1, start + len(line))
        if not (_READS_ONE.search(line) and _FEEDS.search(line)):
            continue
        for program in _programs(line):
            fed, argv = program.stdin, " ".join(word.text for word in program.words) + " "
            if fed and fed.known and _READS_ONE.search(argv):
                for value in fed.text.replace("\\n", "\n").splitlines():
                    if "base64" in argv and not looks_made_up(value):
                        continue
                    yield from _placed(
                        iter([(fed, value.partition(":")[2] if "chpasswd" in argv else value)]), line, start
                    )


def _placed(found: Iterator[tuple[Word, str]], line: str, offset: int) -> Iterator[Span]:
    for word, value in found:
        if len(value) < 3 or (is_stand_in(value) and not (word.known and looks_made_up(value[1:]) and value[0] == "$")):
            continue
        first = offset + word.start
        spans = [(first + at, first + at + len(value)) for at in places(line[word.start : word.end], value)]
        # With quotes or escapes inside it, the value is not in the text as it reads.
        yield from spans or [(first, offset + word.end)]


FINDERS = (
    Finder(_in_arguments, frozenset(_USAGES)),
    Finder(_fed, _PRINTERS | {"<"}),
    Finder(_after_users, word_set("u user username")),
    Finder(_after_any_p, word_set("p")),
    Finder(_for_accounts, _ACCOUNT_CUES),
    Finder(_literals, word_set("literal")),
)
