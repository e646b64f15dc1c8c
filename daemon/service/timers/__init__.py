"""What the daemon does unasked, on its beat."""
