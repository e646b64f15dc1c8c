"""Every row of the finders' tables does what its example says."""

import pytest

from context_graph.daemon.secrets import arguments, keys
from context_graph.daemon.secrets.cues import Finder, Sieve
from context_graph.daemon.secrets.formats import FORMATS
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.tables import rows
from context_graph.daemon.secrets.text import MARK

PASSWORD = "vexing" + "7Otter9"
# A place takes the first of these that has the right form for it.
SECRETS = [PASSWORD, "Qx7Lm2Vt9Kp4" + "Zr8Wn3Bd6Hs", "493817", " ".join(["lemon", "orbit", "frost"] * 4)]


def found(finders, text):
    return [text[start:end] for start, end in Sieve(finders).spans(text)]


@pytest.mark.parametrize("row", rows("keys.txt"), ids=lambda row: f"{row[0]}, {row[1]}")
def test_keys(row):
    _, where, prefixes, _, rest = row
    for prefix in prefixes.split():
        lead = "word" if where == "anywhere" else ""
        assert prefix + rest in found(keys.FINDERS[:1], f"use {lead}{prefix}{rest} here")


@pytest.mark.parametrize("row", rows("programs.txt"), ids=lambda row: f"{row[0].split()[0]} {row[4]}")
def test_programs(row):
    for program in row[0].split():
        assert PASSWORD in found(arguments.FINDERS, f"{program} {row[4]}".replace("§", PASSWORD)), program


@pytest.mark.parametrize("row", FORMATS, ids=lambda row: row.example)
def test_formats(row):
    finders = [Finder(row.find, row.cues)]
    assert any(secret in "".join(found(finders, row.example.replace("§", secret))) for secret in SECRETS)


@pytest.mark.parametrize("row", rows("words.txt"), ids=lambda row: f"{row[0]}: {row[2].split()[0]}")
def test_words(row):
    _, example, words = row
    redact = Redactor()
    for word in words.split():
        text = example.format(word.replace("_", " "))
        if "§" in text:
            assert text.replace("§", MARK) in [redact(text.replace("§", secret)) for secret in SECRETS]
        else:
            assert redact(text) == text
