"""Derives the table of words that are common across projects from a folder of runs.

    python tests/bench/word_table.py FOLDER > daemon/findings/drift/common_words.txt

A run is a transcript or a file of hook payloads, named *.jsonl or *.jsonl.gz. If the folder has a manifest.tsv with
the columns `file` and `project`, that lists the runs. Otherwise a run's project is the folder that it worked in.
"""

import argparse
import csv
import gzip
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.events.event import Event
from context_graph.daemon.secrets.redactor import Redactor

# What fewer projects share is their own, and may be private.
MIN_PROJECTS = 3
HEADER = """\
# Terms that many projects share. A line gives a number of projects, then terms found in that many.
# Written by `python tests/bench/word_table.py`. docs/figures.md credits the runs.
"""


def terms_in(events: Iterable[Event]) -> set[str]:
    terms: set[str] = set()
    for event in events:
        terms.update(event.prompt_terms.all)
        if event.call:
            terms.update(event.call.input_terms.all, event.call.result_terms.all)
    return terms


def render(vocabularies: Collection[set[str]]) -> str:
    """The table's text, from each project's terms."""
    by_count = defaultdict(list)
    for term, count in Counter(term for terms in vocabularies for term in terms).items():
        if count >= MIN_PROJECTS:
            by_count[count].append(term)
    lines = [
        f"{count} {line}\n"
        for count in sorted(by_count, reverse=True)
        for line in textwrap.wrap(" ".join(sorted(by_count[count])), 116, break_on_hyphens=False)
    ]
    return f"{HEADER}{len(vocabularies)}\n{''.join(lines)}"


def read_vocabularies(folder: Path) -> dict[str, set[str]]:
    vocabularies: dict[str, set[str]] = defaultdict(set)
    for path, project in _runs_in(folder):
        try:
            events = list(_events_in(path))
        except (OSError, EOFError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from error
        if events:
            vocabularies[project or events[0].project] |= terms_in(events)
    return vocabularies


def _runs_in(folder: Path) -> list[tuple[Path, str]]:
    manifest = folder / "manifest.tsv"
    if not manifest.exists():
        return [(path, "") for pattern in ("*.jsonl", "*.jsonl.gz") for path in sorted(folder.rglob(pattern))]
    with manifest.open(newline="", encoding="utf-8-sig") as lines:
        rows = csv.DictReader(lines, delimiter="\t", restval="")
        if not {"file", "project"} <= set(rows.fieldnames or ()):
            raise ValueError(f"{manifest} needs the columns file and project")
        return [(folder / row["file"], row["project"]) for row in rows]


def _events_in(path: Path) -> Iterator[Event]:
    def warn(line: int, reason: str) -> None:
        print(f"{path}:{line}: {reason}", file=sys.stderr)

    redact = Redactor()
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        for payload in read_payloads(lines, warn):
            yield from read_events(payload, 0.0, str(payload.get("cwd", "")), redact)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="word_table", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    try:
        vocabularies = read_vocabularies(folder)
    except ValueError as error:
        parser.error(str(error))
    if len(vocabularies) < MIN_PROJECTS:
        parser.error(f"{folder} holds runs of {len(vocabularies)} projects, and a table needs {MIN_PROJECTS}")
    sys.stdout.buffer.write(render(vocabularies.values()).encode())


if __name__ == "__main__":
    main()
