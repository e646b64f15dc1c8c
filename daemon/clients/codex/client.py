"""Codex CLI, as one table."""

from context_graph.daemon.clients.client import Client
from context_graph.daemon.clients.codex import TITLE, archive, hooks, mcp_calls, payloads, places, transcripts
from context_graph.daemon.clients.codex.calls import SHELL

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
    is_payload=payloads.is_payload,
    transcript=transcripts.CodexTranscript,
    may_be_prompt=lambda _line: False,
    calls_run=transcripts.calls_run,
    subagent_file=lambda _transcript, _agent: "",
    archive_folder=archive.archive_folder,
    archived=archive.archived_sessions,
    hooks_omit=lambda call: call.get("tool_name") == SHELL or bool(call.get("error")),
    calling_session=mcp_calls.calling_session,
    later_files=archive.later_files,
    undone_turn=archive.undone_turn,
    forked_from=archive.forked_from,
    is_held=archive.is_held,
)
