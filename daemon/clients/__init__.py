"""A package for each coding agent: its payloads, transcripts, replies and hook table."""
