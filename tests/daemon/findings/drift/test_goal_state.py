"""A goal stays small, and behaves the same when restored or run under another hash seed."""

import os
import random
import string
import subprocess
import sys
import tracemalloc
from pathlib import Path

import msgspec

from context_graph.daemon.findings.drift.goal import Goal
from context_graph.daemon.findings.drift.marks import Marks
from support import payloads as p
from support.work import INVOICES, SPRITES, Agent, at_work

SESSION = """
import msgspec
from support.work import *
agent = at_work()
print(agent.does(*SPRITES.calls(20), p.prompt(GENOMES.request), *GENOMES.calls(30)), msgspec.json.encode(agent.goal))
"""


def test_a_restored_goal_behaves_the_same():
    plan = p.todo_write({"Round VAT": "in_progress", "Write docs": "pending"})
    steady, restored = Agent(), Agent()
    for payload in [p.prompt(INVOICES.request), plan, *INVOICES.calls(24), *SPRITES.calls(20), *INVOICES.calls(8)]:
        restored.goal = msgspec.msgpack.decode(msgspec.msgpack.encode(restored.goal), type=Goal)
        assert restored.does(payload) == steady.does(payload)


def test_the_hash_seed_changes_nothing():
    def output(seed):
        env = os.environ | {"PYTHONHASHSEED": seed}
        tests = Path(__file__).parents[3]
        return subprocess.run(
            [sys.executable, "-c", SESSION], env=env, cwd=tests, capture_output=True, check=True
        ).stdout

    assert output("1") == output("2")


def test_a_goal_is_bounded_under_a_flood_of_new_names():
    rng, agent = random.Random(0), at_work()

    def names(count):
        return " ".join(
            "_".join("".join(rng.choices(string.ascii_lowercase, k=12)) for _ in "ab") for _ in range(count)
        )

    for _ in range(6):
        agent.does(p.prompt(". ".join(names(6) for _ in range(30))))
        agent.does(*(p.task_create(names(1), names(8)) for _ in range(8)))
        for _ in range(16):
            agent.does(p.write(f"{names(1)}/{names(1)}.py", names(100)), p.bash(names(100), names(200)))
    encoded = msgspec.msgpack.encode(agent.goal)
    tracemalloc.start()
    try:
        restored = msgspec.msgpack.decode(encoded, type=Goal)
        size = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert restored == agent.goal
    assert size < 120_000


def test_marks_keep_recent_terms_and_rarely_invent_one():
    marks = Marks()
    marks.add(f"old{n}" for n in range(200_000))
    recent = [f"recent{n}" for n in range(1000)]
    marks.add(recent)
    assert len(marks.missing(recent)) < 40
    assert len(marks.missing(f"never{n}" for n in range(10_000))) > 9900
