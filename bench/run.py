"""Runs the benchmarks on Rillgate beside Flink, checks every output, and prints the ratios."""

import argparse
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from harness import bytewax, data, flink, kafka, languages, rillgate, server, tables
from harness.figures import Checkpoints, Timing
from harness.process import BenchError, progress, scratch_folder

# Each workload over the bids, with the state backends that Flink runs it on.
BIDS_WORKLOADS = {
    "filter": ("heap",),
    "running": ("heap", "RocksDB"),
    "hop": ("heap", "RocksDB"),
    "session": ("heap", "RocksDB"),
}
KAFKA_WORKLOADS = {"running": ("heap", "RocksDB"), "copy": ("heap",)}
BESIDE_FLINK = (*BIDS_WORKLOADS, "kafka", "backpressure")
WORKLOADS = (*BESIDE_FLINK, "large-state", "server", "languages", "soak")

# By name, what runs a workload into an output folder.
Engines = dict[str, Callable[[Path], Timing]]


class Options(argparse.Namespace):
    """The command line."""

    rillgate: Path
    rows: int
    runs: int
    only: list[str]
    seconds: int
    skip_flink: bool


def compare_on_bids(workload: str, bids: Path, options: Options) -> dict[str, Timing]:
    """Rillgate beside each of Flink's state backends."""
    engines: Engines = {
        tables.RILLGATE: partial(rillgate.run_bids, options.rillgate, workload, bids)
    }
    for backend in () if options.skip_flink else BIDS_WORKLOADS[workload]:
        engines[f"Flink, {backend}"] = partial(flink.run_bids, workload, backend, bids)
    return take_turns(engines, workload, bids, options)


def compare_on_kafka(bids: Path, options: Options) -> dict[str, dict[str, Timing]]:
    """Each workload from topic to topic, with all engines on one broker."""
    results = {}
    with kafka.broker_with(bids) as broker:
        for workload, backends in KAFKA_WORKLOADS.items():
            jobs = {tables.RILLGATE: partial(rillgate.run_kafka, options.rillgate, workload)}
            for backend in () if options.skip_flink else backends:
                jobs[f"Flink, {backend}"] = partial(flink.run_kafka, workload, backend)
            engines: Engines = {name: partial(broker.run, job) for name, job in jobs.items()}
            results[workload] = take_turns(engines, workload, bids, options)
    return results


def compare_languages(bids: Path, options: Options) -> dict[str, Timing]:
    """`running` in each language, beside Bytewax."""

    def run(setting: str, out: Path) -> Timing:
        return rillgate.run_bids(options.rillgate, "running", bids, out, setting)

    bytewax.prepare()
    engines: Engines = {
        f"{tables.RILLGATE}, {name}": partial(run, languages.compiled(options.rillgate, name))
        for name in languages.COMPONENTS
    }
    engines[tables.BYTEWAX] = partial(bytewax.run_bids, bids)
    return take_turns(engines, "running", bids, options)


def take_turns(engines: Engines, workload: str, bids: Path, options: Options) -> dict[str, Timing]:
    """Each engine's medians. The engines take turns, so that noise falls on all of them."""
    timings = defaultdict(list)
    for turn in range(1, options.runs + 1):
        for engine, run in engines.items():
            data.warm(bids)
            with scratch_folder() as scratch:
                timing = run(scratch / "out")
                rows = data.check(engine, workload, bids, scratch / "out")
            timings[engine].append(timing)
            progress(
                f"{workload} {turn}/{options.runs}: {engine}: {timing.seconds:.2f} s, "
                f"{timing.cpu_seconds:.2f} s of CPU, {timing.peak_mib:,.0f} MiB, "
                f"{rows:,} rows equal to the oracle's"
            )
    return {engine: Timing.median_of(runs) for engine, runs in timings.items()}


def compare_under_backpressure(options: Options) -> str:
    """The tables of each engine's checkpoints in each of its modes."""
    ours, rates, theirs = defaultdict(list), defaultdict(list), defaultdict(list)
    for turn in range(1, options.runs + 1):
        label = f"backpressure {turn}/{options.runs}"
        for mode, flink_mode in zip(rillgate.MODES, flink.MODES, strict=True):
            run, rate = rillgate.run_backpressure(options.rillgate, mode, options.seconds)
            ours[mode].append(run)
            rates[mode].append(rate)
            progress(f"{label}: Rillgate, {mode}: {run.median_ms:,.1f} ms, {rate:,.0f} records/s")
            if not options.skip_flink:
                run = flink.run_backpressure(flink_mode, options.seconds)
                theirs[flink_mode].append(run)
                progress(f"{label}: Flink, {flink_mode}: {run.median_ms:,.1f} ms")
    return tables.checkpoints(
        {mode: Checkpoints.median_of(runs) for mode, runs in ours.items()},
        {mode: median(runs) for mode, runs in rates.items()},
        {mode: Checkpoints.median_of(runs) for mode, runs in theirs.items()},
    )


def benchmark(options: Options) -> None:
    """Prints each table as soon as its runs are done."""
    if not options.skip_flink and {*BESIDE_FLINK} & {*options.only}:
        flink.prepare()
    runs = "one run" if options.runs == 1 else f"medians of {options.runs} runs"
    setting = f"parallelism 2 on {os.cpu_count()} cores, {runs}"
    if workloads := [workload for workload in BIDS_WORKLOADS if workload in options.only]:
        bids = data.cached_bids(options.rows)
        table = tables.timings({name: compare_on_bids(name, bids, options) for name in workloads})
        print(f"\n{options.rows:,} bids, {setting}\n\n{table}\n", flush=True)
    if "kafka" in options.only:
        table = tables.timings(compare_on_kafka(data.cached_bids(options.rows), options))
        print(f"\n{options.rows:,} bids from Kafka to Kafka, {setting}\n\n{table}\n", flush=True)
    if "backpressure" in options.only:
        table = compare_under_backpressure(options)
        print(f"\nCheckpoints in {options.seconds} s of backpressure, {setting}\n\n{table}\n")
    if "large-state" in options.only:
        entries = rillgate.run_large_state(options.rillgate)
        print(f"\n{len(entries)} checkpoints of a large state\n\n{tables.large_state(entries)}\n")
    if "server" in options.only:
        table = tables.server(server.run(options.rillgate, options.seconds))
        print(f"\nA server with {server.JOBS} small jobs\n\n{table}\n")
    if "languages" in options.only:
        timings = compare_languages(data.cached_bids(options.rows), options)
        table = tables.languages(timings, options.rows)
        print(f"\n`running` on {options.rows:,} bids, {setting}\n\n{table}\n", flush=True)
    if "soak" in options.only:
        soaks = {name: languages.soak(options.rillgate, name) for name in languages.COMPONENTS}
        print(f"\n`running` on 20 million bids\n\n{tables.soaks(soaks)}\n")


def program(text: str) -> Path:
    if (path := shutil.which(text)) is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program; build it first")
    return Path(path).absolute()


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def workload_list(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in WORKLOADS:
            raise argparse.ArgumentTypeError(f"`{name}` is none of {', '.join(WORKLOADS)}")
    return names


def read_options() -> Options:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rillgate", type=program, required=True, metavar="PATH", help="a release build")
    add("--rows", type=positive, default=10_000_000, help="bids to read (default: %(default)s)")
    add("--runs", type=positive, default=1, help="runs to take medians of (default: %(default)s)")
    add("--only", type=workload_list, default=WORKLOADS, help=f"some of {','.join(WORKLOADS)}")
    add("--seconds", type=positive, default=30, help="of each timed phase (default: %(default)s)")
    add("--skip-flink", action="store_true", help="leave Flink out")
    return parser.parse_args(namespace=Options())


if __name__ == "__main__":
    try:
        benchmark(read_options())
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
