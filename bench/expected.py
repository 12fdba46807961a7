"""Compares a workload's output folder with the right answer, computed by DuckDB.

Prints the row counts as JSON, and exits with 1 unless the two are equal.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import NamedTuple, NoReturn, Self

import duckdb

SQL = {
    "chain": "SELECT bidder, price + 10 AS price FROM bids",
    "copy": "FROM bids",
    "filter": "SELECT auction, price FROM bids WHERE auction % 123 = 0",
    "running": """
        WITH totals AS (SELECT bidder, count(*) AS bids, sum(price) AS sum FROM bids GROUP BY ALL)
        SELECT bidder, count, CASE WHEN count = bids THEN sum END AS sum
        FROM (SELECT *, unnest(range(10, bids + 1, 10)) AS count FROM totals)""",
    "hop": """
        SELECT auction, (ts // 2000 - back) * 2000 AS window_start,
            window_start + 10000 AS window_end, count(*) AS count, max(price) AS max_price
        FROM bids, range(5) AS t(back) GROUP BY auction, window_start""",
    # As in Flink, two events exactly one gap apart share a session. The running sum's default
    # RANGE frame keeps events with equal timestamps together.
    "session": """
        WITH marked AS (
            SELECT bidder, ts, coalesce(ts - lag(ts) OVER w > 10000, true) AS opens
            FROM bids WINDOW w AS (PARTITION BY bidder ORDER BY ts)
        ), numbered AS (
            SELECT bidder, ts, sum(opens::INT) OVER (PARTITION BY bidder ORDER BY ts) AS session
            FROM marked
        )
        SELECT bidder, min(ts) AS window_start, max(ts) + 10000 AS window_end, count(*) AS count
        FROM numbered GROUP BY bidder, session""",
}

# Before a bidder's last bid, `sum` depends on how the two files interleave.
FORGET_PARTIAL_SUMS = """
    UPDATE got SET sum = NULL FROM want
    WHERE got.bidder = want.bidder AND got.count = want.count AND want.sum IS NULL"""


class Comparison(NamedTuple):
    """Row counts: in the right answer, absent from the output, and in the output only."""

    expected: int
    missing: int
    extra: int

    @classmethod
    def of(cls, db: duckdb.DuckDBPyConnection) -> Self:
        """Compares the tables `want` and `got`, as multisets."""
        queries = ("FROM want", "FROM want EXCEPT ALL FROM got", "FROM got EXCEPT ALL FROM want")
        return cls(*(len(db.sql(query)) for query in queries))

    @property
    def ok(self) -> bool:
        """Whether the output is right. An empty answer proves nothing, so it does not pass."""
        return self.expected > 0 and self.missing == 0 and self.extra == 0

    def announce(self) -> NoReturn:
        """Prints the counts as JSON, and exits with 1 unless the output is right."""
        print(json.dumps({"ok": self.ok, **self._asdict()}))
        sys.exit(not self.ok)


def connect(out_dir: Path) -> duckdb.DuckDBPyConnection:
    """A database that keeps what outgrows memory beside the output, on a disk with room."""
    return duckdb.connect(config={"temp_directory": f"{out_dir}.oracle"})


def load(db: duckdb.DuckDBPyConnection, table: str, folder: Path, columns: list[str]) -> None:
    """Loads integer columns from every file under `folder` but hidden (uncommitted) ones."""
    if not folder.is_dir():
        sys.exit(f"error: {folder} is not a folder")
    files = [
        str(path)
        for path in folder.rglob("*")
        if path.is_file() and not any(p[0] in "._" for p in path.relative_to(folder).parts)
    ]
    db.execute(f"CREATE TABLE {table} ({', '.join(f'{c} BIGINT' for c in columns)})")
    if files:
        db.execute(
            f"INSERT INTO {table} FROM read_ndjson($files, columns = $columns,"
            " hive_partitioning = false)",
            {"files": files, "columns": dict.fromkeys(columns, "BIGINT")},
        )


def compare(workload: str, input_dir: Path, out_dir: Path) -> Comparison:
    """Compares the JSON lines in `out_dir` with the right answer, as multisets."""
    with connect(out_dir) as db:
        load(db, "bids", input_dir, ["auction", "bidder", "price", "ts"])
        db.execute(f"CREATE TABLE want AS {SQL[workload]}")
        load(db, "got", out_dir, db.table("want").columns)
        if workload == "running":
            db.execute(FORGET_PARTIAL_SUMS)
        return Comparison.of(db)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=SQL)
    parser.add_argument("input_dir", type=Path)
    parser.add_argument("out_dir", type=Path)
    args = parser.parse_args()
    compare(args.workload, args.input_dir, args.out_dir).announce()
