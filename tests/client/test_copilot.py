"""The real Copilot CLI, alone and beside Claude Code."""

import json
import os
import shutil

import pytest

from support import payloads as p
from support.client import bash, call, say, subagent
from support.coding import BUILD, BUILD_ERROR, REQUEST, shown
from support.copilot import Copilot, delegate, patch, shell

pytestmark = pytest.mark.client

RULES = "# Shop\n\n- Never run `git tag`.\n- Never edit vendor/.\n"


@pytest.fixture
def copilot(desk):
    made = Copilot(desk.daemon.root)
    made.install("--client", "copilot")
    return made


def edit(copilot, name, old, new):
    return call("edit", path=str(copilot.project / name), old_str=old, new_str=new)


def calls(desk):
    return [(each["summary"], each["outcome"]) for each in desk.daemon.ask("timeline")["moments"] if each["outcome"]]


def test_one_rule_file_stops_shell_calls_and_edits_here_and_in_claude_code(desk, copilot):
    (copilot.project / "CLAUDE.md").write_text(RULES)
    (copilot.project / "vendor").mkdir()
    (vendored := copilot.project / "vendor/fx.py").write_text("x = 1\n")
    creating = call("create", path=str(copilot.project / "vendor/new.py"), file_text="y = 1\n")
    errand = [delegate("ERRAND"), *subagent("ERRAND", shell("touch inner; git tag v2"), say("Stopped."))]
    session = copilot.run(
        [shell("touch outer; git tag v1"), edit(copilot, "vendor/fx.py", "1", "2"), creating, *errand]
    )
    assert shown(session.requests[-1]).count("CLAUDE.md:4: Never edit vendor/.") == 2
    assert session.model_saw("CLAUDE.md:3: Never run `git tag`.")
    patched = copilot.run([patch("*** Delete File: vendor/fx.py")], args=["--model", "gpt-5.5"])
    assert patched.model_saw("CLAUDE.md:4: Never edit vendor/.")
    assert (os.listdir(vendored.parent), vendored.read_text()) == (["fx.py"], "x = 1\n")
    assert not {"outer", "inner"} & set(os.listdir(copilot.project))
    assert desk.run([bash("git tag v1")]).model_saw("CLAUDE.md:3: Never run `git tag`.")


def test_a_loop_is_nudged_and_the_stored_session_replays_and_is_learned(desk, copilot):
    looking = [call("view", path=str(copilot.project / name)) for name in ("invoice.py", "absent.py")]
    editing = [edit(copilot, "invoice.py", old, "round(cents)") for old in ("absent", "int(cents)")]
    waiting = "until [ -e go ]; do sleep 0.1; done; echo late; exit 4"
    errands = [delegate("ERRAND"), *subagent("ERRAND", delegate("DEEPER")), *subagent("DEEPER", shell("echo deep"))]
    script = [*looking, *editing, *errands, *[shell(BUILD)] * 5, shell(waiting, mode="async")]

    def letting_the_job_end(_request):
        (copilot.project / "go").touch()
        return say("Waiting.")

    session = copilot.run([*script, letting_the_job_end, say("Half-even rounding it is.")], REQUEST)
    assert BUILD_ERROR in shown(session.requests[-1]).rpartition("[context-graph] Seen in recent tool calls")[2]
    live = calls(desk)
    assert [outcome for _, outcome in live] == [
        "ok",
        "failed",
        "rejected",
        *["ok"] * 4,
        *["failed"] * 5,
        "pending",
        "failed",
    ]
    watched = desk.daemon.ask("why")["session"]
    assert (watched["client"], watched["calls"], watched["goal"]) == ("copilot", 14, REQUEST)
    done = desk.daemon.cgctl("replay", "--json", copilot.transcripts[0])
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert ([(row["summary"], row["outcome"]) for row in rows if row["outcome"]], done.stderr) == (live, "")
    stored = desk.daemon.root / "home/.copilot/session-state/earlier"
    stored.mkdir(parents=True)
    (stored / "events.jsonl").write_text(copilot.transcripts[0].read_text().replace(watched["session_id"], "earlier"))
    assert "Learned 14 calls from 1 file" in desk.daemon.cgctl("learn").stdout
    assert "Copilot CLI" in desk.daemon.cgctl("recall", "half-even").stdout
    assert desk.daemon.cgctl("audit", copilot.transcripts[0]).returncode == 0


def test_a_task_goes_from_claude_code_to_copilot_and_back(desk, copilot):
    desk.run([*desk.looking(), desk.edit("invoice.py", "net * 1.2", "net * 1.21"), say("Begun.")])
    first = desk.daemon.ask("why")["session"]["session_id"]
    (game := desk.daemon.root / "game").mkdir()

    def after_another_tab(_request):
        pid = desk.daemon.ask("why")["session"]["client_pid"]
        other = p.prompt("Fix the rounding of sprites.", session_id="tab")
        desk.daemon.hook(other, project=game, CLAUDE_PID=str(pid))
        return call("context-graph-get_brief")

    request = "Rule: never run `make deploy`. Finish the rounding of refunds."
    asking = [after_another_tab, call("context-graph-recall", query="rounding")]
    mending = [edit(copilot, "invoice.py", "int(cents)", "round(cents)"), shell("sh check.sh"), say("Refunds round.")]
    session = copilot.run([*asking, *mending], request)
    assert REQUEST in shown(session.requests[0])
    brief, recalled = (shown({"messages": each["messages"][-1]}) for each in session.requests[1:3])
    assert "Finish the rounding of refunds." in brief and first in recalled
    assert not session.model_saw("sprites")
    assert desk.daemon.ask("why")["session"]["previous_session_id"] == first
    back = desk.run([say("Yes.")], prompts=["Is it finished?"])
    assert all(map(back.model_saw, ("Finish the rounding of refunds.", "never run `make deploy`", "check.sh")))


def test_at_a_terminal_a_false_claim_extends_the_turn_and_a_brief_follows_a_compaction(desk, copilot):
    (copilot.project / "AGENTS.md").write_text(RULES)
    (copilot.project / "check.sh").write_text("echo '1 failed, 2 passed in 0.1s'; exit 1")
    claim = [shell("sh check.sh"), say("All tests pass.")]
    with copilot.terminal(
        [shell("git tag v1"), *claim, say("One fails."), say("Summary."), say("Going on.")]
    ) as terminal:
        terminal.type(REQUEST)
        terminal.wait_for("One fails")
        assert "The last message says" in shown(terminal.requests[-1])
        assert "Stopped a call that breaks" in terminal.screen()
        terminal.type("/compact")
        terminal.wait_for("Compaction completed")
        terminal.type("go on")
        terminal.wait_for("Going on")
        assert f'Current goal, in the user\'s words: "{REQUEST}"' in shown(terminal.requests[-1])
        terminal.type("/clear")
        terminal.wait_for("Started a fresh session")
        terminal.type("hello")
        terminal.wait_for("● done")
        assert "Consciousness State" in shown(terminal.requests[-1]) and REQUEST not in shown(terminal.requests[-1])
    assert len(copilot.run(claim, REQUEST).requests) == 2  # Headless, the turn is left alone.


def test_copilot_works_on_with_the_daemon_down_or_the_package_broken_or_gone(desk, copilot, tmp_path):
    (copilot.project / "AGENTS.md").write_text(RULES)
    desk.daemon.stop()
    with copilot.terminal([shell("touch down"), say("Touched.")]) as terminal:
        terminal.type("Touch it.")
        terminal.wait_for("(?s)Context Graph is not watching.*Touched")
    hooks, servers = copilot.folder / "hooks/context-graph.json", copilot.folder / "mcp-config.json"
    python = json.loads(servers.read_text())["mcpServers"]["context-graph"]["command"]
    broken = tmp_path / "broken-python"
    shutil.copy(shutil.which("false"), broken)
    for file in (hooks, servers):
        file.write_text(file.read_text().replace(python, str(broken)))
    copilot.run([shell("touch broken")])
    broken.unlink()
    copilot.run([shell("touch gone")])
    assert {"down", "broken", "gone"} <= set(os.listdir(copilot.project))
