"""Everything that outlives the daemon, in LevelDB."""
