"""A topic, a Rust component that each upgrade replaces, and another topic."""

from collections import Counter
from collections.abc import Iterator, Mapping

from soak.job import Input, Job, Record, Row

# Even, so that all records of a key are in one of the two partitions, and keep their order.
KEYS = 2000


def event(number: int) -> Record:
    return {"id": number, "key": number % KEYS}


def answer(counts: Mapping[str, int]) -> Iterator[Row]:
    """Each record, with the number of records that its key has had."""
    seen = Counter[int]()
    for record in map(event, range(counts["events"])):
        seen[record["key"]] += 1
        yield record["id"], seen[record["key"]]


JOB = Job("tallies", {"events": Input("kafka", 500, event)}, "kafka", ("id", "count"), answer)
