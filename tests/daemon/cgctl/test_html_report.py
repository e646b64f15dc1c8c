import json
import re
import stat
from html.parser import HTMLParser

import pytest

from context_graph.daemon.cgctl.views.chart import MAX_COLUMNS, Chart
from context_graph.daemon.cgctl.views.page import render
from support import payloads as p
from support.scenes import nudges, opening, stuck, unstuck
from support.transcripts import transcript

MARKUP = "<script>alert(1)<img src=x> [bold]b[/nothing] {{ 7*7 }}"
ESCAPES = "\x1b[2J\x1b]0;title\x07\x1bc\x9b31m\u202e"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def is_inert(self):
        links = [value for _, given in self.tags for name, value in given.items() if name in ("src", "href")]
        active = {"script", "img", "link", "iframe"} & {tag for tag, _ in self.tags}
        return not active and all(link.startswith("#") for link in links) and not re.search(r"url\(|@import", self.text)

    def having(self, style):
        return [given for _, given in self.tags if given.get("class") == style]


def test_a_stored_session_shows_each_intervention_with_its_outcome(rig):
    told = [text for text in rig.play(*opening(), *stuck(7), *unstuck())[2:] if text]
    file = rig.project / "context-graph-report.html"
    file.touch(0o644)
    assert rig.cgctl("report").returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    page = Page(file.read_text())
    assert page.is_inert()
    assert nudges(told)
    assert all(text in page.text for text in told)
    assert re.search(r"closed: cleared after \d calls\s+observe [\d:]+ → recognize .* → adapt [\d:]+", page.text)
    assert {mark["href"][1:] for mark in page.having("mark")} == {sent["id"] for sent in page.having("sent")}

    (timeline,) = json.loads(rig.cgctl("report", "--json").stdout)["sessions"]
    assert all(facet["name"].replace("_", " ") in page.text for facet in timeline["facets"])
    heights = [float(y) for y in re.findall(r",([\d.]+)", page.having("ic")[0]["d"])]
    drawn = [(Chart.bottom - y) / (Chart.bottom - Chart.top) for y in heights]
    assert drawn == pytest.approx([each["ic"] for each in timeline["moments"] if each["outcome"]], abs=0.001)


def test_a_nudge_that_never_arrived_is_not_shown_as_delivered(rig):
    rig.play(*opening(), *stuck(5), *unstuck(), receipt=False)
    text = Page(render([rig.ask("timeline")])).text
    assert (text.count("not delivered"), "cleared with no nudge" in text, "closed:" in text) == (1, True, False)


def test_a_transcript_needs_no_daemon_and_claims_no_effect(instance):
    (instance.project / "a.jsonl").write_text(transcript([*opening(), *stuck(5), *unstuck()]))
    (instance.project / "empty.jsonl").write_text(json.dumps(p.session_start(session_id="other")))
    (instance.project / "notes.txt").write_text("no session\n")
    done = instance.invoke("report", "a.jsonl", "notes.txt", "empty.jsonl", "-o", "-")
    assert (done.returncode, "notes.txt" in done.stderr) == (1, True)
    text = Page(done.stdout).text
    assert all(part in text for part in ("would have been sent", "cleared by itself", "has made no tool call"))
    assert not any(part in text for part in ("closed:", "delivered", "1970"))


def test_a_failed_report_loses_nothing(instance):
    source, old = instance.project / "a.jsonl", instance.project / "old.html"
    source.write_text(recorded := transcript(opening()))
    old.write_text("kept")
    for arguments, code, cause in [
        (("a.jsonl", "-o", source), 2, "one of the files to read"),
        (("a.jsonl", "-o", "gone/a.html"), 1, "gone/a.html: No such file"),
        (("missing.jsonl", "-o", old), 1, "nothing was written"),
        (("-o", old), 3, "not running"),
    ]:
        done = instance.invoke("report", *arguments)
        assert (done.returncode, cause in done.stderr) == (code, True)
    assert (source.read_text(), old.read_text()) == (recorded, "kept")


def test_a_long_session_keeps_its_one_dip():
    calls = [{"call": n, "agent_id": "", "ic": 1.0, "facets": [1.0], "findings": []} for n in range(1, 20_001)]
    calls[12_345] |= {"ic": 0.2, "facets": [0.0], "findings": ["repeat"]}
    chart = Chart(calls)
    points = chart.lines()[""].split()
    assert len(points) == MAX_COLUMNS
    assert f"{chart.x(12_346)},{chart.y(0.2)}" in points
    assert [span.value for span in chart.facet(0) + chart.findings()] == [1, "repeat"]


def test_markup_and_escapes_are_text_in_every_view(rig):
    """Most escapes are dropped when an event is taken in. Those in ids and folders reach the views."""
    folder = rig.root / f"{ESCAPES}<img src=x>"
    folder.mkdir()
    who = {"agent_id": "\x1bc<img>"}
    failing = [p.failed_bash(f"make '{MARKUP}{ESCAPES}'", f"error: {MARKUP}{ESCAPES}", **who) for _ in range(5)]
    assert nudges(rig.play(p.prompt(f"Fix {MARKUP} {ESCAPES} in the build"), *failing, project=folder))

    views = {name: rig.cgctl(name, cwd=folder, COLUMNS="300").stdout for name in ("top", "events", "loops")}
    page = Page(rig.cgctl("report", "-o", "-", cwd=folder).stdout)
    assert page.is_inert()
    for name, text in (views | {"report": page.text}).items():
        assert not set("\x1b\x07\x9b\u202e") & set(text), name
        assert "\\x1b" in text or name == "events", name
        assert name == "loops" or f"Fix {MARKUP}" in text, name
    assert "\\u202e" in views["events"]
    assert f"error: {MARKUP}" in views["events"]
    assert f"error: {MARKUP}" in page.text
