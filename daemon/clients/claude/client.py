"""Claude Code, as one table."""

from context_graph.daemon.clients.claude import TITLE, archive, hooks, payloads, places, records
from context_graph.daemon.clients.claude.transcripts import ClaudeTranscript
from context_graph.daemon.clients.client import Client

CLIENT = Client(
    name="claude",
    title=TITLE,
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
    is_filed_under=archive.is_filed_under,
)
