"""Putting Context Graph into Quill."""
