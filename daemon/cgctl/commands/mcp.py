"""`cgctl mcp`."""

import click


@click.command()
def mcp() -> None:
    """Run the MCP server, on stdio.

    `cgctl install` registers it with your client, which then starts it by itself. It answers only for the project
    of the session that calls it.

    \b
    Example:
      claude mcp add --scope user context-graph -- cgctl mcp
    """
    # `cgctl --help` imports this module, and the SDK is slow to import.
    from context_graph.daemon.mcp.server import serve

    serve()
