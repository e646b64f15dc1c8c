"""Codex CLI, as one table."""

from context_graph.daemon.clients._client import Client
from context_graph.daemon.clients.codex import _hooks, _payloads, _places, _transcripts
from context_graph.daemon.clients.codex._calls import SHELL

CODEX = Client(
    name=_hooks.NAME,
    title="Codex",
    hooks=_hooks.HOOKS,
    places=_places.PLACES,
    heading=_payloads.heading_of,
    events=_payloads.read_events,
    proposal=_payloads.proposal_in,
    reply=_hooks.reply,
    is_record=_transcripts.is_record,
    is_payload=_payloads.is_payload,
    transcript=_transcripts.CodexTranscript,
    may_be_prompt=lambda _line: False,
    calls_run=_transcripts.calls_run,
    subagent_file=lambda _transcript, _agent: "",
    archive_folder=_places.archive_folder,
    archived=_places.archived_sessions,
    hooks_omit=lambda call: call.get("tool_name") == SHELL or bool(call.get("error")),
)
