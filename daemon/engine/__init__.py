"""One pure step from (state, event) to effects, shared by the daemon and by replay."""
