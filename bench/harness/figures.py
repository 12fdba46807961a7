"""What one run of either engine comes to."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple, Self

from harness.process import BenchError


class Timing(NamedTuple):
    """A run over the bids. Rillgate's `seconds` are its whole process, and Flink's its job."""

    seconds: float
    cpu_seconds: float
    peak_mib: float

    @classmethod
    def median_of(cls, runs: Sequence[Self]) -> Self:
        """Each figure's median."""
        return cls(*map(median, zip(*runs, strict=True)))


class Checkpoints(NamedTuple):
    """The periodic checkpoints of a run under backpressure."""

    completed: float
    median_ms: float
    mean_in_flight_bytes: float

    @classmethod
    def of(cls, engine: str, mode: str, entries: Sequence[Mapping[str, int]]) -> Self:
        """Sums up the completed checkpoints, which must show that the mode took effect."""
        if not entries:
            raise BenchError(f"{engine} completed no checkpoint in mode {mode}")
        in_flight = sum(entry["in_flight_bytes"] for entry in entries)
        if mode == "unaligned" and in_flight == 0:
            raise BenchError(f"{engine}'s unaligned checkpoints stored no records in flight")
        duration = median(entry["duration_ms"] for entry in entries)
        return cls(len(entries), duration, in_flight / len(entries))

    @classmethod
    def median_of(cls, runs: Sequence[Self]) -> Self:
        """Each figure's median."""
        return cls(*map(median, zip(*runs, strict=True)))


class LargeCheckpoint(NamedTuple):
    """One checkpoint of a large state. `pause_ms` is the longest pause of any subtask."""

    state_bytes: float
    uploaded_percent: float
    pause_ms: float
    duration_ms: float

    @classmethod
    def of(cls, entry: Mapping[str, Any]) -> Self:
        """From an entry of Rillgate's report."""
        pauses = [subtask["sync_ms"] for node in entry["nodes"] for subtask in node["subtasks"]]
        uploaded = 100 * entry["uploaded_bytes"] / max(entry["state_bytes"], 1)
        return cls(entry["state_bytes"], uploaded, max(pauses), entry["duration_ms"])
