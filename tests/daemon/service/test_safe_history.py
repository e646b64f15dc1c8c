"""History goes only when the user says so or is told, and what is erased leaves no byte."""

import os
import random
import shutil
import string
from contextlib import closing

import pytest

from context_graph.daemon.store import folder, schema
from context_graph.daemon.store.calendar import DAY
from support import payloads as p
from support.guard import answer_in, begin, put, write_files
from support.leaks import files_with
from support.rig import Rig
from support.scenes import opening

SECRETS = ["Qz7" + "vKx93Lmw4", "Hj5" + "tRb82Wnc6"]


def visit(rig, name, text, **options):
    own = {"session_id": name}
    rig.play(p.session_start(**own), p.prompt(text, **own), p.bash("make", **own), p.session_end(**own), **options)


def found(rig, query, **where):
    return [each["session_id"] for each in rig.ask("recall", query=query, **where)["results"]]


def learn(rig, name="old", days=200):
    own = {"session_id": name, "cwd": str(rig.project), "ts_ms": (rig.clock.now - days * DAY) * 1000}
    payloads = [p.prompt("Count the quokkas.", **own), p.bash("make", **own), p.bash("make all", **own)]
    return rig.ask("learn", payloads=[each | {"record_id": f"{name}{n}"} for n, each in enumerate(payloads)])["calls"]


def test_old_history_stays_by_default(rig):
    learn(rig)
    rig.restart()
    rig.wait(400 * DAY)
    assert found(rig, "quokkas") == ["old"]


def test_what_retention_removed_can_be_learned_again_once(rig):
    assert (learn(rig), learn(rig)) == (2, 0)
    rig.configure("[retention]\ndays = 90")
    rig.wait(4000)
    assert found(rig, "quokkas") == []
    rig.configure("")
    assert (learn(rig), learn(rig), found(rig, "quokkas")) == (2, 0, ["old"])


@pytest.mark.parametrize("what", [{"session_id": "old"}, {"project": True}], ids=["session", "project"])
def test_what_was_forgotten_cannot_be_learned_again(rig, what):
    learn(rig)
    rig.ask("forget", **what)
    assert (learn(rig), learn(rig, "another")) == (0, 2)


def test_a_session_that_retention_removed_can_still_be_forgotten(rig):
    learn(rig)
    rig.configure("[retention]\ndays = 90")
    rig.wait(4000)
    rig.configure("")
    assert rig.ask("sessions") == [] and rig.ask("forget", session_id="old")["sessions"] == ["old"]
    assert learn(rig) == 0


def test_a_clock_that_is_ahead_deletes_nothing_until_it_has_lasted(rig):
    rig.configure("[retention]\ndays = 30")
    visit(rig, "one", "Count the quokkas.")
    rig.stop()
    rig.clock.jump(1000 * DAY)
    rig.start()
    rig.wait(4000)
    visit(rig, "two", "Count the wombats.")
    rig.restart()
    rig.wait(4000)
    assert found(rig, "quokkas") == ["one"]
    assert rig.ask("recall", query="make")["graph"]["sessions"] == 2
    for _ in range(3):
        rig.wait(DAY)
    assert found(rig, "count") == ["two"]


def fill(rig, sessions, rng, prompt_words):
    def words(count):
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=12)) for _ in range(count))

    for number in sessions:
        own = {"session_id": f"s{number}"}
        rig.play(p.prompt(f"Count {'quokkas' if number == 1 else 'sheep'}. {words(prompt_words)}", **own))
        rig.play(*(p.bash("./dump", words(300), **own) for _ in range(3)), p.session_end(**own))
        rig.wait(10)


def test_at_the_cap_detail_goes_first_and_a_loss_is_told(memory_path):
    rng = random.Random(3)
    with closing(Rig(memory_path, "[retention]\nstore_megabytes = 4")) as rig:
        number = 0
        while not list(rig.core.store.records(schema.THINNED)):
            fill(rig, [number := number + 1], rng, 3)
        assert found(rig, "quokkas") == ["s1"] and not rig.core.store.notices
        while not rig.core.store.notices:
            fill(rig, [number := number + 1], rng, 1500)
            assert folder.size_of(rig.core.store.path) < 4 << 20
        assert found(rig, "quokkas") == []
        assert "oldest sessions" in rig.cgctl("status").stdout
        notices = [answer_in(rig.hook(p.prompt("Go on.")).stdout.decode()).notice for _ in range(2)]
        assert ["oldest sessions" in each for each in notices] == [True, False]


@pytest.mark.parametrize("ending", ["running", "stopped", "killed"])
def test_late_secrets_leave_no_byte_and_the_index_stays(rig, ending):
    visit(rig, "other", "Count the quokkas.")
    rig.play(*opening(), *(p.bash(f"./connect {secret}") for secret in SECRETS))
    assert found(rig, SECRETS[0]) and found(rig, SECRETS[1])
    with open(rig.core.store.path / "search" / "index.sqlite") as index:
        rig.play(p.prompt(f"The password is {SECRETS[0]}"))
        rig.wait(1)
        rig.play(p.prompt(f"The token is {SECRETS[1]}"))
        if ending == "killed":
            rig.crash()
            rig.start()
        rig.stop() if ending == "stopped" else rig.wait(1)
        assert files_with(rig.home.state, [secret[3:] for secret in SECRETS]) == []
        assert os.fstat(index.fileno()).st_nlink == (ending != "killed")


def test_forgetting_rewrites_only_the_tables_near_the_session(rig):
    rng, store = random.Random(1), rig.core.store
    visit(rig, "zebra-session", f"Count the {SECRETS[0].lower()} herd.")
    for number in range(800):
        store.database.put(schema.EVENT.key(f"m{number:05}", "1"), rng.randbytes(100_000))
        store.commit()
    store.database.compact()
    before = {file.name for file in store.path.glob("*.ldb")}
    rig.ask("forget", session_id="zebra-session")
    assert len(before & {file.name for file in store.path.glob("*.ldb")}) > len(before) / 2
    assert files_with(rig.home.state, ["zebra-session", SECRETS[0]]) == []


@pytest.fixture
def known(rig):
    write_files(rig.project, {".git/description": "Unnamed repository"})
    begin(rig, request="Rule: never edit vendor/.", session_id="rule")
    rig.ask("pin", rule="Amounts are whole cents.")
    visit(rig, "one", "Count the quokkas.")
    learn(rig, days=1)
    assert sorted(found(rig, "quokkas")) == ["old", "one"]
    return rig


@pytest.mark.parametrize("first", ["hook", "command"])
def test_a_repository_that_is_renamed_keeps_its_rules_and_memory(known, first):
    rig = known
    rig.stop()
    rig.project = rig.project.rename(rig.root / "renamed")
    rig.start()
    if first == "command":
        assert rig.ask("pin")["pins"]
    (brief,) = rig.play(p.session_start())
    assert "whole cents" in brief and "quokkas" in brief
    assert put(rig, p.edit("vendor/a.py", "a", "b")).reason
    assert (sorted(found(rig, "quokkas")), learn(rig, days=1)) == (["old", "one"], 0)
    rig.core.store.search.start_over()
    assert sorted(found(rig, "quokkas")) == ["old", "one"]


def test_a_repository_that_is_renamed_stays_off(known):
    known.ask("switch", off=True)
    known.ask("forget", project=True)
    known.project = known.project.rename(known.root / "renamed")
    visit(known, "two", "Count the wombats.")
    assert known.core.store.summary("two") is None


@pytest.mark.parametrize("how", ["copy", "clone"])
def test_a_second_clone_inherits_nothing(known, how):
    second = shutil.copytree(known.project, known.root / "second")
    if how == "clone":
        os.utime(second / ".git/description", ns=(1, 1))
        shutil.rmtree(known.project)
    assert known.ask("pin", folder=str(second))["pins"] == []
    assert known.ask("pin")["pins"]


def test_a_repository_keeps_its_own_when_a_new_clone_takes_its_path(known):
    moved = known.project.rename(known.root / "moved")
    write_files(known.project, {".git/description": ""})
    os.utime(known.project / ".git/description", ns=(1, 1))
    visit(known, "two", "Count the wombats.")
    assert known.ask("pin", folder=str(moved))["pins"]
    assert sorted(found(known, "count", folder=str(moved))) == ["old", "one"]
    assert found(known, "count") == ["two"]


def test_forgetting_a_project_covers_what_retention_had_removed(rig):
    rig.configure("[retention]\ndays = 90")
    learn(rig)
    rig.ask("pin", rule="Amounts are whole cents.")
    rig.wait(4000)
    assert rig.ask("forget", project=True)["sessions"] == []
    assert learn(rig) == 0
