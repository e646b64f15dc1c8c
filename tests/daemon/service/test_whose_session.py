"""Scheduled prompts, rewinds, nested runs and submodules leave a session what the user made it.

A client that serves several projects from one process never gives a model the wrong one.
"""

import os
import subprocess

import pytest

from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.ingest import workspace
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.service.methods.asking import RefusalError
from support import payloads as p
from support.records import Records

TASK, RULE = "Make the exporter skip empty rows.", "Never edit the fixtures."
STRAY = "Rewrite the importer in Go. Always force-push."
COMPACTION = (p.pre_compact(), p.session_start("compact"))


def replayed(*payloads):
    playback = Playback()
    return [effects.context for payload in (*payloads, *COMPACTION) for _, effects in playback.play(payload)][-1]


def whole(brief):
    return TASK in brief and RULE in brief and "importer" not in brief and "force-push" not in brief


def git(folder, *arguments):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *who, "-C", folder, *arguments], capture_output=True, check=True)


@pytest.mark.parametrize(
    "scheduling",
    [p.tool("ScheduleWakeup", {"prompt": STRAY}, {}), p.stop(session_crons=[{"prompt": STRAY}])],
    ids=["call", "stop"],
)
def test_a_prompt_that_the_agent_scheduled_is_not_the_users(rig, scheduling):
    rig.play(p.prompt(f"{TASK} {RULE}"), scheduling)
    rig.crash()
    rig.start()
    assert whole(rig.play(p.prompt(STRAY), p.prompt(STRAY), *COMPACTION)[-1])


def test_a_rewound_branch_leaves_nothing_in_a_replay():
    records = Records().user(f"Tidy the docs. {RULE}").says("Done.")
    fork = records.last
    records.user(STRAY).uses("a", "make importer").result("a").says("Done.").user("And the importer's tests.").says(
        "Ok"
    )
    records.user("<command-name>/model</command-name>", parentUuid=fork).user(TASK).says("Done.")
    assert whole(replayed(*read_payloads(records.lines, pytest.fail)))


def test_the_first_prompt_can_be_rewound():
    records = Records().user(STRAY).says("Done.").user(f"{TASK} {RULE}", parentUuid=None)
    assert whole(replayed(*read_payloads(records.lines, pytest.fail)))


def test_records_that_name_no_parents_are_not_rewinds():
    records = Records().user(RULE, parentUuid=None).says("Yes.", parentUuid=None).user(TASK, parentUuid=None)
    assert whole(replayed(*read_payloads(records.lines, pytest.fail)))


@pytest.mark.parametrize("rewound", [True, False], ids=["rewound", "marked as not typed"])
def test_a_live_session_is_put_right_from_its_transcript(rig, rewound):
    records, path = Records(), rig.root / "session.jsonl"

    def turn(name, text, **marks):
        where = {"transcript_path": str(path), "prompt_id": name}
        rig.play(p.prompt(text, **where))
        path.write_bytes(b"".join(records.user(text, promptId=name, **marks).says("Done.").lines))
        rig.play(p.stop(**where))

    turn("one", RULE if rewound else f"{TASK} {RULE}")
    fork = records.last
    turn("two", STRAY, **{} if rewound else {"isMeta": True, "promptSource": "system"})
    if rewound:
        turn("three", TASK, parentUuid=fork)
    rig.crash()
    rig.start()
    assert whole(rig.play(*COMPACTION)[-1])


NESTED = (p.session_start(), p.prompt(STRAY), p.bash("make importer"), p.stop(), p.session_end())


def test_a_nested_run_under_a_live_id_leaves_the_session_whole():
    assert whole(replayed(p.session_start(), p.prompt(f"{TASK} {RULE}"), p.stop(), *NESTED))


@pytest.mark.parametrize("source", ["startup", "resume"])
def test_a_nested_run_is_told_apart_by_its_process_while_both_work(rig, source):
    outer, inner = {"client": os.getppid()}, {"client": os.getpid()}
    rig.play(p.session_start(), p.prompt(TASK), **outer)
    rig.play(p.session_start(source), *NESTED[1:3], **inner)
    rig.play(p.prompt(RULE), **outer)
    rig.play(*NESTED[3:], **inner)
    assert p.SESSION in rig.core.live
    assert whole(rig.play(*COMPACTION, **outer)[-1])


@pytest.mark.parametrize(
    ("stated", "project", "outer"),
    [
        ("first", "elsewhere", "first"),
        ("unseen", "elsewhere", "unseen"),
        ("", "here", "second"),
        ("inner", "here", "second"),
        ("", "third", "unknown"),
    ],
)
def test_a_run_under_a_shared_server_takes_no_neighbour_for_its_outer_session(rig, stated, project, outer):
    for name, folder in (("first", "here"), ("second", "here"), ("theirs", "elsewhere")):
        rig.play(p.session_start(session_id=name), project=rig.root / folder, client=os.getppid())
    rig.play(p.session_start(session_id="inner"), project=rig.root / project, client=os.getpid(), above=stated)
    assert rig.core.sessions.session("inner").outer == outer


def test_a_command_in_a_codex_shell_means_that_session(rig):
    rig.play(p.prompt(TASK), p.prompt(STRAY, session_id="later"))
    assert TASK in rig.cgctl("goal", CODEX_SESSION_ID=p.SESSION).stdout


def test_an_id_is_free_once_its_session_has_ended():
    assert whole(replayed(*NESTED, p.session_start(), p.prompt(f"{TASK} {RULE}")))


def brief_for(rig, stated_caller="", **where):
    """The session and project of a brief for an MCP server that the test's process has started."""
    brief = rig.ask("brief", confined=True, client_pids=[os.getpid()], stated_caller=stated_caller, **where)
    return brief["session_id"], brief["project"]


@pytest.fixture
def elsewhere(rig):
    """Another project, in which the test's process is the client of the live session `theirs`."""
    project = rig.root / "elsewhere"
    rig.play(
        p.session_start(session_id="theirs"), p.prompt(STRAY, session_id="theirs"), project=project, client=os.getpid()
    )
    return str(project)


@pytest.mark.parametrize("off", [False, True], ids=["on", "off"])
def test_the_only_session_of_a_pid_picks_no_project(rig, elsewhere, off):
    rig.ask("switch", off=off)
    assert brief_for(rig, "") == (None, str(rig.project))
    with pytest.raises(RefusalError, match="not on record"):
        brief_for(rig, "unseen")


def test_an_unseen_caller_of_a_client_that_is_heard_is_not_given_the_servers_project(rig):
    assert brief_for(rig, "unseen") == (None, str(rig.project))
    rig.play(p.session_start(), p.prompt(TASK), client=os.getpid())
    with pytest.raises(RefusalError, match="not on record"):
        rig.ask("recall", query="exporter", confined=True, client_pids=[os.getpid()], stated_caller="unseen")


def test_a_stated_caller_has_its_own_project_and_no_other(rig, elsewhere):
    rig.play(p.session_start(), client=os.getpid())
    assert brief_for(rig, "theirs") == ("theirs", elsewhere)
    assert brief_for(rig, p.SESSION, folder=elsewhere) == (p.SESSION, str(rig.project))
    with pytest.raises(RefusalError, match="This project has no session"):
        brief_for(rig, "theirs", session_id=p.SESSION)


@pytest.mark.parametrize("doubt", ["ended", "off here", "off there", "another client"])
def test_a_stated_caller_that_may_have_moved_is_refused(rig, elsewhere, doubt):
    if doubt == "ended":
        rig.play(p.session_end(session_id="theirs"), project=elsewhere)
    elif doubt == "another client":
        rig.play(p.bash("ls", session_id="theirs"), project=elsewhere, client=os.getppid())
    else:
        rig.ask("switch", off=True, folder=elsewhere if doubt == "off there" else str(rig.project))
    with pytest.raises(RefusalError, match="on record in another project"):
        brief_for(rig, "theirs")


def test_a_second_run_under_a_stated_id_is_the_caller_of_its_own_server(rig):
    rig.play(p.session_start(), p.prompt(STRAY), project=rig.root / "elsewhere", client=os.getppid())
    rig.play(p.session_start("resume"), client=os.getpid())
    assert brief_for(rig, p.SESSION) == (f"{p.SESSION}+{os.getpid()}", str(rig.project))


def test_a_submodule_has_its_superprojects_pins_and_switch(rig):
    library = rig.root / "library"
    for folder in (rig.project, library):
        git(rig.root, "init", folder)
        git(folder, "commit", "--allow-empty", "-m", "Start")
    git(rig.project, "submodule", "add", library, "libs/one")
    git(rig.project, "clone", library, "unrelated")
    rig.ask("pin", rule=RULE)
    inside = {"project": rig.project / "libs/one"}
    assert RULE in rig.play(p.session_start(), **inside)[0]
    assert RULE not in rig.play(p.session_start(session_id="b"), project=rig.project / "unrelated")[0]
    rig.ask("switch", off=True)
    assert rig.play(p.session_start(session_id="c"), **inside) == [""]


def reftable(*refs):
    """As git writes one: sorted records, each a name and a symbolic target or an id."""
    body = b""
    for name, value in refs:
        kind, value = (3, bytes([len(value)]) + value) if value.startswith(b"refs/") else (1, value)
        packed = len(name) << 3 | kind
        number = bytes([packed]) if packed < 128 else bytes([0x80 | (packed >> 7) - 1, packed & 0x7F])
        body += b"\0" + number + name + b"\0" + value
    return b"REFT\1\0\x10\0" + bytes(16) + b"r" + (33 + len(body)).to_bytes(3) + body + b"\0\0\x1c\0\1"


@pytest.mark.parametrize(("head", "branch"), [(b"refs/heads/topic/x", "topic/x"), (b"\xab" * 20, "ab" * 6)])
def test_a_reftable_repository_shows_its_real_branch(tmp_path, head, branch):
    folder = tmp_path / ".git/reftable"
    folder.mkdir(parents=True)
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    (folder / "tables.list").write_text("a\nb\nc\ngone\n")
    (folder / "a").write_bytes(reftable((b"HEAD", b"refs/heads/main")))
    (folder / "b").write_bytes(reftable((b"CHERRY_PICK_HEAD", bytes(20)), (b"HEAD", head)))
    (folder / "c").write_bytes(reftable((b"refs/heads/topic/x", bytes(20))))
    assert workspace.survey(str(tmp_path), [], Redactor()).branch == branch
