"""Lays the results out as Markdown tables, which also read well in a terminal."""

from collections.abc import Mapping, Sequence
from statistics import mean, median, quantiles

from harness.figures import Checkpoints, LargeCheckpoint, Timing
from harness.languages import Soak
from harness.server import ServerFigures

RILLGATE = "Rillgate"
BYTEWAX = "Bytewax"
TIMING_COLUMNS = ("Time s", "CPU s", "Peak RSS MiB")

# Each of Rillgate's modes, and the modes of Flink that it is compared with.
COUNTERPARTS = {
    "aligned": ("aligned", "debloat"),
    "unaligned": ("unaligned",),
    "auto": ("debloat", "unaligned"),
}


def timings(results: Mapping[str, Mapping[str, Timing]]) -> str:
    """The runs over the bids, given by workload and then by engine."""
    rows = [["Workload", "Engine", *TIMING_COLUMNS, "Ratio"]]
    for workload, engines in results.items():
        for engine, run in engines.items():
            times = "" if engine == RILLGATE else ratio(run.seconds, engines[RILLGATE].seconds)
            rows.append([workload, engine, *timing_cells(run), times])
    notes = ["Rillgate's time is the wall time of its whole process."]
    if any(len(engines) > 1 for engines in results.values()):
        notes.append("Flink's time is its net job time; its CPU and RSS are the whole JVM's.")
        notes.append("A ratio is Flink's time divided by Rillgate's.")
    if len(results.get("hop", ())) > 1:
        notes.append("Flink's `hop` uses the DataStream API's windows, which keep no panes.")
    return "\n".join([markdown(rows), "", *notes])


def checkpoints(
    ours: Mapping[str, Checkpoints], rates: Mapping[str, float], flink: Mapping[str, Checkpoints]
) -> str:
    """The runs under backpressure, each given by mode. `rates` are Rillgate's records a second."""
    rows = [["Engine", "Mode", "Checkpoints", "Median ms", "Mean in flight KiB", "Records/s"]]
    for mode, run in ours.items():
        rows.append([RILLGATE, mode, *_checkpoint_cells(run), f"{rates[mode]:,.0f}"])
    rows += [["Flink", mode, *_checkpoint_cells(run), ""] for mode, run in flink.items()]
    parts = [markdown(rows), "At 200 µs a record, the two subtasks would pass 10,000 records/s."]
    if flink:
        ratios = [
            [mode, other, ratio(flink[other].median_ms, ours[mode].median_ms)]
            for mode, others in COUNTERPARTS.items()
            for other in others
        ]
        parts.append(markdown([["Rillgate's mode", "Flink's mode", "Ratio"], *ratios]))
        parts.append(
            "A ratio is Flink's median divided by Rillgate's.\n"
            "`debloat` is aligned, with buffer debloating."
        )
    return "\n\n".join(parts)


def large_state(entries: Sequence[LargeCheckpoint]) -> str:
    """The checkpoints of a large state, of which a hundredth changes between two."""
    figures = {
        ("State", "GB"): [entry.state_bytes / 1e9 for entry in entries],
        ("Uploaded", "% of state"): [entry.uploaded_percent for entry in entries],
        ("Longest pause", "ms"): [entry.pause_ms for entry in entries],
        ("Duration", "ms"): [entry.duration_ms for entry in entries],
    }
    rows = [
        [*names, *(f"{figure:,.2f}" for figure in (median(values), mean(values), max(values)))]
        for names, values in figures.items()
    ]
    return markdown([["Figure", "Unit", "Median", "Mean", "Most"], *rows])


def languages(engines: Mapping[str, Timing], rows: int) -> str:
    """`running` in each language, and on Bytewax."""
    table = [["Engine", "Time s", "Records/s", "CPU s", "Peak RSS MiB"]]
    for engine, run in engines.items():
        rate, cpu = f"{rows / run.seconds:,.0f}", f"{run.cpu_seconds:.2f}"
        table.append([engine, f"{run.seconds:.2f}", rate, cpu, f"{run.peak_mib:,.0f}"])
    times = ratio(engines[BYTEWAX].seconds, engines[f"{RILLGATE}, Python"].seconds)
    return f"{markdown(table)}\n\nThe Python operator is {times} times as fast as Bytewax."


def soaks(runs: Mapping[str, Soak]) -> str:
    """The long runs, by language."""
    rows = [["Language", "Time s", "Peak RSS MiB per quarter", "Discarded instances"]]
    for language, run in runs.items():
        quarters = ", ".join(f"{mib:,.0f}" for mib in run.quarters_mib)
        rows.append([language, f"{run.seconds:.1f}", quarters, str(run.discarded_instances)])
    return markdown(rows)


def server(figures: ServerFigures) -> str:
    """The cost of an idle job, and the times of requests."""
    rows = [["Request", "Count", "Median ms", "p99 ms", "Most ms"]]
    for request, times in figures.times.items():
        p99 = quantiles(times, n=100, method="inclusive")[98]
        cells = (f"{ms:.1f}" for ms in (median(times), p99, max(times)))
        rows.append([request, f"{len(times):,}", *cells])
    idle = f"{figures.idle_mib:.1f} MiB and {figures.idle_cpu_percent:.3f}% of a core"
    return f"{markdown(rows)}\n\nAn idle job takes {idle}."


def timing_cells(run: Timing) -> list[str]:
    """What stands under `TIMING_COLUMNS`."""
    return [f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", f"{run.peak_mib:,.0f}"]


def _checkpoint_cells(run: Checkpoints) -> list[str]:
    in_flight_kib = run.mean_in_flight_bytes / 1024
    return [f"{run.completed:.0f}", f"{run.median_ms:,.1f}", f"{in_flight_kib:,.1f}"]


def ratio(theirs: float, ours: float) -> str:
    """One figure divided by another."""
    return f"{theirs / ours:.2f}"


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """A header and rows, of two names and then numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * width if i < 2 else "-" * (width - 1) + ":" for i, width in enumerate(widths)]

    def line(row: Sequence[str]) -> str:
        cells = (
            cell.ljust(widths[i]) if i < 2 else cell.rjust(widths[i]) for i, cell in enumerate(row)
        )
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, [rows[0], rule, *rows[1:]]))
