"""The daemon, and the fronts that talk to it."""
