"""Runs Nexmark's queries on Rillgate beside Flink SQL."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from harness import data, flink, nexmark_data, tables
from harness.figures import Timing
from harness.process import BENCH, measure, progress, scratch_folder

DEFAULT_EVENTS = 5_000_000
JOBS = BENCH / "nexmark" / "jobs"


class Query(NamedTuple):
    """What the harness must know of a query."""

    sources: tuple[str, ...]
    stateful: bool = True
    # Whether later results replace earlier ones. Flink can write those only as a changelog.
    updating: bool = False


QUERIES = {
    "q0": Query(("bid",), stateful=False),
    "q1": Query(("bid",), stateful=False),
    "q2": Query(("bid",), stateful=False),
    "q3": Query(("person", "auction")),
    "q4": Query(("auction", "bid"), updating=True),
    "q5": Query(("bid",)),
    "q6": Query(("auction", "bid"), updating=True),
    "q7": Query(("bid",)),
    "q8": Query(("person", "auction")),
    "q11": Query(("bid",)),
}


def run(binary: Path, queries: Sequence[str], events: int, runs: int, *, skip_flink: bool) -> str:
    """Runs some of `QUERIES` on that many events, checks each output, and returns the table."""
    if not skip_flink:
        flink.prepare()
    folder = nexmark_data.cached_events(events)
    results = {name: _take_turns(binary, name, folder, runs, skip_flink) for name in queries}
    table = tables.timings(results)
    return table if skip_flink else f"{table}\n\n{_summary(results)}"


def _take_turns(
    binary: Path, name: str, events: Path, runs: int, skip_flink: bool
) -> dict[str, Timing]:
    """Each engine's medians. The engines take turns, so that noise falls on all of them."""
    query = QUERIES[name]
    engines: dict[str, str | None] = {tables.RILLGATE: None}
    if not skip_flink:
        backends = flink.BACKENDS if query.stateful else ["heap"]
        engines |= {f"Flink SQL, {backend}": backend for backend in backends}
    timings = defaultdict(list)
    for turn in range(1, runs + 1):
        for engine, backend in engines.items():
            for source in query.sources:
                data.warm(events / source)
            changelog = query.updating and backend is not None
            with scratch_folder() as scratch:
                out = scratch / "out"
                if backend is None:
                    timing = _run_on_rillgate(binary, name, events, out)
                else:
                    timing = flink.run_nexmark(name, backend, events, out, changelog=changelog)
                rows = nexmark_data.check(engine, name, events, out, changelog=changelog)
            timings[engine].append(timing)
            progress(
                f"{name} {turn}/{runs}: {engine}: {timing.seconds:.2f} s, "
                f"{timing.cpu_seconds:.2f} s of CPU, {timing.peak_mib:,.0f} MiB, "
                f"{rows:,} rows equal to the oracle's"
            )
    return {engine: Timing.median_of(taken) for engine, taken in timings.items()}


def _run_on_rillgate(binary: Path, name: str, events: Path, out: Path) -> Timing:
    with scratch_folder() as scratch:
        settings = [f"sources.{source}.path={events / source}" for source in QUERIES[name].sources]
        settings += [f"sinks.out.path={out}", f"checkpoints.dir={scratch / 'checkpoints'}"]
        job = [str(JOBS / f"{name}.toml"), *(f"--set={setting}" for setting in settings)]
        # This caches the components' machine code. Flink's time leaves its planning out, too.
        measure([binary, "check", *job])
        return Timing(*measure([binary, "run", *job]))


def _summary(results: Mapping[str, Mapping[str, Timing]]) -> str:
    """The ratios against whichever back end was the faster on each query."""
    ratios = {
        name: min(run.seconds for engine, run in engines.items() if engine != tables.RILLGATE)
        / engines[tables.RILLGATE].seconds
        for name, engines in results.items()
    }
    each = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())
    mean = geometric_mean(ratios.values())
    return f"Ratios to Flink's faster back end: {each}.\nTheir geometric mean is {mean:.2f}."
