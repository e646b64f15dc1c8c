import gzip
import json
import os
import pty
import subprocess

import pytest

from support import payloads as p
from support.instance import BIN
from support.scenes import BUILD_ERROR, opening, stuck, unstuck
from support.transcripts import transcript

SESSION = [*opening(), *stuck(7), *unstuck()]


def jsonl(payloads):
    return "".join(json.dumps(payload) + "\n" for payload in payloads)


@pytest.fixture
def replay(instance):
    def run(*arguments, **files):
        for name, content in files.items():
            (instance.project / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = instance.invoke("replay", *arguments, *files)
        if "--json" in arguments:
            result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


def scores(rows):
    return [(row["call"], row["ic"], row["findings"], row["nudge"]) for row in rows]


def test_a_line_for_each_event_and_no_state_on_disk(replay, instance):
    rows = replay("--json", run=jsonl([*SESSION, p.hook("Interrupt")])).rows
    assert [row["event"] for row in rows] == [each["hook_event_name"] for each in SESSION] + ["Interrupt"]
    assert [row["call"] for row in rows] == [0, 0, *range(1, len(SESSION) - 1), len(SESSION) - 2]
    assert {row["file"] for row in rows} == {"run"}
    assert rows[0]["context"].startswith("## Consciousness State")
    nudge = next(row for row in rows if row["nudge"])
    assert (nudge["status"], nudge["findings"][0]) == ("Degraded", "repeat")
    assert BUILD_ERROR in nudge["context"]
    assert not instance.state.exists()


def test_replay_gives_what_the_daemon_gives(replay, rig):
    rows = replay("--json", run=jsonl(SESSION)).rows
    assert [row["context"] or "" for row in rows] == rig.play(*SESSION)
    assert [row["ic"] for row in rows] == pytest.approx([moment["ic"] for moment in rig.ask("timeline")["moments"]])


def test_every_form_of_a_session_reads_alike(replay):
    text = transcript(SESSION)
    windows = "\r\n" + text.replace("\n", "\r\n\r\n")
    forms = {"a": jsonl(SESSION), "b": text, "c": gzip.compress(text.encode())}
    result = replay("--json", **forms, d=windows.encode("utf-8-sig"))
    assert result.stderr == ""
    first, *others = (scores(row for row in result.rows if row["file"] == name) for name in "abcd")
    assert others == [first] * 3


def test_files_start_from_nothing_unless_together(replay):
    files = {"one": jsonl([*opening(), p.session_end()]), "two": jsonl([p.session_start(session_id="two")])}
    assert "VAT" not in replay("--json", **files).rows[-1]["context"]
    assert "VAT" in replay("--json", "--together", **files).rows[-1]["context"]


def test_a_torn_line_is_skipped_with_its_file_and_line(replay):
    lines = jsonl(SESSION).splitlines(keepends=True)
    lines[3] = lines[3][:40] + "\n"
    result = replay("--json", torn="".join(lines), cut=gzip.compress(jsonl(SESSION).encode())[:-300])
    assert result.returncode == 0
    assert "torn:4" in result.stderr
    assert "cut short or damaged" in result.stderr
    assert sum(row["file"] == "torn" for row in result.rows) == len(SESSION) - 1


def test_a_file_of_neither_format_is_refused_and_the_others_are_played(replay):
    result = replay("--json", "missing", table="a,b\n1,2\n", good=jsonl(SESSION))
    assert result.returncode == 1
    assert "missing: No such file" in result.stderr
    assert "table: " in result.stderr
    assert "neither" in result.stderr
    assert len(result.rows) == len(SESSION)


def test_people_get_a_timeline_in_which_escapes_are_text(replay):
    text = replay(run=jsonl([p.prompt("Fix \x1b[2Jit"), *stuck(5)])).stdout
    assert "run: 5 calls, 1 nudge, lowest IC 0." in text
    assert "| [context-graph] Seen" in text
    assert "\x1b" not in text


def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_json(instance):
    (instance.project / "run").write_text(jsonl(SESSION))
    ours, theirs = pty.openpty()
    done = subprocess.run(
        [BIN / "cgctl", "replay", "--json", "run", "run"],
        cwd=instance.project,
        env=instance.env | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=theirs,
    )
    screen = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"Replaying" in screen
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 2 * len(SESSION)
