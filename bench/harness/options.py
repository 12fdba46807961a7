"""The command line."""

import argparse
import os
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness.process import BenchError


class Options(argparse.Namespace):
    """What to run, and at which size."""

    rillgate: Path
    rows: int
    events: int
    runs: int
    only: Sequence[str]
    seconds: int
    skip_flink: bool
    state_mib: int
    spill_seconds: int
    restore_mb: int
    timers: int
    rate: int

    @property
    def repeats(self) -> str:
        """How the figures came about, for a table's title."""
        runs = "one run" if self.runs == 1 else f"medians of {self.runs} runs"
        return f"on {os.cpu_count()} cores, {runs}"

    @property
    def setting(self) -> str:
        """The same, for a table of jobs at their own parallelism."""
        return f"parallelism 2 {self.repeats}"

    def native(self, name: str) -> Path:
        """A program of `bench/native`, which Cargo puts beside Rillgate."""
        if not (path := self.rillgate.with_name(name)).exists():
            raise BenchError(f"{path} is missing: use `make bench`, or build `bench-native`")
        return path


def read_options(workloads: Sequence[str], description: str) -> Options:
    """Exits on a mistake."""
    parser = argparse.ArgumentParser(description=description)
    add, some = parser.add_argument, partial(_some_of, workloads)
    add("--rillgate", type=program, required=True, metavar="PATH", help="a release build")
    add("--only", type=some, default=workloads, help=f"some of {', '.join(workloads)}")
    add("--skip-flink", action="store_true", help="leave Flink out")
    for flag, default, meaning in (
        ("--rows", 10_000_000, "bids to read"),
        ("--events", 5_000_000, "Nexmark events to read"),
        ("--runs", 1, "runs to take medians of"),
        ("--seconds", 30, "of each timed phase of backpressure, server and latency"),
        ("--state-mib", 256, "memory for state in the spill workloads, which keep ten times that"),
        ("--spill-seconds", 600, "of each spill workload, once its state is filled"),
        ("--restore-mb", 2000, "state to restore"),
        ("--timers", 20_000_000, "timers to keep pending"),
        ("--rate", 100_000, "records a second in latency"),
    ):
        add(flag, type=positive, default=default, metavar="N", help=f"{meaning} ({default:,})")
    return parser.parse_args(namespace=Options())


def program(text: str) -> Path:
    if (path := shutil.which(text)) is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program; build it first")
    return Path(path).absolute()


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def _some_of(workloads: Sequence[str], text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in workloads:
            raise argparse.ArgumentTypeError(f"`{name}` is none of {', '.join(workloads)}")
    return names
