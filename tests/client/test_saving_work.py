"""The facts that save work reach the real client's model."""

import pytest

from support.client import bash, call, say, subagent
from support.coding import shown

pytestmark = pytest.mark.client
RED = "echo 'FAILED tests/test_export.py::test_header - KeyError'; echo '1 failed, 3 passed in 0.1s'; exit 1\n"


def test_a_failure_from_before_the_edits(desk):
    (desk.client.project / "run_tests.sh").write_text(RED)
    desk.run([bash("sh run_tests.sh"), say("One fails.")], ["How is the project doing?"])
    work = [desk.read("invoice.py"), desk.edit("invoice.py", "int(", "round("), bash("sh run_tests.sh"), say("Done.")]
    session = desk.run(work)
    assert "there before this session's edits" not in shown(session.requests[2])
    assert "This failure was there before this session's edits" in shown(session.requests[3])


def test_a_slow_check_that_is_rerun_for_other_lines(desk):
    (desk.client.project / "run_tests.sh").write_text("sleep 10; echo '3 passed in 10s'\n")
    session = desk.run([bash("sh run_tests.sh | tail -1"), bash("sh run_tests.sh | grep passed"), say("They pass.")])
    assert "run twice" not in shown(session.requests[1])
    assert "`sh run_tests.sh` has now run twice" in shown(session.requests[2])
    assert "This run took 1" in shown(session.requests[2])


def test_what_does_not_exist_reaches_a_later_session_and_its_subagent(desk):
    for _ in range(2):
        desk.run([bash("frobnicate --all"), desk.read("SETUP.md"), say("Neither is there.")])
    task = call("Agent", description="look", prompt="LOOK around", run_in_background=False)
    session = desk.run([task, *subagent("LOOK", say("Looked.")), say("Done.")])
    main, helper = session.requests[:2]
    assert "round_vat" not in shown(helper)
    for request in (main, helper):
        assert "There is no program `frobnicate`" in shown(request)
        assert "There is no file or folder `SETUP.md`" in shown(request)
