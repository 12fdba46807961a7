"""Inputs and jobs of other shapes, beside Flink with heap state, which is its faster backend."""

from functools import partial
from pathlib import Path

from harness import data, flink, rillgate, tables
from harness.figures import Timing
from harness.options import Options
from harness.turns import Engines, take_turns
from parts.bids import compare

HEAP = ("heap",)
LARGE_BYTES = 10_000
# With fewer, `filter` may have no output to check.
FEWEST_LARGE_RECORDS = 1000
PARALLELISMS = (1, 2, 16)


def hot_key(options: Options) -> str:
    """One subtask gets nearly all the work."""
    bids = data.cached_bids(options.rows, "--hot-tenths=9", f"--bidders-of={options.rows // 10}")
    results = {name: compare(name, HEAP, bids, options) for name in ("running", "session")}
    title = f"{options.rows:,} bids, nine in ten of one bidder, {options.setting}"
    return f"{title}\n\n{tables.timings(results)}"


def large_records(options: Options) -> str:
    """About as many bytes as the plain bids have, in a hundredth of the records."""
    rows = max(options.rows // 100, FEWEST_LARGE_RECORDS)
    bids = data.cached_bids(rows, f"--extra-bytes={LARGE_BYTES}")
    results = {name: compare(name, HEAP, bids, options) for name in ("filter", "running")}
    return f"{rows:,} bids of 10 KB, {options.setting}\n\n{tables.timings(results)}"


def chain(options: Options) -> str:
    """Every record enters and leaves ten sandboxes, where Flink passes one object on."""
    results = {"chain": compare("chain", HEAP, data.cached_bids(options.rows), options)}
    title = f"{options.rows:,} bids through ten operators, {options.setting}"
    return f"{title}\n\n{tables.timings(results)}"


def parallelism(options: Options) -> str:
    """`running` with fewer subtasks than files, and with many more than cores."""
    bids, results = data.cached_bids(options.rows), {}

    def run(subtasks: int, out: Path) -> Timing:
        return rillgate.run_bids(options.rillgate, "running", bids, out, f"parallelism={subtasks}")

    rillgate.compile_operators(options.rillgate, "running", bids)
    for subtasks in PARALLELISMS:
        engines: Engines = {tables.RILLGATE: partial(run, subtasks)}
        if not options.skip_flink:
            engines["Flink, heap"] = partial(
                flink.run_bids, "running", "heap", bids, parallelism=subtasks
            )
        results[f"running, parallelism {subtasks}"] = take_turns(engines, "running", bids, options)
    return f"{options.rows:,} bids {options.repeats}\n\n{tables.timings(results)}"
