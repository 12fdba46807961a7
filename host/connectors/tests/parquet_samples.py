"""Writes the Parquet files that the source's tests read into a folder, with DuckDB and pyarrow."""

import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 3000

DUCKDB_TYPES = """
    SELECT 18446744073709551615::UBIGINT AS id, -9007199254740993 AS signed, '007' AS zip,
        12345678901234567890123456789.123456789::DECIMAL(38, 9) AS wide,
        -0.05::DECIMAL(4, 2) AS narrow, 0.1::FLOAT AS single, 'NaN'::DOUBLE AS nan,
        TIMESTAMPTZ '2024-01-31 10:30:00.123456+01' AS instant,
        TIMESTAMP '1969-12-31 23:59:59.5' AS local,
        TIMESTAMP_NS '2024-01-31 09:30:00.123456789' AS nanos,
        DATE '2024-02-29' AS day, TIME '09:30:01.5' AS clock,
        INTERVAL '14 months 3 days 1.5 seconds' AS span,
        UUID '00112233-4455-6677-8899-aabbccddeeff' AS uuid, '\\x00\\xFF'::BLOB AS blob,
        'b'::ENUM('a', 'b') AS choice, '{"a": [1]}'::JSON AS json, NULL::INT AS missing,
        {'name': 'é"', 'tags': ['x', NULL], 'parts': [{'n': 1.50}]} AS nested,
        MAP {1: [true], 2: []} AS map
"""

# Rows of each size, so that pages and groups end at odd places.
DUCKDB_ROWS = f"""
    SELECT i AS id, CASE WHEN i % 7 > 0 THEN 'n' || i % 50 END AS name,
        [{{'n': x}} FOR x IN range(i % 4)] AS items
    FROM range({ROWS}) AS numbers(i)
"""

DUCKDB_PARTITIONS = """
    SELECT * FROM (VALUES (1, 2024, 'a/b é'), (2, 2025, NULL), (3, 2025, '007')) t(id, year, city)
"""


def arrow_types() -> pa.Table:
    instant = datetime(2024, 1, 31, 9, 30, 0, 123000, tzinfo=UTC)
    columns = {
        "id": (2**64 - 1, pa.uint64()),
        "wide": (Decimal("-" + "9" * 50 + ".01"), pa.decimal256(60, 2)),
        "price": (Decimal("19.990"), pa.decimal128(9, 3)),
        "instant": (instant, pa.timestamp("ms", "Asia/Tokyo")),
        "local": (datetime(1, 1, 1), pa.timestamp("us")),
        "day": (date(2024, 2, 29), pa.date32()),
        "clock": (time(23, 59, 59), pa.time32("s")),
        "choice": ("b", pa.dictionary(pa.int8(), pa.string())),
        "long": ("text", pa.large_string()),
        "pair": ([1, 2], pa.list_(pa.int8(), 2)),
        "grid": ([[1.5], None, []], pa.large_list(pa.list_(pa.float64()))),
        "map": ([("k", {"n": None})], pa.map_(pa.string(), pa.struct([("n", pa.int32())]))),
        "nothing": (None, pa.null()),
    }
    return pa.table({name: pa.array([value], kind) for name, (value, kind) in columns.items()})


def main(folder: Path) -> None:
    with duckdb.connect() as db:
        db.sql(DUCKDB_TYPES).write_parquet(str(folder / "duckdb-types.parquet"))
        db.sql(DUCKDB_ROWS).write_parquet(str(folder / "rows-duckdb.parquet"), row_group_size=2048)
        db.execute(f"COPY ({DUCKDB_ROWS}) TO '{folder / 'rows.jsonl'}' (FORMAT json)")
        db.sql(DUCKDB_PARTITIONS).write_parquet(str(folder / "hive"), partition_by=["year", "city"])
        endless = "SELECT * FROM (VALUES (1, 'infinity'::DATE), (2, DATE '2024-01-31')) t(id, day)"
        db.sql(endless).write_parquet(str(folder / "infinity.parquet"))

    pq.write_table(arrow_types(), folder / "pyarrow-types.parquet")
    spark = pa.table({"at": pa.array([datetime(9999, 12, 31, 1, 2, 3)], pa.timestamp("us"))})
    pq.write_table(spark, folder / "int96.parquet", use_deprecated_int96_timestamps=True)
    rows = pq.read_table(folder / "rows-duckdb.parquet")
    for codec in ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]:
        version = "2.0" if codec in ("zstd", "lz4") else "1.0"
        options = {"row_group_size": 700, "data_page_size": 512, "data_page_version": version}
        pq.write_table(rows, folder / f"rows-{codec}.parquet", compression=codec, **options)
    pq.write_table(rows[:40], folder / "small.parquet", compression="none", store_schema=False)
    pq.write_table(rows[:0], folder / "empty.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
