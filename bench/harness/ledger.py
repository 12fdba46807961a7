"""The endless job whose state outgrows memory, and how far its results show it to be."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from harness import rillgate
from harness.process import BenchError
from harness.watch import Watched

ACCOUNT_BYTES = 256
# They take the ids in turn.
SPLITS = 2


class Position(NamedTuple):
    """When a result came, and the greatest id of each split by then."""

    seconds: float
    ids: tuple[int, ...]

    @property
    def records(self) -> int:
        """How many records the job has processed, to within the gap between two results."""
        return sum(self.ids) // SPLITS


def command(binary: Path, scratch: Path, keys: int, scales: int, *more: str) -> list[str | Path]:
    """The job on Rillgate."""
    settings = (f"operators.draw.config.keys={keys}", f"operators.draw.config.scales={scales}")
    return rillgate.command(binary, "spill", scratch, *settings, *more)


def positions(job: Watched) -> Iterator[Position]:
    """The position at each result, without an end."""
    ids = [0] * SPLITS
    for seconds, fields in job.results():
        split = fields["id"] % SPLITS
        ids[split] = max(ids[split], fields["id"])
        yield Position(seconds, tuple(ids))
    job.fail("ended before it was stopped")


def await_filling(progress: Iterator[Position], keys: int) -> Position:
    """The first records give each key its account."""
    return next(position for position in progress if min(position.ids) >= keys)


def stored_bytes(report: Mapping[str, Any], keys: int) -> int:
    """The size of the checkpoint that Rillgate stopped with, which must hold every account."""
    size = int(report["checkpoints"][-1]["state_bytes"])
    if size < keys * ACCOUNT_BYTES:
        raise BenchError(f"{size:,} bytes of state are too few for {keys:,} accounts")
    return size
