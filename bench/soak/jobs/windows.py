"""The generator, sliding windows, and Parquet files."""

from collections.abc import Iterator, Mapping

from soak.job import START, Job, Row

SOURCE = "numbers"
PER_SECOND = 2000
KEYS = 200
SIZE = 10_000
SLIDE = 2000


def answer(counts: Mapping[str, int]) -> Iterator[Row]:
    """Record `n` comes `n` milliseconds after the start."""
    for start in range(SLIDE - SIZE, counts[SOURCE], SLIDE):
        window = range(max(start, 0), min(start + SIZE, counts[SOURCE]))
        for first in range(min(KEYS, len(window))):
            ids = window[first::KEYS]
            yield ids[0] % KEYS, START + start, len(ids), sum(ids), ids[-1]


JOB = Job("windows", {}, "parquet", ("key", "window_start", "count", "sum", "last"), answer)
