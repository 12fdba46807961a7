"""State of ten times its memory, for long enough that compaction counts. It needs Linux."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple, Self

from harness import data, flink_large, ledger, rillgate, tables
from harness.options import Options
from harness.process import progress, resident_mib, scratch_folder
from harness.watch import Watched, watch

# Each workload, and whether its keys are skewed.
WORKLOADS = {"spill-uniform": False, "spill-skewed": True}
FLINK = "Flink, RocksDB"
TIMES_THE_MEMORY = 10
PERIODS = 10


class Spill(NamedTuple):
    """A run. `rates` and `resident_mib` are those of each period after the filling."""

    fill_seconds: float
    peak_mib: float
    rates: list[float]
    resident_mib: list[float]

    @property
    def kept_share(self) -> float:
        """The rate in the last three periods, as a share of that in the first three."""
        return mean(self.rates[-3:]) / mean(self.rates[:3])

    @classmethod
    def median_of(cls, runs: Sequence[Self]) -> Self:
        """Each figure's median."""
        fills, peaks, *series = zip(*runs, strict=True)
        rates, resident = ([median(at) for at in zip(*each, strict=True)] for each in series)
        return cls(median(fills), median(peaks), rates, resident)


class Sizes(NamedTuple):
    """The settings of the operator `draw`."""

    keys: int
    scales: int


def run(options: Options) -> str:
    """The tables of each chosen workload, in sum and over time."""
    keys = TIMES_THE_MEMORY * options.state_mib * 2**20 // ledger.ACCOUNT_BYTES
    results = {
        workload: _compare(workload, Sizes(keys, keys.bit_length() if skewed else 1), options)
        for workload, skewed in WORKLOADS.items()
        if workload in options.only
    }
    title = (
        f"{keys:,} accounts of {ledger.ACCOUNT_BYTES} bytes with {options.state_mib} MiB for "
        f"state, over {options.spill_seconds} s, {options.setting}"
    )
    note = (
        "Rates begin once every account exists. `Last / first` compares the last three periods\n"
        "with the first three. A ratio is Rillgate's rate divided by Flink's."
    )
    return "\n\n".join([title, _summary(results), _periods(results, options.spill_seconds), note])


def _compare(workload: str, sizes: Sizes, options: Options) -> dict[str, Spill]:
    engines = {tables.RILLGATE: _on_rillgate} | ({} if options.skip_flink else {FLINK: _on_flink})
    runs: dict[str, list[Spill]] = {engine: [] for engine in engines}
    for turn in range(1, options.runs + 1):
        for engine, run_on in engines.items():
            label = f"{workload} {turn}/{options.runs}: {engine}"
            with scratch_folder() as scratch:
                spill = run_on(label, scratch, sizes, options)
                rows = data.check_generated(engine, "spill", scratch / "out", **sizes._asdict())
            runs[engine].append(spill)
            progress(f"{label}: {spill.peak_mib:,.0f} MiB, {rows:,} rows equal to the oracle's")
    return {engine: Spill.median_of(spills) for engine, spills in runs.items()}


def _on_rillgate(label: str, scratch: Path, sizes: Sizes, options: Options) -> Spill:
    memory = f"state.memory={options.state_mib}MiB"
    command = ledger.command(options.rillgate, scratch, sizes.keys, sizes.scales, memory)
    with watch(command, scratch / "out") as job:
        spill = _follow(label, job, job.process.terminate, sizes.keys, options.spill_seconds)
    stored = ledger.stored_bytes(rillgate.read_report(scratch), sizes.keys)
    progress(f"{label}: {stored / 1e6:,.0f} MB in its last checkpoint")
    return spill


def _on_flink(label: str, scratch: Path, sizes: Sizes, options: Options) -> Spill:
    command = flink_large.spill_command(scratch, options.state_mib, *sizes)
    with watch(command, scratch / "out") as job:
        return _follow(label, job, job.close_input, sizes.keys, options.spill_seconds)


def _follow(label: str, job: Watched, stop: Callable[[], None], keys: int, seconds: int) -> Spill:
    """A period ends at a point in time, so a stall shows as a period with few records or none."""
    positions, length = ledger.positions(job), seconds / PERIODS
    first = next(positions)
    filled = latest = coming = ledger.await_filling(positions, keys)
    records, resident = [filled.records], []
    for period in range(1, PERIODS + 1):
        while coming.seconds <= filled.seconds + period * length:
            latest, coming = coming, next(positions)
        records.append(latest.records)
        resident.append(resident_mib(job.process.pid))
        rate = (records[-1] - records[-2]) / length
        progress(f"{label}: {rate:,.0f} records/s until {period * length:g} s")
    stop()
    rates = [(after - before) / length for before, after in pairwise(records)]
    return Spill(filled.seconds - first.seconds, job.finish().peak_mib, rates, resident)


def _summary(results: Mapping[str, Mapping[str, Spill]]) -> str:
    figures = ("Filling s", "Records/s", "Slowest period", "Last / first", "Peak RSS MiB", "Ratio")
    rows = [["Workload", "Engine", *figures]]
    for workload, engines in results.items():
        ours = mean(engines[tables.RILLGATE].rates)
        for engine, spill in engines.items():
            rate = mean(spill.rates)
            cells = [f"{spill.fill_seconds:.1f}", f"{rate:,.0f}", f"{min(spill.rates):,.0f}"]
            cells += [f"{spill.kept_share:.2f}", f"{spill.peak_mib:,.0f}"]
            cells.append(tables.ratio(ours, rate) if engine == FLINK else "")
            rows.append([workload, engine, *cells])
    return tables.markdown(rows)


def _periods(results: Mapping[str, Mapping[str, Spill]], seconds: int) -> str:
    ends = (f"{seconds * period / PERIODS:g} s" for period in range(1, PERIODS + 1))
    rows = [["Run", "Figure", *ends]]
    for workload, engines in results.items():
        for engine, spill in engines.items():
            name = f"{workload}, {engine}"
            rows.append([name, "1,000 records/s", *(f"{rate / 1000:,.0f}" for rate in spill.rates)])
            rows.append([name, "RSS MiB", *(f"{mib:,.0f}" for mib in spill.resident_mib)])
    return tables.markdown(rows)
