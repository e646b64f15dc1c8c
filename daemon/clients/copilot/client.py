"""Copilot CLI, as one table."""

from context_graph.daemon.clients.client import Client
from context_graph.daemon.clients.copilot import TITLE, archive, follower, hooks, payloads, places, transcripts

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
    transcript=transcripts.CopilotTranscript,
    may_be_prompt=transcripts.may_be_prompt,
    calls_run=lambda _records: set(),  # Its hooks give no ids to compare them with.
    subagent_file=lambda _transcript, _agent: "",
    archive_folder=archive.archive_folder,
    archived=archive.archived_sessions,
    follower=follower.CopilotFollower,
)
