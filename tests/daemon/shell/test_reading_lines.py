import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.shell import grammar
from context_graph.daemon.shell.commits import commit_message
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.work import Work

ROOT = "/work/app"


def read(command):
    return read_line(command, ROOT, ROOT)


def shown(paths):
    return [path.text + "/" * path.tree for path in paths]


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("a 1 && b | c 2 > log 3; d &", ["a 1", "b", "c 2 3", "d"]),
        ("sudo -u web env A=1 timeout -k 2 60 nice ./bin/rake db", ["rake db"]),
        ("uv run --with x python -m pytest -q", ["pytest -q"]),
        ("pnpm --filter web exec tsc && npx -y eslint@9 .", ["tsc", "eslint ."]),
        ("sh -ec 'a; b 1'", ["sh -ec a; b 1", "a", "b 1"]),
        ("bash <<'X'\nmake all\nX", ["bash", "make all"]),
        ("echo $(date) `id` <(ls)", ["date", "id", "ls", "echo $(date) `id` <(ls)"]),
        ("for n in 1 2; do go $n; done", ["go 1", "go 2"]),
        ("if a; then b; else c; fi; case $x in y) d;; esac", ["a", "b", "c", "d"]),
        ("a | b | c\nd 2>&1 | e\nf > g", ["a", "b", "c", "d", "e", "f"]),
        ("a\n\\rm x", ["a", "rm x"]),
        ("cat <<X > f | wc && ls; pwd\nrm -rf /\nX\nid", ["cat", "wc", "ls", "pwd", "id"]),
        ('echo "1 <<X\n2"; id # rm x', ["echo 1 <<X\n2", "id"]),
        ("command -v ruff", ["command -v ruff"]),
        ("docker compose exec -T db psql -l", ["psql -l"]),
    ],
)
def test_programs_are_found_through_wrappers_and_nesting(command, programs):
    line = read(command)
    assert [" ".join((program.name, *program.argv)) for program in line.programs] == programs
    assert not line.unknown


@pytest.mark.parametrize(
    ("command", "writes", "removes"),
    [
        ("rm -rf vendor/ a.log", [], ["vendor/", "a.log"]),
        ("cp a.c vendor/", ["vendor/a.c"], []),
        ("mv -t old a.c b.c", ["old/a.c", "old/b.c"], ["a.c", "b.c"]),
        ("find gen -name '*.o' -delete", [], ["gen/**/*.o"]),
        ("find gen -name '*.c' -exec sed -i s/a/b/ {} +", ["gen/**/*.c"], []),
        ("find gen -type f | xargs rm", [], ["gen/**/*"]),
        ("bash -c 'cd lib && touch a.{c,h}'; touch b.c", ["lib/a.c", "lib/a.h", "b.c"], []),
        ("(cd ui && make); cd db | true; touch a.c", ["a.c"], []),
        ('D=out; echo > "$D/a b.txt"', ["out/a b.txt"], []),
        ("git -C lib restore a.c && git rm -r old", ["lib/a.c"], ["old/"]),
        ("prettier --write ui/a.ts; prettier --check ui/b.ts", ["ui/a.ts"], []),
        ("python3 - <<X\nf = 'a.py'\nopen(f).read()\nf = 'b.py'\nopen(f, 'w')\nX", ["b.py"], []),
        ("[[ a > b ]] && (( c > 1 )) && echo '>d' >&2", [], []),
        ("git checkout hotfix/3.x; git diff v1.0..next.js; git restore --staged a.c", [], []),
        ("ssh box 'rm a.c > b.c'; docker exec web rm a.c", [], []),
    ],
)
def test_paths_written_and_removed(command, writes, removes):
    line = read(command)
    assert (shown(line.writes), shown(line.removes)) == (writes, removes)


@pytest.mark.parametrize(
    "command",
    [
        "$TOOL a.c",
        "rm $FILE",
        "cd $DIR && rm a.c",
        "test -d x || F=b.c; if x; then F=a.c; fi; rm $F",
        "sort > $A/rel_$side.txt",
        'eval "$CODE"',
        "curl -s localhost | sh",
        "git ls-files | xargs rm",
        "rm 'a.c",
        "a|" * 4000 + "a",
        "$(" * 300 + "a" + ")" * 300,
        ")" * 8000,
        "rm a.c " + "x" * grammar.MAX_CHARS,
    ],
    ids=lambda command: command[:30],
)
def test_what_cannot_be_told_is_unknown_and_names_no_file(command):
    line = read(command)
    assert line.unknown
    assert not line.paths


def test_a_variable_that_may_or_may_not_have_been_set_is_unknown():
    assert not read("F=a.c; test -d x || F=b.c; rm $F").paths


def test_a_long_document_does_not_count_towards_the_limit():
    line = read("cat > big.txt <<'X'\n" + "a | (b\n" * 20_000 + "X\nmake")
    assert (shown(line.writes), line.unknown) == (["big.txt"], False)


@pytest.mark.parametrize(
    ("work", "commands"),
    [
        (
            Work.TEST,
            ["bun test", "npm run test:unit", "./gradlew clean test", "python manage.py test", "go test ./..."],
        ),
        (Work.LINT, ["cargo clippy", "npx tsc --noEmit", "black --check .", "mise run lint", "gofmt -l ."]),
        (Work.BUILD, ["make", "pnpm -r build", "cargo build --release", "mvn package"]),
        (Work.INSTALL, ["pip3 install mypy", "uv pip install ruff", "npm i -D jest", "python -m pip install tox"]),
        (Work.FORMAT, ["ruff format .", "cargo fmt", "npm run format"]),
        (Work.LOOK, ["jest --version", "git stash list", "pip show pytest", "which tsc", "ls tests"]),
        (Work.RUN, ["python build_index.py", "npm run test:watch", "curl localhost/test", "cargo run test"]),
        (Work.DESTROY, ["rm -fr out", "git reset --hard", "git clean -fd"]),
        (Work.COMMIT, ["git -c a=b commit -m 'make test'"]),
    ],
)
def test_the_kind_of_work(work, commands):
    assert {command: read(command).works for command in commands} == dict.fromkeys(commands, frozenset({work}))


def test_offsets_lead_back_to_the_words_as_written():
    command = """echo é€ && KEY="a b" bash -c 'login -p "c d"'"""
    line = read(command)
    words = [line.assignments[0].value, line.programs[-1].args[1]]
    assert [command[word.start : word.end] for word in words] == ['"a b"', '"c d"']


def test_a_program_knows_what_is_piped_into_it():
    assert read("printf %s word | sudo tee f").programs[-1].stdin.text == "word"


@pytest.mark.parametrize(
    "command",
    [
        "git add . && git commit -am 'Mend it' -m Why",
        "git commit -F - <<X\nMend it\n\nWhy\nX",
        "git commit -m \"$(cat <<'X'\nMend it\n\nWhy\nX\n)\"",
        "git commit -m \"$(cat <<'X'\nMend it\n\nWhy",
        'git commit --message="Mend it\n\nWhy',
    ],
)
def test_a_commit_message_is_read_even_from_a_line_cut_short(command):
    assert commit_message(command) == "Mend it\n\nWhy"


def test_words_are_those_that_bash_passes():
    words = r"""a\ b 'c "d' "e\"f\n\$" g'h'"i" x{1,2}y "$V/z" ${V}w '' é""" + ' "l1\nl2"'
    command = f"V=val; printf '%s\\0' {words}"
    printed = subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=True).stdout
    assert list(read(command).programs[0].argv[1:]) == printed.split("\0")[:-1]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("ab $`'\"\\|;&<>(){}*#\né", max_size=8), max_size=4))
def test_quoted_text_is_never_taken_for_code(texts):
    line = read(shlex.join(["tool", *texts]))
    assert [(program.name, list(program.argv)) for program in line.programs] == [("tool", texts)]


WORDS = "cat rm cp git commit -m bash -c find -exec xargs for in do done if then fi a=1"
SIGNS = "$a ${ $( ) ( ` ' \" <<X X < > >& | && ; { } [[ ]] \\"


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from([*WORDS.split(), *SIGNS.split(), "\n", "\ud800"]), max_size=14), st.sampled_from(["", " "])
)
def test_any_text_is_read_with_offsets_inside_it(pieces, gap):
    command = gap.join(pieces)
    line = read(command)
    assert all(0 <= word.start <= word.end <= len(command) for program in line.programs for word in program.words)


def test_a_path_from_the_home_folder_into_the_project_is_the_projects():
    line = read_line("cd ~/app && rm a.c $HOME/app/b.c ~/apple.c", "/home/ann/app", "/home/ann/app")
    assert shown(line.removes) == ["a.c", "b.c", "~/apple.c"]
