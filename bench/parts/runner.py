"""Rillgate's jobs on Flink, beside the same jobs in plain Java."""

from functools import partial
from pathlib import Path

from harness import data, flink, rillgate, tables
from harness.figures import Timing
from harness.options import Options
from harness.process import scratch_folder
from harness.turns import Engines, take_turns
from parts.bids import FILE_WORKLOADS

WORKLOADS = {f"runner-{workload}": workload for workload in FILE_WORKLOADS}
JAVA, RUNNER = "Java", "Rillgate's jar"


def run(options: Options) -> str:
    """Each chosen workload on the last of its state backends, which is RocksDB if it has state."""
    if options.skip_flink:
        return "The runner's workloads need Flink."
    bids = data.cached_bids(options.rows)
    rows = [["Workload", "Job", *tables.TIMING_COLUMNS, "CPU ratio"]]
    for workload in (workload for name, workload in WORKLOADS.items() if name in options.only):
        backend = FILE_WORKLOADS[workload][-1]
        rillgate.compile_operators(options.rillgate, workload, bids)
        engines: Engines = {
            JAVA: partial(flink.run_bids, workload, backend, bids),
            RUNNER: partial(_run_jar, options.rillgate, workload, backend, bids),
        }
        timings = take_turns(engines, workload, bids, options)
        for job, timing in timings.items():
            times = tables.ratio(timing.cpu_seconds, timings[JAVA].cpu_seconds)
            rows.append([workload, job, *tables.timing_cells(timing), times])
    return f"{options.rows:,} bids on Flink, {options.setting}\n\n{tables.markdown(rows)}"


def _run_jar(binary: Path, workload: str, backend: str, bids: Path, out: Path) -> Timing:
    with scratch_folder() as scratch:
        jar = rillgate.package(binary, workload, scratch, bids, out)
        return flink.run_jar(workload, backend, jar)
