"""What happened, in no client's words, with its terms and without its secrets."""
