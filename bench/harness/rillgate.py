"""Runs the jobs of `bench/jobs` on Rillgate."""

import json
from pathlib import Path

from harness.figures import Checkpoints, Timing
from harness.process import BENCH, measure, scratch_folder

MODES = ("aligned", "unaligned", "auto")


def run_bids(binary: Path, workload: str, bids: Path, out: Path) -> Timing:
    """Runs a workload to the end of the bids."""
    with scratch_folder() as scratch:
        settings = (f"sources.bids.path={bids}", f"sinks.out.path={out}")
        return Timing(*measure(_command(binary, workload, scratch, *settings)))


def run_backpressure(binary: Path, mode: str, seconds: int) -> tuple[Checkpoints, float]:
    """Runs the endless job for a while. Returns its checkpoints and its records per second."""
    with scratch_folder() as scratch:
        command = _command(binary, "backpressure", scratch, f"checkpoints.mode={mode}")
        usage = measure(command, stop_after=seconds)
        report = json.loads((scratch / "report.json").read_text())
    # The snapshot at the stop is of another kind, and always aligned.
    periodic = [
        entry
        for entry in report["checkpoints"]
        if entry["status"] == "completed" and entry["kind"] == "checkpoint"
    ]
    return Checkpoints.of("Rillgate", mode, periodic), report["records_out"] / usage.wall_seconds


def _command(binary: Path, workload: str, scratch: Path, *settings: str) -> list[str | Path]:
    command: list[str | Path] = [binary, "run", BENCH / "jobs" / f"{workload}.toml"]
    for setting in (*settings, f"checkpoints.dir={scratch / 'checkpoints'}"):
        command += ["--set", setting]
    return [*command, "--report", scratch / "report.json"]
