"""The plain workloads over the bids, from files and from Kafka, beside Flink."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness import data, flink, kafka, rillgate, tables
from harness.figures import Timing
from harness.options import Options
from harness.turns import Engines, take_turns

# Each workload, with the state backends that Flink runs it on.
FILE_WORKLOADS = {
    "filter": ("heap",),
    "running": ("heap", "RocksDB"),
    "hop": ("heap", "RocksDB"),
    "session": ("heap", "RocksDB"),
}
KAFKA_WORKLOADS = {"running": ("heap", "RocksDB"), "copy": ("heap",)}


def from_files(options: Options) -> str:
    """Each chosen workload from files to files."""
    bids = data.cached_bids(options.rows)
    results = {
        workload: compare(workload, backends, bids, options)
        for workload, backends in FILE_WORKLOADS.items()
        if workload in options.only
    }
    return f"{options.rows:,} bids, {options.setting}\n\n{tables.timings(results)}"


def compare(
    workload: str, backends: Sequence[str], bids: Path, options: Options
) -> dict[str, Timing]:
    """Rillgate beside some of Flink's state backends."""
    engines: Engines = {
        tables.RILLGATE: partial(rillgate.run_bids, options.rillgate, workload, bids)
    }
    for backend in () if options.skip_flink else backends:
        engines[f"Flink, {backend}"] = partial(flink.run_bids, workload, backend, bids)
    return take_turns(engines, workload, bids, options)


def from_kafka(options: Options) -> str:
    """Each workload from topic to topic, with all engines on one broker."""
    bids, results = data.cached_bids(options.rows), {}
    with kafka.broker_with(bids) as broker:
        for workload, backends in KAFKA_WORKLOADS.items():
            jobs = {tables.RILLGATE: partial(rillgate.run_kafka, options.rillgate, workload)}
            for backend in () if options.skip_flink else backends:
                jobs[f"Flink, {backend}"] = partial(flink.run_kafka, workload, backend)
            engines: Engines = {name: partial(broker.run, job) for name, job in jobs.items()}
            results[workload] = take_turns(engines, workload, bids, options)
    title = f"{options.rows:,} bids from Kafka to Kafka, {options.setting}"
    return f"{title}\n\n{tables.timings(results)}"
