"""The starter set: rules against commands that destroy work or data, which the user may add to a file."""

import re
from pathlib import Path

from context_graph.daemon.rules.team import read_entries

_BEFORE_AN_ENTRY = r"(?m)^(?=\[\[rule\]\])"


def starter_text() -> str:
    return Path(__file__).with_name("starter.toml").read_text("utf-8")


def addition(present: bytes, name: str) -> bytes:
    """What to append to a file: each entry whose sentence it lacks. Raises RulesError if the result cannot be read."""
    known = {entry.rule.key for entry in read_entries(present, name)}
    heading, *blocks = re.split(_BEFORE_AN_ENTRY, starter_text())
    lacking = [block for block in blocks if read_entries(block.encode())[0].rule.key not in known]
    if not lacking:
        return b""
    gap = "" if not present else "\n" if present.endswith(b"\n") else "\n\n"
    added = f"{gap}{heading * (len(lacking) == len(blocks))}{''.join(lacking).rstrip()}\n".encode()
    added = added.replace(b"\n", b"\r\n") if b"\r\n" in present else added
    read_entries(present + added, f"With the starter rules added, {name}")
    return added
