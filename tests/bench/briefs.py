"""Does a brief hold what the agent needs next? Usage: python tests/bench/briefs.py FOLDER [--show N]

Each session in the folder is cut at every tenth call, and the brief is compared with the next ten calls.

files     Of the files read or written before the cut that are written in those calls, the share named in the text.
commands  Of the shell commands run before the cut that are run again in those calls, the share that is in the text.
          Every command counts, `git status` and long scripts too. Two commands are the same if they differ only in a
          leading `cd PROJECT &&`, or a trailing `2>&1` and pipes into head, tail or grep.
verbatim  The same, for commands that are run again character for character and stand so in the text.
recall    Of the failures of shell commands whose signature had been seen before in the project, the share for which
          recall had an answer. "Came back" is the part where the failing command had passed in between.

The baselines fill 2,000 characters with the latest calls, one a line, each cut at 200 characters.
"""

import argparse
import gzip
import re
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.events.event import Outcome
from context_graph.daemon.memory.digest import Digest, absorb
from context_graph.daemon.memory.dreams import Phase, dream, needs_dream
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.memory.recall import recall_failure
from context_graph.daemon.messages.briefs import brief
from context_graph.daemon.secrets.redactor import Redactor

SPACE, EVERY = 2000, 10
TARGETS = {"files": 0.9, "commands": 0.8}
TRIMMING = re.compile(r"(?: 2>&1)?(?: \| (?:head|tail|grep)\b[^&;\n]*)?$")


def load(path):
    events, project, at, redact = [], "", 0.0, Redactor()
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        for payload in read_payloads(lines, lambda number, why: print(f"{path}:{number}: {why}", file=sys.stderr)):
            project = project or payload.get("cwd", "")
            at = payload["ts_ms"] / 1000 if "ts_ms" in payload else at + 5
            events += read_events(payload, at, project, redact)
    return events


def core(command, project):
    return TRIMMING.sub("", command.strip().removeprefix(f"cd {project} && "), count=1)


def latest_calls(calls, distinct):
    lines = [(call.command or call.summary)[:200] for call in reversed(calls)]
    text = ""
    for line in dict.fromkeys(lines) if distinct else lines:
        if len(text) + len(line) > SPACE:
            break
        text += line + "\n"
    return text


def holds_file(text, path):
    return bool(re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w/-])", text))


def holds_command(text, command):
    """As a whole command: `mix test` is not held by `mix test one_file.exs`."""
    return bool(re.search(rf"(?m)(?:^|` ?|&& ){re.escape(command)}(?:$| ?`| 2>&1| \| )", text))


def score_cut(tally, text, past, future, project):
    touched = {path for call in past for path in call.reads + call.writes}
    run = {call.command.strip() for call in past if call.command}
    again = {call.command.strip() for call in future if call.command}
    needs = {
        "files": (holds_file, {path for call in future for path in call.writes} & touched),
        "commands": (holds_command, {core(c, project) for c in again} & {core(c, project) for c in run}),
        "verbatim": (holds_command, again & run),
    }
    texts = {"brief": text, "latest calls": latest_calls(past, False), "latest distinct": latest_calls(past, True)}
    for measure, (holds, needed) in needs.items():
        tally[measure] += len(needed)
        for name, candidate in texts.items():
            tally[measure, name] += sum(holds(candidate, item) for item in needed)


def score_recall(tally, seen, graph, digest, event):
    """`seen` maps each signature to the command that last gave it, or to None once that command has passed."""
    call = event.call
    command = core(call.command, event.project)
    if call.outcome is Outcome.OK:
        seen.update({signature: None for signature, failed in seen.items() if failed == command})
    elif call.outcome is Outcome.FAILED:
        signature = call.failure.signature
        if signature in seen:
            answered = bool(recall_failure(graph, digest, call.failure))
            for kind in ("seen before", "came back")[: 1 if seen[signature] else 2]:
                tally[kind] += 1
                tally[kind, "answered"] += answered
        seen[signature] = command


def play(events, graph, seen, tally, costs):
    """Feed one session, scoring as it goes. Returns its last brief."""
    digest, done = Digest(), 0
    calls = [event.call for event in events if event.call]

    def timed(name, function, *arguments):
        started = time.process_time()
        result = function(*arguments)
        costs[name].append((time.process_time() - started) * 1000)
        return result

    for event in events:
        if event.call and event.call.command:
            score_recall(tally, seen, graph, digest, event)
        timed("absorb, ms", absorb, digest, event, event.prompt)
        if needs_dream(digest) or event is events[-1]:
            timed("dream, ms", dream, digest, graph, Phase.FULL_CYCLE, event.at, event.session_id)
        done += bool(event.call)
        if event.call and done % EVERY == 0 and done < len(calls):
            text = timed("brief, ms", brief, digest, graph, "compact")
            costs["brief, characters"].append(len(text))
            costs["digest, KB"].append(len(msgspec.msgpack.encode(digest)) / 1000)
            costs["graph, KB"].append(len(msgspec.msgpack.encode(graph)) / 1000)
            score_cut(tally, text, calls[:done], calls[done : done + EVERY], event.project)
    return brief(digest, graph, "compact")


def share(part, whole):
    return f"{part}/{whole} = {part / whole:.1%}" if whole else "no cases"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print the last briefs of N sessions")
    arguments = parser.parse_args()
    sessions = [events for path in sorted(arguments.folder.rglob("*.jsonl*")) if (events := load(path))]
    if not sessions:
        parser.error(f"no transcripts in {arguments.folder}")
    graphs, seen, tally, costs = defaultdict(Graph), defaultdict(dict), Counter(), defaultdict(list)
    briefs = [
        play(events, graphs[events[0].project], seen[events[0].project], tally, costs)
        for events in sorted(sessions, key=lambda events: events[0].at)
    ]
    for text in briefs[:: max(1, len(briefs) // max(1, arguments.show))][: arguments.show]:
        print(text, end="\n\n")
    print(f"{len(sessions)} sessions, {len(costs['brief, ms'])} cuts")
    for measure in ("files", "commands", "verbatim"):
        for name in ("brief", "latest calls", "latest distinct"):
            print(f"{measure:9} {name:16} {share(tally[measure, name], tally[measure])}")
    for kind in ("seen before", "came back"):
        print(f"recall    {kind:16} {share(tally[kind, 'answered'], tally[kind])}")
    for name, values in costs.items():
        print(f"{name:18} mean {sum(values) / len(values):.3f}, most {max(values):.3f}")
    missed = [
        measure
        for measure, target in TARGETS.items()
        if tally[measure, "brief"] < max(target * tally[measure], tally[measure, "latest calls"] + 1)
    ]
    print(f"under target or baseline: {', '.join(missed)}" if missed else "targets met")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
