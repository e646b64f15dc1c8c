"""Ways to write a secret, and texts that only look like them. tests/bench/redaction.py describes the file."""

import json
import random
import re
import string
import uuid
from pathlib import Path
from typing import NamedTuple

import msgspec

from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.secrets.files import holds_secrets
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.text import MARK
from support import payloads as p

SHAPES = Path(__file__).with_name("shapes.tsv")
PASSWORD = "vexing" + "7Otter9"
ALPHABETS = {
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "alnum": string.ascii_letters + string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
}
GENERATED = re.compile(rf"\{{(?:({'|'.join(ALPHABETS)}):(\d+)|uuid)\}}")


class Shape(NamedTuple):
    place: str
    template: str
    value: str = ""

    def text(self, secret):
        return self.template.replace("§", secret)

    def payload(self, secret, **fields):
        text, (place, _, detail) = self.text(secret), self.place.partition(":")
        if place == "mcp":
            return p.tool(f"mcp__{detail}", json.loads(self.text(json.dumps(secret)[1:-1])), "Done", **fields)
        if place == "output":
            return p.failed_bash("./run", text, **fields)
        if place in ("file", "write"):
            return (p.read if place == "file" else p.write)(detail, text, **fields)
        return {"prompt": p.prompt, "command": p.bash}[place](text, **fields)


def read_shapes(file=SHAPES):
    shapes = []
    for line in filter(str.strip, Path(file).read_text("utf-8-sig").split("\n")):
        place, text, *value = generated(line).split("\t")
        if not place.startswith("mcp:"):  # JSON has the same escapes of its own.
            text = text.replace("\\n", "\n").replace("\\t", "\t")
        shapes.append(Shape(place, text, *value))
    return shapes


def generated(line):
    """The line with a made-up value for each slot such as {hex:32}, the same in every run."""
    chance = random.Random(line)

    def fill(slot):
        if slot[1]:
            return "".join(chance.choices(ALPHABETS[slot[1]], k=int(slot[2])))
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))

    return GENERATED.sub(fill, line)


def kept_of(payload):
    """The stored events of a new session's payload, and each whole text that they were made from, once redacted."""
    texts = []

    class Watched(Redactor):
        def __call__(self, text):
            texts.append(super().__call__(text))
            return texts[-1]

    events = read_events(payload, 0, p.PROJECT, Watched().remembering())
    return msgspec.json.encode(events).decode(), "\n".join(texts)


def leaks(shape):
    """Whether six characters of the secret are left in the event, or in a whole text once it is redacted."""
    secret = shape.value or PASSWORD
    left, texts = kept_of(shape.payload(secret))
    if not holds_secrets(shape.place.partition(":")[2]):
        left += texts
    anyway = kept_of(shape.payload(""))[0] + shape.template
    pieces = {secret[at : at + 6].lower() for at in range(max(1, len(secret) - 5))}
    return any(piece in left.lower() and piece not in anyway.lower() for piece in pieces)


def is_changed(shape):
    """Whether anything is taken out of a text that has no secret."""
    return MARK in "".join(kept_of(shape.payload("")))
