"""Runs several engines on one workload, and checks what each wrote."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from harness import data
from harness.figures import Timing
from harness.options import Options
from harness.process import progress, scratch_folder

# By name, what runs a workload into an output folder.
Engines = dict[str, Callable[[Path], Timing]]
# Compares the output folder of the named engine with the oracle, and counts its rows.
Check = Callable[[str, Path], int]


def take_turns(engines: Engines, workload: str, bids: Path, options: Options) -> dict[str, Timing]:
    """Each engine's medians on a workload over the bids."""

    def check(engine: str, out: Path) -> int:
        return data.check(engine, workload, bids, out)

    return take_checked_turns(engines, workload, [bids], check, options)


def take_checked_turns(
    engines: Engines, workload: str, inputs: Sequence[Path], check: Check, options: Options
) -> dict[str, Timing]:
    """Each engine's medians. The engines take turns, so that noise falls on all of them."""
    timings = defaultdict(list)
    for turn in range(1, options.runs + 1):
        for engine, run in engines.items():
            for folder in inputs:
                data.warm(folder)
            with scratch_folder() as scratch:
                timing = run(scratch / "out")
                rows = check(engine, scratch / "out")
            timings[engine].append(timing)
            progress(
                f"{workload} {turn}/{options.runs}: {engine}: {timing.seconds:.2f} s, "
                f"{timing.cpu_seconds:.2f} s of CPU, {timing.peak_mib:,.0f} MiB, "
                f"{rows:,} rows equal to the oracle's"
            )
    return {engine: Timing.median_of(runs) for engine, runs in timings.items()}
