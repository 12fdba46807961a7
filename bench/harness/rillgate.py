"""Runs the jobs of `bench/jobs` on Rillgate."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.figures import Checkpoints, LargeCheckpoint, Timing
from harness.process import BENCH, BenchError, measure, scratch_folder

MODES = ("aligned", "unaligned", "auto")
LARGE_STATE_BYTES = 2 * 10**9


def run_bids(binary: Path, workload: str, bids: Path, out: Path, *more: str) -> Timing:
    """Runs a workload to the end of the bids."""
    with scratch_folder() as scratch:
        settings = (f"sources.bids.path={bids}", f"sinks.out.path={out}", *more)
        return Timing(*measure(command(binary, workload, scratch, *settings)))


def compile_operators(binary: Path, workload: str, bids: Path) -> None:
    """Puts a job's machine code in the cache, so that the first run is no slower than others."""
    with scratch_folder() as scratch:
        settings = (f"sources.bids.path={bids}", f"sinks.out.path={scratch / 'out'}")
        measure([binary, "check", *_job(workload, scratch, *settings)])


def package(binary: Path, workload: str, scratch: Path, bids: Path, out: Path) -> Path:
    """Makes a workload's jar for Flink, in `scratch`."""
    settings, jar = (f"sources.bids.path={bids}", f"sinks.out.path={out}"), scratch / "job.jar"
    measure([binary, "flink", "package", *_job(workload, scratch, *settings), "--output", jar])
    return jar


def run_kafka(binary: Path, workload: str, brokers: str, bids: str, out: str) -> Timing:
    """Runs a workload from one topic to another, up to the end of the first."""
    settings = [f"{node}.brokers={brokers}" for node in ("sources.bids", "sinks.out")]
    settings += [f"sources.bids.topic={bids}", f"sinks.out.topic={out}"]
    with scratch_folder() as scratch:
        return Timing(*measure(command(binary, f"kafka-{workload}", scratch, *settings)))


def run_backpressure(binary: Path, mode: str, seconds: int) -> tuple[Checkpoints, float]:
    """Runs the endless job for a while. Returns its checkpoints and its records per second."""
    with scratch_folder() as scratch:
        line = command(binary, "backpressure", scratch, f"checkpoints.mode={mode}")
        usage = measure(line, stop_after=seconds)
        report = read_report(scratch)
    rate = report["records_out"] / usage.wall_seconds
    return Checkpoints.of("Rillgate", mode, periodic(report)), rate


def run_large_state(binary: Path) -> list[LargeCheckpoint]:
    """Runs the job with two gigabytes of state. Returns its checkpoints once that is filled."""
    with scratch_folder() as scratch:
        measure(command(binary, "large-state", scratch))
        report = read_report(scratch)
    checkpoints = [LargeCheckpoint.of(entry) for entry in periodic(report)]
    # The first that is large enough still uploads the last of the filling.
    steady = [entry for entry in checkpoints if entry.state_bytes >= LARGE_STATE_BYTES][1:]
    if not steady:
        raise BenchError("large-state took no checkpoint after its state was filled")
    return steady


def read_report(scratch: Path) -> Mapping[str, Any]:
    """The report of the latest run of a `command`."""
    report: Mapping[str, Any] = json.loads((scratch / "report.json").read_text())
    return report


def periodic(report: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The checkpoint at the end is of another kind, and always aligned."""
    return [
        entry
        for entry in report["checkpoints"]
        if entry["status"] == "completed" and entry["kind"] == "checkpoint"
    ]


def command(binary: Path, workload: str, scratch: Path, *settings: str) -> list[str | Path]:
    """`rillgate run` on a workload, with its checkpoints and its report in `scratch`."""
    return [binary, "run", *_job(workload, scratch, *settings), "--report", scratch / "report.json"]


def _job(workload: str, scratch: Path, *settings: str) -> list[str | Path]:
    line: list[str | Path] = [BENCH / "jobs" / f"{workload}.toml"]
    for setting in (*settings, f"checkpoints.dir={scratch / 'checkpoints'}"):
        line += ["--set", setting]
    return line
