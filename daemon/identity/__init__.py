"""Identity continuity: the monitor, crisis detection, oscillators and snapshots."""
