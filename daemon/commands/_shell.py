"""What a shell command does, as far as its text shows: the files it reads and writes, and whether it only looks.

This is no shell parser. It must take any text in linear time, and may miss a file but should not invent one.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from context_graph.daemon.events._event import Change
from context_graph.daemon.events._excerpts import digest

MAX_TOKENS, MAX_FOLDER = 600, 1000

VIEWERS = frozenset({"cat", "head", "tail", "less", "more", "nl", "bat", "wc", "diff", "cmp", "sort", "stat", "xxd"})
# Their first operand is a pattern or a script, and the rest are files.
FILTERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "jq", "yq"})
# Their output is data, so an error message in it is not a failure of the call.
QUIET = VIEWERS | FILTERS | {"ls", "find", "tree", "echo", "printf", "pwd", "cd", "cut", "uniq", "tr", "tee", "sleep"}
QUIET_GIT = frozenset({"diff", "log", "show", "status", "blame", "grep", "branch", "ls-files", "commit", "add"})
# These say "no" by a silent exit code of 1.
ASKERS = frozenset({"grep", "egrep", "fgrep", "rg", "test", "[", "[[", "which", "type", "pgrep", "pkill", "lsof"})
WRITERS = frozenset({"tee", "touch", "rm", "mv", "truncate"})
WRAPPERS = frozenset({"sudo", "time", "env", "nice", "nohup", "command", "exec", "timeout", "xargs"})
KEYWORDS = frozenset({"do", "then", "else", "if", "while", "until", "!", "{", "}", "done", "fi"})
OPTIONS_WITH_VALUE = frozenset({"-A", "-B", "-C", "-m", "-g", "-t", "--include", "--exclude", "--glob", "--type"})

_POLLS = re.compile(
    r"(?:sleep|wait|watch|jobs|ps|pgrep|squeue|qstat|nvidia-smi|journalctl"
    r"|gh (?:run|pr) (?:view|list|watch|checks|status)"
    r"|glab ci|kubectl (?:get|rollout|wait|logs)|docker (?:compose )?(?:ps|logs)|systemctl (?:status|is-active))(?: |$)"
)
_ALTERS = re.compile(
    r"(?:git (?:commit|merge|pull|cherry-pick|revert|apply|am|stash|tag)"
    r"|(?:npm|pnpm|yarn|bun|pip3?|uv|uv pip|poetry|cargo|go|bundle|gem|composer|brew|apt|apt-get|dotnet)"
    r" (?:i|install|add|get|require|update|upgrade|up|remove|uninstall))(?: |$)"
)
_TRAVELS = re.compile(r"git (?:bisect|checkout|switch|rebase) (?!-[bBc] |log|visualize)")
_HEREDOC = re.compile(r"(?<!<)<<-? ?\\?['\"]?([A-Za-z_]\w{0,40})['\"]?")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<redirect>[\d&]?>[>&|]?|<{1,3})
      | (?P<end>[;&|\n()]+)
      | (?P<word>(?:[^\s'"\\;&|<>()]+|'[^']*'?|"(?:[^"\\]+|\\.)*"?|\\.)+)""",
    re.VERBOSE | re.DOTALL,
)
_SUBSTITUTION = re.compile(r"\d{0,7}s([/|#])((?:(?!\1).)+)\1((?:(?!\1).)*)\1g?")
_PREAMBLE = re.compile(r"""(?:\s*(?:#[^\n]*\n|cd ["']?[/~][^\n;&|]*(?:&&|\n|;))){0,8}""")
_QUOTES = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_FILE = re.compile(r"[\w.@+~/][\w.@+~/ \[\]()-]*")
_SCRIPT_OPENS = re.compile(r"""open\(([^,()\n]{1,200}), ?['"][wa]|\.write_text\(|writeFileSync\(""")
_SCRIPT_PATH = re.compile(
    r"""(?:open\(|Path\(|Sync\(|\b(?:p|f|\w{0,20}(?:path|file|name)) ?= ?)['"]([\w./-]{1,200})['"]"""
)


@dataclass(slots=True)
class Effects:
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    runs: bool = False  # It runs a program, beyond looking at files and writing them.
    polls: bool = False
    masks: bool = False  # Something comes after a program that can hide its exit code: a pipe, a `;` or an `||`.
    alters: bool = False
    travels: bool = False
    asks: bool = False  # Its last program answers by its exit code.


def locate(path: str, cwd: str, project: str) -> str:
    """Relative to the project where it lies inside it, else absolute."""
    full = posixpath.normpath(path if path.startswith("~") else posixpath.join(cwd or project, path))
    return full.removeprefix(project.rstrip("/") + "/") if project else full


def headline(command: str) -> str:
    """The command without the comments and the `cd` before it, which would fill a line and say nothing."""
    command = command.replace("\\\n", " ")
    preamble = _PREAMBLE.match(command)
    return (command[preamble.end() if preamble else 0 :].strip() or command).replace("\n", " ; ")


def effects_of(command: str, cwd: str, project: str) -> Effects:
    effects, moved = Effects(), False
    command, documents = _without_heredocs(command)
    for joint, words, redirects in _simple_commands(command):
        effects.masks |= effects.runs and joint.strip("()\n") != "&&"
        document = documents.pop(0) if documents and any(sign == "<<" for sign, _ in redirects) else None
        program, arguments = (posixpath.basename(words[0]), words[1:]) if words else ("echo", [])
        if program == "cd" and arguments:
            # The client reports the folder that the command ended in, so a first `cd` may be there already.
            if moved or not cwd.endswith("/" + posixpath.normpath(arguments[0])):
                cwd = locate(arguments[0], cwd or project, "")
            moved = True
            continue
        reads, writes = _operands(program, arguments)
        if writes and "$" not in cwd and (edit := _known_edit(program, arguments)):
            effects.changes += [Change(locate(path, cwd, project), *edit) for path in writes if _is_file(path)]
        if program.startswith(("python", "node")):
            writes += _written_by_script(document or " ".join(arguments))
        for sign, target in redirects:
            if sign == "<":
                reads.append(target)
            elif ">" in sign and not sign.endswith("&") and _is_file(target):
                writes.append(target)
                if program == "cat" and sign == ">" and document is not None:
                    effects.changes.append(Change(locate(target, cwd, project), after=digest(document), whole=True))
        if "$" not in cwd and len(cwd) < MAX_FOLDER:
            effects.reads += [locate(path, cwd, project) for path in reads if _is_file(path)]
            effects.writes += [locate(path, cwd, project) for path in writes if _is_file(path)]
        quiet = program in QUIET or (program == "git" and not QUIET_GIT.isdisjoint(arguments[:3]))
        effects.runs |= not quiet and not (writes and program in ("git", "cp", *WRITERS))
        effects.asks = program in ASKERS
        opening = " ".join([program, *arguments[:3]])
        effects.alters |= bool(_ALTERS.match(opening))
        effects.travels |= program == "git" and not writes and "." not in arguments and bool(_TRAVELS.match(opening))
        effects.polls |= bool(_POLLS.match(opening))
        effects.polls |= program in ("tail", "cat") and any(
            path.endswith((".log", ".out", ".output")) for path in reads
        )
    effects.polls &= not effects.writes
    return effects


def _without_heredocs(command: str) -> tuple[str, list[str]]:
    if "<<" not in command:
        return command, []
    kept, documents = [], []
    lines = iter(command.split("\n"))
    for line in lines:
        kept.append(line)
        if opening := _HEREDOC.search(line):
            body = []
            for inner in lines:
                if inner.strip() == opening[1]:
                    break
                body.append(inner + "\n")
            documents.append("".join(body))
    return "\n".join(kept), documents


def _simple_commands(command: str) -> Iterator[tuple[str, list[str], list[tuple[str, str]]]]:
    """For each command: what joins it to the one before, its words from the program on, and its redirections."""
    words: list[str] = []
    redirects: list[tuple[str, str]] = []
    sign = joint = ""
    for _, token in zip(range(MAX_TOKENS), _TOKEN.finditer(command.replace("\\\n", " ")), strict=False):
        text = token[0]
        if token.lastgroup == "redirect":
            sign = text
        elif token.lastgroup == "end":
            if words or redirects:
                yield joint, words, redirects
                joint = text
            words, redirects, sign = [], [], ""
        elif token.lastgroup == "word":
            if "'" in text or '"' in text or "\\" in text:
                text = _QUOTES.sub(lambda quoted: quoted[quoted.lastindex or 0], text)
            if sign:
                redirects.append((sign, text))
                sign = ""
            elif words or not _precedes_program(text):
                words.append(text)
    if words or redirects:
        yield joint, words, redirects


def _precedes_program(word: str) -> bool:
    return word in WRAPPERS or word in KEYWORDS or "=" in word or word[:1] == "-" or word.rstrip("sm").isdigit()


def _operands(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The files that a program reads and those it writes."""
    operands = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if word and not word.startswith("-") and before not in OPTIONS_WITH_VALUE
    ]
    if program in VIEWERS:
        return operands, []
    if program in WRITERS:
        return [], operands
    if program == "cp":
        return operands[:-1], operands[-1:]
    if program in ("sed", "perl") and any(word.startswith(("-i", "-pi", "-Ei", "--in-place")) for word in arguments):
        return [], [word for word in operands[1:] if not word.startswith("s/")]
    if program in FILTERS:
        return [word for word in operands[1:] if _has_suffix(word)], []
    if program == "git" and operands:
        verb, paths = operands[0], [word for word in operands[1:] if _has_suffix(word)]
        if "--" in arguments:
            paths = arguments[arguments.index("--") + 1 :]
        if verb in ("checkout", "restore", "rm", "mv") and not {"-b", "--staged", "--cached"} & set(arguments):
            return [], paths
        if verb in ("diff", "blame", "log", "show"):
            return paths, []
    return [], []


def _known_edit(program: str, arguments: list[str]) -> tuple[int, int] | None:
    """The digests of the text that goes and the text that comes, where the command shows them."""
    if program == "git" and arguments[0] in ("checkout", "restore"):
        return 0, 0
    if program == "sed" and (swaps := [swap for word in arguments if (swap := _SUBSTITUTION.fullmatch(word))]):
        return digest(swaps[0][2].replace("\\", "")), digest(swaps[0][3].replace("\\", ""))
    return None


def _written_by_script(script: str) -> list[str]:
    if not _SCRIPT_OPENS.search(script):
        return []
    named = [opened.strip("'\"") for opened in _SCRIPT_OPENS.findall(script) if opened[:1] in ("'", '"')]
    return named or [path for path in _SCRIPT_PATH.findall(script) if _has_suffix(path)][:1]


def _has_suffix(word: str) -> bool:
    stem, _, suffix = word.rpartition("/")[2].rpartition(".")
    return bool(stem) and suffix[:1].isalpha() and suffix.isalnum() and ".." not in stem


def _is_file(word: str) -> bool:
    if len(word) > 300 or word.isdigit() or word.startswith(("/dev/", "/proc/")) or word.endswith(("/", ".")):
        return False
    return bool(_FILE.fullmatch(word))
