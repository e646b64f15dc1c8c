"""`cgctl mcp`."""

import click


@click.command()
def mcp() -> None:
    """Run the MCP server, on stdio.

    `cgctl install` registers it with Claude Code, which then starts it by itself. It answers for the project that
    it is started in.

    \b
    Example:
      claude mcp add --scope user context-graph -- cgctl mcp
    """
    # `cgctl --help` imports this module, and the SDK is slow to import.
    from context_graph.daemon.mcp.server import serve

    serve()
