"""Flink with settings of its own for one workload. FLINK_JAVA_OPTS overrides these too."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from harness import flink
from harness.figures import Timing
from harness.process import measure, scratch_folder

# What Flink's documentation advises for state that is read from disk, under backpressure.
FOR_LARGE_STATE = {
    "state.backend.rocksdb.use-bloom-filter": "true",
    "state.backend.rocksdb.memory.partitioned-index-filters": "true",
    "state.backend.rocksdb.compaction.level.use-dynamic-size": "true",
    "state.backend.rocksdb.thread.num": "4",
    # The accounts are noise, so compressing them would only cost time.
    "state.backend.rocksdb.compression.per.level": "NO_COMPRESSION",
    "taskmanager.network.memory.buffer-debloat.enabled": "true",
}
# With state in RocksDB, a larger heap would only fill with garbage and count as memory.
SMALL_HEAP = "-Xmx512m"


def run_running(parallelism: int, bids: Path, out: Path) -> Timing:
    """`running` with heap state at any parallelism. The time leaves the JVM's start out."""
    with scratch_folder() as scratch:
        java = _java(scratch, {"parallelism.default": str(parallelism)})
        usage = measure([*java, "Peer", "running", flink.BACKENDS["heap"], scratch, bids, out])
        return Timing(net_seconds(scratch), usage.cpu_seconds, usage.peak_mib)


def spill_command(scratch: Path, memory_mib: int, keys: int, scales: int) -> list[str | Path]:
    """The job that stops when its standard input is closed."""
    settings = {**FOR_LARGE_STATE, "taskmanager.memory.managed.size": f"{memory_mib}m"}
    job = ("GeneratedPeer", "spill", flink.BACKENDS["RocksDB"])
    return [*_java(scratch, settings, SMALL_HEAP), *job, scratch, str(keys), str(scales)]


def timers_command(scratch: Path, backend: str, timers: int) -> list[str | Path]:
    """The job that keeps its timers in a backend."""
    java = _java(scratch, {}) if backend == "heap" else _java(scratch, {}, SMALL_HEAP)
    return [*java, "GeneratedPeer", "timers", flink.BACKENDS[backend], scratch, str(timers)]


def net_seconds(scratch: Path) -> float:
    """The time of a job that ran to its end."""
    return float(json.loads((scratch / "report.json").read_text())["net_ms"]) / 1000


def _java(scratch: Path, settings: Mapping[str, str], *jvm_options: str) -> list[str]:
    own = [*jvm_options, *(f"-Dflink.{key}={value}" for key, value in settings.items())]
    options = [*flink.JVM_OPTIONS, *own, *shlex.split(os.environ.get("FLINK_JAVA_OPTS", ""))]
    return ["java", *options, f"-Djava.io.tmpdir={scratch}", "-cp", flink.CLASSPATH]
