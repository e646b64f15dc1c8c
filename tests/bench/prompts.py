"""Compare readers of prompts, and train the one that ships. Usage: python tests/bench/prompts.py FOLDER [--write]

FOLDER has labels.tsv (file, record, label) and transcripts/REPOSITORY/. Every reader is fitted without the repository
that it is judged on. --write then fits the model to all of them and replaces daemon/prompts/model.msgpack.

The model also learns from prompts.tsv, which holds model-written and model-labelled prompts in 18 languages, and from
splices: a session's first turn put into the middle of another session of its repository is a new task for certain.

goal   Turns after which the reader's task is the latest prompt labelled `task`, or a complaint about it.
named  Turns after which it is sure enough to name a goal; then those of them in which the goal is right.
tasks  Prompts labelled `task`, other than a session's first, that it took for one; then follow-ups that it did.
again  Prompts labelled `again` that it took for that; then tasks and follow-ups that it did.
"""

import argparse
import copy
import csv
import gzip
import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import msgspec
from prompt_training import Example, fit, train

from context_graph.daemon import prompts
from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.events.event import Call
from context_graph.daemon.events.kinds import CallKind, Occasion
from context_graph.daemon.prompts import conversation as reader
from context_graph.daemon.prompts.model import WEIGHTS_FILE, Model, Odds, shipped_model
from context_graph.daemon.prompts.surroundings import aftermath, meet, note_reply
from context_graph.daemon.prompts.wording import wording
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.quoting import plain
from context_graph.daemon.text.terms import terms_of

HERE = Path(__file__).parent
# What each label of prompts.tsv says yes to.
WRITTEN = {
    "task": {"task"},
    "bug": {"task", "wrong"},
    "switch": {"task", "scraps"},
    "scrap": {"scraps"},
    "assent": {"bare"},
    "follow-up": set(),
    "complaint": {"wrong"},
    "again": {"wrong", "again"},
}
# What each label of a real prompt settles. A task may report a fault, and a follow-up may be bare.
TYPED = {
    "task": {"task": 1, "again": 0, "bare": 0, "scraps": 0},
    "follow-up": {"task": 0, "wrong": 0, "again": 0, "scraps": 0},
    "complaint": {"task": 0, "wrong": 1, "again": 0, "bare": 0, "scraps": 0},
    "again": {"task": 0, "wrong": 1, "again": 1, "bare": 0, "scraps": 0},
    "unsure": {"task": 0.4},
}
SPLICE_WEIGHT, WRITTEN_WEIGHT, UNSURE_WEIGHT = 0.2, 0.3, 0.5


class Turn(NamedTuple):
    label: str
    text: str
    calls: list
    replies: list
    written: str = ""


def rows_of(path):
    with open(path, newline="", encoding="utf-8-sig") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def load(labels, transcripts):
    """Each repository's sessions, as lists of turns."""
    files, sessions, redact = defaultdict(dict), defaultdict(list), Redactor()
    for row in rows_of(labels):
        files[row["file"]][row["record"]] = row["label"]
    for file, labelled in files.items():
        turns, project = [], ""
        with gzip.open(transcripts / file) as lines:
            for payload in read_payloads(lines, lambda number, why: None):
                project = project or payload.get("cwd", "")
                label = labelled.get(payload.get("record_id", "").partition(":")[0])
                for event in read_events(payload, 0, project, redact):
                    if event.prompt and label in TYPED:
                        turns.append(Turn(label, plain(event.prompt), [], [], event.prompt))
                    elif turns and event.call and event.name != Occasion.BATCH:
                        turns[-1].calls.append(event.call)
                    elif turns and event.name == Occasion.STOP:
                        turns[-1].replies.append((len(turns[-1].calls), event.message))
        if turns:
            sessions[file.partition("/")[0]].append(turns)
    return sessions


def work(conversation, edited, turn, at_stop):
    """Play what followed a prompt. `at_stop` is called after each reply, and at the end."""
    done = 0
    for calls, message in [*turn.replies, (len(turn.calls), "")]:
        for call in turn.calls[done:calls]:
            reader.follow(conversation, call, 0, edited)
            edited.update(call.writes)
        done = calls
        if message:
            note_reply(conversation.around, message)
        at_stop()


def place(conversation, edited, turn):
    """The features before and after a turn's prompt, when it is played next."""
    before, after = meet(conversation.around, turn.text), []
    work(conversation, edited, turn, lambda: after.append(aftermath(conversation.around)))
    return before, after[0]


def typed_examples(repository, sessions):
    chance, examples = random.Random(repository), []
    openers = [Example(turns[0].text, repository, TYPED[turns[0].label]) for turns in sessions]
    for own, turns in enumerate(sessions):
        conversation, edited = reader.Conversation(), set()
        others = [at for at, other in enumerate(sessions) if at != own and other[0].label == "task"]
        splice_after = chance.randrange(len(turns))
        for at, turn in enumerate(turns):
            features = place(conversation, edited, turn)
            if at:
                weight = UNSURE_WEIGHT if turn.label == "unsure" else 1
                answers = TYPED[turn.label] | ({"bare": 0} if len(turn.text) > reader.BARE_CHARS else {})
                examples.append(Example(turn.text, repository, answers, weight, [(*features, weight)]))
            if at == splice_after and others:
                other = chance.choice(others)
                features = place(copy.deepcopy(conversation), set(edited), sessions[other][0])
                openers[other].places.append((*features, SPLICE_WEIGHT))
    return openers + examples


def written_examples():
    """Each is put after another written task, with the edit that its label makes likely."""
    chance, rows, examples = random.Random(0), rows_of(HERE / "prompts.tsv"), []

    def edit(path):
        return Call("", kind=CallKind.EDIT, writes=[path], input_terms=terms_of(path))

    for row in rows:
        text, yes = row["prompt"], WRITTEN[row["label"]]
        tasks = [other for other in rows if other["label"] == "task" and other["language"] == row["language"]]
        opening = chance.choice([other["prompt"] for other in tasks if other is not row])
        commit = [Call("", command="git commit")] * (chance.random() < 0.25)
        conversation, edited = reader.Conversation(), set()
        place(conversation, edited, Turn("task", opening, [edit("ledger.py"), *commit], []))
        paths = chance.choices(["", "ledger.py", "kiosk.py"], (3, 1, 6) if "task" in yes else (3, 5, 2))
        features = place(conversation, edited, Turn("", text, [edit(path) for path in paths if path], []))
        answers = {question: float(question in yes) for question in Odds._fields}
        examples.append(Example(text, "", answers, 1, [(*features, WRITTEN_WEIGHT)]))
    return examples


class FirstPrompt(Model):
    """The first request stays the task."""

    def starts_task(self, words, before, after=None):
        return -1


class WordsAlone(Model):
    def starts_task(self, words, before, after=None):
        return words


class Unrevised(Model):
    def starts_task(self, words, before, after=None):
        return super().starts_task(words, before)


class SurroundingsAlone(Model):
    def __init__(self, weights, examples):
        places = [(each.answers["task"], place) for each in examples if each.source for place in each.places]
        early = fit([(before, answer, weight) for answer, (before, _, weight) in places], 1)
        late = fit([(before | after, answer, weight) for answer, (before, after, weight) in places], 1)
        super().__init__(msgspec.structs.replace(weights, before=early, after=late))

    def read(self, text):
        return Odds(-1, -1, -9, -1, -1)


class Neighbours(WordsAlone):
    """The five examples that share most of its words vote."""

    def __init__(self, examples):
        self.examples, self.index = examples, defaultdict(list)
        for at, example in enumerate(examples):
            for name, value in wording(example.text).items():
                self.index[name].append((at, value))

    def read(self, text):
        likeness = Counter()
        for name, value in wording(text).items():
            if len(found := self.index.get(name, ())) < len(self.examples) / 10:
                for at, other in found:
                    likeness[at] += value * other
        nearest = [self.examples[at].answers for at, _ in likeness.most_common(5)]
        return Odds(*(sum(answers.get(question, 0) for answers in nearest) - 2.5 for question in Odds._fields))


def judge(model, sessions, tally):
    for turns in sessions:
        conversation, edited, current = reader.Conversation(), set(), []
        for at, turn in enumerate(turns):
            prompt = reader.hear(conversation, model, turn.text, turn.written)
            again = prompt.kind == "again"
            work(conversation, edited, turn, lambda: reader.settle(conversation, model))  # noqa: B023
            if turn.label in ("task", "unsure"):
                current = [turn.text[:80]] * (turn.label == "task")
            elif current and turn.label != "follow-up":
                current.append(turn.text[:80])
            named = conversation.goal
            figures = {
                "named": (current, named),
                "named rightly": (current and named, named and named.text[:80] in current),
                "goal": (current, any(task.text[:80] in current for task in conversation.tasks[-1:])),
                "tasks": (at and turn.label == "task", prompt.kind == "task"),
                "false tasks": (turn.label == "follow-up", prompt.kind == "task"),
                "complaints": (turn.label == "complaint", prompt.wrong),
                "false complaints": (turn.label == "follow-up", prompt.wrong),
                "again": (turn.label == "again", again),
                "false again": (turn.label in ("task", "follow-up"), again),
            }
            for figure, (counts, happened) in figures.items():
                tally[figure] += bool(counts)
                tally[figure, "yes"] += bool(counts and happened)
    return tally


def show(name, tally):
    figures = [f"{figure} {tally[figure, 'yes']}/{tally[figure]}" for figure in tally if isinstance(figure, str)]
    print(f"{name:28} {tally['goal', 'yes'] / tally['goal']:.1%}  {', '.join(figures)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--unseen", type=Path, help="the transcripts that prompts-unseen.tsv labels, never trained on")
    arguments = parser.parse_args()
    sessions = load(arguments.folder / "labels.tsv", arguments.folder / "transcripts")
    examples = written_examples() + [each for name in sessions for each in typed_examples(name, sessions[name])]
    tallies = defaultdict(Counter)
    for repository in sessions:
        others = [example for example in examples if example.source != repository]
        weights = train(others)
        readers = {
            "first prompt stays": FirstPrompt(weights),
            "nearest neighbours": Neighbours(others),
            "words alone": WordsAlone(weights),
            "surroundings alone": SurroundingsAlone(weights, others),
            "both, at the prompt": Unrevised(weights),
            "both, revised (shipped)": Model(weights),
        }
        for name, model in readers.items():
            judge(model, sessions[repository], tallies[name])
    for name, tally in tallies.items():
        show(name, tally)
    if arguments.write:
        Path(prompts.__file__).with_name(WEIGHTS_FILE).write_bytes(msgspec.msgpack.encode(train(examples)))
    sets = {"shipped, on its training": sessions}
    if arguments.unseen:
        sets["shipped, on unseen"] = load(HERE / "prompts-unseen.tsv", arguments.unseen)
    for name, repositories in sets.items():
        show(name, judge(shipped_model(), [turns for each in repositories.values() for turns in each], Counter()))


if __name__ == "__main__":
    main()
