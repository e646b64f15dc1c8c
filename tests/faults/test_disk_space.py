"""A year of use, and a disk with no room."""

import errno
import random
import resource
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from context_graph.daemon.store import folder
from support import payloads as p
from support.damage import contents
from support.faults import daemon_status, settled
from support.instance import wait_until
from support.rig import Rig
from support.scenes import opening
from support.work import INVOICES

SEED = 365
CAP = 4 << 20
DAY = 86400


def bulky(rng, words, symbols):
    """A prompt that does not compress. Its words fill the index, and its symbols take four bytes each and no time."""
    text = " ".join(rng.randbytes(4).hex() for _ in range(words))
    return f"{text} {''.join(map(chr, rng.choices(range(0x1F400, 0x1F650), k=symbols)))}"


@pytest.mark.parametrize("days, step, symbols", [(1000, 3, 6000), (30, 5, 0)], ids=["by size", "by age"])
def test_a_year_stays_under_the_cap_and_writes_nothing_in_the_repository(memory_path, days, step, symbols):
    rng, sizes = random.Random(SEED), []
    with closing(Rig(memory_path, f"[retention]\nstore_megabytes = 4\ndays = {days}")) as rig:
        (rig.project / ".git").mkdir()
        rig.ask("pin", rule="Amounts are whole cents.")
        for day in range(0, 365, step):
            name = f"day-{day:03}"
            words = bulky(rng, 200, symbols)
            for event in (*opening(session_id=name), p.prompt(words, session_id=name), p.session_end(session_id=name)):
                rig.spool(event)
            rig.work()
            sizes.append(folder.size_of(rig.core.store.path))
            rig.wait(step * DAY)
        kept = [row["session_id"] for row in rig.ask("sessions", limit=400)]
        assert max(sizes) <= CAP, f"seed {SEED}"
        assert kept == [f"day-{day:03}" for day in reversed(range(0, 365, step))][: len(kept)]
        assert len(kept) == 5 if days == 30 else 20 < len(kept) < 300 // step
        assert "whole cents" in rig.play(p.session_start(session_id="next year"))[0]
        assert rig.ask("status")["daemon"]["problems"] == []
        assert (contents(rig.home.spool), list(rig.project.rglob("*"))) == ({}, [rig.project / ".git"])


def test_a_session_that_never_ends_stays_under_the_cap_and_survives_a_crash(memory_path):
    rng = random.Random(SEED)
    with closing(Rig(memory_path, "[retention]\nstore_megabytes = 4")) as rig:
        while rig.core.store.database.written < 3 * CAP:
            rig.play(p.prompt(bulky(rng, 100, 7000)))
            rig.wait(1)
            assert folder.size_of(rig.core.store.path) <= CAP, f"seed {SEED}"
        before = rig.session(p.SESSION)["events"]
        assert len(rig.ask("timeline")["moments"]) < before, "the cap was never reached"
        rig.crash()
        rig.start()
        assert rig.session(p.SESSION)["events"] == before


@pytest.fixture
def small_disk(tmp_path):
    """Four megabytes, mounted in a namespace that ends with the process that holds it."""
    (mount := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=4m,mode=700 tmpfs "$0" && echo && exec cat'
    argv = ["sh", "-c", 'exec unshare --map-root-user --mount sh -c "$0" "$1"', script, mount]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount a tmpfs")
        yield Path(f"/proc/{holder.pid}/root{mount}")


def fill(file):
    with file.open("wb", buffering=0) as stream, pytest.raises(OSError) as full:
        while True:
            stream.write(bytes(4096))
    assert full.value.errno == errno.ENOSPC


def test_on_a_full_disk_hooks_go_on_drops_are_counted_and_all_comes_back(small_disk, instance):
    instance.state.symlink_to(small_disk)
    instance.start().play(*opening())
    settled(instance)
    fill(small_disk / "filler")
    hooks = [instance.hook(event) for event in INVOICES.calls(6)]
    told = [(hook.returncode, "No space left" in hook.stderr, hook.stderr.count("\n")) for hook in hooks]
    assert told == [(1, True, 1)] + [(0, False, 0)] * 5
    assert "No space left" in instance.hook(p.bash("ls", session_id="another")).stderr
    assert instance.cli("consciousness brief").returncode == 0
    for command in (["repair"], ["backup", small_disk / "backup"]):
        done = instance.cgctl(*command)
        assert (done.returncode, "Traceback" in done.stderr, "cannot be used" in done.stderr) == (1, False, True)
    status = daemon_status(instance)
    assert (status["dropped"], status["store"]["ok"]) == (7, False)
    assert "7 events were dropped" in " ".join(status["problems"])

    (small_disk / "filler").unlink()
    assert instance.hook(p.bash("ls")).returncode == 0
    assert settled(instance)["calls"] == instance.session(p.SESSION)["calls"] == 5
    assert not Path(instance.home.aside).exists()


def test_a_daemon_started_on_a_full_disk_waits_says_so_and_then_takes_what_was_spooled(small_disk, instance):
    instance.state.symlink_to(small_disk)
    instance.start().play(*opening())
    instance.stop()
    instance.play(p.bash("ls"))
    fill(small_disk / "filler")
    instance.start()
    assert "waiting for disk space" in instance.process.stderr.readline().lower()
    assert "waiting for disk space" in instance.cgctl("status").stdout
    advice = instance.cgctl("doctor").stdout
    assert "Free some space" in advice and "cgctl repair" not in advice and "cgctl restart" not in advice
    (small_disk / "filler").unlink()
    assert settled(instance)["calls"] == instance.session(p.SESSION)["calls"] == 5
    assert not Path(instance.home.aside).exists()


def test_events_wait_while_the_store_cannot_grow_and_then_count_once(running):
    running.play(*opening())
    settled(running)
    unlimited = resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE)
    # A little past the log's end, so that a record is cut in two.
    limit = max(file.stat().st_size for file in Path(running.home.store).glob("*.log")) + 100
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (limit, unlimited[1]))
    assert running.hook(p.bash("ls", tool_use_id="")).returncode == 0
    wait_until(lambda: "Events wait in the spool" in " ".join(daemon_status(running)["problems"]))
    assert [running.hook(p.bash(f"ls {n}", tool_use_id="")).returncode for n in range(3)] == [0] * 3
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, unlimited)
    status = settled(running)
    assert (status["calls"], status["dropped"], running.session(p.SESSION)["calls"]) == (8, 0, 8)
    assert not Path(running.home.aside).exists()
