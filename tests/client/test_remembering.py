"""What the real client's model is told after a compaction, a resume, a fork and a restart."""

import pytest

from support.client import bash, say
from support.coding import BUILD, BUILD_ERROR, REQUEST, shown

pytestmark = pytest.mark.client
KEPT, LIFTED = "Never edit files under vendor/.", "Don't add new dependencies."


def brief_in(request):
    """The one brief that this request holds, by the section's title."""
    _, text = shown(request).split("[context-graph] ")
    return text.partition("\n\n")[0].partition("</system-reminder>")[0]


def section(brief, title):
    return next(line for line in brief.splitlines() if line.startswith(title))


def test_the_live_rule_returns_once_after_each_compaction_and_the_lifted_one_never(desk):
    prompts = [f"{REQUEST} {KEPT} {LIFTED}", "You can add new dependencies now.", *["/compact", "go on"] * 3]
    session = desk.run([say("noted"), say("noted"), *[say("going on")] * 3], prompts)
    assert sum(event.get("subtype") == "compact_boundary" for event in session.events) == 3
    assert len(session.requests) == 5
    for request in session.requests[2:]:
        assert "before the compaction" in brief_in(request) and KEPT in brief_in(request)
        assert shown(request).count(KEPT) == 1 and LIFTED not in shown(request)


def test_a_compaction_keeps_the_working_command_the_last_failure_and_the_files(desk):
    work = [
        bash("sh run_tests.sh"),
        bash("./check.sh"),
        desk.read("invoice.py"),
        desk.edit("invoice.py", "int(cents)", "round(cents)"),
        bash("sh check.sh"),
        desk.read("refund.py"),
        desk.edit("refund.py", "-round_vat(net", "round_vat(-net"),
        bash(BUILD),
    ]
    session = desk.run([*work, say("the build fails")], [REQUEST, "/compact", "go on"])
    brief = brief_in(session.requests[-1])
    assert shown(session.requests[-1]).count(BUILD_ERROR) == 1, "the compaction has dropped the results themselves"
    assert section(brief, "Commands that work:") == "Commands that work: `sh check.sh`"
    assert BUILD_ERROR in section(brief, "Last failure:")
    assert "refund.py, invoice.py" in section(brief, "Files edited")
    assert REQUEST in section(brief, "Current goal")


@pytest.mark.parametrize(("flags", "opening"), [([], "was resumed"), (["--fork-session"], "is a fork")])
def test_a_resume_and_a_fork_get_the_brief(desk, flags, opening):
    first = desk.run([*desk.looking(), desk.edit("invoice.py", "int(", "round("), bash(BUILD)], [f"{REQUEST} {KEPT}"])
    desk.run([bash("sleep 3"), say("done")], ["Paint the bicycle shed green."])  # The client counts whole seconds.
    second = desk.run(prompts=["go on"], args=["--resume", first.session_id, *flags])
    brief = brief_in(second.requests[0])
    assert opening in brief and KEPT in brief and BUILD_ERROR in brief
    assert REQUEST in section(brief, "Current goal") and "invoice.py" in section(brief, "Files edited")
    assert (second.session_id != first.session_id) == bool(flags)
    assert desk.daemon.session(second.session_id)["previous_session_id"] == (first.session_id if flags else None)


def test_after_a_restart_the_project_is_restored_and_another_gets_none_of_it(desk):
    first = desk.run([*desk.looking(), bash(BUILD), *desk.mending()], [f"{REQUEST} {KEPT}"])
    desk.daemon.restart()
    other = desk.daemon.root / "elsewhere" / "project"
    other.mkdir(parents=True)
    stranger, second = desk.run(prompts=["hello"], cwd=other), desk.run(prompts=["hello"])

    brief = brief_in(second.requests[0])
    assert "not a task to resume" in brief and REQUEST in brief and KEPT in brief and "invoice.py" in brief
    assert desk.daemon.session(second.session_id)["previous_session_id"] == first.session_id
    assert stranger.model_saw("## Consciousness State")
    assert not [text for text in ("[context-graph]", "round_vat", "invoice.py", KEPT) if stranger.model_saw(text)]
    assert desk.daemon.session(stranger.session_id)["previous_session_id"] is None
