"""What spares the redactor work never makes it miss a secret."""

import importlib
import itertools
import pkgutil
import re
import string

from context_graph.daemon import secrets
from context_graph.daemon.secrets.cues import Finder, Sieve
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.text import MARK

SECRET = "vexing" + "7Otter9"


def test_no_pattern_is_compiled_on_import():
    for found in pkgutil.iter_modules(secrets.__path__, f"{secrets.__name__}."):
        module = importlib.import_module(found.name)
        assert [name for name, value in vars(module).items() if isinstance(value, re.Pattern)] == []


def test_a_finder_sees_just_the_texts_with_one_of_its_cues_however_many_words_have_passed():
    sieve = Sieve([Finder(lambda text: [(0, 1)], frozenset({"user", "pass*", "@", "密"}))])
    many = " ".join(map("".join, itertools.product(string.ascii_lowercase, repeat=3)))
    for _ in range(2):
        assert all(map(sieve.spans, ["a USER_1", "a\\nuser", "compassed", "a@b", "→ 密码", "É user"]))
        assert not any(map(sieve.spans, ["users", "pas s", "→ é", many]))


def test_a_text_is_harmless_only_until_its_secret_is_known():
    shared, text = Redactor(), f"./connect {SECRET}"
    redact = shared.remembering()
    assert redact(text) == text
    redact.learn(SECRET)
    assert redact(text) == f"./connect {MARK}"
    assert shared.remembering()(text) == text
    assert shared.remembering(redact.learned.values())(text) == f"./connect {MARK}"
