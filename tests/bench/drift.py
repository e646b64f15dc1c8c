"""Drift on projects that the word table has never seen, and what following a goal costs.

    python tests/bench/drift.py SCORECARD [--history] [--draws N]

SCORECARD holds score.py and runs/. Each case is judged with a table built without the projects that take part in it.
This counts findings, not nudges: the engine is not involved.
"""

import argparse
import importlib.util
import random
import sys
import time
import tracemalloc
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import msgspec

from context_graph.daemon.clients import calls
from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.findings import word_table
from context_graph.daemon.findings.drift.goal import Goal, follow
from context_graph.daemon.findings.drift.lexicon import Lexicon, learn, parse_table
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.terms import terms_of

FACETS = ("terms", "symbols", "files", "area", "tasks")
REDACT = Redactor()


def load_scorecard(folder):
    sys.dont_write_bytecode = True
    spec = importlib.util.spec_from_file_location("score", folder / "score.py")
    score = sys.modules["score"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(score)
    return score


def events_of(payloads):
    events = (event for payload in payloads for event in read_events(payload, 0.0, payload["cwd"], REDACT))
    return [event for event in events if event.call or event.prompt]


def cases_with_runs(score, runs, draws):
    """Each of the scorecard's cases, with the numbers of the runs that it is made of, the host first."""
    number_of = {id(event): number for number, run in enumerate(runs) for event in run.events}
    donors, graft = {}, score.graft

    def recording_graft(host, foreign, rng):
        events = graft(host, foreign, rng)
        donors[id(events)] = [number_of[id(foreign[0])]]
        return events

    score.graft = recording_graft
    cases = score.build_cases(runs)
    sound = [runs[number_of[id(case.events[0])]] for case in cases if case.kind == "healthy"]
    for draw in range(1, draws):
        cases += score.splice_cases(random.Random(draw).sample(sound, len(sound)))
    return [(case, [number_of[id(case.events[0])], *donors.get(id(case.events), [])]) for case in cases]


def bearings_of(events, lexicon, table):
    goals = defaultdict(Goal)
    followed = [(event, follow(goals[event.agent_id], event, lexicon, table)) for event in events]
    return [bearing for event, bearing in followed if event.call], goals[""]


def judge(score, runs, events, draws, history):
    vocabularies = defaultdict(set)
    for run, its_events in zip(runs, events, strict=True):
        vocabularies[run.project] |= word_table.terms_in(its_events)

    @lru_cache(maxsize=64)
    def table_without(projects):
        # A variant of a project, named after it, goes out with it.
        kin = {name for name in vocabularies for out in projects if name.startswith(out) or out.startswith(name)}
        return parse_table(word_table.render([terms for name, terms in vocabularies.items() if name not in kin]))

    @lru_cache(maxsize=len(runs))
    def notes_of(number):
        return bearings_of(events[number], Lexicon(), table_without(frozenset([runs[number].project])))[1].notes

    results = defaultdict(list)
    for case, numbers in cases_with_runs(score, runs, draws):
        project, lexicon = runs[numbers[0]].project, Lexicon()
        for number, run in enumerate(runs):
            if history and run.project == project and number not in numbers:
                learn(lexicon, Goal(notes=[msgspec.structs.replace(notes) for notes in notes_of(number)]))
        table = table_without(frozenset(runs[number].project for number in numbers))
        spliced = len(numbers) > 1
        bearings, _ = bearings_of(events_of(case.events) if spliced else events[numbers[0]], lexicon, table)
        results[case.kind].append((project, bearings[case.window.start - 1 :] if spliced else bearings))
    return results


def report(results):
    for kind, cases in results.items():
        found = [(project, next((each.drift for each in bearings if each.drift), None)) for project, bearings in cases]
        hits, total = sum(bool(drift) for _, drift in found), sum(len(bearings) for _, bearings in cases)
        print(f"{kind:16} drift in {hits:3} of {len(cases):3} cases ({hits / len(cases):4.0%}), {total:,} calls")
        for project in sorted({project for project, _ in found} if kind == "same project" else ()):
            own = [bool(drift) for name, drift in found if name == project]
            print(f"    {project:30} {sum(own)} of {len(own)}")
        for project, drift in found:
            if drift and kind not in ("same project", "other project"):
                print(f"    {project}: {drift.evidence}")
    healthy = [bearing for _, bearings in results["healthy"] for bearing in bearings]
    for facet in FACETS:
        values = [getattr(bearing, facet).value for bearing in healthy]
        high = sum(value > 0.8 for value in values) / len(values)
        print(f"{facet:8} in healthy calls: mean {sum(values) / len(values):.3f}, above 0.8 on {high:.1%}")


def timed(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def report_costs(runs, events):
    texts = []
    calls.terms_of = lambda text: texts.append(text) or terms_of("")
    reading = timed(lambda: [events_of(run.events) for run in runs])
    calls.terms_of = terms_of
    splitting = timed(lambda: [terms_of(text).words[:0] for text in texts])
    following = timed(lambda: [bearings_of(its_events, Lexicon(), None)[0][:0] for its_events in events])
    year = [event for its_events in events for event in its_events]
    print(f"CPU a call: terms {splitting / len(year) * 1e3:.3f} ms, follow {following / len(year) * 1e3:.3f} ms")
    print(f"    together {(splitting + following) / reading:.2f} times the rest of reading the payload")
    goal, lexicon = Goal(), Lexicon()
    first, second = (timed(lambda: [follow(goal, event, lexicon).drift for event in year]) for _ in range(2))
    print(f"    in one session, the second {len(year):,} events cost {second / first:.2f} times the first")
    sizes = []
    for number, event in enumerate(year):
        follow(goal, event, lexicon)
        if number % 10 == 0:
            learn(lexicon, goal)
            encoded = msgspec.msgpack.encode(goal)
            tracemalloc.start()
            copy = msgspec.msgpack.decode(encoded, type=Goal)
            sizes.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.stop()
            del copy
    print(f"largest goal in memory {max(sizes) / 1e3:.0f} KB")
    print(f"lexicon, encoded {len(msgspec.msgpack.encode(lexicon)) / 1e3:.0f} KB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scorecard", type=Path)
    parser.add_argument("--history", action="store_true", help="first learn a lexicon from the project's other runs")
    parser.add_argument("--draws", type=int, default=1, help="draw the splices so many times; the first is score.py's")
    options = parser.parse_args()
    if not (options.scorecard / "score.py").is_file():
        parser.error(f"{options.scorecard} holds no score.py")
    score = load_scorecard(options.scorecard)
    runs = score.load_runs(options.scorecard / "runs")
    events = [events_of(run.events) for run in runs]
    report(judge(score, runs, events, options.draws, options.history))
    report_costs(runs, events)


if __name__ == "__main__":
    main()
