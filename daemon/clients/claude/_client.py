"""Claude Code, as one table."""

from context_graph.daemon.clients._client import Client
from context_graph.daemon.clients.claude import _archive, _hooks, _payloads, _places, _records
from context_graph.daemon.clients.claude._transcripts import ClaudeTranscript

CLAUDE = Client(
    name="",
    title="Claude Code",
    hooks=_hooks.HOOKS,
    places=_places.PLACES,
    heading=_payloads.heading_of,
    events=_payloads.read_events,
    proposal=_payloads.proposal_in,
    entry=_payloads.entry_in,
    reply=_hooks.reply,
    is_record=_records.is_record,
    transcript=ClaudeTranscript,
    may_be_prompt=_records.may_be_prompt,
    calls_run=_records.calls_run,
    subagent_file=_records.subagent_file,
    archive_folder=_archive.archive_folder,
    archived=_archive.archived_sessions,
)
