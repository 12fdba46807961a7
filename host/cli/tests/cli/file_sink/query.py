"""Has DuckDB answer queries about a sink's output, and prints their rows as JSON."""

import argparse
import json
import os

import duckdb
import pyarrow.dataset
import pyarrow.fs


def open_dataset(place: str, s3: list[str] | None) -> pyarrow.dataset.Dataset:
    """The Parquet files below `place`, as pyarrow finds and reads them."""
    store = None
    if s3:
        endpoint, access_key, secret_key = s3
        # Or Amazon's library may ask the instance for its region.
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        store = pyarrow.fs.S3FileSystem(
            endpoint_override=endpoint,
            access_key=access_key,
            secret_key=secret_key,
            region="us-east-1",
        )
    return pyarrow.dataset.dataset(place, filesystem=store, format="parquet", partitioning="hive")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", help="a folder or BUCKET/PREFIX, for the table `dataset`")
    parser.add_argument("--s3", nargs=3, metavar=("ENDPOINT", "ACCESS_KEY", "SECRET_KEY"))
    parser.add_argument("queries", nargs="+")
    arguments = parser.parse_args()
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        if arguments.dataset:
            db.register("dataset", open_dataset(arguments.dataset, arguments.s3))
        answers = [db.execute(query).fetchall() for query in arguments.queries]
    print(json.dumps(answers, default=str))


if __name__ == "__main__":
    main()
