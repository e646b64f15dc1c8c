"""Programs that only launch another one: `sudo`, `timeout 60`, `uv run`, `xargs`."""

from typing import NamedTuple

from context_graph.daemon.shell.parts import Word, names, split_arguments


class Wrapper(NamedTuple):
    valued: frozenset[str] = frozenset()  # Its options that take a value.
    skips: int = 0  # Its own operands, before the program.
    moves: frozenset[str] = frozenset()  # Its options that name the folder to run in.
    strays: frozenset[str] = frozenset()  # Its options with which the folder cannot be known.
    stops: frozenset[str] = frozenset()  # Its options with which it launches nothing.
    elsewhere: bool = False


def _wrapper(
    valued: str = "", skips: int = 0, moves: str = "", strays: str = "", stops: str = "", elsewhere: bool = False
) -> Wrapper:
    return Wrapper(names(f"{valued} {moves}"), skips, names(moves), names(strays), names(stops), elsewhere)


_UV = _wrapper(
    "--with --python -p --project --package --extra --group --env-file --from --with-requirements --index",
    moves="--directory",
)
_NPX = _wrapper("-p --package -w --workspace", strays="-w --workspace")
_PNPM = _wrapper("--filter -F", moves="-C --dir", strays="--filter -F -r --recursive")
_CONTAINER = _wrapper(
    "-e --env -u --user -w --workdir --env-file -v --volume --name -p --publish --entrypoint --network --net --mount"
    " --platform --index -l --label -m --memory --cpus --gpus --add-host --pull --cap-add --shm-size --restart",
    1,
    elsewhere=True,
)
_ENGINES = ("docker", "podman", "docker-compose", "podman-compose")
_GROUPS = ("docker compose", "podman compose", "docker container", "podman container")

WRAPPERS = {
    **dict.fromkeys(
        names("nohup builtin setsid unbuffer noglob caffeinate chronic busybox rtk corepack winpty"), _wrapper()
    ),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pipx run"), _wrapper()),
    **dict.fromkeys(("bundle exec", "yarn exec", "yarn dlx", "composer exec", "rtk proxy", "rtk test"), _wrapper()),
    **dict.fromkeys(("cross-env", "op run", "doppler run", "pyenv exec", "rbenv exec", "asdf exec"), _wrapper()),
    **dict.fromkeys(("npx", "bunx", "pnpx", "npm exec", "bun x"), _NPX),
    **dict.fromkeys(("pnpm exec", "pnpm dlx"), _PNPM),
    **dict.fromkeys(("uv run", "uvx"), _UV),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _wrapper("-n --name -p --prefix", moves="--cwd")),
    **{f"{engine} {verb}": _CONTAINER for engine in (*_ENGINES, *_GROUPS) for verb in ("exec", "run")},
    **dict.fromkeys(("heroku run", "ddev exec"), _wrapper("-a --app -r --remote -s --service -d", elsewhere=True)),
    **dict.fromkeys(("timeout", "gtimeout"), _wrapper("-s -k --signal --kill-after", 1)),
    **dict.fromkeys(("mise exec", "mise x"), _wrapper(moves="-C --cd")),
    "sudo": _wrapper("-u -g -h -p -C -U --user --group", moves="-D --chdir", stops="-l -v -e"),
    "doas": _wrapper("-u"),
    "env": _wrapper("-u --unset", moves="-C --chdir", stops="-S"),
    "command": _wrapper(stops="-v -V"),
    "exec": _wrapper("-a"),
    "time": _wrapper("-f -o"),
    "nice": _wrapper("-n"),
    "ionice": _wrapper("-c -n"),
    "stdbuf": _wrapper("-i -o -e"),
    "flock": _wrapper("-w -E", 1),
    "xvfb-run": _wrapper("-s -n"),
    "direnv exec": _wrapper(skips=1),
    "dotenv": _wrapper("-e -f -v"),
    "coverage run": _wrapper("--source --rcfile --include --omit"),
    "xargs": _wrapper("-I -n -P -L -d -E -s -a -J"),
    "kubectl exec": _wrapper("-n --namespace -c --container --context", 1, elsewhere=True),
    "ssh": _wrapper("-i -p -o -l -F -J -L -R -D -E -c", 1, elsewhere=True),
}
_FIRST_WORDS = frozenset(name.partition(" ")[0] for name in WRAPPERS)
# What may stand between a tool and its verb, as in `pnpm --filter web exec`.
_EARLY_OPTIONS = names(
    "--filter -F -C --dir --directory --project -f --file -n --namespace --context -p --profile --project-name"
    " --env-file"
)
SHELLS = names("bash sh zsh dash ksh")


class Unwrapped(NamedTuple):
    name: str
    words: list[Word]  # What it launches.
    folder: Word | None = None
    elsewhere: bool = False
    placeholder: str = ""  # What xargs replaces.


def program_name(word: Word) -> str:
    """The name is known even where its folder is not, as in `$VENV/bin/pytest`."""
    name = word.text.rpartition("/")[2].removesuffix(".exe")
    if word.known:
        return name
    return name if name != word.text and not any(sign in name for sign in "$`)}") else ""


def is_python(name: str) -> bool:
    return name.rstrip("0123456789.") in ("python", "pypy", "py")


def unwrap(words: list[Word]) -> Unwrapped | None:
    """Take off the outermost wrapper, if there is one."""
    name, rest = program_name(words[0]), words[1:]
    if is_python(name):
        for at, word in enumerate(rest[:-1]):
            if word.text == "-m":
                return Unwrapped(f"{name} -m", rest[at + 1 :])
            if word.text == "-c" or (word.text[:1] != "-" and not (at and rest[at - 1].text in ("-W", "-X"))):
                break
        return None
    if name not in _FIRST_WORDS:
        return None
    early: list[Word] = []
    for _ in range(2):
        verb = split_arguments(rest, _EARLY_OPTIONS, leading=True).operands
        longer = f"{name} {verb[0].text}" if verb else ""
        if longer in WRAPPERS or longer in _GROUPS:
            name, early, rest = longer, early + rest[: len(rest) - len(verb)], verb[1:]
    if not (wrapper := WRAPPERS.get(name)):
        return None
    given = split_arguments(early + rest, wrapper.valued | (_EARLY_OPTIONS if early else set()), leading=True)
    inner = given.operands[wrapper.skips :]
    if name.startswith(("mise", "kubectl")) and "--" in (texts := [word.text for word in inner]):
        inner = inner[texts.index("--") + 1 :]
    if not inner or given.has(*wrapper.stops):
        return None
    if wrapper is _NPX or wrapper is _PNPM or wrapper is _UV:  # A release may follow the name: `tsc@5`.
        inner[0] = inner[0]._replace(text=inner[0].text[:1] + inner[0].text[1:].partition("@")[0])
    folder = Word("", known=False) if given.has(*wrapper.strays) else given.value(*wrapper.moves)
    placeholder = given.value("-I", "-J") if name == "xargs" else None
    return Unwrapped(name, inner, folder, wrapper.elsewhere, placeholder.text if placeholder else "")
