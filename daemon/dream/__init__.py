"""Memory: a session's digest, a project's graph, the dream that joins them, and the texts made from them."""
