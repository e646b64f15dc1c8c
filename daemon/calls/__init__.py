"""What a shell call did, read from its command and its output: files, outcome and counts."""
