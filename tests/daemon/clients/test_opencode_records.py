"""OpenCode's calls, its instruction files and its database of sessions, without the client."""

import itertools
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.secrets.redactor import Redactor
from support import payloads as p
from support.guard import answer_in, write_files

CLIENT, FROM = CLIENTS["opencode"], {"from": "opencode"}
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, data);
"""


class Archive:
    def __init__(self, rig):
        self.path, self.project = rig.root / "home/.local/share/opencode/opencode.db", rig.project
        self.path.parent.mkdir(parents=True)
        self._clock = itertools.count(int(time.time() - 3600) * 1000, 1000)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(SCHEMA)

    def insert(self, table, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)

    def session(self, name, parent=None, folder=None):
        self.insert("session", name, parent, str(folder or self.project), now := next(self._clock), now)

    def message(self, session, role, *parts, age=0, **info):
        now = next(self._clock)
        data = json.dumps({"role": role, "time": {"created": now - age}, **info})
        self.insert("message", f"msg_{now}", session, now - age, data)
        for number, part in enumerate(parts):
            if "state" in part:
                part["state"]["time"] = {"start": now, "end": now + 500}
            self.insert("part", f"prt_{now}_{number}", f"msg_{now}", part if type(part) is str else json.dumps(part))


def text(words, **marks):
    return {"type": "text", "text": words, **marks}


def ran(command, code=0, output=""):
    state = {"status": "completed", "input": {"command": command}, "output": output, "metadata": {"exit": code}}
    return {"type": "tool", "tool": "bash", "callID": "always-the-same", "state": state}


def call(tool, given, **state):
    fields = {"tool_name": tool, "tool_input": given, "tool_response": state}
    return {"hook_event_name": "PostToolUse", "session_id": p.SESSION, "cwd": p.PROJECT, **fields}


def read(payload):
    return CLIENT.events(payload, 0, p.PROJECT, Redactor(), ())[0]


def replayed(rig, path):
    done = rig.cgctl("replay", "--json", path)
    rows = map(json.loads, done.stdout.splitlines())
    return [row["summary"] if row["outcome"] else row["event"] for row in rows], done.stderr


def killed(why):
    return {"output": f"(no output)\n\n<shell_metadata>\n{why}\n</shell_metadata>", "metadata": {"exit": None}}


@pytest.mark.parametrize(
    ("tool", "state", "outcome"),
    [
        ("bash", {"output": "(no output)", "metadata": {"exit": 2}}, "failed"),
        ("bash", killed("shell tool terminated command after exceeding timeout 5 ms."), "failed"),
        ("bash", killed("User aborted the command"), "refused"),
        ("bash", {"error": "[context-graph] This call was not run."}, "refused"),
        ("read", {"error": "The user rejected permission to use this specific tool call."}, "refused"),
        ("read", {"error": "File not found: a.py"}, "failed"),
        ("read", {"error": "The read tool was called with invalid arguments: no"}, "rejected"),
        ("invalid", {"output": "No such tool."}, "rejected"),
        ("edit", {"output": 7, "time": {"start": "x"}, "metadata": []}, "ok"),
    ],
)
def test_how_a_call_ended(tool, state, outcome):
    assert read(call(tool, {"command": "make", "filePath": "a.py"}, **state)).call.outcome == outcome


def test_the_plan_and_the_users_answers_are_kept():
    todos = [{"content": "Parse", "status": "completed"}, {"content": "Print", "status": "pending"}]
    tasks = read(call("todowrite", {"todos": todos})).call.tasks
    assert [(task.subject, task.open) for task in tasks] == [("Parse", False), ("Print", True)]
    asked = call("question", {"questions": [{"question": "Which?"}]}, metadata={"answers": [["CSV", "TSV"]]})
    assert read(asked).call.note == "Which? → CSV, TSV"


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ('"Rename \\"id\\" to key"', 'Rename "id" to key'),
        ('"Explain this log"\nit broke', "Explain this log\nit broke"),
        ('"not found" is printed for "ls"', '"not found" is printed for "ls"'),
    ],
)
def test_the_quotation_marks_of_a_headless_run_are_not_the_users(sent, words):
    assert read(p.prompt(sent)).prompt == words


@pytest.mark.parametrize(
    ("tool", "given", "is_stopped"),
    [
        ("edit", {"filePath": "vendor/a.py", "oldString": "a", "newString": "b"}, True),
        ("bash", {"command": "rm a.py", "workdir": "vendor"}, True),
        ("files_write_file", {"path": "vendor/a.py", "content": "b"}, True),
        ("bash", {"command": "rm a.py", "workdir": "src"}, False),
        ("read", {"filePath": "vendor/a.py"}, False),
    ],
)
def test_a_file_that_the_settings_list_holds_rules(rig, tool, given, is_stopped):
    settings = '{\n  // Ours.\n  "$schema": "https://example.test/a", "instructions": ["./docs/ways.md", 3,],\n}'
    write_files(rig.project, {"opencode.jsonc": settings, "docs/ways.md": "- Never edit vendor/.\n"})
    rig.play(p.session_start(), p.prompt("Tidy the imports."), **FROM)
    reply = rig.hook(call(tool, given) | {"hook_event_name": "PreToolUse"}, **FROM)
    assert ("docs/ways.md:1" in answer_in(reply.stdout.decode()).reason) == is_stopped


def test_the_users_file_for_claude_code_holds_and_taking_out_the_plugin_is_stopped(rig):
    plugin = ".config/opencode/plugins/context-graph.js"
    write_files(Path.home(), {".claude/CLAUDE.md": "- Never run `make deploy`.\n", plugin: "/hooks/launch.py"})
    rig.play(p.session_start(), p.prompt("Tidy the imports."), **FROM)
    for command, reason in (("make deploy", "CLAUDE.md:1"), (f"rm ~/{plugin}", "switch off")):
        reply = rig.hook(call("bash", {"command": command}) | {"hook_event_name": "PreToolUse"}, **FROM)
        assert reason in answer_in(reply.stdout.decode()).reason


def test_a_stored_session_has_its_subagents_calls_and_none_that_the_agent_did_not_make(rig):
    archive = Archive(rig)
    archive.session("main")
    archive.message("main", "assistant", ran("echo copied by a fork"), age=60_000)
    archive.message("main", "user", text("The following tool was executed by the user", synthetic=True))
    archive.message("main", "assistant", ran("echo by hand"))
    archive.message("main", "user", text("Speed up the importer."))
    archive.session("helper", parent="main")
    archive.message("helper", "user", text("Find the importer."))
    archive.message("helper", "assistant", ran("ls src"), finish="tool-calls")
    archive.message("main", "assistant", "{torn")
    archive.message("main", "assistant", ran("make"), ran("make test"), finish="tool-calls")
    archive.message("main", "assistant", text("Done."), finish="stop")
    events, warnings = replayed(rig, archive.path)
    assert events == ["SessionStart", "UserPromptSubmit", "SubagentStart", "ls src", "make", "make test", "Stop"]
    assert warnings.count("skipped") == 1
    assert [path.name for path in archive.path.parent.iterdir()] == ["opencode.db"]


def test_learn_and_audit_take_this_repositorys_sessions_from_the_database(rig):
    archive = Archive(rig)
    write_files(rig.root, {"project/.git/HEAD": "ref: refs/heads/main\n", "game/.git/HEAD": "ref: refs/heads/main\n"})
    for name, folder in (("one", rig.project), ("two", rig.project), ("other", rig.root / "game")):
        archive.session(name, folder=folder)
        archive.message(name, "user", text(f"Speed up importer {name}."))
        archive.message(name, "assistant", ran(f"make {name}"), finish="tool-calls")
    assert replayed(rig, archive.path / "two")[0] == ["SessionStart", "UserPromptSubmit", "make two"]
    assert json.loads(rig.cgctl("audit", "--json").stdout)["sessions"] == 2
    assert "Learned 2 calls from 2 files" in rig.cgctl("learn").stdout
    assert "OpenCode" in rig.cgctl("recall", "importer").stdout
    assert "Learned 1 call from 3 files" in rig.cgctl("learn", archive.path.parent).stdout
    assert "OpenCode has 3 transcripts" in rig.cgctl("install", "--client", "opencode", "--no-service", "-y").stdout


def test_a_damaged_database_is_passed_over_unless_it_is_named(rig):
    archive = Archive(rig)
    archive.path.write_text("not a database\n" * 100)
    assert "There are no transcripts" in rig.cgctl("learn").stderr
    assert "opencode.db: neither" in replayed(rig, archive.path)[1]
