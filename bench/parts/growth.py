"""Time and memory on ten times the input, from the same bidders."""

from functools import partial

from harness import data, rillgate, tables
from harness.options import Options
from harness.turns import Engines, take_turns
from parts.bids import FILE_WORKLOADS

FACTOR = 10


def run(options: Options) -> str:
    """Each plain workload on `--rows` bids, and on ten times as many."""
    few, many = options.rows, FACTOR * options.rows
    inputs = {few: data.cached_bids(few), many: data.cached_bids(many, f"--bidders-of={few}")}
    rows = [["Workload", "Bids", *tables.TIMING_COLUMNS, "Time ratio", "Memory ratio"]]
    for workload in FILE_WORKLOADS:
        rillgate.compile_operators(options.rillgate, workload, inputs[few])
        timings = {}
        for count, bids in inputs.items():
            name = f"{count:,} bids"
            engines: Engines = {name: partial(rillgate.run_bids, options.rillgate, workload, bids)}
            timings[count] = take_turns(engines, workload, bids, options)[name]
        time = tables.ratio(timings[many].seconds, timings[few].seconds)
        memory = tables.ratio(timings[many].peak_mib, timings[few].peak_mib)
        rows.append([workload, f"{few:,}", *tables.timing_cells(timings[few]), "", ""])
        rows.append([workload, f"{many:,}", *tables.timing_cells(timings[many]), time, memory])
    return f"Ten times the input, {options.setting}\n\n{tables.markdown(rows)}"
