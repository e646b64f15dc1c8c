"""How much redaction catches, and how much else it changes.

    python tests/bench/redaction.py shapes [FILE]
    python tests/bench/redaction.py sessions FOLDER [--only NAME]... [--show]

A file of shapes is UTF-8 and has a shape a line, in columns that tabs part:

1. Where it stands: prompt, command, output, file:PATH (read), write:PATH, or mcp:SERVER__TOOL.
2. The text, with \\n for a new line and \\t for a tab. For an MCP tool it is the arguments, as a JSON object.
   `§` stands for the secret. A text without one is a look-alike, which must stay as it is.
3. The secret, if the usual made-up password will not do.

{hex:32}, {digits:6}, {lower:20}, {upper:20}, {alnum:40}, {b64:40} and {uuid} become random values, of any length.
Each shape is the first payload of a new session. A secret is missed if six of its characters in a row are left in the
stored event, or in a whole redacted text that the event was made from.
"""

import argparse
import gzip
import re
import sys
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.text import MARK
from support.shapes import SHAPES, is_changed, leaks, read_shapes

COMMIT = re.compile(r"(?<![\w+/-])(?=[a-f]*\d)(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?![\w+/-])")


def shapes(file):
    all_of_them = read_shapes(file)
    secrets = [shape for shape in all_of_them if "§" in shape.template]
    others = [shape for shape in all_of_them if "§" not in shape.template]
    missed, changed = list(filter(leaks, secrets)), list(filter(is_changed, others))
    for shape in missed:
        print(f"missed   {shape.place}  {shape.template!r}  {shape.value}")
    for shape in changed:
        print(f"changed  {shape.place}  {shape.template!r}")
    print(f"Caught {len(secrets) - len(missed)} of {len(secrets)} secrets.")
    print(f"Wrongly changed {len(changed)} of {len(others)} look-alikes.")


def texts_of(payload):
    given, response = payload.get("tool_input"), payload.get("tool_response")
    if payload.get("hook_event_name") == "PreToolUse":
        return
    yield "prompt", payload.get("prompt")
    if isinstance(given, dict):
        yield from (("command", given.get("command")), ("path", given.get("file_path")))
        yield "edit", given.get("new_string") or given.get("content")
    if isinstance(response, dict):
        file = response.get("file")
        yield "output", response.get("stdout") or (isinstance(file, dict) and file.get("content"))


def removed(text, cleaned):
    lines = SequenceMatcher(None, text.splitlines(), cleaned.splitlines(), autojunk=False)
    for tag, a, b, c, d in lines.get_opcodes():
        if tag != "equal":
            before, after = "\n".join(lines.a[a:b]), "\n".join(lines.b[c:d])
            at = max(0, after.find(MARK))
            yield f"{before[max(0, at - 50) : at]}▶{before[at : at + 60]}"


def sessions(folder, only, show):
    """Every change is counted, right or wrong. As in the daemon, a session remembers the secrets found in it."""
    total, changed = Counter(), Counter()
    for file in sorted(Path(folder).rglob("*.jsonl.gz")):
        if only and not any(name in file.parent.name for name in only):
            continue
        redact = Redactor().remembering()
        with gzip.open(file) as lines:
            texts = [each for payload in read_payloads(lines, lambda _: None) for each in texts_of(payload)]
        for kind, text in texts:
            if not text or not isinstance(text, str):
                continue
            cleaned = redact(text)
            total[kind] += 1
            changed[kind] += cleaned != text
            commits = set(COMMIT.findall(text))
            total["commit-like id"] += len(commits)
            changed["commit-like id"] += len(lost := [commit for commit in commits if commit not in cleaned])
            if show and cleaned != text:
                print(*(f"{kind}{' (id)' * bool(lost)}: {change!r}" for change in removed(text, cleaned)), sep="\n")
    for kind, count in total.items():
        print(f"{kind}: {changed[kind]} of {count} changed ({changed[kind] / max(count, 1):.3%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["shapes", "sessions"])
    parser.add_argument("path", nargs="?", default=SHAPES)
    parser.add_argument("--only", action="append", help="repositories whose folder's name holds this")
    parser.add_argument("--show", action="store_true", help="print each change")
    arguments = parser.parse_args()
    if arguments.part == "shapes":
        shapes(arguments.path)
    else:
        sessions(arguments.path, arguments.only, arguments.show)
