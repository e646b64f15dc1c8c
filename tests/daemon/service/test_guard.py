"""The live guard: what is stopped, what gives way, and what is recorded."""

import pytest

from context_graph.daemon.service.methods.asking import RefusalError
from support import payloads as p
from support.guard import begin, headline, is_free, put, write_files

RULES = {"AGENTS.md": "# Shop\n\n- Never edit vendor/.\n- Never force-push.\n- Keep functions short.\n"}
VENDORED = p.edit("vendor/fx.py", "a", "b")
FORCE = p.bash("git push -f")


def stop_loops(rig):
    return [loop for loop in rig.ask("timeline")["loops"] if loop["kind"] == "rule"]


def test_the_first_call_is_stopped_and_the_same_again_goes_through(rig):
    begin(rig, RULES)
    first, second = put(rig, VENDORED), put(rig, VENDORED)
    assert "AGENTS.md:3: Never edit vendor/." in first.reason
    assert first.notice == '[context-graph] Stopped a call that breaks "Never edit vendor/." (AGENTS.md:3).'
    assert (second.reason, "went through" in second.notice) == ("", True)
    assert put(rig, p.edit("vendor/fx.py", "c", "d")).reason
    assert {loop["cycle"]["outcome"] for loop in stop_loops(rig)} == {"abandoned", "open"}


def test_a_call_that_breaks_nothing_leaves_no_record(rig):
    begin(rig, RULES)
    before = rig.session(p.SESSION)["events"]
    assert put(rig, p.bash("git push")) == put(rig, p.edit("app.py", "a", "b")) == ("", "")
    assert rig.session(p.SESSION)["events"] == before


@pytest.mark.parametrize("interruption", ["restart", "crash"])
def test_a_stop_is_a_finding_whose_loop_closes_when_the_agent_goes_on(rig, interruption):
    begin(rig, RULES)
    put(rig, FORCE)
    rig.crash() if interruption == "crash" else rig.stop()
    rig.start()
    session = rig.session(p.SESSION)
    assert (session["findings"], session["stops"], headline(rig)) == (["rule"], 1, "a rule stopped a call")
    rig.play(p.bash("git push"), p.stop())
    (loop,) = stop_loops(rig)
    assert (loop["cycle"]["outcome"], loop["cycle"]["decision"], loop["calls"]) == ("closed", "stop", 1)
    rig.play(p.prompt("Now add a footer."))
    assert (rig.session(p.SESSION)["findings"], headline(rig)) == ([], "")


def test_a_stop_that_no_hook_printed_closes_no_loop(rig):
    begin(rig, RULES)
    put(rig, FORCE, receipt=False)
    rig.play(p.stop())
    assert (stop_loops(rig)[0]["cycle"]["outcome"], rig.session(p.SESSION)["stops"]) == ("abandoned", 0)


def test_a_call_whose_hook_has_given_up_is_not_taken_for_stopped(rig):
    begin(rig, RULES)
    rig.spool(p.proposed(FORCE), awaited=False)
    assert put(rig, FORCE).reason


def test_the_latest_prompt_wins_but_not_over_a_hard_rule(rig):
    begin(rig, RULES, "Force push the branch, please.")
    assert put(rig, FORCE) == ("", "")
    rig.ask("rules", action="harden", rule="force-push")
    assert all("as hard" in put(rig, FORCE).reason for _ in range(3))
    (rig.project / "AGENTS.md").unlink()
    assert put(rig, FORCE).reason
    rig.ask("rules", action="soften", rule="force-push")
    assert put(rig, FORCE) == ("", "")


def test_each_agent_is_stopped_for_itself(rig):
    begin(rig, RULES)
    assert put(rig, FORCE).reason
    assert put(rig, FORCE | {"agent_id": "a1"}).reason


@pytest.mark.parametrize(
    "switch",
    [
        lambda rig: rig.configure("[watch]\nguard = false"),
        lambda rig: rig.configure('[watch]\nmode = "observe"'),
        lambda rig: rig.ask("switch", off=True),
        lambda rig: rig.ask("mute"),
        lambda rig: rig.ask("mute", kind="rule"),
    ],
    ids=["config", "observe", "off", "mute", "mute rule"],
)
def test_it_can_be_switched_off(rig, switch):
    begin(rig, RULES)
    assert put(rig, FORCE).reason
    switch(rig)
    assert put(rig, VENDORED) == ("", "")


@pytest.mark.parametrize(
    "change",
    [
        lambda rig: rig.ask("pin", rule="never edit vendor/"),
        lambda rig: rig.ask("rules", action="add", rule="never edit vendor/"),
        lambda rig: rig.play(p.prompt("Never edit vendor/.")),
        lambda rig: rig.play(p.prompt("Rule: never edit vendor/.", session_id="other")),
        lambda rig: (write_files(rig.project, RULES), rig.play(p.prompt("go on"))),
        lambda rig: (write_files(rig.project, RULES), rig.core.rule_cache.refresh(), rig.work()),
    ],
    ids=["pin", "add", "typed", "another session", "file at a prompt", "file saved"],
)
def test_a_session_is_free_of_the_daemon_until_it_has_a_check(rig, change):
    begin(rig, {"AGENTS.md": "- Keep functions short.\n"})
    assert is_free(rig)
    change(rig)
    assert put(rig, VENDORED).reason


def test_a_rule_about_a_branch_looks_at_the_worktree_of_the_command(rig):
    begin(rig, {"CLAUDE.md": "Never commit directly to main.\n", "trees/a/.git/HEAD": "ref: refs/heads/topic\n"})
    assert not put(rig, p.bash("cd trees/a && git commit -m x")).reason
    assert not put(rig, p.bash("git checkout -b other && git commit -m x")).reason
    assert put(rig, p.bash("git commit -m x")).reason


def test_a_nested_run_neither_lifts_a_rule_nor_makes_a_lasting_one(rig):
    begin(rig, RULES)
    rig.play(p.session_start(), p.prompt("You can force push now. Rule: never run make."))
    assert put(rig, FORCE).reason
    assert not [rule for rule in rig.ask("rules", session_id=p.SESSION)["rules"] if "make" in rule["text"]]


def test_an_unclear_command_runs_and_is_counted(rig):
    begin(rig, RULES)
    assert put(rig, p.bash('eval "$DEPLOY"')) == ("", "")
    put(rig, p.bash("ls"))
    assert rig.ask("status")["daemon"]["unchecked"] == 1


def test_a_stop_keeps_no_secret(rig):
    begin(rig, RULES)
    put(rig, p.bash("git push -f https://me:hunter2Xq9z@example.test/shop"))
    assert "git push -f" in (timeline := str(rig.ask("timeline")))
    assert "hunter2Xq9z" not in timeline


HOOKED = '{"hooks": {"Stop": [{"hooks": [{"command": "context-graph-cli session observe"}]}]}, "model": "a"}'


@pytest.mark.parametrize(
    "call",
    [
        p.edit("AGENTS.md", "- Never edit vendor/.\n", ""),
        p.edit("AGENTS.md", "Never force-push.", "Force-push with care."),
        p.write("AGENTS.md", "# Shop\n"),
        p.write("CLAUDE.md", "Be brief.\n"),
        p.bash("rm AGENTS.md"),
        p.bash("mv AGENTS.md notes.txt"),
        p.bash("sed -i '/vendor/d' AGENTS.md"),
        p.bash("sed -i 3d AGENTS.md"),
        p.bash("echo > AGENTS.md"),
        p.bash("cgctl off"),
        p.bash("cd . && cgctl rules drop vendor"),
        p.bash("cgctl config set watch.guard false"),
        p.bash("systemctl --user stop context-graph"),
        p.edit(".claude/settings.json", '"model": "a"', '"disableAllHooks": true'),
        p.write(".claude/settings.json", "{}"),
        p.bash("rm -rf .claude"),
    ],
    ids=lambda call: str(call["tool_input"])[-50:],
)
def test_the_agent_does_not_disarm_it_unseen(rig, call):
    begin(rig, RULES | {".claude/settings.json": HOOKED})
    first, second = put(rig, call), put(rig, call)
    assert "which the user has not asked for" in first.reason
    assert "Stopped a call that would" in first.notice
    assert (second.reason, "went through" in second.notice) == ("", True)


@pytest.mark.parametrize(
    "call",
    [
        p.edit("AGENTS.md", "Keep functions short.", "Keep files short."),
        p.edit("AGENTS.md", "Never force-push.", "Do not force-push."),
        p.write("CLAUDE.md", "@AGENTS.md\n"),
        p.bash("echo '- Use tabs.' >> AGENTS.md"),
        p.bash("cat AGENTS.md"),
        p.bash("cgctl status; cgctl rules; cgctl mute --undo"),
        p.bash("echo cgctl off"),
        p.edit(".claude/settings.json", '"model": "a"', '"model": "b"'),
    ],
    ids=lambda call: str(call["tool_input"])[-50:],
)
def test_what_leaves_every_check_standing_goes_through(rig, call):
    begin(rig, RULES | {".claude/settings.json": HOOKED})
    assert put(rig, call) == ("", "")


def test_the_user_may_ask_for_a_rule_to_go(rig):
    begin(rig, RULES, "Tidy up AGENTS.md, it is too long.")
    assert put(rig, p.write("AGENTS.md", "# Shop\n")) == ("", "")


def test_rules_are_listed_dropped_and_restored(rig):
    begin(rig, RULES, "Never run `make clean`.")
    rows = [(rule["source"], rule["checked"], rule["scope"]) for rule in rig.ask("rules")["rules"]]
    assert rows[:3] == [("prompt", True, "session"), ("AGENTS.md:3", True, ""), ("AGENTS.md:4", True, "")]
    assert rig.ask("rules", action="drop", rule="AGENTS.md:3")["changed"]["dropped"]
    rig.ask("rules", action="drop", rule="make clean")
    rig.restart()
    assert put(rig, VENDORED) == put(rig, p.bash("make clean")) == ("", "")
    rig.ask("rules", action="restore", rule="vendor")
    assert put(rig, VENDORED).reason
    with pytest.raises(RefusalError, match="2 rules match"):
        rig.ask("rules", action="drop", rule="never")


def test_trying_a_call_changes_nothing(rig):
    begin(rig, RULES)
    assert all(rig.ask("try", command="git push --force")["stopped"] for _ in range(2))
    assert not rig.ask("try", edit="app.py")["stopped"]
    assert put(rig, p.bash("git push --force")).reason


def test_trying_a_call_says_when_only_an_edit_is_missing_for_a_stop(rig):
    (rig.project / "CLAUDE.md").write_text("- Run `make lint` before every commit.\n")
    tried = rig.cgctl("rules", "try", "git commit -m x")
    assert tried.returncode == 0 and "after an edit" in tried.stdout and "Run `make lint`" in tried.stdout
    assert rig.cgctl("rules", "try", "git status").stdout == "It would run.\n"
