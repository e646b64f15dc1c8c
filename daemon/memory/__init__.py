"""A session's digest, a repository's graph and traps, and the dream that joins them."""
