import random
from collections import defaultdict

import msgspec
import pytest

from context_graph.daemon.events.event import Workspace
from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.findings.facets import FACETS, INDEX, WORKSPACE, strain_of
from context_graph.daemon.findings.kinds import IN_CALLS
from context_graph.daemon.findings.reading import Measure
from context_graph.daemon.findings.watcher import Watch, observe
from context_graph.daemon.findings.workspace import workspace_measure
from support import payloads as p
from support.watching import readings, rounds

# For each facet, calls that lower it, and the others that they must lower as well.
LOWERED = {
    "call_novelty": ([p.bash("./next", "1"), p.bash("./next", "2")], []),
    "result_novelty": ([p.read("a.py", "x = 1"), p.bash("cat a.py", "x = 1")], []),
    "freedom_from_cycles": (rounds(2, lambda n: [p.bash("./a"), p.bash("./b")]), ["call_novelty"]),
    "success_rate": ([p.failed_bash("make", "Error: no")], []),
    "failure_novelty": ([p.failed_bash(f"make {n}", "Error: no") for n in "ab"], ["success_rate"]),
    "edits_that_stay": ([p.edit("a.py", "x", "y"), p.edit("a.py", "y", "x")], []),
    "checks_that_improve": (
        [p.pytest_run([n], command=f"pytest {n}", error=f"{n}Error") for n in "AB"],
        ["success_rate"],
    ),
}


def random_work(count, seed):
    rng = random.Random(seed)
    makers = [
        lambda n: p.read(f"m{n}.py"),
        lambda n: p.edit("app.py", f"v{n}", f"v{rng.randrange(3)}"),
        lambda n: p.pytest_run(["test_a"] * n),
        lambda n: p.rejected_edit("app.py", f"v{n}"),
        lambda n: p.bash("git checkout app.py"),
        lambda n: p.task_output(),
        lambda n: p.denied_bash("git push"),
    ]
    return [rng.choice(makers)(rng.randrange(3)) for _ in range(count)]


def test_there_are_thirteen_distinct_facets():
    assert len({facet.name for facet in FACETS}) == len({facet.explanation for facet in FACETS}) == 13


def test_with_no_evidence_every_facet_is_whole():
    (reading,) = readings([p.prompt("Fix the login")])
    assert reading.vector == [1.0] * 13 and reading.strain == 0


@pytest.mark.parametrize("name", LOWERED)
def test_each_facet_measures_its_own_thing(name):
    payloads, others = LOWERED[name]
    measures = readings(payloads)[-1].measures
    assert {facet.name for facet, measure in zip(FACETS, measures, strict=True) if measure.value < 1} == {name, *others}
    assert measures[INDEX[name]].evidence


@pytest.mark.parametrize("name", sorted({detector.facet for detector in IN_CALLS.values()} | {"goal_terms"}))
def test_the_facet_of_any_finding_is_enough_for_full_strain(name):
    assert strain_of([Measure(float(facet.name != name)) for facet in FACETS]) >= 0.8


def test_unfamiliar_failures_raise_entropy_and_a_loop_does_not():
    unfamiliar = readings([p.failed_bash(f"./step {n}", f"Error: code {n}") for n in range(13)])[-1]
    loop = readings([p.failed_bash("./step", "Error: code 1") for _ in range(13)])[-1]
    assert unfamiliar.entropy > 0.7 > 0.2 > loop.entropy
    assert loop.coherence < 0.5


def test_new_work_is_no_surprise():
    last = readings([p.read(f"m{n}.py", f"{n}") for n in range(30)])[-1]
    assert (last.entropy, last.coherence, last.accuracy) == (0, 1, 1)


def test_a_flaky_check_defeats_the_forecast():
    assert readings([p.pytest_run(["test_a"] * (n % 2)) for n in range(20)])[-1].accuracy < 0.2


def test_workspace_measure():
    saved = Workspace("main", {"a.py": "1", "b.py": "1"})
    one_file = workspace_measure(saved, Workspace("main", {"a.py": "", "b.py": "1"}))
    branch = workspace_measure(saved, Workspace("fix", saved.files))
    both = workspace_measure(saved, Workspace("fix", {"a.py": "2", "b.py": "2"}))
    assert 1 > one_file.value > branch.value > both.value == 0
    assert one_file.evidence == "a.py changed on disk" and "from main to fix" in branch.evidence
    assert workspace_measure(saved, saved) == workspace_measure(saved, Workspace()) == Measure()


def workspace_values(*steps):
    watch, values = Watch(), []
    for payload, branch, files in steps:
        (event,) = p.events(payload)
        event.workspace = Workspace(branch, files)
        values.append(observe(watch, event, Lexicon()).vector[WORKSPACE])
    return values


def test_the_agents_own_changes_leave_the_workspace_whole():
    values = workspace_values(
        (p.read("a.py"), "main", {"a.py": "1"}),
        (p.edit("a.py", "x", "y"), "main", {"a.py": "2"}),
        (p.bash("ruff format ."), "main", {}),
        (p.read("a.py"), "main", {"a.py": "3"}),
        (p.bash("git switch fix"), "fix", {}),
    )
    assert values == [1] * 5


@pytest.mark.parametrize("payload", [p.read("a.py"), p.session_start("resume")])
@pytest.mark.parametrize(("branch", "stamp"), [("main", "2"), ("fix", "1")])
def test_a_change_behind_its_back_lowers_the_workspace_for_a_while(payload, branch, stamp):
    later = [(p.read(f"m{n}.py"), branch, {}) for n in range(8)]
    values = workspace_values((p.read("a.py"), "main", {"a.py": "1"}), (payload, branch, {"a.py": stamp}), *later)
    assert values[1] < values[2] < values[0] == values[-1] == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_stored_watch_goes_on_as_the_live_one(seed):
    live, stored, troubled = Watch(), Watch(), 0
    for event in p.events(*random_work(200, seed)):
        reading = observe(live, event, Lexicon())
        assert observe(stored, event, Lexicon()) == reading
        stored = msgspec.msgpack.decode(msgspec.msgpack.encode(stored), type=Watch)
        assert all(0 <= value <= 1 for value in [*reading.vector, reading.strain, reading.entropy, reading.coherence])
        assert reading.strain >= 0.8 or not reading.troubles
        troubled += bool(reading.troubles)
    assert 0 < troubled < 200


def test_the_state_does_not_grow_with_the_session():
    watches, sizes = defaultdict(Watch), []
    for seed in range(4):
        readings(random_work(250, seed), watches=watches)
        sizes.append(len(msgspec.msgpack.encode(watches[""])))
    assert sizes[-1] < 1.3 * sizes[0]
