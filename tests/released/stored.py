"""What a release leaves behind: a store, an export, a spool, and the facts that it read in them.

Run by a release's own interpreter, with that release's `tests` on the path, this writes its samples:

    PYTHONPATH=RELEASE/tests:tests/released RELEASE/.venv/bin/python -P tests/released/stored.py COMMIT
"""

import gzip
import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from context_graph.daemon.store import folder
from support import payloads as p
from support.instance import COMMANDS, LAUNCHER, OBSERVE, Instance
from support.rig import Rig
from support.scenes import opening, stuck

HERE = Path(__file__).parent
WRITTEN_AT = 1_750_000_000.0
TRIED = ("git commit -m done", "terraform destroy", "ls")


def play_rules(rig):
    """Typed, lasting and hard rules, a stop, a trap, unchecked edits, and a session of Codex."""
    ruled = {"session_id": "ruled"}
    codex = {"session_id": "by-codex"}
    rig.play(*opening(**ruled), project=p.PROJECT)
    typed = "Rule: never run `terraform destroy`. Always run `make lint` before you commit."
    rig.play(p.prompt(typed, **ruled), project=p.PROJECT)
    rig.ask("rules", action="harden", rule="terraform", folder=p.PROJECT, **ruled)
    rig.play(
        p.failed_bash("pytest", "bash: pytest: command not found", 127, **ruled),
        p.bash("uv run pytest | tail -3", "3 passed in 0.1s", **ruled),
        p.edit("cart.py", "a", "b", **ruled),
        p.edit("NOTES.md", "a", "b", **ruled),
        p.proposed(p.bash("terraform destroy", **ruled)),
        project=p.PROJECT,
    )
    rig.play(p.session_start(**codex), p.prompt("Port the sprites.", **codex), project=p.PROJECT, **{"from": "codex"})


def facts(rig):
    """What a user would miss if a store did not open whole."""
    sessions = {}
    for row in rig.ask("sessions", everywhere=True):
        timeline = rig.ask("timeline", session_id=row["session_id"])
        sent = [moment["intervention"] for moment in timeline["moments"] if moment.get("intervention")]
        sessions[row["session_id"]] = {
            **{name: row[name] for name in ("calls", "events", "nudges", "dreams", "goal", "ended")},
            "moments": [moment["summary"] for moment in timeline["moments"]],
            "delivered": [each["text"] for each in sent if each.get("delivered")],
            "loops": len(timeline["loops"]),
        }
        if row["session_id"] in ("ruled", "by-codex"):
            sessions[row["session_id"]] |= {name: row[name] for name in ("unchecked", "stops", "hints", "headline")}
    if "ruled" in sessions:
        asker = {"session_id": "ruled", "folder": p.PROJECT}
        sessions["ruled"]["rules"] = [[rule["text"], rule["hard"]] for rule in rig.ask("rules", **asker)["rules"]]
        sessions["ruled"]["stopped"] = [each for each in TRIED if rig.ask("try", command=each, **asker)["stopped"]]
    graph = rig.ask("why", session_id="earlier")["graph"]
    return {"sessions": sessions, "pins": rig.ask("pin", folder=p.PROJECT)["pins"], "graph": graph}


def write_store(root, commit):
    """The store is as a crash left it: its last sessions' logs, receipts included, run past their states."""
    from outputs import history

    store = HERE / f"store-{commit}"
    with closing(Rig(root)) as rig:
        rig.clock.now = WRITTEN_AT
        rig.ask("pin", rule="Amounts are whole cents.", folder=p.PROJECT)
        rig.play(*history(), project=p.PROJECT)
        if commit != "6513280":
            play_rules(rig)
        items = list(rig.core.store.database.scan())
        export = Path(rig.ask("export")["path"]).read_bytes()
        known = facts(rig)
    assert not any(str(root).encode() in data for data in (export, *(key + value for key, value in items)))
    (HERE / f"export-{commit}.jsonl.gz").write_bytes(gzip.compress(export, mtime=0))
    shutil.rmtree(store, ignore_errors=True)
    folder.build(store, items)
    folder.Database(store).close()  # Opening moves the log into a compressed table.
    for file in store.glob("LO*"):
        file.unlink()
    (HERE / f"facts-{commit}.json").write_text(json.dumps(known, indent=1) + "\n")


def write_spool(root, commit):
    """What its hooks leave while the daemon is down, by the name of each file."""
    with closing(Instance(root)) as instance:
        for payload in [*opening(), *stuck(3), p.stop()]:
            command = COMMANDS.get(payload["hook_event_name"], OBSERVE).split()
            instance.run([*LAUNCHER, *command], json.dumps(payload).encode(), "/", CLAUDE_PROJECT_DIR=p.PROJECT)
        entries = {file.name: file.read_text() for file in sorted(Path(instance.home.spool).iterdir())}
    assert str(root) not in str(entries)
    (HERE / f"spool-{commit}.json").write_text(json.dumps(entries, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_store(Path(scratch, "store"), sys.argv[1])
        write_spool(Path(scratch, "spool"), sys.argv[1])
