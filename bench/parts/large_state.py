"""What the checkpoints of a large state upload, and how long they pause the job."""

from harness import rillgate, tables
from harness.options import Options


def run(options: Options) -> str:
    """The table of the checkpoints after the state is filled."""
    entries = rillgate.run_large_state(options.rillgate)
    return f"{len(entries)} checkpoints of a large state\n\n{tables.large_state(entries)}"
