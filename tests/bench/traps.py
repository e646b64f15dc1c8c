"""Is a session told what an earlier one found out? Usage: PYTHONPATH=tests python -m bench.traps FOLDER [NAME...]

FOLDER holds a folder of transcripts for each repository, and each repository is played in date order.

The cases are chosen without the product's own learner. A shell call that fails with no test or lint counts has a
working form if, within five shell calls and before any edit, one that shares half of its words, and is not the same,
gets through. A case is the first failure in a session whose message, without numbers and paths, had a working form
in an earlier session. It is told if a hint came with it, or its message was in the text at the start of the session.
"""

import gzip
import re
import sys
from collections import Counter
from pathlib import Path

from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.memory.traps import in_a_line


def message(line):
    return re.sub(r"\S*[/*]\S*|\d+", "_", line)[:60]


def words(command):
    return set(re.findall(r"[\w:.=-]+", re.sub(r"^cd \S+ && |2>&1|\| *(?:head|tail).*", "", command[:300])))


def is_case(call):
    return call.command and call.outcome == "failed" and not call.check and not call.failure.line.startswith("Exit")


def has_working_form(failed, later):
    for call in [call for call in later if call.command or call.writes][:5]:
        if not call.command:
            return False
        old, new = words(failed.command), words(call.command)
        through = call.outcome == "ok" or (call.check and call.check.passed)
        if through and old != new and 2 * len(old & new) >= len(old | new):
            return True
    return False


def play(folder, tally):
    playback, solved = Playback(), set()
    shared = playback.world.repository(folder.name)
    playback.world.repository = lambda _: shared  # Its worktrees are not on this disk to be recognised.
    sessions = [
        list(read_payloads(gzip.decompress(path.read_bytes()).split(b"\n"), print)) for path in folder.glob("*.gz")
    ]
    for payloads in sorted(sessions, key=lambda payloads: payloads[0]["ts_ms"]):
        opening, calls, met = "", [], set()
        for payload in payloads:
            for event, effects in playback.play(payload):
                if event.name == "SessionStart":
                    opening += effects.context
                    tally["longest start"] = max(tally["longest start"], len(effects.context))
                hinted = bool(effects.intervention and "trap" in effects.intervention.findings)
                if hinted:
                    tally["hints"] += 1
                    print(f"hint  {event.call.summary}\n      {effects.context}")
                if call := event.call:
                    calls.append(call)
                    if is_case(call) and (said := message(call.failure.line)) in solved - met:
                        met.add(said)
                        told = hinted or call.failure.line[:60] in opening.partition("Met by earlier")[2]
                        tally.update(cases=1, told=told)
                        if not told:
                            print(f"miss  {call.summary}\n      {call.failure.line}")
        for line in re.findall(r"(?m)^- `.* gave .*", opening.partition("Met by earlier")[2]):
            tally["told at a start"] += 1
            print(f"start {line}")
        failures = ((at, call) for at, call in enumerate(calls) if is_case(call))
        solved |= {message(call.failure.line) for at, call in failures if has_working_form(call, calls[at + 1 :])}
    for trap in shared.traps:
        print(f"kept  {in_a_line(trap)}")


if __name__ == "__main__":
    for folder in sorted(Path(sys.argv[1]).iterdir()):
        if not sys.argv[2:] or any(name in folder.name for name in sys.argv[2:]):
            play(folder, tally := Counter())
            print(f"== {folder.name}: {dict(tally)}")
