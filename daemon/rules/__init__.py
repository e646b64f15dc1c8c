"""Finding, compiling and checking the user's rules."""
