"""`cgctl audit`, from files, from the client's transcripts and from the store."""

import json
import subprocess

import pytest

from support import payloads as p
from support.transcripts import transcript

INSTRUCTIONS = (
    "# Shop\n\nStart every command with `shim`.\n\n- Never run `git stash`.\n- Be kind.\nSee `docs/old.md`.\n"
)
CHORES = ["Add a footer", "Sort the orders", "Rename the till", "Cache the prices", "Log each refund", "Trim the CSS"]
DAY, TESTS = 86_400, "tests/test_app.py"


def shimmed():
    return [p.failed_bash("shim npm test", "error: unrecognized subcommand 'npm'", 2), p.bash("npm test", "5 passed")]


def session(name, *calls, asked="Add a footer."):
    payloads = [p.session_start(), p.prompt(asked), *calls, p.bash("ls"), p.stop(), p.session_end()]
    ids = ({"tool_use_id": f"{name}-{n}"} if "tool_name" in each else {} for n, each in enumerate(payloads))
    return [each | own | {"session_id": name} for each, own in zip(payloads, ids, strict=True)]


@pytest.fixture
def audit(rig):
    """Of files with a session each, a day apart. The daemon is down."""
    rig.stop()
    (rig.project / "CLAUDE.md").write_text(INSTRUCTIONS)

    def of(*sessions):
        for day, payloads in enumerate(sessions):
            timed = (each | {"ts_ms": (1_790_000_000 + day * DAY + n) * 1000} for n, each in enumerate(payloads))
            (rig.project / f"{day}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in timed))
        files = [f"{day}.jsonl" for day in range(len(sessions))]
        return json.loads(rig.cgctl("audit", "--json", "--rules", "CLAUDE.md", *files).stdout)

    return of


def typed(audit, *prompts):
    found = audit(*(session(f"s{n}", asked=text) for n, text in enumerate(prompts)))["findings"]
    return [each["fix"] for each in found]


def test_the_costliest_comes_first_with_the_line_that_asks_for_it_and_what_worked(audit):
    gone = p.failed_tool("Read", {"file_path": f"{p.PROJECT}/docs/old.md"}, "File does not exist.")
    report = audit(*(session(f"s{n}", *shimmed(), *[gone] * (n > 1)) for n in range(5)))
    first, second = report["findings"]
    assert (first["kind"], first["sessions"], first["calls"]) == ("failure", 5, 5)
    assert first["lines"] == [{"source": "CLAUDE.md:3", "text": "Start every command with `shim`."}]
    assert "CLAUDE.md:3" in first["fix"] and "`npm test` works" in first["fix"]
    assert first["evidence"] == ["s4:3", "s3:3", "s2:3"]
    assert (second["sessions"], second["lines"][0]["source"]) == (3, "CLAUDE.md:7")


def test_a_shell_left_in_a_folder_is_one_finding_and_a_chain_is_not_blamed_on_one_of_its_programs(audit):
    ignored = "The following paths are ignored by one of your .gitignore files:\nnotes\nhint: Use -f to add them."

    def work(name):
        lost = p.failed_bash(f"git diff web/{name}", f"fatal: ambiguous argument 'web/{name}'", cwd=f"{p.PROJECT}/web")
        return [lost, lost, p.failed_bash("git add notes/a.md && git commit -m 'A note'", ignored)]

    folder, chain = audit(*(session(name, *work(name)) for name in "abc"))["findings"]
    assert "subshell" in folder["fix"]
    assert chain["text"].startswith('`git add && git commit` fails with "The following paths are ignored')


def test_a_line_that_bars_the_command_is_not_blamed_and_a_step_that_helped_is_the_fix(audit, rig):
    (rig.project / "CLAUDE.md").write_text("Run `make check`, not `make verify`.\n")
    barred = p.failed_bash("make verify", "make: *** No rule to make target 'verify'.  Stop.", 2)
    down = p.failed_bash("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432")
    mending = [p.bash("docker compose up -d db"), p.bash("npm test", "5 passed")]
    found = audit(*(session(name, barred, down, *mending) for name in "abc"))["findings"]
    failures = {each["text"].split("`")[1]: each for each in found if each["kind"] == "failure"}
    assert failures["make verify"]["lines"] == []
    assert "run `docker compose up -d db` first" in failures["npm test"]["fix"]


def test_the_ordinary_course_of_work_is_no_finding(audit):
    def work():
        red = p.pytest_run(["test_totals"], error="assert 1 == 2")
        conflict = p.failed_bash("git merge main", "Automatic merge failed; fix conflicts and then commit the result.")
        own = p.failed_bash("tsc", "src/cart.ts(3,1): error TS2322: Type 'a' is not assignable to type 'b'.", 2)
        return [
            p.edit("src/cart.ts", "a", "b"),
            own,
            p.rejected_edit("a.py", "x"),
            conflict,
            p.edit(TESTS, "a", "b"),
            red,
        ]

    assert audit(*(session(f"s{n}", *work(), asked=text) for n, text in enumerate(CHORES)))["findings"] == []


@pytest.mark.parametrize(
    "sentence",
    ["Antworte bitte immer auf Deutsch.", "コミットは日本語で書いてください。", "Keep answers short and plain."],
)
def test_an_instruction_beside_one_request_after_another_is_a_line_to_add(audit, sentence):
    assert typed(audit, *(f"{chore}. {sentence}" for chore in CHORES[:3])) == [
        f"Add this line to CLAUDE.md: - {sentence}"
    ]


def test_a_rule_typed_by_itself_counts_too(audit):
    assert typed(audit, *["Never use yarn in this project."] * 3) == [
        "Add this line to CLAUDE.md: - Never use yarn in this project."
    ]


@pytest.mark.parametrize(
    "form",
    [
        "commit and push everything",
        "The limit was reset. {}.",
        "{}. Write a migration for the invoices table.",
        "{}. Merci beaucoup d'avance.",
        "{}. Use the tidy-up skill.",
        "/review-pr with great care {}",
        "{}. Investigate the issue and fix it.",
        "## Task\n{}\n\n## Notes\nReply in JSON only, please.",
        "You are a release bot. Work without a person. Use few words. Stop when done. Report in one line. {}.",
    ],
)
def test_requests_skills_and_templates_are_no_instructions(audit, form):
    assert typed(audit, *(form.format(chore) for chore in CHORES)) == []


def test_a_broken_rule_slow_reruns_and_floods(audit):
    slow = [p.bash(f"make test | {last}", "5 passed", duration_ms=90_000) for last in ("tail -5", "grep FAIL")]
    loud = [p.bash("git commit -m x", "hook: checking\n" * 400), p.bash("pytest -v", "test_a PASSED\n" * 400)] * 2
    report = audit(*(session(f"s{n}", *slow, *loud, *[p.bash("git stash")] * (n == 2)) for n in range(3)))
    rerun, flood, rule = report["findings"]
    assert (rerun["kind"], rerun["minutes"], "`make test`" in rerun["fix"]) == ("rerun", 4.5, True)
    assert (flood["kind"], flood["calls"], "commit hooks" in flood["fix"]) == ("flood", 6, True)
    assert (rule["kind"], rule["sessions"], "CLAUDE.md:5" in rule["text"]) == ("rule", 1, True)
    assert report["rules"]["remembered"] < report["rules"]["all"]


def test_one_that_has_stopped_is_mended_only_once_chance_will_not_do(audit):
    bad, good = (
        [session(f"b{n}", *shimmed()) for n in range(4)],
        [session(f"g{n}", p.bash("npm test")) for n in range(6)],
    )
    assert len(audit(*bad, *good[:2])["findings"]) == 1
    assert len(audit(*bad, *(session(f"idle{n}") for n in range(8)))["findings"]) == 1
    report = audit(*bad, *good)
    (mended,) = report["mended"]
    assert (report["findings"], mended["sessions"], mended["sessions_before"], mended["sessions_since"]) == (
        [],
        4,
        4,
        6,
    )


def test_without_a_daemon_it_reads_the_clients_transcripts_and_writes_nothing(instance):
    subprocess.run(["git", "init", "-q", instance.project], check=True)
    (instance.project / "CLAUDE.md").write_text(INSTRUCTIONS)
    assert "no session" in instance.cgctl("audit").stdout
    folder = instance.root / "claude" / "projects" / "shop"
    folder.mkdir(parents=True)
    for name in ("a", "b", "c"):
        (folder / f"{name}.jsonl").write_text(transcript(session(name, *shimmed(), asked=name), instance.project, name))
    (folder / "resumed.jsonl").write_text(
        (folder / "c.jsonl").read_text().replace('"sessionId": "c"', '"sessionId": "d"')
    )
    before = sorted(instance.root.rglob("*"))
    shown = instance.cgctl("audit", CLAUDE_CONFIG_DIR=str(folder.parent.parent)).stdout
    assert "1. `shim npm test` fails" in shown and "3 sessions, 3 calls" in shown and "CLAUDE.md:3: Start" in shown
    assert sorted(instance.root.rglob("*")) == before


def stored(rig, *options):
    return json.loads(rig.cgctl("audit", "--json", *options).stdout)


def notices(rig, payloads):
    replies = (rig.hook(each).stdout for each in payloads)
    return [text for reply in replies if b"systemMessage" in reply for text in [json.loads(reply)["systemMessage"]]]


def test_the_user_hears_once_in_the_fifth_session_and_the_mending_closes_a_loop(rig):
    heard = [notices(rig, session(f"b{n}", *shimmed())) for n in range(7)]
    assert [len(each) for each in heard] == [0, 0, 0, 0, 1, 0, 0]
    assert "`shim npm test`" in heard[4][0] and "cgctl audit" in heard[4][0]
    (finding,) = stored(rig)["findings"]
    assert "shim npm test" in rig.cgctl("recall", "--around", finding["evidence"][0]).stdout
    closed = rig.ask("loops")["loops_closed"]
    for n in range(5):
        rig.play(*session(f"g{n}", p.bash("npm test")))
    rig.restart()
    for _ in range(2):
        assert "7 of 7 sessions; since, none of 5" in rig.cgctl("audit").stdout
    assert rig.ask("loops")["loops_closed"] == closed + 1


def test_a_dismissed_finding_is_neither_listed_nor_told_and_a_forgotten_session_does_not_count(rig):
    for n in range(3):
        rig.play(*session(f"b{n}", *shimmed()))
    (finding,) = stored(rig)["findings"]
    assert "no finding" in rig.cgctl("audit", "--dismiss", "0123abcd").stderr
    assert stored(rig, "--dismiss", finding["id"])["findings"] == []
    assert not any(notices(rig, session(f"c{n}", *shimmed())) for n in range(3))
    rig.cgctl("forget", "b0", "--yes")
    assert stored(rig, "--restore", finding["id"])["findings"][0]["sessions"] == 5


def test_learned_sessions_give_what_their_files_do_and_another_repository_nothing(rig, tmp_path):
    (rig.project / "CLAUDE.md").write_text(INSTRUCTIONS)
    files = [tmp_path / f"{name}.jsonl" for name in "abc"]
    for file in files:
        file.write_text(
            transcript(session(file.stem, *shimmed(), p.bash("git stash"), asked=file.stem), rig.project, file.stem)
        )
    direct = json.loads(rig.cgctl("audit", "--json", "--rules", "CLAUDE.md", *map(str, files)).stdout)
    rig.cgctl("learn", *map(str, files))
    assert stored(rig)["findings"] == direct["findings"] and len(direct["findings"]) == 2
    (other := tmp_path / "other").mkdir()
    assert rig.ask("audit", folder=str(other))["sessions"] == 0


def test_a_test_that_is_red_in_five_sessions_is_told_and_a_new_one_in_each_is_not(rig):
    def heard(test):
        return [len(notices(rig, session(f"{test(0)}{n}", p.pytest_run([test(n)])))) for n in range(5)]

    assert heard(lambda n: f"test_new_{'abcde'[n]}") == [0] * 5
    assert heard(lambda _: "test_old") == [0, 0, 0, 0, 1]
