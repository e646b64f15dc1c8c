"""The MCP server: a thin front on the daemon's handlers."""
