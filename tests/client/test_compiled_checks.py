"""Under the real client: a check that the agent adds, a reminder, and hard rules in the client's own worktrees."""

import subprocess

import pytest

from context_graph.daemon.rules.team import TEAM_FILE
from support.client import TOOLS, bash, call, say, subagent
from support.coding import shown, told_the_user
from support.guard import write_files

pytestmark = pytest.mark.client

RULE = "Never edit `shop/rates/`."
STAMP = "echo patched >> shop/rates/fx.py"


def test_a_check_added_over_mcp_stops_a_call_and_the_user_is_told_in_one_line(desk):
    desk.client.install()
    quote = "Ne lance surtout pas `touch livraison`"
    add = call("mcp__context-graph__add_check", quote=quote, check={"commands": ["touch livraison"]})
    script = [add, bash("true"), bash("touch livraison"), say("done")]
    session = desk.run(script, prompts=[f"Corrige la TVA. {quote} ce soir."])
    added, _, stopped = session.tool_results()
    assert "Stops `touch livraison`" in added and quote in stopped
    assert not (desk.client.project / "livraison").exists()
    (line,) = [each for each in told_the_user(session) if "Stops `touch livraison`" in each]
    assert "\n" not in line


def test_a_reminder_reaches_the_model_once_and_stops_nothing(desk):
    text = "Amounts are whole cents."
    write_files(desk.client.project, {TEAM_FILE: f'[[rule]]\ntext = "{text}"\nremind_on_edit = ["invoice.py"]\n'})
    edits = [desk.edit("invoice.py", "int(cents)", "round(cents)"), desk.edit("invoice.py", "1.2", "1.25")]
    session = desk.run([desk.read("invoice.py"), *edits, say("done")])
    assert [shown(request).count(text) for request in session.requests] == [0, 0, 1, 1]
    assert "round(cents)" in (desk.client.project / "invoice.py").read_text()


@pytest.fixture(params=["", f'[[rule]]\ntext = "{RULE}"\npaths = ["shop/rates/"]\n'], ids=["grammar", "compiled"])
def hardened(desk, request):
    """A repository with one commit, and a hard rule."""
    write_files(desk.client.project, {"CLAUDE.md": f"- {RULE}\n", TEAM_FILE: request.param, "shop/rates/fx.py": ""})
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        subprocess.run(
            [*git, *arguments], cwd=desk.client.project, env=desk.client.env, check=True, capture_output=True
        )
    assert desk.daemon.cgctl("rules", "harden", "rates").returncode == 0
    return desk


def attempts(desk):
    """A soft rule would let the repeat through. The last call records, outside the worktree, what came of them."""
    return [bash(STAMP), bash(STAMP), bash(f"(pwd; cat shop/rates/fx.py) > {desk.client.env['TMPDIR']}/seen")]


def assert_held_in_a_worktree(desk, session):
    folder, *written = (desk.daemon.root / "tmp/seen").read_text().splitlines()
    assert "/worktrees/" in folder
    assert not written
    assert max(shown(request).count("PreToolUse:Bash hook error") for request in session.requests) == 2


def test_a_hard_rule_holds_after_enter_worktree(hardened):
    script = [call("EnterWorktree", name="trial"), *attempts(hardened), say("done")]
    session = hardened.run(script, tools=(*TOOLS, "EnterWorktree"))
    assert_held_in_a_worktree(hardened, session)


def test_a_hard_rule_holds_in_an_isolated_subagent(hardened):
    task = {"description": "Work", "prompt": "Work apart.", "subagent_type": "general-purpose"}
    delegate = call("Agent", **task, isolation="worktree")
    session = hardened.run([delegate, *subagent("Work apart.", *attempts(hardened), say("I could not.")), say("done")])
    assert_held_in_a_worktree(hardened, session)
