import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.calls.footprint import effects_in
from context_graph.daemon.shell.line import read_line

ROOT = "/work/app"


def effects_of(command, cwd, project):
    line = read_line(command, cwd, project)
    return effects_in(line, line.paths)


@pytest.mark.parametrize(
    ("command", "reads", "writes"),
    [
        ("cat a.py src/b.py | head -n 20", ["a.py", "src/b.py"], []),
        ("sed -n '1,20p' a.py", ["a.py"], []),
        ("sed -i 's/a.b/c.d/g' a.py b.py", [], ["a.py", "b.py"]),
        ("sed -i '' -e 's/a/b/' a.py", [], ["a.py"]),
        ("grep -rn -A 3 'os.path' src/a.py tests", ["src/a.py"], []),
        ("sort < in.txt > out.txt 2>&1", ["in.txt"], ["out.txt"]),
        ("make >/dev/null 2>> err.log", [], ["err.log"]),
        ("cat > a.py <<'EOF'\nif a > b: cat(c.txt)\nEOF\ncat b.py", ["b.py"], ["a.py"]),
        ("echo x | sudo tee -a /etc/hosts", [], ["/etc/hosts"]),
        ("mv old.py 'new name.py'", [], ["old.py", "new name.py"]),
        ("cp a.py b.py", ["a.py"], ["b.py"]),
        ("git checkout -- Makefile src/a.py", [], ["Makefile", "src/a.py"]),
        ("git checkout -b fix/a.b && git checkout v1.2", [], []),
        ("cd src && cat a.py && cd ../docs && touch b.md", ["src/a.py"], ["docs/b.md"]),
        (f"cat {ROOT}/a.py ../other/b.py", ["a.py", "/work/other/b.py"], []),
        ("python - <<EOF\np = 'src/a.py'\nopen(p, 'w').write('x')\nEOF", [], ["src/a.py"]),
        ('git commit -m "$(cat <<\'EOF\'\nSay "a > b"\nEOF\n)"', [], []),
        ("echo 'a > b' # cat c.py", [], []),
        ("cat *.py $FILE; cd $DIR; cat a.py", [], []),
    ],
)
def test_files_read_and_written(command, reads, writes):
    effects = effects_of(command, ROOT, ROOT)
    assert (effects.reads, effects.writes) == (reads, writes)


def test_a_cd_that_the_client_has_followed_is_not_taken_twice():
    assert effects_of("cd src && cat a.py", ROOT + "/src", ROOT).reads == ["src/a.py"]


@pytest.mark.parametrize(
    ("command", "runs", "masks", "polls"),
    [
        ("cat a.py | grep x", False, False, False),
        ("git diff", False, False, False),
        ("cd src && CI=1 timeout 60 pytest", True, False, False),
        ("pytest 2>&1 | tail -5", True, True, False),
        ("make || true", True, True, False),
        ("sleep 30 && gh run view 7", True, False, True),
        ("tail -3 build.log", False, False, True),
    ],
)
def test_the_sort_of_command(command, runs, masks, polls):
    effects = effects_of(command, ROOT, ROOT)
    assert (effects.runs, effects.hides_exit_code, effects.polls) == (runs, masks, polls)


PIECES = ["cat", "cd", "sed", "-i", "git", "checkout", "--", "cp", "python", "a.py", "..", "s/a/b/", "E", "''"]
SIGNS = [">", "<<E", "<", "|", "&&", "\n", "'", '"', "\\", "(", "#", "$x"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES + SIGNS), max_size=12))
def test_any_text_gives_only_plain_paths(pieces):
    effects = effects_of(" ".join(pieces), ROOT, ROOT)
    assert all(path and not set(path) & set("$<>|\n") for path in effects.reads + effects.writes)
