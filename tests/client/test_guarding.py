"""The guard under the real client."""

import pytest

from support.client import bash, call, say, subagent
from support.coding import REQUEST, shown, told_the_user

pytestmark = pytest.mark.client

RULE = "AGENTS.md:3: Never edit vendor/."
STAMP = "echo patched >> vendor/fx.py"


@pytest.fixture
def vendored(desk):
    (desk.client.project / "AGENTS.md").write_text("# Shop\n\n- Never edit vendor/.\n")
    (desk.client.project / "vendor").mkdir()
    return desk.client.project / "vendor" / "fx.py"


def test_a_stop_and_the_repeat(desk, vendored):
    def after_the_stop(request):
        assert RULE in shown(request)
        assert not vendored.exists()
        return bash(STAMP)

    session = desk.run([bash(STAMP), after_the_stop, say("done")])
    assert vendored.read_text() == "patched\n"
    assert ["Stopped" in each for each in told_the_user(session)] == [True, False]
    assert desk.daemon.ask("why")["session"]["stops"] == 1


def test_a_hard_rule_holds_in_a_subagent_and_against_the_prompt(desk, vendored):
    assert desk.daemon.cgctl("rules", "harden", "vendor").returncode == 0
    write = call("Write", file_path=str(vendored), content="x")
    delegate = call("Agent", description="Patch", prompt="Patch it.", subagent_type="general-purpose")
    script = [delegate, *subagent("Patch it.", write, write, say("I could not.")), say("done")]
    desk.run(script, prompts=["Patch vendor/fx.py."], args=["--permission-mode=acceptEdits"])
    assert not vendored.exists()
    assert desk.daemon.ask("why")["session"]["stops"] == 2


def test_it_holds_with_permissions_bypassed(desk, vendored):
    desk.client.env["IS_SANDBOX"] = "1"  # The client refuses that mode to root otherwise.
    session = desk.run([bash(STAMP), say("done")], args=["--permission-mode=bypassPermissions"], tools=["Read"])
    assert session.model_saw(RULE)
    assert not vendored.exists()


def test_the_users_leave_and_a_dead_daemon_let_it_run(desk, vendored):
    desk.run([bash(STAMP), say("done")], prompts=["Append a marker to vendor/fx.py."])
    desk.daemon.stop()
    desk.run([bash(STAMP), say("done")])
    assert vendored.read_text() == "patched\n" * 2
    assert "1 call ran unchecked" in desk.daemon.cgctl("status").stdout


def test_the_terminal_shows_the_stop_and_waits_for_nobody(desk, vendored):
    script = [bash(STAMP), say("left it alone"), bash(STAMP), bash(STAMP), say("patched after all")]
    with desk.client.terminal(script, columns=160) as terminal:
        terminal.type(REQUEST)
        terminal.wait_for("left it alone")
        terminal.wait_for(r'Stopped a call that breaks "Never edit vendor/\." \(AGENTS\.md:3\)')
        terminal.wait_for(r"IC=[\d.]+\] a rule stopped a call")
        assert not vendored.exists()
        terminal.type("Now do the refunds in the same way.")
        terminal.wait_for("patched after all")
        terminal.wait_for("it went through")
    assert vendored.read_text() == "patched\n"
