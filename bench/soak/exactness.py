"""Compares all that a job has committed with the right answer."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import duckdb

from harness.kafka import Broker
from soak.job import Job, Record, Row


class Comparison(NamedTuple):
    """A row that is written twice is `surplus` once."""

    job: Job
    expected: int
    missing: Counter[Row]
    surplus: Counter[Row]
    editions: int

    def faults(self) -> list[str]:
        faults = [
            f"`{self.job.name}`: {rows.total():,} rows are {what}, "
            f"such as {dict(zip(self.job.columns, next(iter(rows)), strict=True))}"
            for what, rows in (("missing", self.missing), ("surplus", self.surplus))
            if rows
        ]
        if self.editions < 2:
            faults.append(f"`{self.job.name}`: its output shows no upgrade")
        return faults


def compare(job: Job, counts: Mapping[str, int], files: Path, broker: Broker) -> Comparison:
    """`counts` has the number of records that each source was given."""
    found, editions = Counter[Row](), set()
    for record in _committed(job, files / job.output, broker):
        found[tuple(map(record.get, job.columns))] += 1
        editions.add(record["edition"])
    expected = Counter(job.answer(counts))
    return Comparison(job, expected.total(), expected - found, found - expected, len(editions))


def _committed(job: Job, folder: Path, broker: Broker) -> Iterator[Record]:
    if job.sink == "kafka":
        folder.mkdir()
        broker.tool("take", job.output, folder / "messages.jsonl")
    for path in folder.glob("[!.]*"):
        if job.sink == "parquet":
            table = duckdb.read_parquet(str(path))
            yield from (dict(zip(table.columns, row, strict=True)) for row in table.fetchall())
        else:
            yield from map(json.loads, path.read_text().splitlines())
