"""Text as the rest of the daemon keeps, compares and quotes it."""
