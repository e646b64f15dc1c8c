"""Consolidation: the digest, the project graph, and the text of briefs and nudges."""
