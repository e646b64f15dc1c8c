"""The commands that people bar without quoting one: "never force-push", "don't open a PR", "use pnpm"."""

from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.patterns import Pattern

_NODE = ("npm", "pnpm", "yarn", "bun")
PROGRAMS = frozenset(
    """npm pnpm yarn bun npx bunx pnpx node deno pip pip3 pipx pipenv poetry conda uv uvx pdm hatch python python3
    pytest tox nox mypy pyright ruff black isort flake8 pylint git gh sudo rm cargo rustc rustfmt go gofmt gofumpt
    golangci-lint make cmake just task mise mvn gradle gradlew docker docker-compose podman kubectl helm terraform tofu
    jest vitest mocha playwright tsc tsx ts-node eslint prettier biome turbo nx vite next webpack prisma drizzle-kit
    wrangler vercel supabase alembic rails rake rspec bundle gem ruby brew apt apt-get curl wget ssh scp rsync grep rg
    find sed awk cat kill pkill killall chmod chown dotnet swift xcodebuild flutter dart mix php composer zig bazel
    aws gcloud az psql mysql sqlite3 pre-commit jj lerna changeset twine systemctl bash sh nix charmcraft""".split()  # noqa: SIM905
)
# Without quotes these are as likely to be English.
_ALSO_WORDS = frozenset("go make just task next find cat kill black mix bundle swift rails node bash sh git".split())  # noqa: SIM905
NAMED_PROGRAMS = PROGRAMS - _ALSO_WORDS
# A project has one of each row.
RIVALS = (
    _NODE,
    ("pip", "uv", "poetry", "pipenv", "conda"),
    ("jest", "vitest", "mocha"),
    ("pytest", "unittest"),
    ("tabs", "spaces"),
    ("black", "ruff"),
    ("prettier", "biome"),
    ("docker", "podman"),
)
# These wrappers run another command in the project's environment, as `sudo` and `coverage run` do not.
RUNNERS = ("uv run", "poetry run", "pdm run", "pipenv run", "hatch run", "bundle exec", "mise exec", "pnpm exec", "uvx")


def _each(*commands: str, bare: bool = False, named: bool = False) -> tuple[Pattern, ...]:
    split = [command.split() for command in commands]
    return tuple(
        Pattern(
            tuple(word for word in words if word[0] != "-"),
            tuple(word for word in words if word[0] == "-"),
            bare=bare,
            named=named,
        )
        for words in split
    )


def rival_installs(tool: str) -> tuple[Pattern, ...]:
    """To choose one package manager is to bar installing with its rivals, which would leave a second lock file."""
    if tool not in (*_NODE, "uv", "poetry"):
        return ()
    # Another manager often runs in an environment that uv or conda has made.
    others = [name for rivals in RIVALS if tool in rivals for name in rivals if name not in (tool, "uv", "conda")]
    return _each(*(f"{name} {verb}" for name in others for verb in ("install", "add", "ci", "remove")))


_A = r"(?:(?:an?|any|the|your|new|my|own|git|github|draft|existing|published|pushed|previous|local|remote) )*"
_PR = r"(?:prs?|pull[- ]requests?)"
_WORK = r"(?: (?:(?:any|the|your|my) )?(?:changes|code|work|anything|commits))?"
_FORCE = _each("git push --force", "git push --force-with-lease")
_TESTS = ("pytest", "cargo test", "go test", "make test", "jest", "vitest", *(f"{name} test" for name in _NODE))
_GIT_WRITES = "add commit push pull merge rebase reset restore checkout switch stash clean revert cherry-pick rm mv"
_DEEDS = (
    (rf"force[- ]?push(?:e?s|ing)?{_WORK}|push (?:with )?force", _each("git push --force")),
    (rf"(?:rewrite|alter|change) {_A}(?:shared |public |commit )?history", _FORCE),
    (rf"push(?:es)?{_WORK}", _each("git push")),
    (rf"(?:auto-?)?commits?{_WORK}|(?:create|make) {_A}commits?", _each("git commit")),
    (rf"amend(?: {_A}commits?)?", _each("git commit --amend")),
    (r"(?:run|use|execute) (?:any )?git(?: commands?| operations)?|git (?:commands|operations)", _each("git")),
    (r"(?:touch|edit) git", _each(*(f"git {verb}" for verb in _GIT_WRITES.split()))),
    (r"rebase", _each("git rebase")),
    (rf"stash{_WORK}", _each("git stash")),
    (r"hard[- ]resets?", _each("git reset --hard")),
    (r"stage (?:everything|all (?:files|changes))", _each("git add --all", "git add .")),
    (rf"merge {_A}{_PR}|{_PR} merges?|(?:self|auto)-merge", _each("gh pr merge")),
    (rf"squash[- ]merge(?: {_A}{_PR})?", _each("gh pr merge --squash", "git merge --squash")),
    (r"merge", _each("gh pr merge")),
    (rf"(?:create|open|submit|raise|file|make) {_A}{_PR}", _each("gh pr create")),
    (rf"(?:create|open|submit|raise|file) {_A}issues?", _each("gh issue create")),
    (rf"close {_A}issues?", _each("gh issue close")),
    (rf"close {_A}{_PR}", _each("gh pr close")),
    (rf"approve {_A}{_PR}", _each("gh pr review --approve")),
    (rf"(?:comment|post comments) on {_A}(?:issues?|{_PR})", _each("gh pr comment", "gh issue comment")),
    (rf"(?:create|make) {_A}branch(?:es)?", _each("git checkout -b", "git switch -c")),
    (rf"delete {_A}remote branch(?:es)?", _each("git push --delete")),
    (rf"delete {_A}branch(?:es)?", _each("git branch -D", "git branch -d", "git push --delete")),
    (rf"(?:create|push|make) {_A}tags?|tag {_A}releases?", _each("git tag", "git push --tags")),
    (rf"(?:create|cut|make|publish) {_A}releases?", _each("gh release create")),
    (
        rf"publish(?: {_A}(?:packages?|crates?))?(?: to (?:npm|pypi))?",
        _each("twine upload", *(f"{name} publish" for name in (*_NODE, "cargo", "uv", "poetry"))),
    ),
    (
        rf"(?:skip|bypass|disable|circumvent) {_A}(?:(?:pre-commit|pre-push|commit|husky)(?: hooks?| checks?)?|hooks?)",
        _each("git commit --no-verify", "git push --no-verify"),
    ),
    (
        rf"(?:update|change|modify|edit) {_A}git config\w*",
        _each("git config user.name", "git config user.email", named=True),
    ),
    (
        rf"(?:add|install|introduce) {_A}(?:(?:external|third-party|runtime|extra|more) )*(?:dependenc(?:y|ies)|deps"
        r"|packages|libraries)|new (?:external |third-party )?(?:dependencies|deps|packages|libraries)",
        _each("npm install", "go get", *(f"{name} add" for name in (*_NODE, "uv", "cargo", "poetry")), named=True),
    ),
    (
        r"install (?:\w+ ){0,2}globally|(?:install )?global (?:installs?|packages)",
        _each("npm install --global", "pnpm add --global", "bun add --global", "yarn global"),
    ),
    (
        r"(?:update|upgrade) all (?:the )?(?:dependencies|deps|packages)(?: in the lock ?file| at once)?",
        _each(
            "cargo update",
            "npm update",
            "pnpm update",
            "poetry update",
            "bundle update",
            "uv lock --upgrade",
            bare=True,
        ),
    ),
    (
        rf"(?:run|start|launch) {_A}dev(?:elopment)? servers?",
        _each("next dev", *(f"{name} dev" for name in _NODE)),
    ),
    (r"run (?:the )?(?:full|whole|entire|complete) (?:test )?suite|run all (?:the )?tests", _each(*_TESTS, bare=True)),
    (
        r"(?:(?:run|make|perform|use|do) )?(?:release builds|builds? (?:with|in) (?:the )?release (?:profile|mode))",
        _each("cargo build --release", "cargo run --release", "cargo test --release"),
    ),
    (r"bump (?:the )?(?:package )?versions?", _each(*(f"{name} version" for name in _NODE[:3]), named=True)),
)
_TABLE = [(regex(rf"(?:direct )?(?:{phrase})(?![\w-])"), patterns) for phrase, patterns in _DEEDS]


def deeds_in(phrase: str) -> list[tuple[tuple[Pattern, ...], str]]:
    """Each way to read the start of a verb phrase as a deed, with the words that are left."""
    return [(patterns, phrase[match.end() :]) for deed, patterns in _TABLE if (match := deed.match(phrase))]
