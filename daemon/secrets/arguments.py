"""Secrets that only a program's own usage gives away: its short options, its operands and its standard input.

A command can stand anywhere, in a prompt, a script or a log. So the shell reader is given the rest of the line from
wherever one of these programs is named. Long options such as `--password` are found by their names alone.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from context_graph.daemon.secrets.names import secrecy
from context_graph.daemon.secrets.text import Span, Text
from context_graph.daemon.secrets.values import is_path, is_stand_in, looks_made_up, may_be_commit
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program, Word

REACH = 600


class Usage(NamedTuple):
    programs: str
    options: str = ""  # Each takes a secret. One that ends in `:` takes `user:secret`, and one in `*` only if joined.
    verb: str = ""  # It holds only for a command line with this word.
    last: int = 0  # The last operand is a secret, if there are so many from the verb on.

    @property
    def flags(self) -> list[str]:
        return [" " + option.rstrip(":*") for option in self.options.split()]


_USAGES = (
    Usage(
        "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mysqlpump mariadb mariadb-dump 7z 7za rar unrar",
        "-p*",
    ),
    Usage("mysqladmin", verb="password", last=2),
    Usage("docker podman buildah nerdctl skopeo helm oras crane oc az cf fly argocd cosign", "-p", "login"),
    Usage("sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell twine jfrog", "-p"),
    Usage("sqlcmd bcp osql isql zip unzip ipmitool mosquitto_pub mosquitto_sub ssh-keygen", "-P"),
    Usage("ssh-keygen", "-N"),
    Usage("redis-cli valkey-cli keydb-cli redis-benchmark", "-a"),
    Usage("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "-w"),
    Usage("ldappasswd slappasswd", "-s"),
    Usage("curl", "-u: --user: -U: --proxy-user: -E: --oauth2-bearer"),
    Usage("http https xh", "-a: --auth:"),
    Usage("lftp smbclient rpcclient etcdctl", "-u: -U: --user:"),
    Usage("openssl", "-k -K -pass: -passin: -passout: -password: -hmac"),
    Usage("openssl", verb="passwd", last=2),
    Usage("keytool jarsigner", "-storepass -keypass -srcstorepass -deststorepass -new"),
    Usage("security", "-w -p -P"),
    Usage("useradd usermod", "-p"),
    Usage("plink pscp putty", "-pw"),
    Usage("snmpwalk snmpget", "-c -A -X"),
    Usage("gh", "-b --body", "secret"),
    Usage("az", "--value", "secret"),
    Usage("aws", "--value", "SecureString"),
    Usage("aws", "--secret-string"),
    Usage("dotnet nuget", "-k", "push"),
    Usage("htpasswd", verb="htpasswd", last=4),
    Usage("mosquitto_passwd", verb="-b", last=4),
    Usage("rabbitmqctl", verb="add_user", last=3),
    Usage("rabbitmqctl", verb="change_password", last=3),
    Usage("wpa_passphrase", verb="wpa_passphrase", last=3),
    Usage("vault cargo", verb="login", last=2),
    Usage("mc", verb="set", last=5),
    Usage("net", verb="user", last=3),
    Usage("net", verb="use", last=3),
    Usage("dotnet", verb="user-secrets", last=4),
    Usage("pulumi", verb="--secret", last=2),
    Usage("convertto-securestring", "-String", "convertto-securestring", last=2),
)
_BY_PROGRAM: dict[str, list[Usage]] = {}
for _usage in _USAGES:
    for _program in _usage.programs.split():
        _BY_PROGRAM.setdefault(_program, []).append(_usage)
# By the longest word in its name, which is how a text is asked whether it names the program at all.
_BY_WORD: dict[bytes, list[str]] = {}
for _program in _BY_PROGRAM:
    _BY_WORD.setdefault(max(re.findall("[a-z]+", _program), key=len).encode(), []).append(_program)
_HINTS = frozenset(_BY_WORD)

# A command line with one of these reads a secret from its standard input.
_READS_ONE = re.compile(
    r"\bsudo (?:-\w+ )*-\w*S|(?:password|passphrase|token|key)-(?:stdin|fd)|--with-(?:token|api-key)|passwd\b|\blogin\b"
    r"|\bsecrets? (?:put|create|set|add|versions)|\benv add|\b(?:kinit|cryptsetup|su|openconnect|secret-tool) "
    r"|pass insert"
    r"|encrypt_string"
)
_FEEDS = re.compile(r"(?:echo|printf|yes) [^\n]*?\||<<<")
_USER_AND_PASSWORD = re.compile(r" (?:-[uU]|--user(?:name)?)[ =]\S++ (?:[^\n|;&]{0,80}? )?-[pPw] ?[\"']?([^\s\"']++)")
_DATABASE_LOGIN = re.compile(r"(?:sqlplus|expdp|impdp|rman|sqlldr)(?: -\w++| target)*+ [\"']?\w++/([^\s@\"']++)")
_SLASHED = re.compile(r" /(?:p|pass|rp):[\"']?([^\s\"']++)")
_LITERAL = re.compile(r"--from-literal[= ][\"']?([\w.-]++)=[\"']?([^\s\"']++)")
_GROUP = re.compile(r"(?<!\S)-[sSfLkivX]{1,5}(?=u(?!\S))")
_PORTS = re.compile(r"(?:[\d.]++:)*+\d{1,5}(?:/\w{3})?")
_LINE = re.compile(r"(?:\\\r?\n|[^\n`])*+")


def find(text: Text) -> Iterator[Span]:
    raw = text.raw
    for name in (name for word in _HINTS & text.words for name in _BY_WORD[word]):
        places = [at for at in text.places(name + " ") if not raw[at - 1 : at].isalnum() or raw[at - 2 : at] == "\\n"]
        for start, limit in zip(places, [*places[1:], len(raw)], strict=False):
            line = _line_at(raw, start, limit)
            if usages := [usage for usage in _BY_PROGRAM[name] if _may_apply(usage, line)]:
                for program in _programs(line)[:1]:
                    for usage in usages:
                        yield from _placed(_given(program, name, usage), line, start)
    if "<<<" in raw or ("|" in raw and not text.words.isdisjoint((b"echo", b"printf", b"yes"))):
        yield from _fed(text)
    if " -u" in text.lowered or " --user" in raw:
        yield from _matching(_USER_AND_PASSWORD, raw, lambda value: looks_made_up(value) and not may_be_commit(value))
    if not text.words.isdisjoint((b"sqlplus", b"expdp", b"impdp", b"rman", b"sqlldr")):
        yield from _matching(_DATABASE_LOGIN, raw)
    if " /p" in raw or " /rp:" in raw:
        yield from _matching(_SLASHED, raw, lambda value: "=" not in value and looks_made_up(value))
    if b"literal" in text.words:
        for match in _LITERAL.finditer(raw):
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
    if usage.verb and usage.verb.lower() not in line.lower():
        return False
    return bool(usage.last) or any(map(_ungrouped(line).__contains__, usage.flags))


def _given(program: Program, name: str, usage: Usage) -> Iterator[tuple[Word, str]]:
    """Each word that holds a secret, with the secret."""
    words = list(program.words)
    texts = [name, *(_ungrouped(word.text) for word in words[1:])]
    if usage.verb and usage.verb not in texts:
        return
    for option in usage.options.split():
        flag = option.rstrip(":*")
        for number, text in enumerate(texts):
            if text == flag and not option.endswith("*") and number + 1 < len(words):
                word, value = words[number + 1], texts[number + 1]
            elif text.startswith(flag) and (len(flag) == 2 or text.startswith(flag + "=")):
                word, value = words[number], text[len(flag) :].removeprefix("=")
            else:
                continue
            if option.endswith(":"):
                user, value = [*re.split("[:%,]", value, maxsplit=1), ""][:2]
                value = "" if user in ("env", "file", "fd") else value
            if not value.startswith("-") and not (flag == "-p" and _PORTS.fullmatch(value)):
                yield word, value
            if name == "sshpass":  # The rest belongs to the program that it runs.
                break
    if usage.last:
        start = texts.index(usage.verb) + 1
        operands = [word for word in words[start:] if not word.text.startswith(("-", "/")) or is_path(word.text)]
        if len(operands) + 1 == usage.last and looks_made_up(operands[-1].text):
            yield operands[-1], operands[-1].text
        elif len(operands) + 1 > usage.last:
            yield from ((word, word.text) for word in operands[usage.last - 2 :][:2] if looks_made_up(word.text))


def _fed(text: Text) -> Iterator[Span]:
    done = 0
    for at in sorted(at for hint in ("echo ", "printf ", "yes ", "<<<") for at in text.places(hint)):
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
                    yield from _placed(
                        iter([(fed, value.partition(":")[2] if "chpasswd" in argv else value)]), line, start
                    )


def _placed(found: Iterator[tuple[Word, str]], line: str, offset: int) -> Iterator[Span]:
    for word, value in found:
        if len(value) < 3 or (is_stand_in(value) and not (word.known and looks_made_up(value[1:]) and value[0] == "$")):
            continue
        places = [
            match.span() for match in re.finditer(re.escape(value), line[: word.end]) if match.start() >= word.start
        ]
        # With quotes or escapes inside it, the value is not in the text as it reads.
        yield from ((offset + start, offset + end) for start, end in places or [(word.start, word.end)])


def _matching(pattern: re.Pattern[str], text: str, test: Callable[[str], bool] = bool) -> Iterator[Span]:
    return (match.span(1) for match in pattern.finditer(text) if test(match[1]) and not is_stand_in(match[1]))
