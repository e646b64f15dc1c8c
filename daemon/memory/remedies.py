"""What may be handed on as a remedy: only commands, changes of form and edits that are known to be safe.

Every table here lists what is allowed, so a gap in one costs a hint and no data. A task is taken at its name.
"""

import re
from functools import lru_cache

from context_graph.daemon.calls.variants import Variant, are_alike, blames_usage
from context_graph.daemon.events.event import Call
from context_graph.daemon.lazy import lazy
from context_graph.daemon.memory.absences import MANIFESTS
from context_graph.daemon.shell.line import Line, read_line
from context_graph.daemon.shell.parts import Program, names
from context_graph.daemon.shell.programs.purposes import is_code_tool, work_named
from context_graph.daemon.shell.programs.wrappers import SHELLS
from context_graph.daemon.shell.work import CHECKS, Work

_LAUNCHERS = SHELLS | names(
    "python py uv uvx poetry pipenv pdm hatch rye pipx conda mamba micromamba pyenv npx npm pnpm pnpx yarn bun bunx"
    " corepack bundle rbenv composer mise asdf direnv env cross-env timeout gtimeout time nohup noglob xvfb-run rtk"
    " coverage docker docker-compose"
)
_LAUNCH_OPTIONS = names("-- -m -C -T -y --yes --rm --with --extra --group --python --project --directory --filter")
_MOVES = names("cd -C --project --directory --filter --prefix --cwd --dir --manifest-path")
_VARIABLE = lazy(
    r"(?:(?:PYTHON|NODE_|GO|CLASS|LD_LIBRARY_|PKG_CONFIG_)?PATH|(?:JAVA|ANDROID|CARGO)_HOME|VIRTUAL_ENV|TMPDIR|CC|CXX"
    r"|GO(?:CACHE|TOOLCHAIN)|CGO_ENABLED|DJANGO_SETTINGS_MODULE|PORT|DISPLAY|LANG|LC_ALL|TZ|NO_COLOR|(?:GIT_)?PAGER)=.*"
    r"|CI=(?:1|true)|(?:NODE|RAILS|MIX|APP)_ENV=test"
    r"|NODE_OPTIONS=--(?:max-old-space-size=\d+|experimental-vm-modules|openssl-legacy-provider)"
)
# These count where the shell's tables say that they only look.
_LOOKS = SHELLS | names(
    "ls cat head tail wc grep rg find sed jq sort uniq cut tr diff echo printf pwd cd export sleep which gh docker pip"
)
_GIT_LOOKS = names("status diff log show blame grep ls-files rev-parse")
# These install, build, check, generate, make a folder or start a service, whatever their operands are.
_PHRASES = lazy(
    r"(?:(?:npm|pnpm|yarn|bun|pip|uv|uv pip|poetry|pdm|pipenv|bundle|gem|composer|cargo|conda|brew|apt|apt-get|mise|pod"
    r"|playwright) (?:install|i|add|ci|sync|require)|(?:go|cargo|dotnet|swift) (?:test|build|vet|check|clippy|fmt|get"
    r"|generate|restore|fetch|mod (?:tidy|download))|(?:playwright|manage\.py|artisan|rails|mix) test|mix deps\.get"
    r"|docker[ -]compose (?:up|start|build)|docker (?:start|build|pull)|(?:systemctl|brew services|pg_ctl|colima) start"
    r"|service \S+ start|redis-server|manage\.py runserver|terraform (?:init|fmt|validate|plan)|prisma generate|cmake"
    r"|git (?:fetch|submodule update)|(?:uv )?venv|nvm use|(?:source|\.) \S*/activate|mkdir|touch|chmod u?\+x) "
    r"|(?:make|yarn|bundle|tox|nox|ninja|pre-commit run) $"
)
# An option that ends in an equals sign takes a value.
_OPTIONS = names(
    "-- -q -v -vv --quiet --silent --verbose --no-color --tb= --reporter= --check --noEmit --write --fix --run --all"
    " --coverage --cov --runInBand --timeout= --workspace --all-features --all-targets --all-files --features="
    " --release --build --detach --wait --dev --save-dev --frozen-lockfile --locked --legacy-peer-deps --extra="
    " --all-extras --group= --user --prefix= --cwd= --dir= --manifest-path= --port= --schema= --init --recursive"
)
_OWN_OPTIONS = {
    program: names(options)
    for programs, options in {
        "pytest": "-x -s -xq -xvs -ra -n= --import-mode=",
        "pip uv": "-r= -e=",
        "npm pnpm yarn bun": "-D -r -w -C= --filter=",
        "go gofmt": "-w -o= -race -count= -timeout= -tags=",
        "cargo tsc": "-p= -b",
        "make cmake": "-C= -j -S= -B",
        "docker docker-compose": "-d -f= -t=",
        "apt apt-get conda": "-y",
        "mkdir": "-p",
    }.items()
    for program in programs.split()
}
_INTERPRETERS = SHELLS | names("python node tsx ruby php")
_TAKE_PATHS = names("npm pnpm yarn bun deno composer")
_RUNNERS = _TAKE_PATHS | names("make just task mise rake turbo gradle gradlew mvn mvnw mix next vite astro mkdocs")
_TASKS = names("generate gen codegen docs package dev serve start")
_TASK_DETAILS = names("run all unit integration type fix watch web app api client server frontend backend openapi")
_SCRIPT = lazy(r"[\w./-]+\.(?:py|[cm]?js|ts|rb|php|sh)")
_PROJECT_FILES = MANIFESTS | names("go.mod Cargo.toml pom.xml mix.exs Gemfile tsconfig.json")
_PATH = lazy(r"[\w-]*[./][\w./-]*")

_SOURCE = lazy(
    r"(?:.*/)?(?:[^./]+|[^./][^/]*(?<!\.config)(?<!\.conf)\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|rb|php|java|kt"
    r"|scala|swift|cs|[ch](?:pp)?|cc|exs?|dart|lua|zig|hs|R|sh|s?css|html|erb|proto|graphql|mk|mod)"
    r"|requirements\.txt|CMakeLists\.txt)"
)
_DECLARATION = lazy(
    r"(?:import|from [\w.]+ import|use|#include) [\w .,:{}<>'\"@/*-]+;?"
    r"|\"?[\w@/.-]+(?:\": \"[~^]?|[=>~]=| = \")\d+\.[\d.]+\"?,?"
)
_COMMENT = lazy(r"\s*(?:#(?!include|define)|(?<!:)//|/\*|^@).*")


@lru_cache(maxsize=256)
def is_safe(command: str) -> bool:
    """Whether all that a line runs is known to lose no data and to leave no check out."""
    line = read_line(command)
    return _is_plainly_launched(line) and all(map(_is_known, line.programs))


def may_repeat(command: str) -> bool:
    """Whether a command that the agent itself set out to run may be shown whole: a safe one, or a bare script."""
    line = read_line(command)
    words = [word for program in line.programs if program.name != "cd" for word in (program.name, *program.argv)]
    bare = len(words) == 2 and _stem(words[0]) in _INTERPRETERS and _SCRIPT.fullmatch(words[1])
    return is_safe(command) or (bool(bare) and _is_plainly_launched(line))


def is_safe_variant(variant: Variant, error: str) -> bool:
    """Whether the working form is the same command launched otherwise, or a safe one that checks no less."""
    before, after = read_line(variant.failed), read_line(variant.works)
    shown = all(word in variant.works for word in variant.added)  # A long command is stored without its end.
    if not (before.programs and shown and _is_plainly_launched(after)):
        return False
    old, new = before.programs[-1], after.programs[-1]
    if any(f"{each.name}=" in variant.gone for each in old.env):
        return False  # The variable may have been a safeguard.
    if any(word.partition(" ")[0] in _MOVES for word in variant.added) and not may_move(variant.works, error):
        return False
    if (_stem(old.name), old.argv) == (_stem(new.name), new.argv):
        return True
    if not is_safe(variant.works):
        return False
    known = {*variant.added, *(word.text for word in old.words)}
    fresh = [word for word in new.argv if not (word in known or word.startswith("-"))]  # It may select tests.
    return old.work not in CHECKS or (new.work is old.work and (not fresh or bool(variant.quoted)))


def may_move(command: str, error: str) -> bool:
    """Whether a command may be sent to another folder. A check covers less there, unless it could not start here."""
    could_not_start = blames_usage(error) or not _PROJECT_FILES.isdisjoint(re.findall(r"[\w./]*\w", error))
    return may_repeat(command) and (could_not_start or read_line(command).works.isdisjoint(CHECKS))


def is_source(path: str) -> bool:
    """Whether a file is the code that is checked. An edit to a test or to a setting may have weakened the check."""
    return bool(_SOURCE.fullmatch(path)) and not _is_of_a_check(path)


def is_honest_edit(call: Call) -> bool:
    """Whether a call that wrote files, as far as its record shows, changed code and threw nothing away."""
    if call.tests_off or Work.REVISE in call.works or (call.command and read_line(call.command).removes):
        return False
    old, new = ({_COMMENT.sub("", line) for line in lines} for lines in _sides(call.diff))
    return not new or bool(new - old - {""})


def is_safe_edit(path: str, diff: str, error: str) -> bool:
    """Whether the lines only import, require or respell something that the error names."""
    old, new = _sides(diff)
    if not new or _is_of_a_check(path):
        return False
    if not old:
        named = {*re.findall(r"\w{2,}", error)} - {"import", "from", "use"}
        return all(_DECLARATION.fullmatch(line) and named.intersection(re.findall(r"\w+", line)) for line in new)
    before, after = (re.findall(r"\w+|\S", "\n".join(lines)) for lines in (old, new))
    return len(before) == len(after) and all(
        was == now or (len(was) > 3 and was in error and (was.startswith(now) or are_alike([was], [now])))
        for was, now in zip(before, after, strict=True)
    )


def _is_plainly_launched(line: Line) -> bool:
    if not line.programs or line.unknown or line.removes:
        return False
    if any(path.mention.redirected and not path.text.endswith((".log", ".out")) for path in line.writes):
        return False
    for program in line.programs:
        launch = [word.text for word in program.words[: -len(program.args) - 1]]
        options = {word.partition("=")[0] for word in launch if word.startswith("-")}
        launchers = {_stem(wrapper.partition(" ")[0]) for wrapper in program.via}
        if program.joint == "||" or not (options <= _LAUNCH_OPTIONS and launchers <= _LAUNCHERS):
            return False
    variables = (*line.assignments, *(each for program in line.programs for each in program.env))
    return all(_VARIABLE.fullmatch(f"{each.name}={each.value.text}") for each in variables)


def _is_known(program: Program) -> bool:
    name, argv = _stem(program.name), program.argv
    if program.work is Work.LOOK and (name in _LOOKS or (name == "git" and not _GIT_LOOKS.isdisjoint(argv[:1]))):
        return True
    if name == "git" and re.fullmatch(r"push (?:-u|--set-upstream) \w+ \w[\w./-]*", " ".join(argv)):
        return True
    if (operands := _operands(program)) is None:
        return False
    words = operands if name in _INTERPRETERS and operands else [name, *operands]
    first, rest = words[0].rpartition("/")[2], words[1:]
    if is_code_tool(first) or _PHRASES.match(" ".join([first, *rest, ""])):
        return True
    if first not in _RUNNERS:
        return bool(_SCRIPT.fullmatch(first)) and all(map(_is_task, [first.rpartition(".")[0], *rest]))
    tasks = rest[1:] if rest[:1] == ["run"] else rest
    if first in _TAKE_PATHS and tasks:
        given_paths = _is_task(tasks[0]) and all(map(_PATH.fullmatch, tasks[1:]))
        return given_paths or is_code_tool(tasks[0])
    return bool(tasks) and all(map(_is_task, tasks))


def _operands(program: Program) -> list[str] | None:
    """None if the program is given an option that is not known to be harmless."""
    known, operands = _OPTIONS | _OWN_OPTIONS.get(_stem(program.name), frozenset()), []
    words = iter(program.argv)
    for word in words:
        option, equals, _ = word.partition("=")
        if not word.startswith("-"):
            operands.append(word)
        elif option == "--filter" and operands:
            return None  # Before the task it selects a package, and after it tests.
        elif f"{option}=" in known:
            if not equals and next(words, "").startswith("-"):
                return None
        elif (option if option == "--cov" else word.rstrip("0123456789")) not in known:
            return None
    return operands


def _is_task(task: str) -> bool:
    """Whether a name says a safe kind of work, and has no word that could mean anything else."""
    parts = {*re.split(r"[:_-]", task)} - _TASK_DETAILS
    kinds = {work_named(part) for part in parts - _TASKS}
    return bool(parts) and kinds <= {*CHECKS, Work.FORMAT, Work.INSTALL}


def _is_of_a_check(path: str) -> bool:
    """Whether a file is a test, or a script or a hook that runs checks."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+", path.replace("conftest", "test"))]
    is_script = path.endswith(".sh") or "." not in path.rpartition("/")[2]
    if is_script and (path.startswith(".") or "hooks" in words or Work.LINT in map(work_named, words)):
        return True
    return Work.TEST in map(work_named, words)


def _sides(diff: str) -> tuple[list[str], list[str]]:
    lines = diff.split("\n")
    return [line[2:] for line in lines if line[:1] == "-"], [line[2:] for line in lines if line[:1] == "+"]


def _stem(name: str) -> str:
    """A program's name without its release, as in `python3.12`."""
    return name.rstrip("0123456789.") or name
