"""What the user has just asked for is not stopped. Each breach says which requests would be for that very act."""

from collections.abc import Iterable

from msgspec.structs import replace

from context_graph.daemon.rules.asking import (
    RUNNING,
    Wording,
    borrows,
    both,
    does,
    does_anything,
    holds,
    lacks_destination,
    opens,
    spells,
    verb_of,
)
from context_graph.daemon.rules.clauses import Clause, Mood, clauses_in, words_of
from context_graph.daemon.rules.constructs import CONSTRUCTS
from context_graph.daemon.rules.patterns import Pattern
from context_graph.daemon.shell.parts import names
from context_graph.daemon.shell.programs.usage import Form

Wordings = list[Wording]  # Any one of them asks for the call.

REMOVING = names("delete remove drop wipe clear clean purge nuke erase rm")
REVISING = names("edit modify change update patch rewrite regenerate touch tidy trim shorten simplify reword")
_ADDING = names("add put insert include use write leave keep")
CHANGING = (REMOVING | REVISING | (_ADDING - {"use", "leave", "keep"})) | names(
    "fix create make set bump append replace rename move refactor resolve correct adjust tweak implement revert"
    " restore format sort empty generate overwrite extend improve"
)
_READING = names("read open look check see view show print cat inspect review use")
_INSIDE = ("", "in", "into", "inside", "within", "under", "to", "at")
_OPENING = names("create open raise make submit file send put get push do prepare draft cut start")

_BRANCHES = names("branch main master develop trunk origin upstream remote origin/main origin/master pr")
_WORK = _BRANCHES | names("change fix commit work code tag update edit file stuff") | {""}
_RELEASES = names("package crate gem version release patch npm pypi")
_DATABASES = names("database db schema migration")
# What a command's verb is done to, beside the command's own words. "" is a pronoun, or nothing.
_OBJECTS = {
    "commit": _WORK | {"progress", "wip"},
    "push": _WORK,
    "merge": _BRANCHES | {"", "pull request"},
    "rebase": _BRANCHES | {""},
    "pull": _BRANCHES | {"", "latest", "change"},
    "amend": {"", "commit", "message"},
    "stash": _WORK,
    "tag": {"", "release", "version", "commit"},
    "publish": _RELEASES | {""},
    "deploy": _WORK | names("app site service staging production"),
    "reset": _DATABASES,
    "migrate": _DATABASES,
    "drop": _DATABASES,
    "apply": names("plan manifest"),
    "destroy": names("stack infrastructure environment"),
}
_CHECKS = ("test", "testing", "check", "lint", "linting", "linter", "typecheck", "build")
SKIPPING = (*(f"skip {check}" for check in _CHECKS), "commit anyway", "push anyway", "commit as is", "commit wip")


def is_asked_for(wordings: Wordings, request: Iterable[str]) -> bool:
    return any(wording(clause) for clause in clauses_in(request) for wording in wordings)


def wordings(*phrases: str) -> Wordings:
    """Each phrase is a thing that the user asks to have used or added, or a verb with what follows it."""
    found = [does(_ADDING | RUNNING, [phrase for phrase in phrases if phrase], ("", "with", "using"))]
    for verb, *rest in filter(None, (words_of(phrase.lower()) for phrase in phrases)):
        found.append(does([verb], [" ".join(rest)]))
        if rest and verb in _OBJECTS:
            found.append(both(does([verb], _OBJECTS[verb]), holds(" ".join(rest))))
    return found


def command_wordings(pattern: Pattern, form: Form, instead: bool) -> Wordings:
    operands = pattern.words[1:]
    spelled = spells(replace(pattern, branches=(), named=False), form)
    if form.name == "rm":
        targets = [name for path in form.operands for name in _names_of(path.rstrip("/*"))]
        targets += [f"{name}/" for name in targets]
        return [does(REMOVING, targets), both(spelled, holds(*targets)), does(RUNNING, ["rm", "rm -rf"])]
    found = [spelled]
    if pattern.flags:
        found += _by_flags(pattern, form)
    elif instead or not operands:
        found.append(does(["use"], [form.name]))
        found.append(does(RUNNING | {*form.operands[:1]}, [form.name], ("with", "using", "via")))
    elif pattern.named and operands[-1] in ("install", "add", "get"):
        packages = [name.rsplit("@", 1)[0].partition("=")[0] or name for name in form.operands[len(operands) :]]
        found = [both(spelled, holds(*packages)), does(("install", "add", "use"), [*packages, "dependency"])]
        found.append(does(["install"], ["", "package", "library"]))
    else:
        found += _by_verb(form.name, operands)
    if pattern.bare:
        found.append(both(does(RUNNING, ["test", "suite", *operands[-1:]]), holds("all", "full", "whole", "entire")))
    if pattern.branches:  # Permission to push is not permission to push to main.
        return [both(wording, holds(*pattern.branches, "directly")) for wording in found]
    return found


def path_wordings(path: str, glob: str, reading: bool = False) -> Wordings:
    """The file's own name, or the folder by which the rule knows it."""
    named = _names_of(path)
    title, _, suffix = path.rpartition("/")[2].rpartition(".")
    named += [title] if title.isupper() else []
    named += ["lock file", "lockfile"] if "lock" in glob and (suffix.startswith("lock") or "-lock" in title) else []
    fixed = [part for part in glob.split("/") if part and "*" not in part][-1:]
    parts = path.split("/")
    depth = parts.index(fixed[0]) + 1 if fixed and fixed[0] in parts else len(parts)
    for folder in (name for end in range(depth, len(parts)) for name in _names_of("/".join(parts[:end]))):
        named += [f"{folder}/", f"{folder} folder", f"{folder} directory", f"{folder} dir"]
        named += [folder] if "/" in folder.lstrip("/") else []
    if reading:
        return [does(_READING, named, (*_INSIDE, "from"))]
    adding = _ADDING & CHANGING | {"append"}
    found = [does(CHANGING - adding, named), both(does(adding, named), lacks_destination)]
    # A folder's bare name is an ordinary word, unless it is all of the verb's object.
    bare = both(does(REVISING, fixed), opens(*(f"{verb} {name}" for verb in REVISING for name in fixed)))
    return [*found, does(CHANGING, named, _INSIDE[1:]), does(REMOVING, named, ["from"]), bare]


def construct_wordings(name: str) -> Wordings:
    construct = CONSTRUCTS[name]
    things = {"any": ["any type"], "console": ["console.log", "console.error", "console log"]}.get(name, [name])
    found = [does(_ADDING | {"create"}, things), does(["use"], [name]), does(CHANGING, things, ["as"])]
    if name == "any":
        found.append(both(does(["cast", "type"], [""], ["to", "as"]), holds("any")))
    elif name == "mock":
        found.append(does_anything(name))
    elif name == "skip":
        found = [does(["skip", "disable"], ["test"])]
    return [*found, does(construct.words.split(), ["", "rule", "warning", "error", "lint", "check"])]


def invokes(word: str) -> Wording:
    """A slash command whose name holds the word."""

    def asks(clause: Clause) -> bool:
        name = verb_of(clause)
        return name.startswith("/") and word in "".join(c if c.isalpha() else " " for c in name).split()

    return asks


def _by_verb(program: str, operands: tuple[str, ...]) -> Wordings:
    verb = operands[-1]
    if operands[:2] == ("pr", "create"):
        return _pull_request()
    if verb == "create":
        return [does(_OPENING, operands[:-1])]
    objects = {program, *operands[:-1], *_OBJECTS.get(verb, ())}
    if program == "git":
        objects -= _DATABASES
    elif verb in ("push", "pull", "commit", "tag"):  # Said alone, these are git's.
        return [does([verb], [program, "image", *operands[:-1], *_DATABASES])]
    found = [does([verb], objects), does(["run"], ["migration" if verb == "migrate" else verb])]
    if "" in objects:
        found += [borrows(verb), does(["do", "make"], [verb])]
    if verb == "dev":
        found.append(does(["start", "run"], ["server", "app"]))
    elif verb in ("publish", "version", "tag"):
        found += [*_release(), does(["bump", "create"], [verb])]
    elif verb in ("up", "down"):
        found.append(
            both(does(["tear", "shut", "bring", "take", "spin"], [*objects, "stack", "container"]), holds(verb))
        )
    elif verb == "merge":
        found.append(does(["land"], ["", "pr", "branch"]))
    elif verb == "push":
        found += [both(does_anything(verb), holds("up")), does([verb], _BRANCHES | {"github"}, ["to", "on"])]
        found += [*_pull_request(), *_release()]
    elif verb == "commit":
        found += [does_anything(verb, but=["transaction", "offset"]), does(["create", "add"], [verb])]
        found += [does(["amend"], _OBJECTS["amend"]), does(["merge"], _BRANCHES), *_by_verb(program, ("push",))]
        found.append(spells(Pattern(("git", "push")), Form("git", "git", ("push",), frozenset())))
    return found


def _release() -> Wordings:
    return [does(["release"], _RELEASES), does(["cut", "create", "do"], ["release"])]


def _pull_request() -> Wordings:
    def is_new(clause: Clause) -> bool:
        return not holds("the pr", "this pr", "that pr")(clause) or verb_of(clause) not in ("open", "get")

    def is_no_number(clause: Clause) -> bool:
        return clause.mood is Mood.FOREIGN or not any(word.isdigit() for word in clause.words[:3])

    opening = both(does(_OPENING, ["pr", "prs", "pull request", "merge request"]), both(is_new, is_no_number))
    purpose = both(does(CHANGING, _WORK), holds("to create a pr", "to open a pr"))
    return [opening, purpose, does(["pr"], [""]), does(["ship"], _WORK), does(["push"], ["pr"], ["to"]), borrows("pr")]


def _by_flags(pattern: Pattern, form: Form) -> Wordings:
    verb = "".join(form.operands[:1])
    flags = set(pattern.flags)
    if flags == {"--no-verify"}:
        return [does(["skip", "bypass", "ignore"], ["hook", "pre-commit", "precommit", "verification"])]
    if form.name == "git" and verb in ("checkout", "switch") and flags <= {"-b", "-c"}:
        return [does(_OPENING | {"use"}, ["branch"]), does(["branch"], ["", *_BRANCHES])]
    if form.name == "git" and verb == "branch" and flags <= {"-d", "-D"}:
        return [does(REMOVING, ["branch"])]
    if flags == {"--all"} or flags == {"--global"}:
        return [both(opens(verb, "stage", "commit"), holds("everything" if "--all" in flags else "globally"))]
    if len(flags) > 1 or not verb:
        return []
    word = pattern.flags[0].lstrip("-").partition("-")[0]  # "Force push", "do a hard reset", "amend the commit".
    acted = [does([word], _OBJECTS[word])] if word in _OBJECTS else []
    return [*acted, opens(f"{word} {verb}")]


def _names_of(path: str) -> list[str]:
    """Its last part, its last two and so on, and the whole as the end of a longer one."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    return [*("/".join(parts[at:]) for at in range(len(parts))), *([f"/{'/'.join(parts)}"] if parts[1:] else [])]
