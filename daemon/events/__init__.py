"""What happened, in no client's words and without its secrets."""
