"""How each program is called, so that two spellings of one command come out the same."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from context_graph.daemon.shell.parts import names


class Usage(NamedTuple):
    valued: frozenset[str] = frozenset()  # Options whose value is the next word, and so is no operand.
    clusters: bool = False  # `-rf` is `-r -f`.
    flags: Mapping[str, str] = {}  # Other names of flags. One that holds for a verb alone is under "verb flag".
    verbs: Mapping[str, str] = {}  # Other names of verbs.
    scripts: bool = False  # `run NAME` is the same as `NAME`,
    built_in: frozenset[str] = frozenset()  # but for these names: `bun test` is not `bun run test`.
    targets: bool = False  # It takes several targets, in any order.


_GLOBAL, _INSTALL = {"-g": "--global"}, {"i": "install"}
_GIT_FLAGS = {
    "push": {"-f": "--force", "-d": "--delete", "-n": "--dry-run", "-u": "--set-upstream"},
    "commit": {"-n": "--no-verify", "-a": "--all", "-s": "--signoff"},
    "add": {"-A": "--all", "-f": "--force", "-u": "--update", "-n": "--dry-run"},
    "clean": {"-f": "--force", "-n": "--dry-run"},
    "rebase": {"-i": "--interactive"},
    "checkout": {"-f": "--force"},
    "branch": {"--delete": "-d", "--force": "-f"},
    "stash": {"--include-untracked": "-u"},
}
_DOCKER_FLAGS = {"--volumes": "-v", "--force": "-f", "--all": "-a", "--detach": "-d"}
_NPM_VERBS = _INSTALL | {"t": "test", "add": "install"} | dict.fromkeys(("rm", "remove", "un"), "uninstall")
ALIASES = {
    **{f"{name}3{minor}": (name,) for name in ("python", "pip") for minor in ("", *(f".{n}" for n in range(6, 20)))},
    "gmake": ("make",),
    "docker-compose": ("docker", "compose"),
}
PROGRAMS = {
    "git": Usage(
        names("-C -c --git-dir --work-tree -m --message -F --file -am -qm -qam -sm"),
        clusters=True,
        flags={f"{verb} {short}": long for verb, flags in _GIT_FLAGS.items() for short, long in flags.items()},
    ),
    "gh": Usage(names("-R --repo -t --title -b --body -X --method -H -f -F --jq -q")),
    "npm": Usage(names("-w --workspace --prefix"), flags=_GLOBAL, verbs=_NPM_VERBS, scripts=True),
    "pnpm": Usage(names("-F --filter -C --dir"), flags=_GLOBAL, verbs=_INSTALL, scripts=True),
    "yarn": Usage(names("--cwd"), scripts=True),
    "bun": Usage(names("--cwd --filter"), flags=_GLOBAL, verbs=_INSTALL, scripts=True, built_in=names("test build")),
    "make": Usage(names("-C -f"), targets=True),
    "uv": Usage(names("--directory --project --python")),
    "pip": Usage(names("-r -e -c")),
    "cargo": Usage(names("--profile"), flags={"-r": "--release", "--profile=release": "--release"}),
    "kubectl": Usage(names("-n --namespace --context"), flags={"-A": "--all-namespaces"}),
    "terraform": Usage(flags={"--auto-approve": "-auto-approve", "--destroy": "-destroy"}),
    "docker": Usage(names("--context"), clusters=True, flags=_DOCKER_FLAGS),
    "rm": Usage(clusters=True, flags={"-R": "-r", "--recursive": "-r", "--force": "-f"}),
    "sed": Usage(clusters=True, flags={"--in-place": "-i"}),
    **dict.fromkeys(names("cp ls grep chmod pkill"), Usage(clusters=True)),
    **dict.fromkeys(names("mise turbo composer"), Usage(scripts=True)),
    **dict.fromkeys(names("just gradle gradlew mvn mvnw rake task"), Usage(targets=True)),
}
_PLAIN = Usage()
_REFSPEC_FLAGS = {"+": "--force", ":": "--delete"}
_MANAGER_VERBS = names(
    "install add remove rm uninstall update upgrade up link unlink list ls why info outdated audit publish pack patch"
    " init create config env cache store exec dlx x run test build start dev lint format clean version help"
)
# With one of these a command only asks, or finishes what was begun.
_IDLE_FLAGS = names("--help --version --dry-run --abort --continue --list --show-current")
_IDLE_OPERANDS = names("list show")
# With one of these a check runs only a part of what it could.
NARROWING = names(
    "-k -t -p -m -F -w -run --run --filter --package --workspace --precise --test --tests --grep --only --project --lib"
    " --lf --changed --upgrade-package -P -pl"
)
EVERYTHING = names(". ./... tests tests/ test test/")


class Form(NamedTuple):
    """A command in its one spelling."""

    path: str  # The program as typed.
    name: str
    operands: tuple[str, ...]
    flags: frozenset[str]  # A flag with a value is here both alone and as `--flag=value`.


def usage_of(name: str) -> Usage:
    return PROGRAMS.get(name, _PLAIN)


def form_of(words: Sequence[str]) -> Form:
    base = words[0].rpartition("/")[2].removesuffix(".exe")
    name, *operands = ALIASES.get(base, (base,))
    usage = usage_of(name)
    flags: set[str] = set()
    rest, last = iter(words[1:]), ""
    for word in rest:
        if last.startswith("--") and last[2:] and "=" not in last and last not in usage.valued and word[:1] != "-":
            flags.add(f"{last}={word}")  # It may be that flag's value, or an operand.
        last = word
        if word == "--" and not usage.scripts:
            operands += [word, *rest] if name == "git" else []
        elif not word.startswith("-") or word == "-":
            if not (name == "cargo" and word.startswith("+")):
                operands.append(word)
        elif usage.clusters and word[1] != "-" and word[1:].isalpha():
            flags.update(f"-{letter}" for letter in word[1:])
        else:
            flags.update((word, word.partition("=")[0]))
        if word in usage.valued:
            flags.add(f"{word}={next(rest, '')}")
    if usage.scripts and operands[:1] == ["run"] and operands[1:] and operands[1] not in usage.built_in:
        del operands[0]
    verb = ""
    if operands:
        verb = operands[0] = usage.verbs.get(operands[0], operands[0])
    flags = {usage.flags.get(f"{verb} {flag}") or usage.flags.get(flag, flag) for flag in flags}
    if name == "git" and verb == "push":
        flags.update(_REFSPEC_FLAGS[spec[0]] for spec in operands[1:] if spec[1:] and spec[0] in _REFSPEC_FLAGS)
        operands = [spec.lstrip("+:") for spec in operands]
    elif name == "git" and verb == "branch" and flags >= {"-d", "-f"}:
        flags.add("-D")
    return Form(words[0], name, tuple(operands), frozenset(flags))


def only_asks_registry(form: Form) -> bool:
    """Which package manager a project uses has no bearing on this."""
    return usage_of(form.name).scripts and form.operands[:1] in (("view",), ("info",), ("show",), ("search",))


def is_narrowed(form: Form) -> bool:
    """By a flag. To cargo, `--workspace` means all of it."""
    return not NARROWING.isdisjoint(form.flags - {"--workspace"} if form.name == "cargo" else form.flags)


def tool_form(form: Form) -> Form | None:
    """The command of the package's tool, where a package manager is given that tool's name: `pnpm prisma generate`."""
    if form.name not in ("pnpm", "yarn", "bun") or not form.operands or form.operands[0] in _MANAGER_VERBS:
        return None
    return form_of([*form.operands, *(flag for flag in form.flags if flag not in usage_of(form.name).valued)])


def is_idle(form: Form) -> bool:
    if form.name == "git" and form.operands[:1] in (("tag",), ("branch",)):
        return "-l" in form.flags or len(form.operands) == 1
    listing = form.name == "git" and not _IDLE_OPERANDS.isdisjoint(form.operands[1:2])
    return listing or not _IDLE_FLAGS.isdisjoint(form.flags)
