"""What keeps costing a repository's sessions, from how their calls went, and what would mend it."""
