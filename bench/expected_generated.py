"""As `expected.py`, for the workloads whose records are made up from their numbers."""

import argparse
from pathlib import Path

from expected import Comparison, connect, load

# The arithmetic of the operators `draw`, `ledger` and `alarm`.
MACROS = """
    CREATE MACRO stir(bits, shift, factor) AS (xor(bits, bits >> shift) * factor) & 4294967295;
    CREATE MACRO shuffle(n, size) AS n * 2654435761 % size;
    CREATE MACRO sampled(n, rest) AS n % 997 = rest"""

# Each of the two splits must be answered without a gap, up to the last of its ids in the output.
# How they interleave is up to the engine, so the output's counts give the order of a key's records.
SPILL = """
    WITH ids AS (
        SELECT id FROM range(0, getvariable('last_even') + 1, 2) AS t(id)
        UNION ALL FROM range(1, getvariable('last_odd') + 1, 2)
    ), stirred AS (
        SELECT id, stir(id & 4294967295, 16, 569420461) AS bits FROM ids
    ), stirred_twice AS (
        SELECT id, stir(bits, 15, 1935289751) AS bits FROM stirred
    ), mixed AS (
        SELECT id, xor(bits, bits >> 15) AS bits FROM stirred_twice
    ), ranked AS (
        SELECT id, CASE WHEN id < $keys THEN id
            ELSE bits // $scales % greatest($keys >> (bits % $scales), 1) END AS rank
        FROM mixed
    ), drawn AS (
        SELECT id, shuffle(rank, $keys) AS key FROM ranked WHERE sampled(key, 1)
    )
    SELECT id, drawn.key, row_number() OVER w AS count, sum(id) OVER w AS sum
    FROM drawn LEFT JOIN got USING (id)
    WINDOW w AS (PARTITION BY drawn.key ORDER BY got.count, id)"""
LAST_IDS = """
    SET VARIABLE last_even = (SELECT coalesce(max(id), 0) FROM got WHERE id % 2 = 0);
    SET VARIABLE last_odd = (SELECT coalesce(max(id), 1) FROM got WHERE id % 2 = 1)"""

SQL = {
    "spill": SPILL,
    "timers": """
        SELECT id, unnest([0, 1 + shuffle(id, $keys)]) AS due
        FROM range($keys) AS t(id) WHERE sampled(id, 0)""",
    "latency": "SELECT id, id // $keys + 1 AS count FROM range($last + 1) AS t(id)",
}
COLUMNS = {
    "spill": ["id", "key", "count", "sum"],
    "timers": ["id", "due"],
    "latency": ["id", "count"],
}


def compare(workload: str, out_dir: Path, sizes: dict[str, int]) -> Comparison:
    """Compares the JSON lines in `out_dir` with the right answer, as multisets."""
    with connect(out_dir) as db:
        db.execute(MACROS)
        load(db, "got", out_dir, COLUMNS[workload])
        if workload == "spill":
            db.execute(LAST_IDS)
        db.execute(f"CREATE TABLE want AS {SQL[workload]}", sizes)
        return Comparison.of(db)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("workload", choices=SQL)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--keys", type=int, required=True)
    parser.add_argument("--scales", type=int, help="for spill: as in the operator `draw`")
    parser.add_argument("--last", type=int, help="for latency: the last record's id")
    args = vars(parser.parse_args())
    compare(args.pop("workload"), args.pop("out_dir"), args).announce()
