"""The arguments by which a program names the files that it reads, writes and removes."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Program, Word, moved, names, split_arguments
from context_graph.daemon.shell.programs.find import found_by
from context_graph.daemon.shell.programs.git import git_paths, has_suffix, read_git
from context_graph.daemon.shell.programs.inline_scripts import written_by_script
from context_graph.daemon.shell.programs.wrappers import is_python
from context_graph.daemon.shell.work import Work


class Access(Enum):
    READ = "read"
    WRITE = "write"
    REMOVE = "remove"


class Mention(NamedTuple):
    word: Word
    access: Access
    tree: bool = False  # It is a folder, or may be one.
    redirected: bool = False  # The shell opens it, whatever then becomes of the program.


_Reader = Callable[[Program], Iterable[Mention]]
_PATCHED = lazy(r"^\+\+\+ (?:b/)?(\S+)", re.MULTILINE)
_SEARCH_OPTIONS = "-A -B -C -m -e -f --include --exclude --exclude-dir --regexp --file --max-count --context"
_FORMATTER_OPTIONS = names(
    "--config -c --ignore-path --line-length --select --ignore --exclude --ext --parser --log-level --rule --profile"
    " --target-version --extend-select --max-warnings --format --output-format --plugin --edition --style -r"
)


def mentions(program: Program) -> Iterator[Mention]:
    if not program.elsewhere:
        if reader := _READERS.get("python" if is_python(program.name) else program.name):
            yield from reader(program)
        elif program.work in (Work.FORMAT, Work.LINT):
            yield from _formatted(program)
    for sign, target in program.redirects:
        yield Mention(target, Access.WRITE if ">" in sign else Access.READ, redirected=True)


def _loosely(words: Iterable[Word], access: Access) -> list[Mention]:
    """For a program that takes files and folders alike, only the name hints at which one it is."""
    return [Mention(word, access, not has_suffix(word.text)) for word in words]


def _operands(access: Access, valued: str = "") -> _Reader:
    options = names(valued)
    return lambda program: [Mention(word, access) for word in split_arguments(program.args, options).operands]


def _search(valued: str, recursive: bool = False) -> _Reader:
    """The first operand is a pattern, unless an option gives that."""
    options = names(f"{_SEARCH_OPTIONS} {valued}")

    def read(program: Program) -> list[Mention]:
        given = split_arguments(program.args, options)
        files = given.operands[0 if given.has("-e", "-f", "--regexp", "--file", "--files") else 1 :]
        if recursive or given.has("-r", "-R", "--recursive"):
            return _loosely(files, Access.READ)
        return [Mention(word, Access.READ) for word in files]

    return read


def _stream(program: Program) -> list[Mention]:
    """sed, awk and perl take a script and then files."""
    in_place = program.work is Work.EDIT
    if program.name == "perl" and not in_place:
        return []
    args = list(program.args)
    if "-i" in program.argv[:-1] and program.argv[at := program.argv.index("-i") + 1] in ("", ".bak"):
        del args[at]  # BSD's sed takes the ending of a backup here.
    given = split_arguments(args, ("-e", "-f", "-F", "-v", "--expression", "--file"))
    files = given.operands[0 if given.has("-e", "-f", "--expression", "--file") else 1 :]
    return [Mention(word, Access.WRITE if in_place else Access.READ) for word in files if "=" not in word.text]


def _query(program: Program) -> list[Mention]:
    """jq and yq take a filter and then files."""
    args, rest = [], iter(program.args)
    for word in rest:
        if word.text in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            next(rest, None), next(rest, None)
        elif word.text not in ("e", "eval"):
            args.append(word)
    files = split_arguments(args, ("--indent", "-o")).operands[1:]
    return [Mention(word, Access.WRITE if program.work is Work.EDIT else Access.READ) for word in files]


def _remove(program: Program) -> list[Mention]:
    tree = program.work is Work.DESTROY or program.name == "rmdir"
    operands = split_arguments(program.args).operands
    return _loosely(operands, Access.REMOVE) if tree else [Mention(word, Access.REMOVE) for word in operands]


def _copy(program: Program) -> list[Mention]:
    given = split_arguments(
        program.args, ("--target-directory", "--exclude", "-e" if program.name == "rsync" else "-t")
    )
    folder = given.value("-t", "--target-directory")
    whole = program.name == "mv" or given.has("-r", "-R", "-a", "--recursive")
    found = _transfer(
        given.operands + ([folder._replace(text=folder.text + "/")] if folder else []), program.name, whole
    )
    return [mention for mention in found if ":" not in mention.word.text]


def _transfer(operands: list[Word], verb: str, whole: bool) -> list[Mention]:
    if len(operands) < 2:
        return []
    *sources, target = operands
    access = Access.REMOVE if verb == "mv" else Access.READ
    found = _loosely(sources, access) if whole else [Mention(word, access) for word in sources]
    if len(sources) == 1 and not sources[0].glob and not target.text.endswith(("/", ".")):
        # `cp a.py lib` may make `lib` or `lib/a.py`.
        tree = not has_suffix(target.text) and (found[0].tree or has_suffix(sources[0].text))
        return [*found, Mention(target, Access.WRITE, tree)]
    for source, _, tree, _ in found[:]:
        if source.known:
            inside = posixpath.join(target.text, posixpath.basename(source.text.rstrip("/")))
            found.append(Mention(target._replace(text=inside, glob=source.glob or target.glob), Access.WRITE, tree))
        else:
            found.append(Mention(target, Access.WRITE, tree=True))
    return found


def _link(program: Program) -> list[Mention]:
    return _loosely(split_arguments(program.args).operands[1:][-1:], Access.WRITE)


def _folders(program: Program) -> list[Mention]:
    return [Mention(word, Access.WRITE, tree=True) for word in split_arguments(program.args, ("-m",)).operands]


def _find(program: Program) -> list[Mention]:
    return [Mention(word, Access.REMOVE) for word in found_by(program)] if program.work is Work.DESTROY else []


def _output(*options: str, tree: bool = False) -> _Reader:
    def read(program: Program) -> list[Mention]:
        given = [program.args[at + 1] for at, text in enumerate(program.argv[:-1]) if _ends_in(text, options)]
        return [Mention(word, Access.WRITE, tree) for word in given]

    return read


def _ends_in(text: str, options: tuple[str, ...]) -> bool:
    """`-sLo` ends in `-o`."""
    return text in options or (text[:1] == "-" and len(text) < 8 and text[1:].isalpha() and "-" + text[-1] in options)


def _tar(program: Program) -> Iterable[Mention]:
    mode = program.argv[0] if program.argv else ""
    return _output("-C", tree=True)(program) if mode == "--extract" or ("x" in mode and mode[:2] != "--") else []


def _dd(program: Program) -> list[Mention]:
    ends = {"if=": Access.READ, "of=": Access.WRITE}
    return [
        Mention(word._replace(text=word.text[3:]), ends[word.text[:3]])
        for word in program.args
        if word.text[:3] in ends
    ]


def _patch(program: Program) -> list[Mention]:
    if {"--check", "--dry-run", "--stat"} & set(program.argv):
        return []
    if program.name == "patch" and (named := split_arguments(program.args, ("-p", "-i", "-d", "-o")).operands):
        return [Mention(named[0], Access.WRITE)]
    return [Mention(Word(path), Access.WRITE) for path in _PATCHED.findall(program.stdin.text if program.stdin else "")]


def _formatted(program: Program) -> list[Mention]:
    rewrites = not {"--write", "-w", "--fix", "-i", "--in-place"}.isdisjoint(program.argv)
    if not (rewrites or (program.work is Work.FORMAT and program.name in ("black", "isort", "ruff", "rustfmt"))):
        return []
    operands = split_arguments(program.args, _FORMATTER_OPTIONS).operands
    paths = [word for word in operands if has_suffix(word.text) or "/" in word.text]
    return _loosely([word._replace(glob="*" in word.text) for word in paths if "..." not in word.text], Access.WRITE)


def _script(program: Program) -> list[Mention]:
    given = split_arguments(program.args, ("-c", "-e", "--eval"), leading=True)
    code = given.value("-c", "-e", "--eval")
    if not code and (not given.operands or given.operands[0].text == "-"):
        code = program.stdin
    return [Mention(Word(path), Access.WRITE) for path in written_by_script(code.text)] if code else []


def _git(program: Program) -> list[Mention]:
    git = read_git(program)
    found: list[Mention] = []
    if git.verb in ("diff", "blame", "log", "show"):
        found = _loosely(git_paths(git), Access.READ)
    elif program.work is Work.LOOK or git.given.has("--cached"):
        return []
    elif git.verb == "checkout" or (
        git.verb == "restore" and (git.given.has("--worktree") or not git.given.has("--staged"))
    ):
        found = _loosely(git_paths(git), Access.WRITE)
        found = [mention._replace(tree=False) if _is_bare_file(mention.word.text) else mention for mention in found]
    elif git.verb == "rm":
        found = [
            Mention(word, Access.REMOVE, git.given.has("-r") and not has_suffix(word.text)) for word in git_paths(git)
        ]
    elif git.verb == "clean":
        found = _loosely(git.given.operands, Access.REMOVE)
    elif git.verb == "mv":
        found = _transfer(git_paths(git), "mv", whole=True)
    elif git.verb == "apply":
        found = _patch(program)
    if not git.folder:
        return found
    folder = moved("", git.folder)
    return [
        mention._replace(
            word=word._replace(text=posixpath.join(folder or "", word.text), known=word.known and bool(folder))
        )
        for mention in found
        for word in [mention.word]
    ]


def _is_bare_file(path: str) -> bool:
    return path.endswith(("file", "LICENSE", "README"))


_READERS: dict[str, _Reader] = {
    **dict.fromkeys(names("cat less more tac wc cmp md5sum sha256sum zcat strings"), _operands(Access.READ)),
    **dict.fromkeys(("head", "tail"), _operands(Access.READ, "-n -c --lines --bytes")),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _search("")),
    **dict.fromkeys(("rg", "ag"), _search("-g -t -T -r -M -j --glob --type --type-not --max-depth --sort", True)),
    **dict.fromkeys(("sed", "gsed", "awk", "gawk", "perl"), _stream),
    **dict.fromkeys(("jq", "yq"), _query),
    **dict.fromkeys(("rm", "rmdir", "unlink"), _remove),
    **dict.fromkeys(("cp", "mv", "rsync"), _copy),
    **dict.fromkeys(("python", "node", "bun"), _script),
    "stat": _operands(Access.READ, "-f -c -t --format"),
    "nl": _operands(Access.READ, "-b -w -s -v -n"),
    "bat": _operands(Access.READ, "-r -l --line-range --style"),
    "xxd": _operands(Access.READ, "-l -s -c -g"),
    "cut": _operands(Access.READ, "-d -f -c -b"),
    "sort": _operands(Access.READ, "-k -t -o -S"),
    "diff": lambda program: _loosely(
        split_arguments(program.args, ("-U", "-x", "-I", "--label")).operands, Access.READ
    ),
    "tee": _operands(Access.WRITE),
    "touch": _operands(Access.WRITE, "-t -d -r"),
    "truncate": _operands(Access.WRITE, "-s -r"),
    "curl": _output("-o", "--output"),
    "wget": _output("-O"),
    "unzip": _output("-d", tree=True),
    "tar": _tar,
    "ln": _link,
    "mkdir": _folders,
    "find": _find,
    "dd": _dd,
    "patch": _patch,
    "git": _git,
}
