"""Followed files, a Python component, and JSON files."""

from collections import Counter
from collections.abc import Iterator, Mapping

from soak.job import Input, Job, Record, Row

BIDDERS = 211


def bid(number: int) -> Record:
    return {"bidder": number % BIDDERS, "price": number}


def answer(counts: Mapping[str, int]) -> Iterator[Row]:
    """A bidder's count and sum, at every tenth bid."""
    seen, sums = Counter[int](), Counter[int]()
    for record in map(bid, range(counts["bids"])):
        bidder = record["bidder"]
        seen[bidder] += 1
        sums[bidder] += record["price"]
        if seen[bidder] % 10 == 0:
            yield bidder, seen[bidder], sums[bidder]


JOB = Job("totals", {"bids": Input("file", 1000, bid)}, "json", ("bidder", "count", "sum"), answer)
