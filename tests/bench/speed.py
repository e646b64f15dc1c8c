"""Speed and memory against their targets. `tests/bench/run` runs this on an installed copy; see docs/figures.md."""

import argparse
import itertools
import os
import random
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from statistics import median

from bench import capacity, history, kills, learning, upkeep, workload
from bench.stage import floor_of, interleave, p95, stage
from context_graph.daemon.store.folder import size_of
from context_graph.shm.reader import format_brief
from support import payloads as p
from support.instance import BIN

MS = 1000
TURNS = 30
BUDGETS = {"PostToolUse": 500, "UserPromptSubmit": 1000, "SessionStart": 2000, "SessionEnd": 3000}


def ratios(times, targets):
    floor = median(times["floor"])
    yield "The floor, python -I -S -c pass", floor * MS, "ms", None
    for name, target in targets.items():
        yield name, median(times[name]) / floor, "× floor", target


def hooks(options):
    with stage() as s:
        s.feed([p.session_start(), *islice(workload.work(0), 100)])
        calls, line = workload.calls(1), "IC="
        trials = {
            "PreToolUse": lambda: s.time_hook(p.edit("a.py", "a", "b") | {"hook_event_name": "PreToolUse"}, line),
            "PostToolUse": lambda: s.time_hook(next(calls)),
            "UserPromptSubmit": lambda: s.time_hook(p.prompt("Now fix the handling of errors in the next function.")),
            "Status line": lambda: s.time_hook(p.hook("statusLine"), line),
            "cgctl status": lambda: s.launch([BIN / "cgctl", "status"])()[0],
        }
        targets = dict(zip(trials, (1.15, 1.45, 1.5, 1.5, 12), strict=True))
        if snagline := shutil.which("snagline"):
            argv, name = ["/bin/sh", "-c", f"exec '{snagline}' hook --out '{s.root}/steps'"], "snagline's PostToolUse"
            trials[name], targets[name] = lambda: s.launch(argv, s.encode(next(calls)))()[0], None
        times = interleave(s, options.rounds, trials)
        yield from ratios(times, targets)
        yield "PreToolUse, p95", p95(times["PreToolUse"]) * MS, "ms", 50
        yield "format_brief(), p95", p95([_time_brief(s) for _ in range(10_000)]) * 1e6, "µs", 100


def guard(options):
    """A project with 200 checked rules, and other clients there and in a project with none."""
    kinds = (
        "Never run `make deploy-{}`.",
        "Do not edit `generated/part{}/`.",
        "Use `just task{0}` instead of `make task{0}`.",
        "Never use `legacyCall{}()` in new code.",
    )
    with stage() as s, stage() as free:
        (s.project / "AGENTS.md").write_text("".join(f"- {kind.format(n)}\n" for kind in kinds for n in range(50)))
        assert sum(rule["checked"] for rule in s.ask("rules")["rules"]) == 200
        codex = {"session_id": "codex", "transcript_path": str(s.root / "rollout-1.jsonl")}
        s.feed([p.session_start(), *islice(workload.work(0), 100)])
        for each in (s, free):
            each.install_codex()
            each.time_hook(p.session_start(**codex), client="codex")
            each.time_hook(p.prompt("Fix the parser.", **codex), client="codex")
            each.install_opencode()
            each.time_hook(p.session_start(session_id="opencode"), client="opencode")
            each.time_hook(p.prompt("Fix the parser.", session_id="opencode"), client="opencode")
            each.install_copilot()
            each.time_hook(p.prompt("Fix the parser.", session_id="copilot"), client="copilot")
            each.sent += 1  # Its first prompt brings the start with it.
        count, calls = itertools.count(), (call for call in workload.calls(1) if call["tool_name"] == "Bash")

        def command(**fields):
            return p.proposed(p.bash(f"cd src && git add a{next(count)}.py && make test 2>&1 | tail -5", **fields))

        def in_opencode(stage, payload):
            ended = {"output": str(payload.get("tool_response")), "metadata": {"exit": 0}}
            fields = {"session_id": "opencode", "tool_name": "bash", "tool_response": ended}
            return stage.time_hook(payload | fields, client="opencode")

        def stopped():
            s.sent += 1
            return s.time_hook(p.proposed(p.bash(f"make deploy-7 N={next(count)}")), '"deny"')

        trials = {
            "200 rules: a command": lambda: s.time_hook(command(), "IC="),
            "200 rules: an edit": lambda: s.time_hook(
                p.proposed(p.edit("a.py", "a", f"f({next(count)})\n" * 30)), "IC="
            ),
            "200 rules: a stop": stopped,
            "Codex, 200 rules: a command": lambda: s.time_hook(command(**codex), client="codex"),
            "Codex, no rules: a command": lambda: free.time_hook(command(**codex), client="codex"),
            "Codex: PostToolUse": lambda: s.time_hook(
                next(calls) | codex | {"hook_event_name": "PostToolUse"}, client="codex"
            ),
        }
        targets = dict(zip(trials, (1.5, 1.5, None, 1.5, 1.15, 1.5), strict=True))
        for name, target, trial in (
            ("OpenCode, 200 rules: a command", 1.5, lambda: in_opencode(s, command())),
            ("OpenCode, no rules: a command", 1.15, lambda: in_opencode(free, command())),
            ("OpenCode: PostToolUse", 1.5, lambda: in_opencode(s, next(calls) | {"hook_event_name": "PostToolUse"})),
        ):
            trials[name], targets[name] = trial, target

        def copilot(where, payload):
            return where.time_hook(payload | {"session_id": "copilot"}, client="copilot")

        def finished(call):
            result = {"text_result_for_llm": f"{call.get('tool_response')}\n<shellId: 1 completed with exit code 0>"}
            return call | {"hook_event_name": "PostToolUse", "tool_result": result, "tool_response": None}

        for name, trial, target in (
            ("Copilot, 200 rules: a command", lambda: copilot(s, command()), 1.5),
            ("Copilot, no rules: a command", lambda: copilot(free, command()), 1.15),
            ("Copilot: PostToolUse", lambda: copilot(s, finished(next(calls))), 1.5),
        ):
            trials[name], targets[name] = trial, target
        if peer := shutil.which("cc-safety-net"):
            argv, name = ["/bin/sh", "-c", f"exec '{peer}' hook --claude-code"], "cc-safety-net: a command"
            trials[name], targets[name] = lambda: s.launch(argv, s.encode(command()))()[0], None
        times = interleave(s, options.rounds, trials)
        yield from ratios(times, targets)
        yield "200 rules: a command, p95", p95(times["200 rules: a command"]) * MS, "ms", 50
        assert not s.ask("status")["daemon"]["unchecked"]


def stored(options):
    with stage() as s:
        for number in range(options.sessions):
            fields = {"session_id": f"stored-{number}"}
            s.feed([p.session_start(**fields), *islice(workload.work(number, **fields), 6), p.session_end(**fields)])
        count = len(s.ask("sessions", limit=10**6))
        assert count == options.sessions, f"only {count} sessions are stored"
        began = time.perf_counter()
        s.restart()
        yield f"Daemon start with {count:,} sessions ({size_of(s.home.store) / 1e6:.0f} MB)", _since(began), "ms", None
        ids = itertools.count()

        def start():
            fields["session_id"] = f"timed-{next(ids)}"
            seconds = s.time_hook(p.session_start(**fields), "last session")
            s.feed(islice(workload.work(next(ids), **fields), 60))
            return seconds

        def end():
            seconds = s.time_hook(p.session_end(**fields))
            s.ask("pin")  # Its dream is over before the floor is timed.
            return seconds

        trials = {
            "SessionStart": start,
            "SessionEnd": end,
            "cgctl status": lambda: s.launch([BIN / "cgctl", "status"])()[0],
        }
        yield from ratios(interleave(s, options.rounds // 2, trials), dict(zip(trials, (2.5, 2.5, 12), strict=True)))


def strain(options):
    with stage() as s:
        text = "".join(source for _, source, _ in workload.modules()) * 2
        large = [_padded(payload, text) for number in range(5) for payload in _visit(number)]
        yield from _slowest("4 MB payload", [(payload, s.time_hook(payload)) for payload in large])

        times = []
        with ThreadPoolExecutor(32) as pool:
            for batch in zip(*(_visit(100 + number) for number in range(32)), strict=True):
                finishers = [s.launch_hook(payload) for payload in batch]
                times += zip(batch, pool.map(lambda finish: finish()[0], finishers), strict=True)
        yield from _slowest("32 at once", times)

        times = []
        s.feed(islice(workload.work(0), 3000))
        calls = workload.calls(2)
        for payload in [payload for number in range(10) for payload in _visit(200 + number)]:
            s.feed(islice(calls, 20))
            dreams = s.ask("status")["daemon"]["dreams"]
            s.feed([p.pre_compact()])
            times.append((payload, s.time_hook(payload)))
            assert s.ask("status")["daemon"]["dreams"] > dreams
        yield from _slowest("During a dream", times)

        s.process.send_signal(signal.SIGSTOP)
        slowest = max(s.launch_hook(payload)()[0] for payload in _visit(300))
        s.process.send_signal(signal.SIGCONT)
        yield "Daemon stopped: the slowest hook", slowest * MS, "ms", 250


def events(options):
    """Three daemons take turns with the same calls: 6513280's, ours, and ours at a session's call 10,000."""
    with stage(options.first_release) as first, stage() as young, stage() as old:
        assert first.ask("status")["daemon"]["protocol"] == 1
        for s, calls in ((first, 500), (young, 500), (old, 9500)):
            s.feed([p.session_start(), *islice(workload.work(0), calls + calls // workload.TASK_CALLS)])
        work = workload.work(1)
        spent = _take_turns((first, young, old), lambda: list(islice(work, 102)))
        each = spent[young] / (TURNS * 102)
        yield "Daemon CPU for an event, every one a new call or prompt", each / floor_of(young), "× floor", None
        yield "The same against 6513280", spent[young] / spent[first], "× that", 1.25
        yield "The same at call 10,000", spent[old] / spent[young], "× call 1,000", 1.2

        def batched():
            return [
                event
                for call in islice(work, 51)
                for event in ([call, p.batch(call)] if "tool_name" in call else [call])
            ]

        spent = _take_turns((first, young), batched)
        yield "With a batch after each call, against 6513280", spent[young] / spent[first], "× that", 1.25


def _take_turns(stages, payloads):
    """The CPU of each daemon from first to last, so that what it puts off counts too."""
    for s in stages:
        s.settle()
    before = {s: s.cpu() for s in stages}
    for _ in range(TURNS):
        batch = payloads()
        for s in stages:
            s.feed(batch)
    for s in stages:
        s.settle()
    return {s: s.cpu() - before[s] for s in stages}


def memory(options):
    with stage() as s:
        sessions = [workload.work(number, session_id=f"busy-{number}") for number in range(200)]
        turns = (payload for work in itertools.cycle(sessions) for payload in islice(work, 20))
        peaks, own, rng = [], [], random.Random(0)

        def sample():
            work = list(islice(turns, 490))
            names = [payload["session_id"] for payload in work[::49]]
            answers = [p.stop(session_id=name, last_assistant_message=history.prose(rng, 8)) for name in names]
            s.feed(work + answers, at_once=50)
            return s.megabytes()

        for _ in range(options.events // 10_000):
            s.ask("recall", query=history.question(rng))
            samples = [sample() for _ in range(20)]
            peaks.append(max(total for total, _ in samples))
            own.append(max(private for _, private in samples))
        first = max(peaks[:10])
        yield f"Memory, 200 sessions and {min(options.events, 100_000):,} events", first, "MB", None
        yield "Of that, not mapped from files", max(own[:10]), "MB", 60
        if len(peaks) > 10:
            yield f"The same at {options.events:,} events", max(peaks) / first, "× that", None
            yield "Of that, not mapped from files", max(own) / max(own[:10]), "× that", 1.2
        s.restart()
        for _ in range(60):  # A start may first rewrite the store and index it again. Endless work still shows below.
            before = s.cpu()
            time.sleep(3)
            if s.cpu() - before < 0.1:
                break
        commits = s.ask("status")["daemon"]["store"]["commits"]
        before, began = s.cpu(), time.monotonic()
        time.sleep(options.idle)
        yield "Idle CPU, 200 live sessions", 100 * (s.cpu() - before) / (time.monotonic() - began), "% of a core", 0.2
        yield "Idle writes to the store", s.ask("status")["daemon"]["store"]["commits"] - commits, "", 0


def _visit(number):
    """One payload for each hook that has a budget."""
    fields = {"session_id": f"visit-{number}"}
    middle = [p.prompt("Fix the parser.", **fields), p.write("parser.py", "x = 1\n", **fields)]
    return [p.session_start(**fields), *middle, p.session_end(**fields)]


def _padded(payload, text):
    if "tool_name" in payload:  # A Write's content comes twice.
        return p.write("big.py", text[: 2 << 20], session_id=payload["session_id"])
    return payload | {"prompt" if "prompt" in payload else "extra": text[: 4 << 20]}


def _slowest(case, times):
    for event, budget in BUDGETS.items():
        slowest = max(seconds for payload, seconds in times if payload["hook_event_name"] == event)
        yield f"{case}: the slowest {event}", slowest * MS, "ms", budget


def large(options):
    """Payloads at the limit. Another session's hook waits for as long as the daemon is busy with one."""
    rows = b",".join(b'{"id":%d,"name":"row","tags":["a"]}' % number for number in range(750_000))
    results = {
        "text": b'"' + b"a line of text\\n" * (len(rows) // 16) + b'"',
        "text with an emoji": '"😀'.encode() + b"a line of text\\n" * (len(rows) // 16) + b'"',
        "rows": b"[" + rows + b"]",
        "rows and a lone surrogate": b"[" + rows + b',"\\ud83d"]',
        "keys": b"{" + b",".join(b'"%d":1' % number for number in range(len(rows) // 12)) + b"}",
        "rows ten levels down": b'{"a":[' * 5 + rows + b"]}" * 5,
    }
    seconds = {}
    with stage() as s:
        s.feed([p.session_start(), *islice(workload.work(0), 20)])
        for name, result in results.items():
            data = s.encode(p.tool("mcp__db__query", {"sql": name}, "RESULT")).replace(b'"RESULT"', result)
            before = s.cpu()
            s.feed_bytes(data)
            seconds[name] = s.cpu() - before
            yield f"{len(data) / 1e6:.0f} MB of {name}", seconds[name] * MS, "ms of CPU", None
        yield "The dearest of them", max(seconds.values()) / seconds["text"], "× text", None
        yield "The daemon's peak meanwhile", s.peak_megabytes(), "MB", None


def _time_brief(s):
    began = time.perf_counter()
    line = format_brief(p.SESSION, s.home)
    seconds = time.perf_counter() - began
    assert "?" not in line
    return seconds


def _since(began):
    return (time.perf_counter() - began) * MS


PARTS = {
    part.__name__: part
    for part in (
        *(hooks, guard, stored, strain, events, memory, large),
        *(history.search, learning.learning, kills.kills, upkeep.upkeep, capacity.capacity),
    )
}


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=200, help="times that each command is run")
    parser.add_argument("--sessions", type=int, default=10_000, help="sessions stored; a tenth of them are learned")
    parser.add_argument("--events", type=int, default=100_000, help="for memory; 1000000 also shows whether it is flat")
    parser.add_argument("--idle", type=float, default=60, help="seconds of idleness")
    parser.add_argument("--kills", type=int, default=1000, help="SIGKILLs")
    parser.add_argument("--seed", type=int, default=1, help="for the moments of the kills")
    parser.add_argument("--megabytes", type=float, default=200, help="of the store, for upkeep")
    parser.add_argument("--kept", type=int, default=capacity.PROMISED, help="sessions, for capacity; it scales the cap")
    parser.add_argument("--transcripts", metavar="FOLDER", help="real sessions for learning, upkeep and capacity")
    parser.add_argument("--first-release", metavar="FOLDER", help="where 6513280 is installed; tests/bench/run sets it")
    parser.add_argument("--earlier", metavar="FOLDER", help="the same for f8944a3")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    print(
        f"Python {sys.version.split()[0]}, {os.uname().machine}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    missed = 0
    for name in options.parts or PARTS:
        for what, value, unit, target in PARTS[name](options):
            verdict = "" if target is None else f"target {target:g}{'' if value <= target else '  MISSED'}"
            missed += "MISSED" in verdict
            print(f"{what:58}{value:9.3f} {unit:14}{verdict}", flush=True)
    print(f"Every event was counted. Targets missed: {missed}.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
