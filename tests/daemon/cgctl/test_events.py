import json
import signal
import subprocess

from support import payloads as p
from support.instance import BIN, wait_until
from support.scenes import nudges, opening, stuck, unstuck


def test_past_events_come_in_order_with_the_nudge_its_loop_and_the_dream(rig):
    (nudge,) = nudges(rig.play(*opening(), *stuck(5), *unstuck(2)))
    text = rig.cgctl("events").stdout
    parts = ["SessionStart", "> Fix the rounding", "[failed] make build", f"nudge | {nudge}", "IC crisis", "closed: "]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)

    (last,) = map(json.loads, rig.cgctl("events", "--json", "-n", "1").stdout.splitlines())
    assert (last["type"], last["call"]) == ("moment", 13)
    unknown = rig.cgctl("events", "--follow", "-s", "nobody")
    assert (unknown.returncode, "no session 'nobody'" in unknown.stderr) == (1, True)


def test_following_covers_all_sessions_and_outlasts_a_restart(instance):
    assert instance.invoke("events", "--follow").returncode == 3
    instance.start()
    out, err = instance.root / "out", instance.root / "err"
    with out.open("w") as stdout, err.open("w") as stderr:
        argv = [BIN / "cgctl", "events", "--follow", "--json"]
        follower = subprocess.Popen(argv, env=instance.env, stdout=stdout, stderr=stderr, preexec_fn=interruptible)
    try:
        wait_until(lambda: "Following." in err.read_text())
        instance.play(p.prompt("Mend the first thing"))
        wait_until(lambda: "first thing" in out.read_text())
        instance.restart(signal.SIGKILL)
        wait_until(lambda: "Following again." in err.read_text())
        instance.play(p.prompt("Mend the second thing", session_id="other"))
        wait_until(lambda: "second thing" in out.read_text())
        follower.send_signal(signal.SIGINT)
        assert follower.wait(30) == 0
    finally:
        follower.kill()
    items = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(item["type"], item["session_id"]) for item in items] == [("moment", p.SESSION), ("moment", "other")]
    assert err.read_text().count("The daemon has gone") == 1


def interruptible():
    """A test run that was started in the background hands down a SIGINT that is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
