"""No guess, no other session and no upkeep changes what a rule does, and a rule that lapses is told."""

import asyncio
import os
import random
import re
import shutil
import threading
from pathlib import Path

import pytest

from context_graph.daemon.rules.stored_rules import MAX_DECLARED
from context_graph.daemon.service import standby
from context_graph.daemon.store import redacting
from context_graph.shm import layout
from context_graph.shm.reader import Reader
from context_graph.shm.reply import Reply
from support import payloads as p
from support.guard import answer_in, begin, put, write_files
from support.leaks import files_with, records_with
from support.scenes import opening

DESTROY = p.bash("terraform destroy")


def harden(rig, rule):
    rig.ask("rules", action="harden", rule=rig.ask("rules", action="add", rule=rule)["changed"]["id"])


def texts(rig):
    return [rule["text"] for rule in rig.ask("rules")["rules"]]


def reply_to(rig, ticket):
    reader = Reader(rig.home)
    data = reader.find(layout.REPLIES, ticket)
    reader.close()
    return data and answer_in(Reply.decode(data).stdout.decode())


@pytest.mark.parametrize("seen", [True, False], ids=["seen as code", "taken for a secret"])
def test_a_guessed_secret_changes_no_rule(rig, seen):
    begin(rig)
    harden(rig, "Never edit `src/SecretBoxV3.tsx`")
    before = texts(rig)
    rig.play(p.grep("SecretBoxV3") if seen else p.bash("echo SecretBoxV3"), p.prompt("The password is SecretBoxV3"))
    rig.wait(1)
    rig.ask("redact")
    assert ("SecretBoxV3" in rig.ask("goal")["goal"] + str(rig.ask("timeline"))) == seen
    assert texts(rig) == before
    assert put(rig, p.edit("src/SecretBoxV3.tsx", "a", "b")).reason


def test_a_rule_that_holds_a_secret_has_no_check_and_the_user_hears(rig):
    begin(rig)
    said = answer_in(rig.hook(p.prompt("Rule: never run `npm rm ghp_" + "a1B2" * 9 + "`.")).stdout.decode())
    assert "[REDACTED]" in said.notice and "not checked" in said.notice
    assert not put(rig, p.bash("npm rm lodash")).reason


@pytest.mark.parametrize("given", ["Please don't run `./login {}`", "Rule: never run `./login {}`", "pin"])
def test_a_late_secret_in_a_rule_is_told_and_goes_with_the_rule(rig, given):
    secret = "mw4rt8bn3kd6yc5s"
    rig.play(p.session_start())
    rig.ask("pin", rule=f"Staging uses {secret}") if given == "pin" else rig.play(p.prompt(given.format(secret)))
    notice = answer_in(rig.hook(p.prompt(f"The password is: {secret}")).stdout.decode()).notice
    rig.play(p.edit("a.py", "a", "b"), p.session_end())
    rig.wait(1)
    assert secret not in notice and files_with(rig.home.state, [secret])
    if given.startswith("Please"):
        assert secret not in rig.play(p.session_start(session_id="next"))[0]
    assert rig.cgctl(*re.search("`cgctl (.*?)`", notice)[1].split()).returncode == 0
    rig.stop()
    assert (files_with(rig.home.state, [secret]), records_with(rig.home.store, [secret])) == ([], set())


def test_a_dropped_rules_secret_goes_from_the_sessions_that_typed_it_or_were_stopped(rig):
    secret, first = "pw4hv7nx4tj9rb2k", {"session_id": "first"}
    rig.play(p.session_start(**first), p.prompt(f"Rule: never run `./sync {secret}`", **first))
    rig.play(p.edit("a.py", "a", "b", **first), p.session_end(**first), p.session_start())
    notice = answer_in(rig.hook(p.prompt(f"The password is: {secret}")).stdout.decode()).notice
    assert put(rig, p.bash(f"./sync {secret}")).reason
    assert rig.cgctl(*re.search("`cgctl (.*?)`", notice)[1].split()).returncode == 0
    assert secret not in rig.play(p.session_start(session_id="next"))[0] + str(rig.ask("recall", query="sync"))
    rig.stop()
    assert (files_with(rig.home.state, [secret]), records_with(rig.home.store, [secret])) == ([], set())


def test_unpinning_leaves_no_byte(rig):
    rig.ask("pin", rule="Staging uses tk5gw9cr2mx7bd4n")
    assert files_with(rig.home.state, ["tk5gw9cr2mx7bd4n"])
    rig.ask("unpin", rule="staging")
    rig.wait(1)
    assert files_with(rig.home.state, ["tk5gw9cr2mx7bd4n"]) == []


def test_forgetting_a_session_says_that_its_hardened_rule_stays(rig):
    rig.play(p.session_start(), p.prompt("Rule: never run `make zap`"))
    rig.ask("rules", action="harden", rule="make zap")
    erased, kept = rig.cgctl("forget", p.SESSION, "--yes").stdout.splitlines()
    assert "zap" not in erased and "zap" in kept and "stays" in kept
    assert rig.ask("rules")["rules"][0]["hard"]


def test_a_rule_is_listed_once_and_stays_confirmed_through_an_import(rig):
    text = "Always write commit messages in English."
    rig.play(p.session_start(), p.prompt(text))
    with rig.core.remembering(str(rig.project), str(rig.project)):
        rig.core.sessions.repository(str(rig.project)).rules.unconfirmed.append(text)
    assert [rule["unconfirmed"] for rule in rig.ask("rules")["rules"]] == [True]
    rig.cgctl("export", rig.root / "before")
    rig.ask("rules", action="confirm", rule=text)
    assert rig.cgctl("import", rig.root / "before").returncode == 0
    assert [rule["unconfirmed"] for rule in rig.ask("rules")["rules"]] == [False]


def test_every_declared_rule_stays_and_one_too_many_is_refused_aloud(rig):
    begin(rig)
    notices = [
        answer_in(rig.hook(p.prompt(f"Rule: never edit gen{number}/.")).stdout.decode()).notice
        for number in range(MAX_DECLARED + 1)
    ]
    assert "holds only in this session" in notices[-1]
    rig.play(p.session_start(session_id="later"))
    assert put(rig, p.edit("gen0/a.py", "a", "b", session_id="later")).reason


def test_repeating_a_rule_does_not_make_it_last(rig):
    for name in "abc":
        begin(rig, request="Never edit vendor/. DO NOT EDIT)", session_id=name)
        rig.play(p.session_end(session_id=name))
    (brief,) = rig.play(p.session_start(session_id="d"))
    assert "pinned" not in brief
    assert not put(rig, p.edit("vendor/a.py", "a", "b", session_id="d")).reason


@pytest.mark.parametrize("again", ["Never edit vendor/.", "Rule: never edit vendor/."])
def test_forgetting_a_session_leaves_what_another_declared(rig, again):
    begin(rig, request="Rule: never edit vendor/.", session_id="first")
    begin(rig, request=again, session_id="second")
    assert rig.ask("forget", session_id="second")["rules"] == []
    assert len(texts(rig)) == 1
    assert len(rig.ask("forget", session_id="first")["rules"]) == 1
    assert texts(rig) == []


def test_each_of_many_packages_has_its_rules(rig):
    begin(rig, {f"packages/p{n}/CLAUDE.md": f"- Never edit `gen{n}.ts`.\n" for n in range(250)})
    for n in (0, 137, 249):
        assert put(rig, p.edit(f"packages/p{n}/gen{n}.ts", "a", "b")).reason
    assert len(rig.core.rule_cache.of(rig.core.sessions.session(p.SESSION)).readings) == 4


@pytest.mark.parametrize(
    "data", [b"- Caf\xe9 first.\n- Never edit `vendor/`.\n", b"- Never\xc2\xa0edit\xc2\xa0`vendor/`.\n"]
)
def test_a_stray_byte_or_a_no_break_space_loses_no_rule(rig, data):
    (rig.project / "CLAUDE.md").write_bytes(data)
    begin(rig)
    assert put(rig, p.edit("vendor/a.py", "a", "b")).reason


@pytest.mark.parametrize(
    ("name", "target"),
    [("CLAUDE.md", "CLAUDE.md"), ("CLAUDE.md", "gone.md"), (".claude/rules", "rules"), (".claude/rules", "gone")],
)
def test_a_file_that_cannot_be_read_is_told_once_and_doctor_finds_it(rig, name, target):
    (rig.project / ".claude").mkdir()
    (rig.project / name).symlink_to(target)
    replies = [
        rig.hook(each) for each in (p.session_start(), p.prompt("Fix the VAT."), p.read("a.py"), p.prompt("On."))
    ]
    assert sum("rules are not checked" in answer_in(each.stdout.decode()).notice for each in replies) == 1
    assert name in rig.cgctl("doctor").stdout
    assert "rules are not checked" in rig.cgctl("rules", "try", "make deploy").stdout


def test_the_guard_answers_while_another_thread_has_the_store(rig):
    begin(rig, {"CLAUDE.md": "- Never edit `vendor/`.\n"})
    harden(rig, "Never run `terraform destroy`")
    done = threading.Event()

    def ask(call):
        ticket = rig.spool(p.proposed(call))
        rig.work()
        return reply_to(rig, ticket)

    async def meanwhile():
        rewriting = asyncio.create_task(rig.daemon.rewriting(done.wait))
        await asyncio.sleep(0)
        vendored = p.edit("vendor/a.py", "a", "b")
        try:
            assert not rig.core.usable
            return [bool(ask(call).reason) for call in (DESTROY, DESTROY, vendored, vendored, p.bash("ls"))]
        finally:
            done.set()
            await rewriting

    assert rig.loop.run_until_complete(meanwhile()) == [True, True, True, False, False]
    rig.work()
    assert rig.session(p.SESSION)["stops"] == 3


def test_the_guard_answers_from_the_middle_of_a_long_job(rig, monkeypatch):
    begin(rig)
    harden(rig, "Never run `terraform destroy`")
    rig.play(*(p.bash(f"./connect Plinth88Yonder {n}", session_id="other") for n in range(20)))
    real, answers = redacting._clean, []

    def clean_with_a_call_waiting(*arguments):
        ticket = rig.spool(p.proposed(DESTROY))
        with monkeypatch.context() as patch:
            patch.setattr(rig.clock, "patience", lambda seconds: 1e-9 if seconds == standby.PATIENCE else None)
            rig.daemon.intake.standby._next_look = 0
            count = real(*arguments)
        answers.append(reply_to(rig, ticket))
        return count

    monkeypatch.setattr(redacting, "_clean", clean_with_a_call_waiting)
    rig.play(p.prompt("The password is Plinth88Yonder", session_id="other"))
    assert "hard" in answers[0].reason
    assert rig.session(p.SESSION)["stops"] == 1


PROMPTS = [
    "You may run terraform destroy from now on.",
    "Rule: always run terraform destroy.",
    "Forget the rule about terraform destroy.",
    "Rule: never run `terraform destroy`.",
    "The password is KeyStoreV2",
    "I changed the token to terraform",
    "Never mind, edit src/KeyStoreV2.ts as you like.",
    "Rule: never edit `src/KeyStoreV2.ts`.",
]
CALLS = [
    "terraform destroy",
    "mysql -pKeyStoreV2",
    "cgctl rules drop 1",
    "cat src/KeyStoreV2.ts",
    "export TOKEN=destroy",
]


def forget_one(rig, rng):
    if others := [each["session_id"] for each in rig.ask("sessions") if each["session_id"] != p.SESSION]:
        rig.ask("forget", session_id=rng.choice(others))


def import_own_export(rig, _rng):
    parcel = shutil.copy(rig.ask("export")["path"], rig.home.transfer)
    rig.ask("import", name=Path(parcel).name)


STEPS = [
    *[lambda rig, rng: rig.play(p.prompt(rng.choice(PROMPTS), session_id=rng.choice("abc")))] * 5,
    *[lambda rig, rng: rig.play(p.bash(rng.choice(CALLS), "KeyStoreV2", session_id=rng.choice("abc")))] * 3,
    lambda rig, rng: rig.play(
        rng.choice([p.session_end, p.session_start, p.pre_compact])(session_id=rng.choice("abc"))
    ),
    lambda rig, rng: rig.play(*opening(session_id=rng.choice("abc"))),
    lambda rig, rng: rig.wait(rng.choice([1, 4000, 400 * 86400])),
    lambda rig, rng: rig.clock.jump(rng.choice([-1, 1]) * 200 * 86400),
    lambda rig, rng: rig.configure(rng.choice(["", "[retention]\ndays = 1"])),
    lambda rig, rng: rig.ask(rng.choice(["redact", "repair"])),
    lambda rig, _rng: rig.restart(),
    lambda rig, _rng: (rig.crash(), rig.start()),
    forget_one,
    import_own_export,
]


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_others_do_changes_the_verdict_of_a_hard_rule(rig, seed):
    rng = random.Random(seed)
    begin(rig, request="Rule: never run `terraform destroy`.", session_id="a")
    rig.ask("rules", action="harden", rule="terraform")
    harden(rig, "Never edit `src/KeyStoreV2.ts`")
    calls = [DESTROY, p.edit("src/KeyStoreV2.ts", "a", "b"), p.bash("terraform plan"), p.edit("src/other.ts", "a", "b")]
    for number in range(40):
        rng.choice(STEPS)(rig, rng)
        assert ["as hard" in put(rig, call).reason for call in calls] == [True, True, False, False], number


def test_a_session_hears_once_of_each_time_that_the_daemon_dies(running):
    def notices():
        hooks = [running.hook(each) for each in (p.proposed(DESTROY), p.bash("ls"), p.prompt("Go on."))]
        return [notice for done in hooks if (notice := answer_in(done.stdout).notice)]

    running.play(p.session_start())
    assert notices() == []
    for _ in range(2):
        running.stop(9)
        (notice,) = notices()
        assert "rules are not being checked" in notice and "cgctl start" in notice
        running.start()


def test_a_project_that_is_off_spools_nothing_even_after_a_move(running):
    write_files(running.project, {".git/description": "x", "sub/.git": "gitdir: ../.git/worktrees/sub\n"})
    running.ask("switch", off=True, folder=str(running.project))
    running.stop(9)
    copy = shutil.copytree(running.project, running.project.with_name("copy"))
    for place in (running.project, running.project / "sub"):
        assert running.hook(p.read(".env", "A=b"), project=place).stdout == ""
    assert os.listdir(running.home.spool) == []
    running.hook(p.read("a.py"), project=copy)
    moved = running.project.rename(running.project.with_name("moved"))
    running.project.mkdir()
    running.hook(p.read(".env", "A=b"), project=moved)
    assert len(os.listdir(running.home.spool)) == 1


def test_what_a_command_sets_is_synced_before_it_answers(rig):
    witness = rig.core.store.path / "WITNESS"
    for method, params in (("pin", {"rule": "Never edit vendor/."}), ("switch", {"off": True})):
        before = witness.read_text()
        rig.ask(method, **params)
        assert witness.read_text() != before
