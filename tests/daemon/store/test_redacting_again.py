"""What an earlier release stored goes through the present rules, and the user's patterns reach the past on request."""

import json
import shutil
import signal
from contextlib import closing
from pathlib import Path

import pytest

from context_graph.daemon.clients import calls
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.store import Store, folder, redacting, schema
from support import payloads as p
from support.instance import wait_until
from support.leaks import files_with, records_with
from support.rig import Rig

SECRETS = ["Vexing" + "7Otter9", "zugzwang" + "Kiwi42", "quokka" + "jamboree", "Plinth" + "88Yonder"]
PIECES = ["vexing", "otter", "zugzwang", "quokka", "plinth", "yonder"]


def leaky_session(name):
    spoken, argument, in_file, unmarked = SECRETS
    own = {"session_id": name}
    yield p.session_start(**own)
    yield p.prompt(f"Fix the deploy script. The password is: {spoken}. Always use it for staging.", **own)
    yield p.bash(f"./connect {unmarked}", f"using {unmarked}", **own)
    yield p.read(".env", f"GREETING={in_file}\n", **own)
    for _ in range(5):
        yield p.failed_bash(f"docker login -u me -p {argument} reg.test", f"error: {argument} was refused", **own)
    yield p.bash(f"redis-cli -a {unmarked} ping", "PONG", **own)
    yield p.pre_compact(**own)


@pytest.fixture
def old(rig, monkeypatch):
    """A stopped daemon whose store, set-aside files and export are those of a release that redacted nothing."""
    with monkeypatch.context() as patch:
        patch.setattr(Redactor, "finders", ())
        patch.setattr(calls, "shows_secrets", lambda call: False)
        patch.setattr(calls, "_size_of", str.strip)
        rig.core.redact = Redactor()
        for name in ("first", "second"):
            rig.play(*leaky_session(name))
        shutil.copy(rig.ask("export")["path"], rig.root / "export.jsonl")
    store, aside = rig.core.store, Path(rig.home.aside)
    store.tally.redacted_by = 0
    store.write(schema.TALLY, store.tally)
    store.sync()
    store.database.compact()
    aside.mkdir()
    folder.build(aside / "store-20260101-000000-abcd", store.database.scan())
    (aside / "store-20260101-000000-abcd" / "CURRENT").unlink()
    (aside / "event-1.json").write_text(json.dumps({"project": "/a", "payload": f"redis-cli -a {SECRETS[1]} ping"}))
    (aside / "record-event-1").write_bytes(b"e:first\n\xc1\xd9\x30The password is: " + SECRETS[0].encode() + b"\xa3")
    rig.stop()
    assert records_with(rig.home.store, PIECES) == set(PIECES)
    return rig


def assert_clean_and_whole(state):
    assert files_with(state, PIECES) == []
    stores = [Path(state, "store"), *Path(state, "set-aside").glob("store-*")]
    assert len(stores) == 2
    for path in stores:
        assert records_with(path, PIECES) == set()
        with closing(Store(path)) as store:
            assert [(each.session_id, each.calls) for each in store.summaries()] == [("second", 8), ("first", 8)]
            assert all(schema.is_sound(*item) for item in store.database.scan())


def test_an_upgrade_leaves_no_secret_in_any_file(old):
    old.start()
    (brief,) = old.play(p.session_start("compact", session_id="second"))
    assert "Fix the deploy script" in brief
    old.stop()
    assert_clean_and_whole(old.home.state)


class KilledError(BaseException):
    pass


@pytest.mark.parametrize("step", ["_commit", "_redact_files", "_redact_copies", "_rewrite"])
def test_an_upgrade_that_is_cut_off_goes_on_at_the_next_start(old, monkeypatch, step):
    real = getattr(redacting, step)

    def die(*arguments):
        if step == "_commit":
            real(*arguments)
        raise KilledError

    store = Store(old.home.store, old.home.aside)
    with monkeypatch.context() as patch, pytest.raises(KilledError):
        patch.setattr(redacting, step, die)
        redacting.catch_up(store, Redactor())
    store.database.close()
    old.start()
    old.wait(1)
    old.stop()
    assert_clean_and_whole(old.home.state)


def test_a_large_store_serves_nothing_until_it_is_redacted_and_outlives_kills(old, instance):
    with closing(Store(old.home.store)) as store:
        entries = [data for _, data in store.database.scan(schema.EVENT.key("first", ""))]
        for number in range(redacting.SMALL_STORE):
            store.database.put(schema.EVENT.key(f"s{number // 50}", f"{number:012x}"), entries[number % len(entries)])
    log = Path(instance.home.log)
    for starts in (1, 2):
        instance.spawn()
        wait_until(lambda starts=starts: log.exists() and log.read_text().count("Redacting") == starts)
        instance.stop(signal.SIGKILL)
    instance.start()
    exported = instance.invoke("export").stdout
    assert "Fix the deploy script" in exported
    assert [piece for piece in PIECES if piece in exported.lower()] == []
    instance.stop()
    assert_clean_and_whole(instance.state)


def test_an_old_export_is_redacted_as_it_comes_in(old, tmp_path):
    with closing(Rig(tmp_path / "other")) as other:
        Path(other.home.transfer).mkdir()
        parcel = Path(shutil.copy(old.root / "export.jsonl", other.home.transfer))
        assert other.ask("import", name=parcel.name)["sessions"] == 2
        parcel.unlink()
        other.stop()
        assert records_with(other.home.store, [*PIECES, "deploy"]) == {"deploy"}


def test_the_users_patterns_reach_the_past_only_after_a_yes(running):
    running.play(p.prompt("Fix the invoice of customer Brobdingnag-4471."), p.bash("./bill Brobdingnag-4471", "ok"))
    running.configure('[redaction]\npatterns = ["Brobdingnag-\\\\d+", "^[A-Za-z]+Submit$"]\n')
    running.restart()
    asked = running.invoke("redact")
    assert (asked.returncode, "--yes" in asked.stderr) == (1, True)
    assert "customer [REDACTED]" in asked.stdout
    assert "Brobdingnag" in running.invoke("export").stdout
    assert json.loads(running.invoke("redact", "--yes", "--json").stdout)["sessions"] == 1
    assert running.invoke("redact").stdout == "Nothing that is stored matches.\n"
    assert "UserPromptSubmit" in running.invoke("export").stdout
    running.stop()
    assert records_with(running.home.store, ["brobdingnag", "invoice"]) == {"invoice"}
    assert [path.name for path in files_with(running.state, ["brobdingnag"], but=("config.toml", ".json"))] == []
