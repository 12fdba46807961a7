"""What the engine costs over a plain program, and what its checkpoints cost."""

from functools import partial
from pathlib import Path

from harness import data, rillgate, tables
from harness.figures import Timing
from harness.options import Options
from harness.process import measure, scratch_folder
from harness.turns import Engines, take_turns

NATIVE = "Native program"
STATEFUL = ("running", "hop", "session")
# A job always takes a checkpoint at its end, as that commits its output.
RARE, FREQUENT = "At the end", "Every second"
INTERVALS = {RARE: "1000h", FREQUENT: "1s"}


def of_the_engine(options: Options) -> str:
    """`running`, beside the same work without a sandbox or checkpoints."""
    program, bids = options.native("native-running"), data.cached_bids(options.rows)
    rillgate.compile_operators(options.rillgate, "running", bids)
    engines: Engines = {
        NATIVE: lambda out: Timing(*measure([program, bids, out])),
        tables.RILLGATE: partial(rillgate.run_bids, options.rillgate, "running", bids),
    }
    timings = take_turns(engines, "running", bids, options)
    rows = [["Workload", "Engine", *tables.TIMING_COLUMNS]]
    rows += [["running", engine, *tables.timing_cells(run)] for engine, run in timings.items()]
    times = tables.ratio(timings[tables.RILLGATE].seconds, timings[NATIVE].seconds)
    return (
        f"The native limit on {options.rows:,} bids, {options.setting}\n\n"
        f"{tables.markdown(rows)}\n\nRillgate takes {times} times as long."
    )


def of_checkpoints(options: Options) -> str:
    """Each workload with state, with a checkpoint every second and with none before its end."""
    bids = data.cached_bids(options.rows)
    rows = [["Workload", "Checkpoints", "Periodic", *tables.TIMING_COLUMNS, "Cost %"]]
    for workload in STATEFUL:
        rows += _compare_intervals(workload, bids, options)
    return (
        f"The cost of checkpoints on {options.rows:,} bids, {options.setting}\n\n"
        f"{tables.markdown(rows)}\n\n`Periodic` is the fewest that a run completed before its end."
    )


def _compare_intervals(workload: str, bids: Path, options: Options) -> list[list[str]]:
    completed: dict[str, list[int]] = {name: [] for name in INTERVALS}

    def run(name: str, out: Path) -> Timing:
        settings = [f"sources.bids.path={bids}", f"sinks.out.path={out}"]
        settings.append(f"checkpoints.interval={INTERVALS[name]}")
        with scratch_folder() as scratch:
            usage = measure(rillgate.command(options.rillgate, workload, scratch, *settings))
            completed[name].append(len(rillgate.periodic(rillgate.read_report(scratch))))
        return Timing(*usage)

    rillgate.compile_operators(options.rillgate, workload, bids)
    timings = take_turns({name: partial(run, name) for name in INTERVALS}, workload, bids, options)
    percent = 100 * (timings[FREQUENT].seconds / timings[RARE].seconds - 1)
    costs = {RARE: "", FREQUENT: f"{percent:.1f}"}
    return [
        [workload, name, str(min(completed[name])), *tables.timing_cells(timing), costs[name]]
        for name, timing in timings.items()
    ]
