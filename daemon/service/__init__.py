"""The asyncio process: spool, segment, timers, control socket, signals and config."""
