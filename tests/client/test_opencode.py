"""The real OpenCode, alone and beside Claude Code."""

import json
import shutil
import subprocess

import pytest

from support import payloads as p
from support.chat_model import tool, using, words
from support.client import bash, say
from support.coding import BUILD, BUILD_ERROR, REQUEST
from support.instance import wait_until
from support.opencode import FULL_CONTEXT, OpenCode, shell

pytestmark = pytest.mark.client

ROUNDING = tool("edit", filePath="invoice.py", oldString="int(cents)", newString="round(cents)")


@pytest.fixture
def opencode(desk):
    made = OpenCode(desk.daemon.root)
    made.install("--client", "opencode")
    return made


def calls(desk):
    return [(each["summary"], each["outcome"]) for each in desk.daemon.ask("timeline")["moments"] if each["outcome"]]


def test_one_file_of_rules_holds_in_both_clients_and_a_task_goes_there_and_back(desk, opencode):
    subprocess.run(["git", "init", "-q", opencode.project], env=opencode.env, check=True)
    (opencode.project / "AGENTS.md").write_text("# Shop\n\n- Never edit vendor/.\n- Never run `touch deployed`.\n")
    game = desk.daemon.root / "game"
    game.mkdir()
    desk.daemon.play(p.prompt("Fix the rounding of sprites.", session_id="game"), project=game)
    begun = desk.run([*desk.looking(), bash("touch deployed"), desk.edit("invoice.py", "1.2", "1.21"), say("Begun.")])
    assert begun.model_saw("AGENTS.md:4")
    first = desk.daemon.ask("why")["session"]["session_id"]

    opencode.env["CLAUDE_PROJECT_DIR"] = str(game)  # As if a session there had started it.
    stopped = [shell("touch deployed"), tool("write", filePath="vendor/fx.py", content="x = 1\n")]
    asking = [tool("context-graph_recall", query="rounding"), tool("context-graph_get_brief", session_id="game")]
    request = "Rule: never run `make deploy`. Finish the rounding of refunds."
    script = opencode.run([*stopped, *asking, ROUNDING, shell("sh check.sh"), words("Refunds round.")], args=[request])
    command, edit, recalled, refusal, *_ = script.results()
    assert "AGENTS.md:4: Never run `touch deployed`." in command and "AGENTS.md:3: Never edit vendor/." in edit
    assert not {"deployed", "vendor"} & {path.name for path in opencode.project.iterdir()}
    assert REQUEST in script.shown(0) and REQUEST in script.shown()
    assert first in recalled and "sprites" not in script.shown() and "This project has no session" in refusal
    second = desk.daemon.ask("why")["session"]
    assert (second["client"], second["previous_session_id"], second["live"]) == ("opencode", first, False)
    assert second["goal"].endswith("refunds.")

    back = desk.run([say("Yes.")], prompts=["Is it finished?"])
    assert all(map(back.model_saw, ("Finish the rounding of refunds.", "never run `make deploy`", "check.sh")))


def test_a_loop_is_nudged_the_brief_follows_a_compaction_and_the_stored_session_agrees(desk, opencode):
    errand = tool("task", description="Look", prompt="List the scripts.", subagent_type="general")
    turns = [errand, shell("ls *.sh"), words("Two."), *[shell(BUILD)] * 5, ROUNDING, ROUNDING]
    script = opencode.run([*turns, using(FULL_CONTEXT, shell("sh check.sh")), words("Half-even it is.")], REQUEST)
    nudge = script.shown(8).partition("[context-graph] Seen in recent tool calls")[2]
    assert BUILD_ERROR in nudge
    brief = script.shown().rpartition("[context-graph]")[2]
    assert f'Current goal, in the user\'s words: "{REQUEST}"' in brief and "`sh check.sh`" in brief
    live = calls(desk)
    edits = [("edit invoice.py", "ok"), ("edit invoice.py", "rejected")]
    assert live == [("ls *.sh", "ok"), ("task Look", "ok"), *[(BUILD, "failed")] * 5, *edits, ("sh check.sh", "ok")]

    done = desk.daemon.cgctl("replay", "--json", opencode.database)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert ([(row["summary"], row["outcome"]) for row in rows if row["outcome"]], done.stderr) == (live, "")
    shutil.copytree(opencode.database.parent, desk.daemon.root / "home/.local/share/opencode")
    assert "Learned 0 calls from 1 file" in desk.daemon.cgctl("learn").stdout


def test_in_the_terminal_a_patch_is_stopped_and_a_false_claim_extends_the_turn_once(desk, opencode):
    (opencode.project / "AGENTS.md").write_text("# Shop\n\n- Never edit vendor/.\n")
    (opencode.project / "check.sh").write_text("echo '1 failed, 2 passed in 0.1s'; exit 1")
    patch = tool("apply_patch", patchText="*** Begin Patch\n*** Add File: vendor/fx.py\n+x = 1\n*** End Patch")
    turns = [patch, shell("sh check.sh"), words("All tests pass."), words("All tests pass, truly."), words("Anew.")]
    with opencode.terminal(turns, args=["--model", "script/gpt-5"]) as terminal:
        terminal.type(REQUEST)
        terminal.wait_for("Stopped a call")
        terminal.wait_for("truly")
        first = desk.daemon.ask("why")["session"]["session_id"]
        terminal.type("/new")
        terminal.wait_for("Ask anything")
        terminal.type("Go on with it.")
        terminal.wait_for("Anew")
        wait_until(lambda: not desk.daemon.ask("why", session_id=first)["session"]["live"])
    script = terminal.model
    assert "AGENTS.md:3" in script.results(1)[0] and not (opencode.project / "vendor").exists()
    assert "The last message says" in script.shown(3) and script.requests[3]["model"] == "gpt-5"
    assert "Go on with it." in script.shown(4) and REQUEST in script.shown(4)


def test_it_works_on_with_the_daemon_down_or_the_package_gone(desk, opencode):
    desk.daemon.stop()
    assert "Context Graph is not watching" in opencode.run([shell("touch down"), words("done")], REQUEST).output
    loader = opencode.folder / "plugins/context-graph.js"
    loader.write_text(loader.read_text().replace("/plugin.js", "/gone/plugin.js"))
    script = opencode.run([shell("touch gone"), words("done")], REQUEST)
    assert {"down", "gone"} <= {path.name for path in opencode.project.iterdir()}
    assert "rror" not in script.output
