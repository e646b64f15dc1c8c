"""Searching past sessions: passages, their index, ranking and excerpts."""
