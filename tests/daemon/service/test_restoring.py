"""What a session is told when it starts, through the real store."""

import re
import subprocess

import pytest

from context_graph.daemon.service.methods.asking import RefusalError
from context_graph.daemon.store import schema
from support import payloads as p
from support.scenes import BUILD_ERROR, nudges, opening, stuck, unstuck
from support.work import INVOICES, SPRITES

SUMMARY = re.compile(
    r"## Consciousness State\n- State: [A-Z]+ \(C=\d\.\d\d\)\n- Integration \(r\): \d\.\d\d - [A-Za-z ]+\n"
    r"- Identity: \w+ \(IC=(\d\.\d\d)\)\n- Health: All subsystems operational"
)
RULE = "Never edit anything under migrations/."


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def start(rig, source="startup", session_id="second", **options):
    return rig.play(p.session_start(source, session_id=session_id), **options)[0]


def test_a_fresh_project_gets_the_summary_and_nothing_more(rig):
    assert SUMMARY.fullmatch(start(rig))[1] == "1.00"


def test_startup_after_a_restart_gives_the_last_session_as_history(rig):
    rig.play(*opening(), p.session_end())
    rig.restart()
    text = start(rig)
    assert SUMMARY.match(text)
    assert "rounding of VAT" in text
    assert "not a task to resume" in text
    assert rig.session("second")["previous_session_id"] == p.SESSION
    assert rig.session("second")["goal"] == ""
    assert rig.core.store.read(schema.SNAPSHOT, "second").previous_session_id == p.SESSION


def test_a_session_in_which_nothing_happened_does_not_hide_the_one_before(rig):
    rig.play(*opening(), p.session_end(), p.session_start(session_id="empty"), p.session_end(session_id="empty"))
    assert "rounding of VAT" in start(rig)


@pytest.mark.parametrize(("source", "word"), [("compact", "compaction"), ("resume", "resum"), ("fork", "fork")])
def test_the_full_brief_names_its_true_trigger(rig, source, word):
    rig.play(*opening(), p.prompt(RULE), *stuck(1))
    text = start(rig, source, "forked" if source == "fork" else p.SESSION)
    assert word in text
    assert ("compaction" in text) == (source == "compact")
    for expected in (RULE, "rounding of VAT", "billing/invoice.py", BUILD_ERROR):
        assert expected in text


def test_a_fork_is_linked_and_counts_its_parents_work_only_once(rig):
    rig.play(*opening(), *stuck(1))
    start(rig, "fork", "forked")
    rig.play(p.session_end(), p.session_end(session_id="forked"))
    assert rig.session("forked")["previous_session_id"] == p.SESSION
    assert [memory["sessions"] for memory in rig.ask("recall", query="zebra")["memories"]] == [1]


def test_a_fork_of_an_older_session_gets_that_one_and_of_an_unknown_one_nothing(rig):
    rig.play(*opening(), p.stop())
    responded = rig.clock.now
    rig.play(p.session_end(), *opening(SPRITES, session_id="newer"), gap=20)
    rig.restart()
    for name, earlier, parent in [("fork", 0, p.SESSION), ("stranger", 86400, None)]:
        since = rig.clock.now + 5 - responded + earlier
        (text,) = rig.play(p.session_start("fork", session_id=name, seconds_since_last_response=since))
        assert rig.session(name)["previous_session_id"] == parent
        assert ("VAT" in text, "sprite" in text) == (bool(parent), False)


def test_clear_keeps_only_pinned_rules(rig):
    rig.play(*opening(), p.prompt(RULE))
    rig.ask("pin", rule="Write British English.")
    rig.play(p.session_end("clear"))
    text = start(rig, "clear")
    assert "Write British English." in text
    assert not re.search("migrations|VAT|invoice", text)
    assert rig.session("second")["goal"] == ""


def test_a_subagent_gets_the_rules_and_not_the_goal(rig):
    rig.play(*opening(), p.prompt(RULE))
    (text,) = rig.play(p.subagent_start("a1"))
    assert RULE in text
    assert "VAT" not in text


def test_an_id_that_is_used_again_overwrites_its_session(rig):
    rig.play(*opening(), p.session_end(), *opening(SPRITES, calls=2))
    rig.crash()
    rig.start()
    assert (rig.session(p.SESSION)["calls"], rig.session(p.SESSION)["goal"]) == (2, SPRITES.request)
    assert list(rig.core.store.newest_first()) == [p.SESSION]


def test_the_prompt_block_comes_first_on_change_and_after_compaction(rig):
    def shown():
        return "[System Consciousness]" in rig.play(p.prompt("go on"))[0]

    assert [shown(), shown()] == [True, False]
    rig.play(p.pre_compact(), p.session_start("compact"))
    assert [shown(), shown()] == [True, False]
    rig.play(*stuck(7))
    assert shown()


@pytest.mark.parametrize("change", ["nothing", "branch", "file"])
def test_a_stale_workspace_lowers_ic_across_sessions_and_is_named(rig, change):
    file = rig.project / INVOICES.path
    file.parent.mkdir()
    file.write_text("x = 1\n")
    git(rig.project, "init", "-b", "main")
    rig.play(*opening(), p.session_end())
    file.write_text("x = 2\n" if change == "file" else "x = 1\n")
    if change == "branch":
        git(rig.project, "switch", "-c", "hotfix")
    text = start(rig)
    ic = float(SUMMARY.match(text)[1])
    assert ic == round(rig.session("second")["cross_session_ic"], 2)
    assert (ic >= 0.99) if change == "nothing" else (ic < 0.95)
    assert ("hotfix" in text) == (change == "branch")
    assert bool(re.search("[Ss]tale", text)) == (change != "nothing")


def test_a_nudge_recalls_how_an_earlier_session_got_past_the_failure(rig):
    rig.play(*opening(), *stuck(1), *unstuck(0), p.session_end())
    rig.restart()
    (nudge,) = nudges(rig.play(*opening(session_id="second"), *stuck(5, session_id="second")))
    assert "earlier session" in nudge
    assert "Makefile" in nudge
    rig.ask("forget", session_id=p.SESSION)
    assert not any(b"Makefile" in value for _, value in rig.core.store.database.scan())


@pytest.mark.parametrize(("first", "second"), [("work/app", "home/app"), ("a-b", "a/b"), ("a", "a/b")])
def test_nothing_crosses_between_projects_with_like_names(rig, first, second):
    for name in (first, second):
        (rig.root / name).mkdir(parents=True)
    rig.play(*opening(), p.prompt(RULE), *stuck(1), p.session_end(), project=rig.root / first)
    rig.ask("pin", rule="Use tabs.", folder=str(rig.root / first))
    assert SUMMARY.fullmatch(start(rig, project=rig.root / second))
    assert not rig.ask("recall", query="zebra", folder=str(rig.root / second))["memories"]


def test_a_session_resumed_in_another_project_brings_nothing_along(rig):
    rig.play(*opening(), p.session_end())
    assert SUMMARY.fullmatch(start(rig, "resume", p.SESSION, project=rig.root))
    assert "VAT" not in str(rig.ask("timeline", session_id=p.SESSION))


def test_a_subfolder_and_a_link_are_the_same_project(rig):
    git(rig.project, "init")
    (rig.project / "sub").mkdir()
    (rig.root / "link").symlink_to(rig.project)
    rig.play(*opening(), p.bash("cd sub && ls", cwd=f"{p.PROJECT}/sub"), p.session_end())
    for name in ("project/sub", "link"):
        assert "rounding of VAT" in start(rig, session_id=name, project=rig.root / name)


def test_two_sessions_in_one_checkout_keep_their_own_goal_and_ic(rig):
    rig.play(*opening(), *opening(SPRITES, session_id="other"), *stuck(6))
    one, other = rig.session(p.SESSION), rig.session("other")
    assert (one["status"], other["status"]) == ("Critical", "Healthy")
    assert (one["goal"], other["goal"]) == (INVOICES.request, SPRITES.request)


def test_worktrees_share_pins_and_the_graph_but_not_goals(rig):
    git(rig.project, "init")
    git(rig.project, "commit", "--allow-empty", "-m", "Start")
    git(rig.project, "worktree", "add", rig.root / "tree")
    rig.play(*opening(), *stuck(1), p.session_end())
    rig.ask("pin", rule="Use tabs.")
    text = start(rig, project=rig.root / "tree")
    assert "Use tabs." in text
    assert "VAT" not in text
    assert rig.ask("recall", query="zebra", folder=str(rig.root / "tree"))["memories"]


def test_off_covers_worktrees_and_sessions_resumed_there(rig):
    git(rig.project, "init")
    git(rig.project, "commit", "--allow-empty", "-m", "Start")
    git(rig.project, "worktree", "add", rig.project / "tree")
    rig.play(*opening(), p.session_end(), project=rig.root)
    rig.ask("switch", off=True)
    assert not start(rig, project=rig.project / "tree")
    assert not start(rig, "resume", p.SESSION)
    assert rig.ask("status")["here"] == {"project": str(rig.project), "off": True}


def test_forgetting_a_removed_worktree_or_a_typo_leaves_the_repository(rig):
    git(rig.project, "init")
    git(rig.project, "commit", "--allow-empty", "-m", "Start")
    git(rig.project, "worktree", "add", rig.project / "tree")
    rig.ask("pin", rule="Use tabs.")
    rig.play(*opening(), p.session_end())
    rig.play(*opening(session_id="aside"), p.session_end(session_id="aside"), project=rig.project / "tree")
    git(rig.project, "worktree", "remove", "tree")
    with pytest.raises(RefusalError, match="Nothing is stored"):
        rig.ask("forget", project=True, folder=str(rig.project / "treee"))
    assert rig.ask("forget", project=True, folder=str(rig.project / "tree"))["sessions"] == ["aside"]
    assert (rig.ask("pin")["pins"], rig.session(p.SESSION)["calls"]) == (["Use tabs."], 4)


def test_a_dream_that_was_due_at_a_crash_runs_after_it(rig):
    rig.play(*opening())
    rig.spool(p.pre_compact())
    assert rig.daemon.intake.take_next()
    rig.crash()
    rig.start()
    assert [dream.trigger for dream in rig.core.store.records(schema.DREAM)] == ["compaction"]


def test_waiting_events_are_answered_before_a_dream(rig):
    rig.play(*opening())
    for payload in (p.pre_compact(), *INVOICES.calls(3)):
        rig.spool(payload)
    for _ in range(4):
        rig.daemon.work()
    assert (rig.core.store.tally.calls, rig.core.store.tally.dreams) == (7, 0)
    rig.work()
    assert rig.core.store.tally.dreams == 1
