"""How long checkpoints take behind a slow operator."""

from collections import defaultdict
from statistics import median

from harness import flink, rillgate, tables
from harness.figures import Checkpoints
from harness.options import Options
from harness.process import progress


def run(options: Options) -> str:
    """The tables of each engine's checkpoints in each of its modes."""
    ours, rates, theirs = defaultdict(list), defaultdict(list), defaultdict(list)
    for turn in range(1, options.runs + 1):
        label = f"backpressure {turn}/{options.runs}"
        for mode, flink_mode in zip(rillgate.MODES, flink.MODES, strict=True):
            taken, rate = rillgate.run_backpressure(options.rillgate, mode, options.seconds)
            ours[mode].append(taken)
            rates[mode].append(rate)
            progress(f"{label}: Rillgate, {mode}: {taken.median_ms:,.1f} ms, {rate:,.0f} records/s")
            if not options.skip_flink:
                taken = flink.run_backpressure(flink_mode, options.seconds)
                theirs[flink_mode].append(taken)
                progress(f"{label}: Flink, {flink_mode}: {taken.median_ms:,.1f} ms")
    table = tables.checkpoints(
        {mode: Checkpoints.median_of(runs) for mode, runs in ours.items()},
        {mode: median(runs) for mode, runs in rates.items()},
        {mode: Checkpoints.median_of(runs) for mode, runs in theirs.items()},
    )
    return f"Checkpoints in {options.seconds} s of backpressure, {options.setting}\n\n{table}"
