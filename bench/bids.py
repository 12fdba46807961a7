"""Writes deterministic Nexmark-like bids as two files of JSON lines."""

import argparse
from pathlib import Path

import duckdb

MAX_BIDDERS = 1_000_000

# As in Nexmark, auction ids grow with the stream (one per 20 rows) and the hot one is the latest
# multiple of 100, so it moves on every 2,000 rows. Timestamps lag by 0 to 1,999 ms: strictly less
# than the 2 s the jobs allow, so no result depends on when a watermark happens to be emitted.
BIDS = """
SELECT
    CASE WHEN draw(i, 0, 2) = 0 THEN newest // 100 * 100 ELSE newest - draw(i, 1, 1000) END
        AS auction,
    CASE WHEN i // 2 % 10 < $hot_tenths THEN $bidders ELSE draw(i, 2, $bidders) END AS bidder,
    1 + draw(i, 3, 1000000) AS price,
    ['Google', 'Facebook', 'Baidu', 'Apple'][1 + draw(i, 4, 4)] AS channel,
    1700000000000 + i // 20 - draw(i, 5, 2000) AS ts,
    left(repeat(sha256(i::VARCHAR), $extra_bytes // 64 + 1), $extra_bytes) AS extra
FROM (SELECT i, 1000 + i // 20 AS newest FROM range($first, $rows, 2) AS t(i))
"""


def write_bids(folder: Path, rows: int, shape: dict[str, int]) -> None:
    """Writes row i to `folder/bids-{i % 2}.jsonl`, each file in ascending row order."""
    folder.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(config={"preserve_insertion_order": True}) as db:
        db.execute("CREATE MACRO draw(i, field, n) AS (hash(i * 8 + field) % n::UBIGINT)::BIGINT")
        for first in (0, 1):
            path = str(folder / f"bids-{first}.jsonl")
            db.execute(
                f"COPY ({BIDS}) TO $path (FORMAT json)",
                {"first": first, "rows": rows, "path": path, **shape},
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bidders-of", type=int, metavar="ROWS", help="as many as in ROWS bids")
    parser.add_argument("--hot-tenths", type=int, default=0, help="the share of one more bidder")
    parser.add_argument("--extra-bytes", type=int, default=40, help="of a field that no job reads")
    args = parser.parse_args()
    # Ten bids per bidder, so that `running` has output for a small input too.
    bidders = max(1, min((args.bidders_of or args.rows) // 10, MAX_BIDDERS))
    shape = {"bidders": bidders, "hot_tenths": args.hot_tenths, "extra_bytes": args.extra_bytes}
    write_bids(args.folder, args.rows, shape)
