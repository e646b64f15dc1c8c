"""The one reader of shell commands and their output."""
