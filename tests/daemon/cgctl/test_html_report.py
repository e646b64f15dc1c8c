import json
import re
import stat
import time
from html.parser import HTMLParser

import pytest

from context_graph.daemon.cgctl.views.chart import MAX_COLUMNS, Chart
from context_graph.daemon.cgctl.views.page import render
from context_graph.daemon.store.thinning import thin_log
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
        self.words = " ".join(self.text.split())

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


def html_of(rig, *arguments, **options):
    done = rig.cgctl("report", *arguments, "-o", "-", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def words(html, start="<body>", end="</body>"):
    """The text from the first `start` to the next `end`."""
    assert start in html
    return Page(html.partition(start)[2].partition(end)[0]).words


def figures(html):
    """Those that come first on the page."""
    return dict(re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", html.partition("</dl>")[0]))


def recorded(folder, name, payloads):
    (folder / name).write_text("".join(json.dumps(each) + "\n" for each in payloads))
    return name


def transcripts(folder, number):
    """Sessions that each ask for a script that does not exist."""
    for n in range(number):
        missing = p.failed_bash("npm run vet", 'npm error Missing script: "vet"')
        work = [p.prompt(f"Rename the <ledger> column number {n}."), missing, p.edit(f"db/{n}.py", "a", "b")]
        (folder / f"{n}.jsonl").write_text(transcript(work, folder, f"past-{n}"))
    return [f"{n}.jsonl" for n in range(number)]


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
    assert re.search(
        r"closed: cleared after \d calls\s+[\d-]{10}: observe [\d:]+ → recognize .* → adapt [\d:]+", page.text
    )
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
    source.write_text(written := transcript(opening()))
    old.write_text("kept")
    for arguments, code, cause in [
        (("a.jsonl", "-o", source), 2, "one of the files to read"),
        (("a.jsonl", "-o", "gone/a.html"), 1, "gone/a.html: No such file"),
        (("missing.jsonl", "-o", old), 1, "nothing was written"),
        (("-o", old), 3, "not running"),
    ]:
        done = instance.invoke("report", *arguments)
        assert (done.returncode, cause in done.stderr) == (code, True)
    assert (source.read_text(), old.read_text()) == (written, "kept")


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


def test_learned_sessions_are_shown_after_their_audit(rig):
    (rig.project / "CLAUDE.md").write_text("# Notes\n\nRun `npm run vet` <u>often.\n")
    assert rig.cgctl("learn", *transcripts(rig.project, 4)).returncode == 0
    first = json.loads(rig.cgctl("audit", "--json").stdout)["findings"][0]
    for flag in ("--project", "--week"):
        html = html_of(rig, flag)
        assert html.index('<section id="audit">') == html.index("<section") < html.index("<nav>")
        audit = words(html, '<section id="audit">', "</section>")
        assert all(part in audit for part in (first["text"], first["fix"], first["evidence"][0], "4 sessions, 4 calls"))
        assert "CLAUDE.md:3: Run `npm run vet` <u>often." in audit
        assert all(f"<ledger> column number {n}" in words(html, "<nav>", "</nav>") for n in range(4))
        assert words(html).count("Context Graph was not watching") == 4
        assert figures(html) == {"Requests": "4", "Calls": "8", "Files changed": "4", "Checks run": "4"}


def test_each_repository_shown_has_its_own_audit_even_if_it_is_gone(rig):
    (other := rig.root / "other").mkdir()
    assert rig.cgctl("learn", *transcripts(other, 4), cwd=other).returncode == 0
    rig.play(*opening())
    for file in other.iterdir():
        file.unlink()
    other.rmdir()
    audits = json.loads(rig.cgctl("report", "--week", "--json").stdout)["audits"]
    assert {each["repository"]: bool(each["findings"]) for each in audits} == {
        str(rig.project): False,
        str(other): True,
    }
    assert "npm run vet" not in html_of(rig, "--project")
    assert "Nothing to mend" in html_of(rig, "--project")
    assert "npm run vet" in words(html_of(rig, "-s", "past-0"), '<section id="audit">', "</section>")


def test_the_audit_of_files_is_that_of_the_command_and_a_resumed_session_costs_once(instance):
    names = transcripts(instance.project, 4)
    (instance.project / "resumed.jsonl").write_text((instance.project / "0.jsonl").read_text().replace("past-0", "new"))
    wanted = json.loads(instance.invoke("audit", "--json", *names, "resumed.jsonl").stdout)
    (found,) = json.loads(instance.invoke("report", "--json", *names, "resumed.jsonl").stdout)["audits"]
    assert wanted["findings"][0]["sessions"] == 4
    assert {key: found[key] for key in wanted} == wanted


@pytest.mark.parametrize("call", [p.bash("git push -f"), p.edit("vendor/a.py", "a", "b")], ids=["command", "edit"])
def test_a_stop_has_the_number_of_its_call_which_is_not_what_followed(rig, call):
    (rig.project / "AGENTS.md").write_text("Never force-push.\n\nNever edit vendor/.\n")
    beside, denied = p.read("b.py"), call | {"tool_response": "PreToolUse:Bash hook error: stopped"}
    rig.play(p.prompt("Ship it."), p.read("a.py"), p.proposed(call), beside, p.batch(beside, denied), p.bash("git log"))
    html = html_of(rig)
    assert "Stop at call 3 " in words(html)
    assert words(html, "What followed", "</table>") == "4okgit log"
    assert words(html, "led to it", "</table>") == "1okRead a.py 2okRead b.py"


def test_a_stopped_call_that_was_never_reported_takes_no_other_calls_number(rig):
    (rig.project / "AGENTS.md").write_text("Never force-push.\n")
    push = p.bash("git push -f")
    rig.play(p.prompt("Ship it."), p.proposed(push), p.read("a.py"), p.proposed(push), push)
    text = words(html_of(rig))
    assert ("Stop before call 1 " in text, "Message to you at call 2 " in text) == (True, True)


def test_a_replay_counts_nothing_as_sent(instance):
    push = p.bash("git push -f")
    work = [*opening(), p.prompt("Never force-push."), p.proposed(push), push, *stuck(5), *unstuck()]
    html = instance.invoke("report", recorded(instance.project, "a.jsonl", work), "-o", "-").stdout
    assert not {"Stops", "Hints", "Nudges", "Characters injected"} & set(figures(html))
    assert int(figures(html)["Would have been sent"]) == words(html).count("· would have been sent") >= 2
    assert "Stop at call 5 " in words(html)
    assert "git push" not in words(html, "What followed", "</table>")


def test_the_count_of_unchecked_files_is_that_of_the_list(rig):
    code = [f"src/{name}.py" for name in "abcd"]
    rig.play(p.prompt("Tidy up."), *(p.edit(path, "a", "b") for path in [*code, "README.md"]))
    text = words(html_of(rig))
    assert "4 files unchecked, not counting documents" in text
    assert f"since (4): {', '.join(reversed(code))} Documents edited with no passing check since (1): README.md" in text


def test_a_complaint_is_quoted_at_its_nudge_and_counts_for_the_lowest_ic(rig):
    rig.play(p.prompt("Fix the cart: totals are a cent short."), p.edit("cart.py", "a", "b"), p.pytest_run())
    rig.play(p.stop(last_assistant_message="Fixed."), p.prompt("Still broken, same problem."))
    html, timeline = html_of(rig), rig.ask("timeline")
    assert re.search(r"You had just typed: Still broken, same problem\. \[context-graph\]", words(html))
    last = timeline["session"]["ic"]
    assert last < min(each["ic"] for each in timeline["moments"] if each["outcome"])
    assert f"was {last:.2f} at its lowest, and {last:.2f} at the last" in words(html)
    drawn = max(float(y) for y in re.findall(r",([\d.]+)", Page(html).having("ic")[0]["d"]))
    assert (Chart.bottom - drawn) / (Chart.bottom - Chart.top) == pytest.approx(last, abs=0.001)


def test_each_request_names_its_files_and_says_whether_a_check_followed(rig):
    rig.play(p.prompt("Add tax."), p.edit("tax.py", "a", "b"), p.pytest_run(), p.edit("<b>.py", "a", "b"), p.stop())
    rig.play(p.prompt("Add fees."), p.edit("fees.py", "a", "b"), p.rejected_edit("never.py", "a"), p.stop())
    rig.play(p.prompt("Run them."), p.pytest_run(failing=["test_fees"]), p.stop())
    html = html_of(rig)
    tax, fees, run = (words(html, f"<li>{start}", "</li>") for start in ("Add tax.", "Add fees.", "Run them."))
    assert tax.endswith("passed: pytest -q Changed (2): tax.py, <b>.py Of those, after the last check (1): <b>.py")
    assert fees.endswith("no check was seen Changed (1): fees.py")
    assert run.endswith("1 check, the last failed: pytest -q")
    assert "All files changed (3): <b>.py, fees.py, tax.py" in words(html)


def test_the_index_marks_trouble_and_nothing_needs_a_wide_screen(rig):
    rig.play(*opening(session_id="calm"))
    rig.play(*opening(session_id="over"), *stuck(5, session_id="over"), *unstuck(session_id="over"))
    rig.play(*opening(session_id="stuck"), *stuck(5, session_id="stuck"))
    html = html_of(rig, "--project")
    rows = re.findall(r'<li class="(\w*)"><div>\s*<a [^>]*>project (\w+)', html)
    assert rows == [("trouble", "stuck"), ("earlier", "over"), ("", "calm")]
    assert "In trouble: stuck on `make build` ×5" in words(html, '<li class="trouble">', "</li>")
    assert not re.search(r"min-width: \d{3}|overflow-x", html)
    across = [given[name] for _, given in Page(html).tags for name in ("x", "x1", "x2", "cx") if name in given]
    assert all(0 <= float(x.removesuffix("%")) <= 100 for x in across)


def test_the_newest_requests_are_open_and_have_dates_and_the_words_are_explained(rig):
    for number in range(1, 12):
        rig.play(p.prompt(f"Add report number {number}."), p.read("a.py"), gap=3 * 3600)
    html = html_of(rig)
    assert re.findall(r"number (\d+)", words(html, "3 earlier requests", "</details>")) == ["1", "2", "3"]
    asked = time.strftime("%Y-%m-%d %H:%M", time.localtime(rig.clock.now - 3 * 3600))
    assert f"Add report number 11. {asked}" in words(html, '<ol start="4">', "</ol>")
    assert all(part in words(html, "<footer>", "<details>") for part in ("ICIdentity continuity", "DreamAn update"))


def test_a_goal_is_named_only_if_it_is_sure(rig):
    rig.play(*opening())
    timeline = rig.ask("timeline")
    sure, unsure = (timeline | {"session": timeline["session"] | {"goal": goal}} for goal in ("Ship it.", ""))
    assert words(render([sure, sure])).count("Goal: Ship it.") == 4
    text = words(render([unsure, unsure]))
    assert ("Goal" in text, f"Latest request: {timeline['session']['requests'][-1][:40]}" in text) == (False, True)


def test_a_thinned_session_says_that_it_is_not_whole(rig):
    rig.play(*opening(), *stuck(5), *unstuck(), p.session_end())
    rig.restart()
    assert thin_log(rig.core.store, rig.core.sessions.summary(p.SESSION))
    text = words(html_of(rig))
    assert all(part in text for part in ("no longer holds every call", "Makefile", "Nudge at call"))
    assert "has made no tool call" not in text
