"""Ways to write a secret. tests/bench/redaction.py describes the file."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from context_graph.daemon.secrets.files import holds_secrets
from context_graph.daemon.secrets.redactor import Redactor
from support import payloads as p

SHAPES = Path(__file__).with_name("shapes.tsv")
PASSWORD = "vexing" + "7Otter9"


class Shape(NamedTuple):
    place: str
    template: str
    value: str = ""

    def text(self, secret):
        return self.template.replace("§", secret)

    def payload(self, secret, **fields):
        text = self.text(secret)
        if self.place.startswith("file:"):
            return p.read(self.place[5:], text, **fields)
        if self.place == "output":
            return p.failed_bash("./run", text, **fields)
        return {"prompt": p.prompt, "command": p.bash}[self.place](text, **fields)


def read_shapes(file=SHAPES):
    rows = [line.split("\t") for line in Path(file).read_text("utf-8-sig").splitlines() if line.strip()]
    return [Shape(place, text.replace("\\n", "\n"), *value) for place, text, *value in rows]


def leaks(shape):
    """Whether six characters of the secret are left in the event, or in the whole text once it is redacted."""
    secret = shape.value or PASSWORD
    left = msgspec.json.encode(p.events(shape.payload(secret))).decode()
    if not holds_secrets(shape.place.removeprefix("file:")):
        left += Redactor()(shape.text(secret))
    anyway = msgspec.json.encode(p.events(shape.payload(""))).decode() + shape.template
    pieces = {secret[at : at + 6].lower() for at in range(max(1, len(secret) - 5))}
    return any(piece in left.lower() and piece not in anyway.lower() for piece in pieces)
