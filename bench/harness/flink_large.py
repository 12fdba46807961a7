"""Flink's jobs with large state, and the settings that they need."""

from pathlib import Path

from harness import flink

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


def spill_command(scratch: Path, memory_mib: int, keys: int, scales: int) -> list[str | Path]:
    """The job that stops when its standard input is closed."""
    settings = {**FOR_LARGE_STATE, "taskmanager.memory.managed.size": f"{memory_mib}m"}
    options = [SMALL_HEAP, *(f"-Dflink.{key}={value}" for key, value in settings.items())]
    job = flink.command("GeneratedPeer", "spill", "RocksDB", scratch, options)
    return [*job, str(keys), str(scales)]


def timers_command(scratch: Path, backend: str, timers: int) -> list[str | Path]:
    """The job that keeps its timers in a backend."""
    options = [] if backend == "heap" else [SMALL_HEAP]
    return [*flink.command("GeneratedPeer", "timers", backend, scratch, options), str(timers)]
