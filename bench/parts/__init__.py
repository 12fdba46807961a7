"""The benchmark's parts. Each runs its workloads, and returns its tables under a title."""

from collections.abc import Callable
from typing import NamedTuple

from harness.options import Options
from parts import (
    backpressure,
    bids,
    costs,
    growth,
    large_state,
    latency,
    nexmark,
    restore,
    runner,
    sdks,
    serving,
    shapes,
    spill,
    timers,
)


class Part(NamedTuple):
    """It runs if `--only` names any of its workloads."""

    workloads: tuple[str, ...]
    run: Callable[[Options], str]
    beside_flink: bool = False


PARTS = (
    Part(tuple(bids.FILE_WORKLOADS), bids.from_files, beside_flink=True),
    Part(nexmark.WORKLOADS, nexmark.run, beside_flink=True),
    Part(("native",), costs.of_the_engine),
    Part(("checkpoints",), costs.of_checkpoints),
    Part(("hot-key",), shapes.hot_key, beside_flink=True),
    Part(("large-records",), shapes.large_records, beside_flink=True),
    Part(("chain",), shapes.chain, beside_flink=True),
    Part(("parallelism",), shapes.parallelism, beside_flink=True),
    Part(("latency",), latency.run),
    Part(("kafka",), bids.from_kafka, beside_flink=True),
    Part(("backpressure",), backpressure.run, beside_flink=True),
    Part(("large-state",), large_state.run),
    Part(("restore",), restore.run),
    Part(("timers",), timers.run, beside_flink=True),
    Part(tuple(spill.WORKLOADS), spill.run, beside_flink=True),
    Part(tuple(runner.WORKLOADS), runner.run, beside_flink=True),
    Part(("server",), serving.run),
    Part(("languages",), sdks.compare),
    Part(("soak",), sdks.soak),
    Part(("growth",), growth.run),
)
