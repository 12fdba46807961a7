"""Posted records, `dedupe`, and JSON files."""

from collections.abc import Iterator, Mapping

from soak.job import START, Input, Job, Record, Row

PER_SECOND = 500


def post(number: int) -> Record:
    """Every fifth has the id of one that came four seconds earlier, which is within the `ttl`."""
    earlier = number - 4 * PER_SECOND - 1
    is_repeat = number % 5 == 0 and earlier >= 0
    return {"id": earlier if is_repeat else number, "ts": START + number * 1000 // PER_SECOND}


def answer(counts: Mapping[str, int]) -> Iterator[Row]:
    seen = set()
    for record in map(post, range(counts["posts"])):
        yield record["id"], record["ts"], 1 if record["id"] in seen else None
        seen.add(record["id"])


INPUTS = {"posts": Input("http", PER_SECOND, post)}
JOB = Job("repeats", INPUTS, "json", ("id", "ts", "duplicate"), answer)
