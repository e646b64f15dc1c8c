"""The shipped table, its script, and what a project learns for itself."""

import gzip
import json
import subprocess
import sys

import msgspec
import pytest

from bench import word_table
from context_graph.daemon.findings.drift.goal import WINDOW, Goal
from context_graph.daemon.findings.drift.lexicon import Lexicon, Notes, learn, parse_table, shipped_table
from support import payloads as p
from support.work import GENOMES, INVOICES, SPRITES, Subject, at_work

HOUSE_STYLE = ["acme_logger", "AcmeContext"]


def in_house_style(subject):
    return Subject(subject.request, subject.path, [*HOUSE_STYLE, *subject.symbols])


def left_of(lexicon, term):
    return lexicon.discounted({term: 1.0})[0]


def test_the_shipped_table_discounts_what_every_project_says():
    table = shipped_table()
    assert table["file"] < 0.01 < table["pytest"] < 0.5
    assert "round_vat" not in table


def test_nothing_is_learned_twice():
    agent, lexicon = at_work(), Lexicon()
    learn(lexicon, agent.goal)
    agent.does(*INVOICES.calls(30))
    learn(lexicon, agent.goal)
    learn(lexicon, agent.goal)
    assert (lexicon.tasks, lexicon.counts["round_vat"], max(lexicon.counts.values())) == (1, 1, 1)


def test_each_task_of_a_session_counts():
    agent, lexicon = at_work(in_house_style(INVOICES)), Lexicon()
    for subject in (SPRITES, GENOMES):
        agent.does(p.prompt(subject.request), *in_house_style(subject).calls(24))
    learn(lexicon, agent.goal)
    assert lexicon.tasks == 3
    assert left_of(lexicon, "acme_logger") < 0.5
    assert left_of(lexicon, "round_vat") == 1


def test_a_projects_habits_stop_hiding_drift_once_learned():
    def closeness(lexicon):
        agent = at_work(in_house_style(INVOICES))
        agent.lexicon = lexicon
        calls = [*SPRITES.calls(WINDOW - 1), p.bash("cat setup.cfg", " ".join(HOUSE_STYLE))]
        agent.does(*calls)
        return agent.goal.near

    lexicon = Lexicon()
    for _ in range(4):
        learn(lexicon, at_work(in_house_style(GENOMES)).goal)
    assert closeness(lexicon) < 0.85 * closeness(Lexicon())


@pytest.mark.parametrize("stem", ["name", "long" * 10])
def test_a_lexicon_stays_small_and_keeps_what_is_common(stem):
    lexicon = Lexicon()
    for task in range(450):
        terms = " ".join(f"{stem}_{task}_{n}" for n in range(40))
        learn(lexicon, Goal(notes=[Notes(f" acme_logger {terms} ")]))
        assert len(msgspec.msgpack.encode(lexicon)) < 100_000
    assert left_of(lexicon, "acme_logger") < 0.3
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(lexicon), type=Lexicon) == lexicon


def run_script(folder):
    command = [sys.executable, word_table.__file__, str(folder)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.fixture
def runs(tmp_path):
    for number, words in enumerate(["walrus otter", "walrus otter", "walrus otter heron", "walrus heron"]):
        line = json.dumps(p.prompt(words, cwd=f"/work{number}")).encode()
        (tmp_path / f"{number}.jsonl.gz").write_bytes(gzip.compress(line))
    return tmp_path


def test_the_script_keeps_what_three_projects_share(runs):
    table = parse_table(run_script(runs).stdout)
    assert list(table) == ["walrus", "otter"]
    assert table["walrus"] == 0 < table["otter"]


def test_a_manifest_says_which_runs_are_one_project(runs):
    rows = ["file\tproject", *(f"{number}.jsonl.gz\t{project}" for number, project in enumerate("aabc"))]
    (runs / "manifest.tsv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    assert list(parse_table(run_script(runs).stdout)) == ["walrus"]


@pytest.mark.parametrize(
    ("name", "content", "cause"), [("0.jsonl.gz", "junk", "0.jsonl.gz"), ("manifest.tsv", "a\tb", "needs the columns")]
)
def test_the_script_names_bad_input(runs, name, content, cause):
    (runs / name).write_text(content)
    done = run_script(runs)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
