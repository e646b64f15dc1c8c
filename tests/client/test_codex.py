"""The real Codex CLI, alone and beside Claude Code."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from context_graph.daemon.cgctl.recordings import play
from context_graph.daemon.clients.codex.client import CLIENT
from context_graph.daemon.ingest.playback import Playback
from support import payloads as p
from support.client import say
from support.codex import Codex, Script, filling_the_context, free_form, patch, rewind, shell, tool, tool_search, words
from support.coding import BUILD, BUILD_ERROR, REQUEST
from support.instance import wait_until

pytestmark = pytest.mark.client

CGCTL = os.path.join(os.path.dirname(sys.executable), "cgctl")
ROUNDING = ("*** Update File: invoice.py", "@@", "-    return int(cents)", "+    return round(cents)")


@pytest.fixture
def codex(desk):
    made = Codex(desk.daemon.root)
    made.install("--client", "codex")
    made.approve_hooks()
    return made


def calls(desk):
    return [(each["summary"], each["outcome"]) for each in desk.daemon.ask("timeline")["moments"] if each["outcome"]]


def test_a_loop_is_nudged_by_exit_codes_that_only_the_transcript_has(desk, codex):
    script = codex.run([shell("false"), *[shell(BUILD)] * 5, words("stuck")], REQUEST)
    assert "[context-graph] Seen in recent tool calls" in script.shown()
    assert BUILD_ERROR in script.shown().rpartition("[context-graph]")[2]
    assert calls(desk) == [("false", "failed"), *[(BUILD, "failed")] * 5]
    session = desk.daemon.ask("why")["session"]
    assert (session["client"], session["nudges"] > 0, session["live"]) == ("codex", True, False)
    assert "codex" in desk.daemon.cgctl("status").stdout
    assert " Failed" not in script.output


def test_patches_that_keep_failing_are_nudged(desk, codex):
    script = codex.run([*[patch("*** Update File: invoice.py", "@@", "-absent", "+x")] * 6, words("stuck")], REQUEST)
    assert "[context-graph] Seen in recent tool calls" in script.shown()
    assert calls(desk) == [("apply_patch invoice.py", "rejected")] * 6


@pytest.mark.parametrize("way", ["patch", "shell", "code mode"])
def test_a_patch_is_stopped_by_a_rule_and_its_repeat_goes_through(desk, codex, way):
    (codex.project / "AGENTS.md").write_text("# Shop\n\n- Never edit vendor/.\n")
    vendored, item = codex.project / "vendor/fx.py", patch(*ROUNDING, "*** Add File: vendor/fx.py", "+x = 1")
    if way == "shell":
        item = shell(f"apply_patch <<'EOF'\n{item['input']}EOF")
    elif way == "code mode":
        item = free_form("exec", f"text(await tools.apply_patch({json.dumps(item['input'])}))")

    def again(request):
        assert "AGENTS.md:3: Never edit vendor/." in json.dumps(request)
        assert not vendored.exists()
        return dict(item)

    codex.run([item, again, words("done")], REQUEST, args=["-m", "gpt-6.3-astra"] * (way == "code mode"))
    assert vendored.read_text() == "x = 1\n"
    assert [call for call in calls(desk) if call[1] == "ok"] == [("apply_patch invoice.py vendor/fx.py", "ok")]


def test_the_brief_follows_a_compaction_and_replay_agrees(desk, codex):
    slow = shell("sleep 1; echo late; exit 4", yield_time_ms=250)
    items = [slow, shell("sleep 1.5"), patch(*ROUNDING), filling_the_context(shell("sh check.sh")), words("done")]
    brief = codex.run(items, REQUEST).shown().rpartition("[context-graph]")[2]
    assert f'Current goal, in the user\'s words: "{REQUEST}"' in brief
    assert "`sh check.sh`" in brief
    done = desk.daemon.cgctl("replay", "--json", codex.transcripts[0])
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["summary"], row["outcome"]) for row in rows if row["outcome"]] == calls(desk)
    assert (calls(desk)[0][1], done.stderr) == ("failed", "")
    events = [event for event, _ in play(Playback(), str(codex.transcripts[0]))]
    assert next(event.call.seconds for event in events if event.call) > 0.5  # Longer than Codex waited for it.
    assert CLIENT.is_held(str(codex.transcripts[0])) is False


def test_a_task_goes_from_claude_code_to_codex_and_back(desk, codex):
    desk.run([*desk.looking(), desk.edit("invoice.py", "net * 1.2", "net * 1.21"), say("Begun.")])
    first = desk.daemon.ask("why")["session"]["session_id"]
    request = "Rule: never run `make deploy`. Finish the rounding of refunds."
    recall = tool("recall", "mcp__context_graph", query="rounding of VAT")
    mending = [patch(*ROUNDING), shell("sh check.sh"), words("Refunds round now.")]
    waiting = ["-c", "mcp_servers.context-graph.required=true"]  # A script is quicker than the server's start.
    script = codex.run([tool_search("recall"), recall, *mending], request, args=waiting)
    assert REQUEST in script.shown(0)
    assert first in script.shown(2)
    second = desk.daemon.ask("why")["session"]
    assert (second["previous_session_id"], second["cross_session_ic"] > 0.9) == (first, True)
    back = desk.run([say("Yes.")], prompts=["Is it finished?"])
    assert all(
        back.model_saw(text) for text in ("Finish the rounding of refunds.", "never run `make deploy`", "check.sh")
    )
    assert "Codex" in desk.daemon.cgctl("recall", "refunds round now").stdout


def test_two_terminals_under_the_shared_server_each_get_their_own_repository(desk, codex):
    shop, game = codex.project, desk.daemon.root / "game"
    for folder in (shop, game):
        subprocess.run(["git", "init", "-q", folder], env=codex.env, check=True)
    desk.daemon.play(p.prompt("Explain the rounding.", session_id="earlier"), p.session_end(session_id="earlier"))
    sprites, errand = "Fix the rounding of sprite positions.", "Look up what is known."

    def ours(name, **arguments):
        return tool(name, "mcp__context_graph", **arguments)

    def session_in(folder):
        return desk.daemon.ask("why", folder=str(folder))["session"]

    def after_the_game(item):
        """The other terminal's session is the last that the daemon has heard under their common pid."""

        def answer(_request):
            desk.daemon.play(p.bash("ls", session_id=session_in(game)["session_id"]), project=game)
            return dict(item)

        return answer

    def by_the_games_id(request):
        return after_the_game(ours("get_brief", session_id=session_in(game)["session_id"]))(request)

    asking = [after_the_game(ours("get_brief")), after_the_game(ours("recall", query="rounding")), by_the_games_id]
    scripts = {
        sprites: Script([ours("get_brief"), words("Sprites are done.")]),
        REQUEST: Script([*asking, tool("spawn_agent", "multi_agent_v1", message=errand), words("Invoices are done.")]),
        errand: Script([*asking, words("Looked up.")]),
    }
    with codex.shared_server(scripts, [shop, game]) as terminal:
        terminal(game, sprites).wait_for("Sprites are done")
        terminal(shop, REQUEST).wait_for("Invoices are done")
        wait_until(lambda: not scripts[errand].unused, 60)
        first, second = session_in(shop), session_in(game)
    assert first["client_pid"] == second["client_pid"] != 0
    assert sprites in scripts[sprites].results()[0]
    for script in (scripts[REQUEST], scripts[errand]):
        brief, recalled, refusal = script.results()[:3]
        assert "sprite" not in script.shown() and str(game) not in script.shown()
        assert REQUEST in brief and first["session_id"] in brief and "earlier" in recalled
        assert "This project has no session" in refusal


def test_a_terminal_under_the_shared_server_and_its_subagent_are_briefed_guarded_and_rewound(desk, codex):
    shop, rule = codex.project, "Never run `touch shipped`."
    (shop / "AGENTS.md").write_text("# Shop\n\n- Never edit vendor/.\n")
    (shop / "check.sh").write_text("echo '1 failed, 2 passed in 0.1s'; exit 1")
    desk.daemon.play(
        p.prompt("Rule: never run `make deploy`.", session_id="earlier"), p.session_end(session_id="earlier")
    )
    request, errand = f"{REQUEST} {rule}", "Get the build going. Never run `touch mine`."
    stray, instead, aside = "Port the importer to Go. Never run `touch later`.", "Tidy up.", "Look around."
    vendoring = shell(f"apply_patch <<'EOF'\n{patch('  *** Add File: vendor/fx.py', '+x = 1')['input']}EOF")

    def once_it_is_done(_request):
        wait_until(lambda: not scripts[errand].unused, 60)
        return shell("touch mine")

    claims = [shell("sh check.sh"), words("All tests pass."), words("One test still fails.")]
    scripts = {
        request: Script(
            [shell("make deploy"), tool("spawn_agent", "multi_agent_v1", message=errand), once_it_is_done, *claims]
        ),
        errand: Script([shell("touch shipped"), vendoring, *[shell(BUILD)] * 5, words("Stuck.")]),
        stray: Script([shell("ls"), words("Ported.")]),
        aside: Script([words("Looked.")]),
        instead: Script([shell("touch later"), words("Tidied.")]),
    }
    with codex.shared_server(scripts, [shop]) as start:
        terminal = start(shop, request)
        terminal.wait_for("One test still fails")
        terminal.type(stray)
        terminal.wait_for(r"(?s)Port the importer.*Worked for.*Ported")
        rewind(terminal)
        terminal.type(instead)
        terminal.wait_for(r"(?s)Tidy up.*Worked for.*Tidied")
        session = desk.daemon.ask("why")["session"]
        assert (session["live"], CLIENT.is_held(session["transcript_path"])) == (True, True)
        desk.daemon.play(p.prompt("Sort the imports.", session_id="neighbour"))
        terminal.type("/fork")
        terminal.wait_for("Fork created")
        terminal.type(aside)
        terminal.wait_for("Looked")
        assert desk.daemon.ask("why")["session"]["previous_session_id"] == session["session_id"]
    main, subagent = scripts[request], scripts[errand]
    assert "never run `make deploy`" in main.shown(0) and "blocked by PreToolUse hook" in main.results()[0]
    assert "The last message says" in main.shown() and "Seen in recent tool calls" not in main.shown()
    assert rule in subagent.shown(0) and "AGENTS.md:3: Never edit vendor/." in subagent.shown()
    nudge = subagent.shown().rpartition("[context-graph]")[2]
    assert BUILD_ERROR in nudge and "Get the build going" in nudge
    assert {"shipped", "vendor", "mine", "later"} & set(os.listdir(shop)) == {"mine", "later"}
    brief = scripts[instead].shown(0).rpartition("[context-graph]")[2]
    assert rule in brief and "importer" not in brief and "touch mine`." not in brief
    rows = [
        json.loads(line) for line in desk.daemon.cgctl("replay", "--json", codex.transcripts[0]).stdout.splitlines()
    ]
    assert {bool(row["agent_id"]) for row in rows if row["summary"] == BUILD} == {True}
    assert "importer" not in [row["context"] for row in rows if row["event"] == "SessionStart"][1]


def test_a_false_claim_extends_the_turn_once_and_headless_only_on_request(desk, codex):
    (codex.project / "check.sh").write_text("echo '1 failed, 2 passed in 0.1s'; exit 1")
    claim = [shell("sh check.sh"), words("All tests pass.")]
    assert len(codex.run(claim, REQUEST).requests) == 2
    desk.daemon.configure('[watch]\nextend_turns = "always"')
    desk.daemon.ask("status")
    script = codex.run([*claim, words("All tests pass.")], REQUEST)
    assert len(script.requests) == 3
    assert "The last message says" in script.shown()


def test_codex_works_on_with_the_daemon_down_or_the_package_gone(desk, codex):
    desk.daemon.stop()
    codex.run([shell("touch down"), words("done")])
    hooks = codex.folder / "hooks.json"
    hooks.write_text(hooks.read_text().replace("/hooks/launch.py", "/gone/hooks/launch.py"))
    codex.config.write_text(codex.config.read_text().partition("\n[hooks.state")[0].replace("/bin/python", "/bin/gone"))
    codex.approve_hooks()
    script = codex.run([shell("touch gone"), words("done")])
    assert {"down", "gone"} <= set(os.listdir(codex.project))
    assert "PreToolUse Completed" in script.output


def test_doctor_asks_codex_whether_the_hooks_are_approved(desk, tmp_path):
    codex = Codex(desk.daemon.root)
    codex.install("--client", "codex")
    (tmp_path / "bin").mkdir()
    shim = tmp_path / "bin/codex"  # So that it too is kept off the network.
    shim.write_text(f'#!/bin/sh\nexec {" ".join(codex._unshare)} {codex._command} "$@"\n')
    shim.chmod(0o755)

    def approval():
        done = desk.daemon.cgctl("doctor", "--json", HOME=str(codex.home), PATH=f"{shim.parent}:/usr/bin:/bin")
        return next(check for check in json.loads(done.stdout)["checks"] if check["name"] == "approval")

    assert "trusted_hash" not in codex.config.read_text()
    assert (approval()["outcome"], "/hooks" in approval()["remedy"]) == ("failed", True)
    codex.approve_hooks()
    assert approval()["outcome"] == "ok"
    codex.install("--client", "codex", "--plain")
    assert "sessionStart" in approval()["detail"]


def test_learn_finds_codexs_transcripts(desk):
    codex = Codex(desk.daemon.root)
    codex.run([shell("sh check.sh"), words("Half-even rounding it is.")], REQUEST)
    shutil.copytree(codex.folder / "sessions", desk.daemon.root / "home/.codex/sessions")
    assert "Learned 1 call from 1 file" in desk.daemon.cgctl("learn").stdout
    assert "Codex" in desk.daemon.cgctl("recall", "half-even").stdout


def test_cgctl_in_the_agents_shell_means_the_agents_session(desk, codex):
    def after_a_neighbour(_):
        desk.daemon.hook(p.prompt("Tidy the docs.", session_id="neighbour", cwd=str(codex.project)))
        return shell(f"{CGCTL} why --json")

    (result,) = codex.run([after_a_neighbour, words("done")], REQUEST).results()
    assert '"client":"codex"' in result.replace(" ", "")


def test_a_run_that_the_agent_starts_says_whose_shell_it_is_in(desk, codex):
    def with_the_daemon_away(_):
        desk.daemon.stop()
        return shell(f"{codex._command} exec --skip-git-repo-check inner </dev/null", yield_time_ms=20_000)

    codex.run([with_the_daemon_away, words("inner done"), words("done")], REQUEST)
    outer = codex.transcripts[0].stem[-36:]
    assert sum(f"above={outer}\0" in each.read_text() for each in desk.daemon.root.glob("**/spool/*")) == 1
