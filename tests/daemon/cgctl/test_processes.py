"""Each command once as a process of its own, where it has only what it imports itself. Other tests run it in theirs."""

import json

from context_graph.daemon.cgctl.main import MODULES
from support.scenes import opening, stuck

# In order: those that change something come last.
SAYS = {
    "status": "Fix the rounding",
    "why": "repeat",
    "report -o -": "Fix the rounding",
    "audit": "Nothing to mend",
    "brief": "rounding of VAT",
    "sessions": "Fix the rounding",
    "recall zebra": "make build",
    "loops": "1 open",
    "slo": "No objective is set",
    "metrics": "context_graph_up",
    "config": "store_megabytes",
    "export": "rounding of VAT",
    "redact": "Nothing that is stored matches",
    "experiment run.jsonl": "calls",
    "learn --json run.jsonl": '"calls": 9',
    "import all.jsonl": "Imported 0 sessions",
    "wrong": "as wrong, and muted repeat",
    "mute": "Muted session",
    "pin Use tabs": "1. Use tabs",
    "rules": "Use tabs",
    "unpin 1": "No rule is pinned",
    "goal Link the library": "Link the library",
    "dream --force": "dreamt",
    "off": "is not watched",
    "on": "is watched",
    "forget 1111": "Erased session",
}
# The commands that are processes in the tests of these files.
ELSEWHERE = {
    "daemon/install/test_launchd.py": "install uninstall doctor start stop restart logs",
    "daemon/install/test_completion.py": "completion",
    "daemon/cgctl/test_demo.py": "demo",
    "daemon/cgctl/test_events.py": "events",
    "daemon/cgctl/test_replay.py": "replay",
    "daemon/cgctl/test_top.py": "top",
    "daemon/mcp/test_tools.py": "mcp",
    "daemon/store/test_versions.py": "daemon",
    "faults/test_damaged_records.py": "backup repair",
}


def test_no_command_is_left_out():
    assert {line.split()[0] for line in SAYS} | set(" ".join(ELSEWHERE.values()).split()) == set(MODULES)


def test_each_command_works_as_a_process(running):
    running.play(*opening(), *stuck(5))
    recorded = [*opening(session_id="recorded"), *stuck(5, session_id="recorded")]
    (running.project / "run.jsonl").write_text("".join(json.dumps(payload) + "\n" for payload in recorded))
    running.invoke("export", "all.jsonl")
    done = {line: running.cgctl(*line.split()) for line in SAYS}
    assert [each for line, each in done.items() if each.returncode or SAYS[line] not in each.stdout] == []
