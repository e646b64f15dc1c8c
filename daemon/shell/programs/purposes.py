"""The kind of work that a program does: by its name, by its verb, or by the name of the task that it runs."""

import re

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Program, names, split_arguments
from context_graph.daemon.shell.programs.git import git_work, read_git
from context_graph.daemon.shell.programs.wrappers import SHELLS, is_python
from context_graph.daemon.shell.work import Work


def _table(rows: dict[Work, str], separator: str | None = None) -> dict[str, Work]:
    return {name.strip(): work for work, row in rows.items() for name in row.split(separator)}


_PROGRAMS = _table(
    {
        Work.LOOK: "ls cat head tail less more nl bat wc diff cmp sort stat xxd od hexdump strings grep egrep fgrep rg"
        " ag ack sed awk gawk jq yq find fd tree echo printf pwd cd pushd popd cut uniq tr tac rev paste column comm"
        " sleep wait true false : test [ which type whereis command file du df ps pgrep lsof date whoami id uname"
        " hostname env printenv export local declare readonly unset set read exit return break continue shift"
        " basename dirname realpath readlink seq md5 md5sum shasum sha1sum sha256sum base64 yes fold json.tool"
        " source . trap jobs free nproc uptime ss netstat zcat eza",
        Work.CHORE: "mkdir rmdir chmod chown ln kill pkill killall mktemp tar zip unzip gzip gunzip open disown",
        Work.EDIT: "rm mv cp touch tee truncate unlink patch rsync",
        Work.DESTROY: "shred mkfs dropdb",
        Work.TEST: "pytest py.test unittest nose2 nosetests tox nox jest vitest mocha ava karma jasmine rspec phpunit"
        " pest paratest ctest gotestsum ginkgo bats prove behave cucumber doctest busted",
        Work.LINT: "mypy pyright basedpyright ty pyrefly pylint flake8 pyflakes pycodestyle bandit ruff eslint oxlint"
        " stylelint biome tslint golangci-lint staticcheck revive shellcheck hadolint yamllint markdownlint"
        " markdownlint-cli2 actionlint rubocop standardrb phpstan psalm phpcs swiftlint ktlint detekt clang-tidy"
        " cppcheck luacheck tflint pre-commit svelte-check vue-tsc knip lint-imports hlint sqlfluff",
        Work.BUILD: "tsc tsgo gcc g++ cc c++ clang clang++ rustc javac kotlinc scalac swiftc ghc ninja msbuild webpack"
        " esbuild rollup tsup py_compile compileall build sphinx-build",
        Work.FORMAT: "prettier black isort autopep8 yapf gofmt gofumpt goimports rustfmt clang-format shfmt stylua"
        " php-cs-fixer pint dprint swiftformat",
    }
)
_VERBS = _table(
    {
        Work.LOOK: "pip list, pip show, pip freeze, npm view, npm ls, npm list, npm info, pnpm list, pnpm ls, pnpm why,"
        " go list, go doc, go env, go version, cargo tree, docker ps, docker images, docker logs, docker inspect,"
        " kubectl get, kubectl describe, kubectl logs, brew list, brew info, mise tasks, mise ls, ruff rule",
        Work.TEST: "playwright test, cypress run, cargo nextest, manage.py test, artisan test, rails test, node --test,"
        " django test, django-admin test, setup.py test, npm t, R check",
        Work.LINT: "go vet, cargo clippy, cargo check, mix credo, mix dialyzer, dart analyze, flutter analyze,"
        " terraform validate, manage.py check, node --check, php -l, ruby -c, bash -n, sh -n, zsh -n",
        Work.BUILD: "go install, mvn install, mvn package, mvnw install, mvnw package, cmake --build, docker build,"
        " vite build, next build, astro build, nuxt build, mkdocs build",
        Work.FORMAT: "ruff format, biome format, terraform fmt",
        Work.INSTALL: "go get, go mod, mix deps.get, uv sync, uv lock, uv venv, npm ci, dotnet restore, pre-commit"
        " install, playwright install, cargo fetch",
    },
    ",",
)
_MANAGERS = names(
    "npm pnpm yarn bun deno pip pipx uv poetry pdm pipenv conda mamba micromamba cargo bundle gem composer brew apt"
    " apt-get apk dnf yum dotnet mise pod"
)
_INSTALLS = names("i install add require update upgrade up remove uninstall")
# These run the task that their first operands name.
_RUNNERS = _MANAGERS | names(
    "make gmake just task rake mix go gradle gradlew mvn mvnw sbt lein turbo nx lerna bazel swift zig stack cabal dart"
    " flutter hatch invoke poe xcodebuild meson ng dune rebar3"
)
_MANY_TASKS = names("make gmake gradle gradlew mvn mvnw sbt turbo rake xcodebuild")
_RUNNER_OPTIONS = names(
    "-C -f --file --filter -F --dir --cwd --prefix --workspace --directory --project -pl -scheme -destination"
    " --manifest-path"
)
_INTERPRETERS = SHELLS | names("node tsx ts-node ruby php perl Rscript R")
_TASK_WORDS = _table(
    {
        Work.TEST: "test tests spec specs e2e pytest vitest jest runtests unittest coverage testthat nextest",
        Work.LINT: "lint check checks typecheck tsc types vet verify validate clippy mypy eslint analyze ci precommit"
        " linter linters linting golangci",
        Work.BUILD: "build compile assemble",
        Work.FORMAT: "fmt format prettier formatter formatting spotlessapply",
        Work.INSTALL: "install deps",
        Work.RUN: "watch serve dev start generate seed setup clean deploy publish release create update",
    }
)
_TASK_ORDER = (Work.RUN, Work.INSTALL, Work.TEST, Work.FORMAT, Work.LINT, Work.BUILD)
_TASK_PARTS = lazy(r"[A-Z]?[a-z\d]+")
_R_CHECK = lazy(r"\b(?:devtools::(?:test|check)|testthat::test_|rcmdcheck)")
_ASKS_ONLY = names("--version --help --collect-only --co --listTests --list-tests --showConfig --print-config")
_CHECK_ONLY = names("--check --check-only --check-formatted --dry-run --verify-no-changes --list-different")
_GH_LOOKS = names("view list diff status")
_DESTROYING_SQL = lazy(r"\b(?:drop (?:table|database|schema)|truncate table)\b", re.IGNORECASE)


def work_of(program: Program) -> Work:
    name, argv = program.name, program.argv
    if not name:
        return Work.UNKNOWN
    if name == "git":
        return git_work(read_git(program))
    work = _PROGRAMS.get(name)
    if work is Work.LOOK:
        return Work.DESTROY if name == "find" and "-delete" in argv else Work.EDIT if edits_in_place(program) else work
    if not _ASKS_ONLY.isdisjoint(argv) or argv in (("-V",), ("-h",), ("version",)):
        return Work.LOOK
    if name == "rm":
        return Work.DESTROY if split_arguments(program.args).has("-r", "-R", "--recursive") else Work.EDIT
    if edits_in_place(program):
        return Work.EDIT
    work = (argv and _VERBS.get(f"{name} {argv[0]}")) or work or _by_operands(program)
    if work is Work.FORMAT and not _CHECK_ONLY.isdisjoint(argv):
        return Work.LINT
    if name in ("gofmt", "gofumpt", "goimports") and "-w" not in argv:
        return Work.LINT
    return Work.LINT if work is Work.BUILD and "--noEmit" in argv else work


def work_named(word: str) -> Work | None:
    """The work of a task or a program that has this name."""
    return _TASK_WORDS.get(word) or _PROGRAMS.get(word)


def is_code_tool(name: str) -> bool:
    """Whether a program tests, lints, builds or formats whatever it is given, and runs no tasks of the project's."""
    runs_tasks = name in ("tox", "nox", "ninja", "pre-commit")
    return _PROGRAMS.get(name) in (Work.TEST, Work.LINT, Work.BUILD, Work.FORMAT) and not runs_tasks


def is_utility(program: Program) -> bool:
    """Whether it is one of the small tools that show or change files, or a shell whose script has been read."""
    if program.name in SHELLS:
        return program.work is Work.LOOK
    return program.work is Work.EDIT or _PROGRAMS.get(program.name) in (Work.LOOK, Work.EDIT)


def prepares(program: Program) -> bool:
    """Whether it changes the surroundings that the code runs in: packages, a schema, generated files."""
    named = any(word in text for text in (program.name, *program.argv) for word in ("migrate", "generate", "sync"))
    return program.work is Work.INSTALL or (named and program.work not in (Work.LOOK, Work.EDIT, Work.COMMIT))


def edits_in_place(program: Program) -> bool:
    if program.name not in ("sed", "gsed", "perl", "yq"):
        return False
    given = split_arguments(program.args, ("-e", "-f", "-M", "-I"))
    return given.has("-i", "--in-place", "--inplace")


def _by_operands(program: Program) -> Work:
    name = "pip" if program.name.startswith("pip3") else program.name
    operands = [word.text for word in split_arguments(program.args, _RUNNER_OPTIONS).operands]
    if name == "gh":
        return Work.LOOK if operands[1:2] and operands[1] in _GH_LOOKS else Work.RUN
    if name in ("psql", "mysql", "sqlite3"):
        return Work.DESTROY if any(map(_DESTROYING_SQL.search, operands)) else Work.RUN
    if name in _RUNNERS:
        return _by_task(name, operands)
    if is_python(name) or name in _INTERPRETERS:
        if name in ("R", "Rscript") and (operands[:2] == ["CMD", "check"] or any(map(_R_CHECK.search, operands))):
            return Work.TEST
        if not operands or program.argv[0] in ("-c", "-e", "-p", "-", "--eval"):
            return Work.RUN
        name = operands.pop(0).rpartition("/")[2]
    if operands and (work := _VERBS.get(f"{name} {operands[0]}")):
        return work
    return _PROGRAMS.get(name) or _by_script(name)


def _by_script(name: str) -> Work:
    """`run_tests.sh` tests. `check_data.py` and `build_index.py` are as likely to be anything else."""
    stem = name.partition(".")[0]
    work = _named(stem)
    return work if work is Work.TEST or stem in _TASK_WORDS else Work.RUN


def _by_task(runner: str, operands: list[str]) -> Work:
    if operands[:1] in (["pip"], ["tool"]) and runner == "uv":
        runner, operands = "pip", operands[1:]
    elif operands[:1] == ["workspace"]:
        operands = operands[2:]
    tasks = [task for task in operands if "=" not in task and not task.isdigit()]
    if not tasks:
        return Work.BUILD if runner in _MANY_TASKS else Work.INSTALL if runner in ("yarn", "bundle") else Work.RUN
    if work := _VERBS.get(f"{runner} {tasks[0]}"):
        return work
    if runner in _MANAGERS and tasks[0] in _INSTALLS:
        return Work.INSTALL
    if tasks[0] in ("run", "run-script") and tasks[1:] and runner not in ("go", "cargo", "dotnet", "make", "swift"):
        tasks = tasks[1:]
    if runner in _MANY_TASKS:
        works = [Work.BUILD if task == "all" else _named(task) for task in tasks]
        return next((work for work in (Work.TEST, Work.LINT, Work.BUILD) if work in works), works[0])
    if runner in ("pnpm", "yarn", "bun") and (tool := _PROGRAMS.get(tasks[0])) in _TASK_ORDER:
        return _VERBS.get(" ".join(tasks[:2])) or tool or Work.RUN
    if "." in tasks[0] and runner != "mix":
        return _by_script(tasks[0].rpartition("/")[2])
    return _named(tasks[0])


def _named(task: str) -> Work:
    works = {_TASK_WORDS.get(part.lower()) for part in _TASK_PARTS.findall(task[:100])}
    if Work.FORMAT in works and Work.LINT in works:
        return Work.LINT
    return next((work for work in _TASK_ORDER if work in works), Work.RUN)
