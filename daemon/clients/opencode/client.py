"""OpenCode, as one table. It has no live transcript to follow, since `plugin.js` sees every call."""

from context_graph.daemon.clients.client import Client
from context_graph.daemon.clients.opencode import TITLE, archive, hooks, payloads, places, transcripts

CLIENT = Client(
    name=hooks.NAME,
    title=TITLE,
    hooks=hooks.HOOKS,
    places=places.PLACES,
    heading=payloads.heading_of,
    events=payloads.read_events,
    proposal=payloads.proposal_in,
    reply=hooks.reply,
    is_record=transcripts.is_record,
    transcript=transcripts.OpenCodeTranscript,
    may_be_prompt=lambda _line: False,
    calls_run=lambda _records: set(),
    subagent_file=lambda _transcript, _agent: "",
    archive_folder=archive.archive_folder,
    archived=archive.archived_sessions,
    held_at=archive.held_at,
    is_attended=lambda payload: payload.get("attended") is True,
)
