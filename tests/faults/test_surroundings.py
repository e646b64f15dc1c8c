"""Other daemons, other homes, other users, other releases and the other platform."""

import json
import os
import re
import shutil
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from context_graph.shm import layout, spool
from context_graph.shm.home import Home
from context_graph.shm.reader import UNKNOWN_BRIEF, Reader, format_brief
from support import payloads as p
from support.faults import settled
from support.instance import Instance, queue_exists, remove_ipc, wait_until
from support.scenes import opening


def answers(instance):
    return wait_until(lambda: instance.cli("internal ping").stdout == "pong\n", what="a round trip")


def shows_a_session(instance):
    return wait_until(lambda: instance.cli("consciousness brief").stdout.startswith("[C:CON"), what="the brief line")


def test_of_twenty_daemons_started_at_once_one_runs_and_stays_flat_over_200_sessions(instance):
    daemons = [instance.spawn() for _ in range(20)]
    try:
        wait_until(lambda: sum(each.poll() is None for each in daemons) <= 1, 200, "the others to give way")
        (instance.process,) = (each for each in daemons if each.poll() is None)
    finally:
        for each in daemons:
            if each is not instance.process:
                each.kill()
        refusals = [each.communicate()[1] for each in daemons if each is not instance.process]
    assert all("already running" in text and "Traceback" not in text for text in refusals)
    answers(instance)
    daemon = psutil.Process(instance.process.pid)

    def after(sessions):
        for number in sessions:
            for event in opening(calls=2, session_id=f"never-ends-{number}"):
                spool.write(instance.home, {"project": str(instance.project)}, json.dumps(event).encode())
        settled(instance)
        return daemon.num_fds(), daemon.memory_info().rss

    descriptors, memory = after(range(50))
    more_descriptors, more_memory = after(range(50, 200))
    assert more_descriptors <= descriptors + 5
    assert more_memory < 1.2 * memory
    assert (len(instance.ask("status")["sessions"]), daemon.children(), daemon.net_connections("inet")) == (200, [], [])


def test_a_killed_clients_session_is_stored_and_closed(running):
    running.configure("[timers]\nsilence_seconds = 1")  # So that it looks at the clients on every beat.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        running.play(*opening(calls=2), CLAUDE_PID=str(client.pid))
        settled(running)
        client.kill()
    wait_until(lambda: running.session(p.SESSION)["ended"] == "client gone")
    assert running.session(p.SESSION)["calls"] == 2


def test_two_homes_never_meet_and_all_their_files_are_private(tmp_path, forker):
    mask = os.umask(0)
    try:
        with closing(Instance(tmp_path / "one", forker)) as one, closing(Instance(tmp_path / "two", forker)) as two:
            one.play(*opening(calls=2))
            one.cli("session observe", b"{ junk")
            assert settled(two.start())["events"] == 0
            assert settled(one.start())["events"] == 4
            shows_a_session(one)
            assert format_brief(p.SESSION, two.home) == UNKNOWN_BRIEF
            one.stop()
            one.play(p.stop())
            answers(two)
            paths = [one.state, *one.state.rglob("*"), *two.state.rglob("*"), Path(f"/dev/shm{two.home.name}")]
            modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in paths}
            assert modes == {(True, 0o700), (False, 0o600)}
    finally:
        os.umask(mask)


@pytest.mark.parametrize("folder", ["", "spool"])
def test_a_folder_that_others_can_write_is_refused_with_the_reason(instance, folder):
    instance.configure("")
    (instance.state / folder).mkdir(exist_ok=True)
    (instance.state / folder).chmod(0o777)
    for done, code in ((instance.cgctl("daemon"), 78), (instance.hook(p.prompt("Private words.")), 1)):
        assert (done.returncode, "other users can write" in done.stderr, "chmod" in done.stderr) == (code, True, True)
    assert not any(instance.state.glob("spool/*"))


def test_segment_queue_fifo_socket_and_spool_come_back_when_removed(running):
    running.play(p.bash("ls"))
    bell = settled(running)["bell"]
    remove_ipc(running.home)
    shutil.rmtree(running.home.spool)
    for path in (running.home.fifo, running.home.socket):
        os.unlink(path)
    assert running.hook(p.bash("pwd")).returncode == 0
    wait_until(lambda: os.path.exists(running.home.fifo) and os.path.exists(running.home.socket))
    shows_a_session(running)
    assert settled(running)["calls"] == 2
    if bell == "queue":  # A user gets only a few, and the FIFO stands in when they are used up.
        wait_until(lambda: queue_exists(running.home.name))

    segment = Path(f"/dev/shm{running.home.name}")
    segment.chmod(0o666)
    shows_a_session(running)
    assert stat.S_IMODE(segment.stat().st_mode) == 0o600


def test_a_daemon_whose_folder_was_replaced_stops_and_leaves_the_new_one_alone(running):
    running.state.rename(running.root / "removed")
    running.configure("")
    Path(running.home.lock).touch()
    assert running.process.wait(30) == 0
    assert {path.name for path in running.state.iterdir()} == {"config.toml", "daemon.lock"}


def test_a_daemon_that_stops_says_so_in_its_metrics_file(instance):
    file = instance.root / "context-graph.prom"
    instance.configure(f'[metrics]\ntextfile = "{file}"')
    instance.start()
    wait_until(lambda: file.exists() and re.search(r"_up\S* 1", file.read_text()))
    assert instance.stop() == 0
    assert re.search(r"_up\S* 0", file.read_text())


def test_the_macos_back_end_works_in_a_home_too_deep_for_a_socket(tmp_path, monkeypatch):
    monkeypatch.setenv("CONTEXT_GRAPH_PLATFORM", "darwin")
    with closing(Instance(tmp_path / ("deep" * 30), CONTEXT_GRAPH_PLATFORM="darwin", CONTEXT_GRAPH_HOME="")) as mac:
        mac.state = mac.root / "home/Library/Application Support/context-graph"
        mac.home = Home(str(mac.state))
        answers(mac.start())
        mac.play(*opening())
        shows_a_session(mac)
        status = settled(mac)
        assert (status["bell"], status["calls"], status["home"]) == ("fifo", 4, str(mac.state))
        assert not queue_exists(mac.home.name)
        assert mac.cgctl("status").returncode == 0
        mac.stop()
        assert not os.path.exists(f"/dev/shm{mac.home.name}")


def test_hooks_of_another_release_count_and_status_shows_the_skew(rig):
    rig.play(p.bash("ls"), release="9.9.9", invented_later="1")
    status = rig.ask("status")["daemon"]
    assert (status["calls"], status["hook_version"], "release 9.9.9" in status["problems"][0]) == (1, "9.9.9", True)


def test_entries_of_a_newer_format_wait_for_a_daemon_that_reads_them(rig):
    ticket = rig.spool(p.bash("ls"))
    file = Path(rig.home.spool, ticket)
    readable = file.read_bytes()
    file.write_bytes(readable.replace(b"spool 1", b"spool 2"))
    rig.play(p.bash("pwd"))
    status = rig.ask("status")["daemon"]
    assert (status["calls"], "1 events wait for a newer daemon" in status["problems"][0]) == (1, True)
    with closing(Reader(rig.home)) as reader:
        assert reader.find(layout.REPLIES, ticket), "its hook is kept waiting"
    file.write_bytes(readable)
    rig.restart()
    assert rig.session(p.SESSION)["calls"] == 2


def test_entries_of_a_newer_format_keep_to_the_spools_size(rig):
    for _ in range(3):
        file = Path(rig.home.spool, rig.spool(p.bash("ls")))
        file.write_bytes(b"context-graph spool 2\n")
        file.rename(file.with_name(f"{file.name[:-9]}{spool.MAX_BYTES // 2:09x}"))
    rig.work()
    status = rig.ask("status")["daemon"]
    assert (status["spool"], status["dropped"]) == ({"waiting": 2, "newer": 2}, 1)


def test_old_hooks_under_a_newer_daemon_say_so_and_still_spool(rig, instance):
    with open(f"/dev/shm{rig.home.name}", "r+b") as segment:
        segment.write(layout.MAGIC + b"\2")
    assert "another release" in json.loads(instance.hook(p.session_start()).stdout)["systemMessage"]
    rig.work()
    assert rig.session(p.SESSION)["events"] == 1
