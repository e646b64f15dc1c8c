"""Asked for a commit's subject, does search put the session that made it in the top three?

    PYTHONPATH=tests python -m bench.commits FOLDER [REPOSITORY...]

FOLDER holds a folder of transcripts for each repository. Every call that commits is left out of the index, with the
answer that ends its turn. Two stricter rows leave out more.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from context_graph.daemon.cgctl.recordings import play
from context_graph.daemon.engine.records import Moment, Request
from context_graph.daemon.engine.state import Session
from context_graph.daemon.events.event import Outcome
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.search.excerpts import search
from context_graph.daemon.search.passages import passages_of
from context_graph.daemon.shell.commits import commit_message
from context_graph.daemon.store import Store, schema

TOP, TARGET = 3, 0.85
COMMITS = re.compile(r"\bgit\b.{0,200}\bcommit\b")


def read(folder):
    """Each session's events, in turns."""
    sessions = {}
    for path in sorted(folder.glob("*.jsonl*")):
        turns = sessions[path.name] = [[]]
        for event, _ in play(Playback(), str(path)):
            if event.name == Occasion.PROMPT and event.prompt and not event.agent_id:
                turns.append([])
            turns[-1].append(event)
    return sessions


def subjects_of(sessions):
    """Each subject, with the sessions that committed it."""
    subjects = defaultdict(set)
    for name, turns in sessions.items():
        for call in (event.call for turn in turns for event in turn if event.call):
            if call.outcome is Outcome.OK and (subject := commit_message(call.command).partition("\n")[0]):
                subjects[subject].add(name)
    return subjects


def commits(event):
    return bool(event.call and COMMITS.search(event.call.command))


def text_of(event):
    return "\n".join(text for _, text in passages_of(event)).casefold()


def without_the_report(turn, subjects):
    reports = any(map(commits, turn))
    return [event for event in turn if not commits(event) and not (reports and event.name == Occasion.STOP)]


def nor_any_quotation(turn, subjects):
    """A later answer, a plan or the title of a pull request may hold the subject word for word."""
    kept = ((event, text_of(event)) for event in without_the_report(turn, subjects))
    return [event for event, text in kept if not any(subject.casefold() in text for subject in subjects)]


def without_the_whole_turn(turn, subjects):
    """Its prompt and its work too, which may be all that the session did."""
    return [] if any(map(commits, turn)) else turn


def by_substring(texts, needles):
    """The sessions that hold most of the needles, the latest first among equals."""
    hits = {name: sum(needle in text for needle in needles) for name, text in texts.items()}
    return sorted(filter(hits.get, hits), key=lambda name: (hits[name], name), reverse=True)[:TOP]


def score(sessions, keep):
    subjects, tally, texts = subjects_of(sessions), Counter(), {}
    with tempfile.TemporaryDirectory(prefix="cg-bench-") as root, closing(Store(Path(root, "store"))) as store:
        for name, turns in sessions.items():
            session, events = Session(name), [event for turn in turns for event in keep(turn, subjects)]
            texts[name] = "\n".join(map(text_of, events))
            for event in events:
                session.steps += 1
                store.log(session, schema.Logged(Request(event, "repository"), Moment(event.at, name, event.name)))
        store.commit()
        while store.search.work():
            pass
        for subject, makers in subjects.items():
            found = [each.session_id for each in search(store.search.index, "repository", subject, TOP).results]
            tally["subjects"] += 1
            tally["search"] += bool(makers & set(found))
            tally["first"] += bool(makers & set(found[:1]))
            tally["substring"] += bool(makers & set(by_substring(texts, [subject.casefold()])))
            tally["each word"] += bool(makers & set(by_substring(texts, set(re.findall(r"\w+", subject.casefold())))))
            tally["chance"] += min(1, TOP * len(makers) / len(sessions))
    return tally


def report(repositories):
    columns = ("search", "first", "substring", "each word", "chance")
    for keep in (without_the_report, nor_any_quotation, without_the_whole_turn):
        print(f"\n{keep.__name__.replace('_', ' '):36}{'subjects':>9}" + "".join(f"{name:>11}" for name in columns))
        tallies = {name: score(sessions, keep) for name, sessions in repositories.items()}
        for name, tally in (tallies | {"all": sum(tallies.values(), Counter())}).items():
            shares = "".join(f"{tally[column] / max(1, tally['subjects']):11.1%}" for column in columns)
            print(f"{name:36}{tally['subjects']:9}{shares}")
    print(f"\nThe target is {TARGET:.0%} for search in the first table. 'first' is search's first place alone.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("repositories", nargs="*", help="all by default")
    options = parser.parse_args()
    names = options.repositories or sorted(path.name for path in options.folder.iterdir() if path.is_dir())
    report({name: read(options.folder / name) for name in names})


if __name__ == "__main__":
    main()
