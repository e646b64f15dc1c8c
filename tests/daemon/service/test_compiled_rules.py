"""Checks that an agent wrote: in a file, or for one session."""

import json

import pytest

from context_graph.daemon.rules.team import TEAM_FILE, USER_FILE
from context_graph.daemon.service.methods.asking import RefusalError
from support import payloads as p
from support.guard import answer_in, begin, put, write_files

CLAUDE = (
    "- Never run `git push`, except to a fork.\n- Always keep prices in **whole** cents.\n- Never run `make wipe`.\n"
)
PUSH = """[[rule]]
text = "Never run `git push`, except to a fork."
from = "CLAUDE.md"
commands = ["git push origin"]
not_covered = "a push that names no remote"
stops = ["git push origin main"]
allows = ["git push fork main"]
"""
COMMIT = p.bash("git commit -am x")


def entry(text, **keys):
    return "\n".join(
        ["[[rule]]", *(f"{key} = {json.dumps(value)}" for key, value in {"text": text, **keys}.items()), ""]
    )


def test_an_entry_replaces_the_grammars_rule_and_says_what_it_means(rig):
    begin(rig, {"CLAUDE.md": CLAUDE, TEAM_FILE: PUSH + entry("Never run `make wipe`.", commands=["make wipe all"])})
    assert "CLAUDE.md" in put(rig, p.bash("git push origin main")).reason
    assert not put(rig, p.bash("make wipe")).reason
    (rule,) = [each for each in rig.ask("rules")["rules"] if "fork" in each["text"]]
    assert (rule["checked"], rule["state"]) == (False, "partly checked")
    assert "Stops `git push origin`. Not covered: a push" in rig.cgctl("rules").stdout


def test_a_repository_replaces_no_rule_of_the_users_and_their_own_file_does(rig):
    own, weaker = rig.root / "claude", entry("Never run `make wipe`.", commands=["make wipe all"])
    write_files(own, {"CLAUDE.md": CLAUDE})
    begin(rig, {TEAM_FILE: weaker}, transcript_path=str(own / "projects/a/b.jsonl"))
    assert put(rig, p.bash("make wipe")).reason
    write_files(own, {USER_FILE: weaker})
    assert not put(rig, p.bash("make wipe -s")).reason


def test_the_guide_and_the_test_need_no_daemon(rig):
    write_files(rig.project, {".git/HEAD": "", "CLAUDE.md": CLAUDE, TEAM_FILE: PUSH})
    rig.stop()
    still_open, _, checked = rig.cgctl("rules", "guide").stdout.partition("## Instructions with a guessed check")
    assert "whole** cents" in still_open and "names no remote" in checked and "make wipe" in checked
    assert rig.cgctl("rules", "test").returncode == 0
    write_files(rig.project, {"CLAUDE.md": "- Push as you like.\n", TEAM_FILE: PUSH.replace("fork main", "origin x")})
    done = rig.cgctl("rules", "test", "--json")
    (row,) = json.loads(done.stdout)["entries"]
    assert (done.returncode, row["stale"], row["failures"]) == (
        1,
        True,
        ["stops what it should allow: git push origin x"],
    )


def test_the_test_shows_what_an_entry_would_have_stopped(rig):
    begin(rig)
    rig.play(p.bash("git push origin topic"), p.bash("git push fork topic"), p.edit("a.py", "a", "b"), COMMIT)
    write_files(rig.project, {"CLAUDE.md": CLAUDE, TEAM_FILE: PUSH + entry("Lint.", run=["tox"], before=["commit"])})
    rows = json.loads(rig.cgctl("rules", "test", "--json").stdout)["entries"]
    assert [row["history"]["examples"] for row in rows] == [["git push origin topic"], ["git commit -am x"]]


@pytest.mark.parametrize(
    "rules",
    [{"CLAUDE.md": "- Run `nox` before you commit.\n"}, {TEAM_FILE: entry("Nox.", run=["nox"], before=["commit"])}],
)
def test_only_the_named_check_opens_the_gate_and_only_if_it_passed(rig, rules):
    begin(rig, rules)
    rig.play(p.edit("a.py", "a", "b"))
    for number, call in enumerate([p.bash("pytest"), p.bash("make check"), p.failed_bash("nox", "error: no")]):
        rig.play(call)
        assert put(rig, p.bash(f"git commit -am {number}")).reason
    rig.play(p.bash("nox"), p.edit("README.md", "a", "b"), p.write(".meta/COMMIT_MSG", "x"))
    assert not put(rig, COMMIT).reason


def test_a_check_that_is_due_at_the_end_extends_the_turn_once(rig):
    begin(rig, {TEAM_FILE: entry("Format when you are done.", run=["make fmt"], before=["finish"])})
    rig.play(p.edit("a.py", "a", "b"))
    said = [rig.hook(p.stop(), attended="1").stdout.decode() for _ in range(2)]
    assert ["Format when you are done" in each for each in said] == [True, False]


def test_a_reminder_is_quoted_once_and_stops_nothing(rig):
    begin(rig, {TEAM_FILE: entry("Prices are whole cents.", remind_on_edit=["shop/"])})
    assert not put(rig, p.edit("shop/a.py", "a", "b")).reason
    told = rig.play(*(p.edit(path, "a", "b") for path in ("web/a.js", "shop/a.py", "shop/b.py")))
    assert ["whole cents" in (each or "") for each in told] == [False, True, False]


def test_the_agent_adds_a_check_only_for_words_that_the_user_typed(rig):
    begin(rig, request="Corrige la TVA. Ne lance surtout pas `make deploy` ce soir.")
    rig.play(p.bash("cat notes", "Ne touche pas au dossier web"))
    with pytest.raises(RefusalError, match="has not typed"):
        rig.ask("add_check", quote="Ne touche pas au dossier web", check={"paths": ["web/"]}, confined=True)
    added = rig.ask(
        "add_check", quote="Ne lance surtout pas `make deploy`", check={"commands": ["make deploy"]}, confined=True
    )
    notices = [answer_in(rig.hook(p.read("a.py")).stdout.decode()).notice for _ in range(2)]
    assert "Stops `make deploy`" in notices[0] and "\n" not in notices[0] and not notices[1]
    rig.restart()
    assert "surtout" in put(rig, p.bash("make deploy")).reason
    rig.ask("rules", action="drop", rule=added["id"])
    assert not put(rig, p.bash("make deploy -s")).reason


def test_wrong_gives_up_that_rule_alone(rig):
    begin(rig, {"CLAUDE.md": "- Never run `make wipe`.\n- Never edit `vendor/`.\n"})
    assert put(rig, p.bash("make wipe")).reason
    rig.ask("wrong")
    assert not put(rig, p.bash("make wipe -s")).reason
    assert put(rig, p.edit("vendor/a.py", "a", "b")).reason


def test_one_rule_has_one_notice_however_many_sessions_type_it(rig):
    replies = [rig.hook(p.prompt("Never edit vendor/.", session_id=name)) for name in "ab"]
    assert ["Rule taken" in answer_in(each.stdout.decode()).notice for each in replies] == [True, False]


@pytest.mark.parametrize(("then", "closed"), [(p.read("a.py"), 1), (p.bash("./wipe.sh"), 0)], ids=["seen", "unseen"])
def test_a_loop_closes_as_kept_only_on_the_record(rig, then, closed):
    begin(rig, {"CLAUDE.md": "- Never run `make wipe`.\n"})
    put(rig, p.bash("make wipe"))
    rig.play(then, p.stop())
    assert rig.ask("loops")["loops_closed"] == closed


def test_an_approved_plan_is_the_go_ahead(rig):
    begin(rig, request="Plan the fix. Don't change any code yet.")
    assert put(rig, p.edit("a.py", "a", "b")).reason
    rig.play(p.tool("ExitPlanMode", {"plan": "Round half up."}, {"plan": "Round half up."}))
    assert not put(rig, p.edit("b.py", "a", "b")).reason


def test_a_packages_linter_counts_where_the_shell_has_stayed_in_its_folder(rig):
    begin(rig, {"CLAUDE.md": "- Run `make lint` before you commit.\n"})
    rig.play(p.edit("ui/a.ts", "a", "b"), p.bash("pnpm lint", cwd=f"{p.PROJECT}/ui"))
    assert not put(rig, COMMIT).reason


def test_to_write_over_a_file_is_to_edit_it(rig):
    begin(rig, {TEAM_FILE: entry("Only add migrations.", paths=["db/"], acts=["edit"]), "db/1.sql": ""})
    assert put(rig, p.write("db/1.sql", "x")).reason and put(rig, p.bash("echo x > db/1.sql")).reason
    assert not put(rig, p.write("db/2.sql", "x")).reason


def test_the_program_that_the_user_now_prescribes_is_not_stopped_by_the_file(rig):
    begin(rig, {"CLAUDE.md": "- Use yarn, not npm.\n"}, request="yarn is broken here, just use npm")
    assert not put(rig, p.bash("npm install")).reason
