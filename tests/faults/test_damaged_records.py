"""What a user sees when the store, or one record in it, has gone bad."""

import json
import signal
from pathlib import Path

import msgspec
import pytest

from context_graph.daemon.store import Store, schema
from support import payloads as p
from support.damage import DAMAGE, contents, flip, largest
from support.faults import daemon_status, settled
from support.instance import context_of, wait_until
from support.scenes import opening
from support.work import INVOICES, SPRITES

JUNK = b"\xc1\xff junk"
GOAL = "rounding of VAT"
WHOLE_SESSION = (schema.SNAPSHOT, schema.STATE, schema.PREVIOUS, schema.EVENT)
SOMETIMES_STORED = (schema.LOOP, schema.COUNTED, schema.LEARNED, schema.THINNED, schema.NOTICES)
ALWAYS_STORED = [kind for kind in schema.KINDS if kind not in SOMETIMES_STORED]


def spoil(home, *prefixes, value=JUNK):
    store = Store(home.store, home.aside)
    keys = [key for prefix in prefixes for key, _ in store.database.scan(prefix)]
    assert keys
    for key in keys:
        store.database.put(key, value)
    store.close()


def spoil_and_restart(rig, *prefixes, **options):
    rig.stop()
    spoil(rig.home, *prefixes, **options)
    rig.start()


def start(rig, source="resume", **fields):
    """The exit code, what the user is told and what the model is given."""
    reply = rig.hook(p.session_start(source, **fields))
    text = reply.stdout.decode()
    told = json.loads(text).get("systemMessage", "") if text.startswith("{") else reply.stderr.decode()
    return reply.code, told, context_of(text)


def problems(rig):
    return " ".join(rig.ask("status")["daemon"]["problems"])


def set_aside(rig):
    return b"".join(contents(rig.home.aside).values())


@pytest.fixture
def worked(rig):
    rig.play(*opening(calls=12), p.session_end())
    return rig


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_corrupt_snapshot_or_state_is_rebuilt_and_told_once(worked, count):
    spoil_and_restart(worked, *(kind.prefix for kind in WHOLE_SESSION[:count]))
    code, told, brief = start(worked)
    assert (code, "was rebuilt" in told, GOAL in brief) == (0, True, True)
    assert worked.session(p.SESSION)["calls"] == 12
    assert set_aside(worked).count(JUNK) == count
    assert "corrupt" in problems(worked)
    assert start(worked)[:2] == (0, "")


def test_a_state_that_decodes_and_is_impossible_is_corrupt_too(rig):
    rig.play(*opening())
    spoil_and_restart(rig, schema.STATE.prefix, value=msgspec.msgpack.encode({"id": p.SESSION, "agents": {}}))
    assert rig.session(p.SESSION)["calls"] == 4


def test_with_only_the_snapshot_left_the_scores_come_back_and_the_loss_is_named(worked):
    spoil_and_restart(worked, *(kind.prefix for kind in WHOLE_SESSION[1:]))
    code, told, brief = start(worked)
    assert (code, "goal and digest are lost" in told, GOAL in brief) == (0, True, False)


@pytest.mark.parametrize("source, session_id", [("resume", p.SESSION), ("startup", "next")])
def test_exit_2_comes_once_when_nothing_is_left(worked, source, session_id):
    spoil_and_restart(worked, *(kind.prefix for kind in WHOLE_SESSION))
    code, told, _ = start(worked, source, session_id=session_id)
    assert (code, "Nothing of it could be recovered" in told) == (2, True)
    assert start(worked, source, session_id=session_id)[:2] == (0, "")


def test_a_lost_session_does_not_cost_another_its_brief(worked):
    worked.play(*opening(SPRITES, session_id="doomed"))
    spoil_and_restart(worked, *(kind.key("doomed") for kind in WHOLE_SESSION))
    code, told, brief = start(worked, "startup", session_id="next")
    assert (code, "doomed" in told, GOAL in brief) == (0, True, True)


@pytest.mark.parametrize("value", [JUNK, b"", b"nobody", b"elsewhere"])
def test_a_corrupt_latest_gives_way_to_the_projects_newest_session(worked, value):
    worked.play(*opening(SPRITES, session_id="elsewhere"), project=worked.root / "other")
    spoil_and_restart(worked, schema.LATEST_KEY, value=value)
    code, _, brief = start(worked, "startup", session_id="next")
    assert (code, GOAL in brief, "sprite" in brief) == (0, True, False)
    assert (JUNK in set_aside(worked)) == (value == JUNK)


@pytest.mark.parametrize("kind", ALWAYS_STORED, ids=lambda kind: kind.name)
def test_no_kind_of_corrupt_record_stops_the_daemon_and_repair_clears_it(worked, kind):
    worked.play(*opening(SPRITES, session_id="open"))
    spoil_and_restart(worked, kind.prefix)
    assert start(worked, "startup", session_id="next")[0] == 0
    worked.wait(3600)
    worked.ask("repair")
    assert JUNK not in dict(worked.core.store.database.scan()).values()
    assert worked.ask("repair")["corrupt"] == []
    listed = {row["session_id"]: row["calls"] for row in worked.ask("sessions")}
    assert listed == {p.SESSION: 12, "open": 4, "next": 0}


def test_a_corrupt_snapshot_leaves_nothing_that_holds_up_expiry(worked):
    worked.configure("[retention]\ndays = 90")
    worked.play(p.session_start("resume"), *opening(session_id="old"), p.session_end(session_id="old"))
    worked.play(p.bash("ls"), gap=80 * 86400)
    worked.crash()
    spoil(worked.home, schema.SNAPSHOT.key(p.SESSION))
    worked.start()
    for _ in range(4):  # The clock's leap counts once it has lasted.
        worked.wait(5 * 86400)
    assert [row["session_id"] for row in worked.ask("sessions")] == [p.SESSION]


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_files_found_at_a_start_are_told_once_and_work_goes_on(worked, kind):
    worked.core.store.database.compact()
    worked.play(*opening(SPRITES, session_id="second"), p.session_end(session_id="second"))
    worked.stop()
    DAMAGE[kind](worked.home.store)
    damaged = contents(worked.home.store)
    worked.start()
    assert [contents(kept) for kept in Path(worked.home.aside).glob("store-*")] == [damaged]
    code, told, brief = start(worked)
    assert (code, told.count("The store was damaged")) == (0, 1)
    assert (GOAL in brief) == (kind not in ("table cut short", "table missing"))
    assert "records were recovered" in problems(worked)
    assert start(worked)[:2] == (0, "")


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_under_a_running_daemon_is_found_by_repair_and_hooks_go_on(instance, rig, kind):
    rig.play(*opening(calls=40), p.session_end())
    rig.core.store.database.compact()
    rig.stop()
    instance.start().play(p.prompt(SPRITES.request, session_id="second"))
    settled(instance)
    instance.invoke("backup", instance.root / "backup")  # Which syncs the log.
    DAMAGE[kind](instance.home.store)
    hooks = [instance.hook(event) for event in (p.session_start("resume"), *INVOICES.calls(3, session_id="later"))]
    assert [hook.returncode for hook in hooks] == [0] * 4
    done = instance.cgctl("repair")
    if instance.process.poll() is not None:  # A mapped table that shrinks ends its reader, and the service restarts.
        assert (kind, instance.stop()) == ("table cut short", -signal.SIGBUS)
        instance.start()
    assert (done.returncode, "The store was damaged" in done.stdout) == (0, True), done.stderr
    settled(instance)
    assert list(Path(instance.home.aside).glob("store-*"))
    # These went into the damaged log, of which the repair finds what it can.
    if "log" not in kind:
        assert instance.session("later")["calls"] == 3


def test_a_session_that_damage_took_out_of_the_index_is_listed_again(worked):
    database = worked.core.store.database
    for key, _ in [*database.scan(schema.TIME.prefix), *database.scan(schema.SUMMARY.prefix)]:
        database.delete(key)
    worked.stop()
    DAMAGE["CURRENT missing"](worked.home.store)
    worked.start()
    assert [row["calls"] for row in worked.ask("sessions")] == [12]


def test_a_bad_block_met_while_running_is_repaired_without_being_asked(worked):
    worked.core.store.database.compact()
    worked.restart()
    for share in (0.1, 0.2, 0.3):  # Any one block may be in LevelDB's cache.
        flip(largest(worked.home.store, "*.ldb"), share)
    with worked.daemon.guarded():
        list(worked.core.store.database.scan())
    worked.spool(p.bash("ls", session_id="later"))
    worked.work()
    assert "Events wait in the spool" in problems(worked)
    worked.wait(5)
    assert "records were recovered" in problems(worked)
    assert worked.session("later")["calls"] == 1


def test_the_hook_itself_exits_2_only_for_a_start_with_nothing_left(instance, worked):
    worked.stop()
    spoil(worked.home, *(kind.prefix for kind in WHOLE_SESSION))
    instance.start()
    wait_until(lambda: instance.cli("internal ping").returncode == 0)
    done = instance.hook(p.session_start("resume"))
    assert (done.returncode, done.stdout, "Nothing of it could be recovered" in done.stderr) == (2, "", True)
    assert instance.hook(p.prompt("Again.")).returncode == 0


@pytest.mark.parametrize("up", [True, False], ids=["daemon up", "daemon down"])
def test_repair_reports_and_a_backup_restores(instance, worked, up):
    worked.stop()
    spoil(worked.home, schema.SNAPSHOT.prefix)
    if up:
        instance.start()
    assert "Moved 1 corrupt record (snapshot)" in instance.cgctl("repair").stdout
    backup = instance.root / "backups/one"
    assert json.loads(instance.cgctl("backup", backup, "--json").stdout)["records"] > 20
    assert "not an empty folder" in instance.cgctl("backup", backup).stderr
    assert not any(path.stat().st_mode & 0o077 for path in (backup, *backup.iterdir()))
    if up:
        instance.stop()
    Path(instance.home.store).rename(instance.root / "lost")
    backup.rename(instance.home.store)
    assert GOAL in instance.start().session(p.SESSION)["goal"]
    assert (instance.session(p.SESSION)["calls"], daemon_status(instance)["problems"]) == (12, [])
