"""Compares a Nexmark query's output folder with the right answer, computed by DuckDB.

Prints the row counts as JSON, and exits with 1 unless the two are equal.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import NamedTuple

import duckdb

# The fields that some query reads.
EVENTS = {
    "person": "id BIGINT, name TEXT, city TEXT, state TEXT, date_time BIGINT",
    "auction": "id BIGINT, seller BIGINT, category BIGINT, date_time BIGINT, expires BIGINT",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, date_time BIGINT, extra TEXT",
}

SALES = """
    SELECT a.id, a.seller, a.category, a.expires, max(b.price) AS price
    FROM auction AS a JOIN bid AS b ON b.auction = a.id
    WHERE b.date_time BETWEEN a.date_time AND a.expires GROUP BY ALL"""


class Query(NamedTuple):
    """A query's answer, and the freedom that an engine has in giving it."""

    sql: str
    # A row replaces the one before it with the same value in this column.
    updated_by: str | None = None
    # Of the rows that tie with the same value in this column, exactly one is due.
    one_per: str | None = None


QUERIES = {
    "q0": Query("SELECT auction, bidder, price, date_time, extra FROM bid"),
    "q1": Query("""
        SELECT auction, bidder, (price * 0.908)::DOUBLE AS price, date_time, extra FROM bid"""),
    "q2": Query("SELECT auction, price FROM bid WHERE auction % 123 = 0"),
    "q3": Query("""
        SELECT name, city, state, auction.id FROM auction JOIN person ON seller = person.id
        WHERE category = 10 AND state IN ('or', 'id', 'ca')"""),
    "q4": Query(
        f"SELECT category, sum(price) / count(*) AS average FROM ({SALES}) GROUP BY category",
        updated_by="category",
    ),
    "q5": Query(
        """
        SELECT (date_time // 2000 + ahead) * 2000 AS window_end, auction, count(*) AS bids
        FROM bid, range(1, 6) AS t(ahead) GROUP BY window_end, auction
        QUALIFY bids = max(bids) OVER (PARTITION BY window_end)""",
        one_per="window_end",
    ),
    "q6": Query(
        f"""
        SELECT seller, sum(price) / count(*) AS average FROM (
            FROM ({SALES})
            QUALIFY row_number() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) <= 10
        ) GROUP BY seller""",
        updated_by="seller",
    ),
    "q7": Query(
        """
        SELECT (date_time // 10000 + 1) * 10000 AS window_end,
            auction, bidder, price, date_time, extra
        FROM bid QUALIFY price = max(price) OVER (PARTITION BY window_end)""",
        one_per="window_end",
    ),
    "q8": Query("""
        SELECT id, name, date_time // 10000 * 10000 AS window_start FROM person
        WHERE (id, date_time // 10000) IN (SELECT seller, date_time // 10000 FROM auction)"""),
    # Two bids exactly one gap apart share a session.
    "q11": Query("""
        WITH marked AS (
            SELECT bidder, date_time,
                coalesce(date_time - lag(date_time) OVER w > 10000, true) AS opens
            FROM bid WINDOW w AS (PARTITION BY bidder ORDER BY date_time)
        ), numbered AS (
            SELECT *, sum(opens::INT) OVER (PARTITION BY bidder ORDER BY date_time) AS session
            FROM marked
        )
        SELECT bidder, count(*) AS bids,
            min(date_time) AS window_start, max(date_time) + 10000 AS window_end
        FROM numbered GROUP BY bidder, session"""),
}


def _committed_files(folder: Path) -> list[str]:
    """All but the hidden files, by name, which is the order in which a subtask wrote them."""
    if not folder.is_dir():
        sys.exit(f"error: {folder} is not a folder")
    return sorted(str(path) for path in folder.iterdir() if path.name[0] not in "._")


def _load(db: duckdb.DuckDBPyConnection, table: str, folder: Path, columns: dict[str, str]) -> None:
    """Makes a table of a folder's JSON lines, whose `rowid` gives their order."""
    db.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, columns.items()))})")
    if files := _committed_files(folder):
        db.execute(
            f"INSERT INTO {table} FROM read_ndjson($files, columns = $columns)",
            {"files": files, "columns": columns},
        )


def _load_output(db: duckdb.DuckDBPyConnection, query: Query, out: Path, changelog: bool) -> None:
    """Makes `got`: the rows that stand once all updates are applied."""
    want = db.table("want")
    # As a DOUBLE, a number with a fraction cannot pass for the integer that it rounds to.
    columns = {
        name: "DOUBLE" if str(kind) == "BIGINT" else str(kind)
        for name, kind in zip(want.columns, want.types, strict=True)
    }
    if changelog:
        row = f"STRUCT({', '.join(map(' '.join, columns.items()))})"
        _load(db, "changes", out, {"before": row, "after": row})
        added, removed = (
            f"SELECT {side}.* FROM changes WHERE {side} IS NOT NULL" for side in ("after", "before")
        )
        if len(db.sql(f"{removed} EXCEPT ALL {added}")):
            sys.exit("error: the changelog takes back rows that it never wrote")
        db.execute(f"CREATE TABLE got AS {added} EXCEPT ALL {removed}")
        return
    _load(db, "got", out, columns)
    if key := query.updated_by:
        db.execute(
            f"DELETE FROM got WHERE rowid NOT IN (SELECT max(rowid) FROM got GROUP BY {key})"
        )


def compare(query: Query, events: Path, out: Path, changelog: bool) -> dict[str, int]:
    """Counts the rows in the right answer, those absent from `out`, and those only in `out`."""
    with duckdb.connect(config={"preserve_insertion_order": True}) as db:
        for kind, fields in EVENTS.items():
            columns = dict(field.split() for field in fields.split(","))
            files = _committed_files(events / kind)
            db.read_json(files, format="newline_delimited", columns=columns).create_view(kind)
        db.execute(f"CREATE TABLE want AS {query.sql}")
        _load_output(db, query, out, changelog)
        if query.one_per:
            db.execute(f"""
                CREATE OR REPLACE TABLE want AS SELECT DISTINCT ON ({query.one_per}) * EXCLUDE given
                FROM (
                    SELECT *, true AS given FROM (FROM want INTERSECT FROM got)
                    UNION ALL SELECT *, false FROM want
                ) ORDER BY given DESC""")
        counted = {
            "expected": "FROM want",
            "missing": "FROM want EXCEPT ALL FROM got",
            "extra": "FROM got EXCEPT ALL FROM want",
        }
        return {name: len(db.sql(rows)) for name, rows in counted.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query", choices=QUERIES)
    parser.add_argument("events_dir", type=Path)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--changelog", action="store_true", help="the output is Debezium's JSON")
    args = parser.parse_args()
    counts = compare(QUERIES[args.query], args.events_dir, args.out_dir, args.changelog)
    # An empty answer proves nothing, so it does not pass.
    ok = counts["expected"] > 0 and counts["missing"] == counts["extra"] == 0
    print(json.dumps({"ok": ok, **counts}))
    sys.exit(not ok)
