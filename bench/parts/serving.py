"""A server with many small jobs."""

from harness import server, tables
from harness.options import Options


def run(options: Options) -> str:
    """The table of its requests' times."""
    table = tables.server(server.run(options.rillgate, options.seconds))
    return f"A server with {server.JOBS} small jobs\n\n{table}"
