"""Millions of pending timers, which are due in another order than they were set in."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self

from harness import data, flink, flink_large, rillgate, tables
from harness.figures import Timing
from harness.options import Options
from harness.process import Usage, progress, scratch_folder
from harness.watch import watch


class Timers(NamedTuple):
    """A run. Setting ends with the last record's result, and firing with the last timer's."""

    timing: Timing
    set_seconds: float
    fire_seconds: float

    @classmethod
    def median_of(cls, runs: Sequence[Self]) -> Self:
        """Each figure's median."""
        timings, sets, fires = zip(*runs, strict=True)
        return cls(Timing.median_of(timings), median(sets), median(fires))


def run(options: Options) -> str:
    """The table of Rillgate beside each of Flink's state backends."""
    engines: dict[str, Callable[[Path], Timers]] = {tables.RILLGATE: partial(_on_rillgate, options)}
    for backend in () if options.skip_flink else flink.BACKENDS:
        engines[f"Flink, {backend}"] = partial(_on_flink, backend, options.timers)
    runs: dict[str, list[Timers]] = {engine: [] for engine in engines}
    for turn in range(1, options.runs + 1):
        for engine, run_on in engines.items():
            with scratch_folder() as scratch:
                runs[engine].append(run_on(scratch))
                count = data.check_generated(engine, "timers", scratch / "out", keys=options.timers)
            progress(
                f"timers {turn}/{options.runs}: {engine}: {runs[engine][-1].timing.seconds:.2f} s, "
                f"{count:,} rows equal to the oracle's"
            )
    medians = {engine: Timers.median_of(each) for engine, each in runs.items()}
    ours = medians[tables.RILLGATE].timing.seconds
    rows = [["Workload", "Engine", "Setting s", "Firing s", *tables.TIMING_COLUMNS, "Ratio"]]
    for engine, (timing, *phases) in medians.items():
        times = "" if engine == tables.RILLGATE else tables.ratio(timing.seconds, ours)
        cells = (f"{seconds:.2f}" for seconds in phases)
        rows.append(["timers", engine, *cells, *tables.timing_cells(timing), times])
    return f"{options.timers:,} pending timers, {options.setting}\n\n{tables.markdown(rows)}"


def _on_rillgate(options: Options, scratch: Path) -> Timers:
    sizes = ("sources.records.count", "operators.alarm.config.timers")
    settings = (f"{name}={options.timers}" for name in sizes)
    command = rillgate.command(options.rillgate, "timers", scratch, *settings)
    usage, setting, firing = _follow(command, scratch)
    return Timers(Timing(*usage), setting, firing)


def _on_flink(backend: str, timers: int, scratch: Path) -> Timers:
    command = flink_large.timers_command(scratch, backend, timers)
    usage, setting, firing = _follow(command, scratch)
    timing = Timing(flink.net_seconds(scratch), usage.cpu_seconds, usage.peak_mib)
    return Timers(timing, setting, firing)


def _follow(command: Sequence[str | Path], scratch: Path) -> tuple[Usage, float, float]:
    with watch(command, scratch / "out") as job:
        results = list(job.results())
        usage = job.finish()
        if not (records := [seconds for seconds, fields in results if fields["due"] == 0]):
            job.fail("reported no record")
    return usage, records[-1] - records[0], results[-1].seconds - records[-1]
