"""From hook payloads and transcripts to events, and from events to facets and findings."""

from context_graph.daemon import _moved

__path__.append(_moved.folder_of("watch"))
