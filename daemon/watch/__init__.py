"""From hook payloads and transcripts to events, and from events to facets and findings."""
