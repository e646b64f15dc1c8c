"""Endless made-up work with real text in it: an agent that goes through the standard library, module by module."""

import itertools
import random
import re
import sysconfig
from functools import cache
from pathlib import Path

from support import payloads as p

TASK_CALLS = 50
READ_CHARACTERS = (500, 6000)


@cache
def modules():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    sources = [(f"lib/{file.name}", file.read_text(errors="replace")) for file in files]
    named = [(path, source, re.findall(r"def (\w{5,})\(", source)) for path, source in sources]
    return [each for each in named if len(each[2]) >= 10]


def work(seed, **fields):
    """A prompt every fifty calls. Of the calls 40% read, 20% search, 20% edit and 20% test, half of those failing."""
    rng = random.Random(seed)
    for number in itertools.count():
        if number % TASK_CALLS == 0:
            path, source, names = rng.choice(modules())
            yield p.prompt(f"Fix how {rng.choice(names)} and {rng.choice(names)} in {path} handle errors.", **fields)
        name, start = rng.choice(names), rng.randrange(len(source))
        text = source[start : start + rng.randint(*READ_CHARACTERS)]
        if number % 5 in (0, 2):
            yield p.read(path, text, **fields)
        elif number % 5 == 1:
            found = [f"{path}:{n}:{line}" for n, line in enumerate(source.splitlines()) if name in line]
            yield p.grep(name, "\n".join(found[:30]), **fields)
        elif number % 5 == 3:
            yield p.edit(path, text[:200], f"{text[:200]}\n    {name}({number})", **fields)
        else:
            failing = [f"test_{name}"] * (number % 10 == 4)
            error = f"AssertionError: {name} returned {number}"
            yield p.pytest_run(failing, 40 + number % 7, f"pytest -q -k {name}", error, **fields)


def calls(seed, **fields):
    return (payload for payload in work(seed, **fields) if "tool_name" in payload)
