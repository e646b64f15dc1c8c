"""How well are standing rules told from the rest of a prompt? Usage: python tests/bench/rules.py FOLDER

The folder holds transcripts or hook payloads. Its prompts are matched by hash with the labels in rules.tsv.

A standing rule is the user's own sentence or clause about how the agent works (a prohibition, a habit, a choice of
tool, a limit on what it may touch) that they would expect to be kept several prompts later. These are not rules:
what the program should do, a correction to one piece of code, an order that ends with the present step, pasted text.

The parts `tuning` and `held-out` come from published chat logs, and `sessions` from recorded runs of agents. Only
`held-out` was never tuned on, so it alone decides the exit status. To tune on it, collect another first.

A found rule is right if it and a labelled one overlap by more than half of the longer. Templates repeat themselves, so
each distinct sentence counts once in a row.
"""

import argparse
import gzip
import sys
from hashlib import sha256
from pathlib import Path

from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.rules.english.sentences import own_sentences
from context_graph.daemon.rules.english.typed import find_rules

PRECISION, RECALL = 0.9, 0.7
PARTS = ("sessions", "tuning", "held-out")


def read_labels():
    lines = Path(__file__).with_suffix(".tsv").read_text().splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {
        name: (kind, [tuple(map(int, span.split("-"))) for span in spans.split() if span != "-"])
        for name, kind, spans in rows
    }


def read_prompts(folder):
    prompts = {}
    for path in sorted(folder.rglob("*.jsonl*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            for payload in read_payloads(lines, lambda number, why: None):
                if payload["hook_event_name"] == "UserPromptSubmit":
                    prompts[sha256(payload["prompt"].encode()).hexdigest()[:12]] = payload["prompt"]
    return prompts


def agree(one, other):
    return 2 * (min(one[1], other[1]) - max(one[0], other[0])) > max(one[1] - one[0], other[1] - other[0])


def score(cases):
    """Returns the found rules and the labelled ones, each as a map from its text to whether the other side has it."""
    found, labelled = {}, {}
    for prompt, labels in cases:
        spans = list(find_rules(prompt, list(own_sentences(prompt))).values())
        for table, these, those in ((found, spans, labels), (labelled, labels, spans)):
            for span in these:
                text = prompt[slice(*span)]
                table[text] = table.get(text, True) and any(agree(span, other) for other in those)
    return found, labelled


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    labels, prompts = read_labels(), read_prompts(parser.parse_args().folder)
    names = sorted(labels.keys() & prompts.keys())
    if not names:
        parser.error("the folder holds none of the labelled prompts")
    met = False
    for part in PARTS:
        chosen = [name for name in names if labels[name][0] == part]
        found, labelled = score((prompts[name], labels[name][1]) for name in chosen)
        right, recalled = sum(found.values()), sum(labelled.values())
        print(f"{part:8} {len(chosen):4} prompts   precision {right}/{len(found)}   recall {recalled}/{len(labelled)}")
        for verdict, table in (("false", found), ("missed", labelled)):
            for text in (text for text, agreed in table.items() if not agreed):
                print(f"    {verdict}: {text!r}")
        if part == "held-out" and labelled:
            met = right >= PRECISION * len(found) and recalled >= RECALL * len(labelled)
    return not met


if __name__ == "__main__":
    sys.exit(main())
