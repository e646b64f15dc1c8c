"""`context-graph-cli`: the commands that Claude Code runs as hooks."""
