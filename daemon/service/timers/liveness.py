"""The round of the live sessions: has the client died, has it gone quiet, have its hooks stopped firing?"""

import os

import psutil

from context_graph.daemon.clients.known import client_named
from context_graph.daemon.clients.recordings import records_in
from context_graph.daemon.engine import denials, feedback
from context_graph.daemon.engine.records import DreamRequest
from context_graph.daemon.engine.state import is_off
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.presence import Presence

MISSED_CALLS = 2
START_SLACK = 60  # Seconds, for the error in a process's start time.
TAIL_BYTES = 1 << 20


def make_round(core: Core) -> None:
    timers, now = core.config.timers, core.clock.steady()
    for session_id, presence in list(core.live.items()):
        quiet = now - presence.heard
        let_go = quiet >= timers.silence_seconds and _is_let_go(presence)
        if let_go or (presence.client_pid and not _is_running(presence)):
            core.end(session_id, "client gone")
        elif not presence.client_pid and quiet >= timers.close_after_seconds:
            core.end(session_id, "timed out")
        elif not presence.silent and quiet >= timers.silence_seconds:
            _check_transcript(core, session_id, presence)
        if session_id in core.live and quiet >= timers.idle_dream_seconds and not presence.rested:
            presence.rested = True
            _rest(core, session_id)
        core.tidy()


def _is_running(presence: Presence) -> bool:
    try:
        if presence.process is None:
            presence.process = psutil.Process(presence.client_pid)
            if presence.process.create_time() > presence.last_at + START_SLACK:
                return False  # The pid went to another process while we were not looking.
        # is_running also notices a pid that has gone to another process since.
        return presence.process.is_running() and presence.process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.Error:
        return True


def _is_let_go(presence: Presence) -> bool:
    """A client that serves all its terminals from one process outlives their sessions."""
    return client_named(presence.client).is_held(presence.transcript_path) is False


def _rest(core: Core, session_id: str) -> None:
    summary = core.sessions.summary(session_id)
    if summary and summary.undreamt and (session := core.sessions.session(session_id)):
        agents, settings = session.agents.values(), core.config.watch
        loops = [loop for agent in agents for loop in feedback.lapse(agent, core.clock.wall(), settings)]
        loops += [loop for agent in agents for loop in denials.settle(agent, core.clock.wall())]
        session.request_dream(DreamRequest("idle", f"Idle for {core.config.timers.idle_dream_seconds:g} s"))
        core.amend(session, loops)


def _check_transcript(core: Core, session_id: str, presence: Presence) -> None:
    """Text and local commands also lengthen a transcript, so only tool results that we never saw count."""
    try:
        size = os.stat(presence.transcript_path).st_size
        if presence.transcript_size is None or size <= presence.transcript_size:
            presence.transcript_size = size
            return
        if size == presence.checked_size or not os.path.isfile(presence.transcript_path):
            return
        presence.checked_size = size
        with open(presence.transcript_path, "rb") as file:
            file.seek(max(presence.transcript_size, size - TAIL_BYTES))
            lines = file.read(TAIL_BYTES).splitlines()
    except (OSError, ValueError):
        return
    session = core.sessions.session(session_id)
    ids = set(client_named(presence.client).calls_run(records_in(lines)))
    if (
        session
        and len(ids - session.seen.keys()) >= MISSED_CALLS
        and not is_off(core.sessions, session.project, session.repository)
    ):
        presence.silent = True
        core.components.mark_comatose(session_id, "its transcript grows and no hook fires")
        if summary := core.sessions.summary(session_id):
            core.publisher.hide(summary)
