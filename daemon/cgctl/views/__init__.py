"""Output for the terminal and for HTML, which several commands share."""
