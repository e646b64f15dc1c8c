"""Claude Code, as one table."""

from context_graph.daemon.clients.claude import archive, hooks, payloads, places, records
from context_graph.daemon.clients.claude.transcripts import ClaudeTranscript
from context_graph.daemon.clients.client import Client

CLAUDE = Client(
    name="claude",
    title="Claude Code",
    hooks=hooks.HOOKS,
    places=places.PLACES,
    heading=payloads.heading_of,
    events=payloads.read_events,
    proposal=payloads.proposal_in,
    entry=payloads.entry_in,
    reply=hooks.reply,
    is_record=records.is_record,
    transcript=ClaudeTranscript,
    may_be_prompt=records.may_be_prompt,
    calls_run=records.calls_run,
    subagent_file=records.subagent_file,
    archive_folder=archive.archive_folder,
    archived=archive.archived_sessions,
)
