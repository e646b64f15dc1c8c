"""Finders of secrets, a module for each kind of place. Each takes a Text and yields the spans of what it found."""
