"""Runs Nexmark's queries on Rillgate beside Flink SQL."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from harness import flink, nexmark_data, tables
from harness.figures import Timing
from harness.options import Options
from harness.process import BENCH, measure, scratch_folder
from harness.turns import Engines, take_checked_turns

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
WORKLOADS = ("nexmark", *QUERIES)


def run(options: Options) -> str:
    """All queries, or those that are named."""
    events = nexmark_data.cached_events(options.events)
    names = [name for name in QUERIES if {"nexmark", name} & {*options.only}]
    results = {name: _compare(name, events, options) for name in names}
    table = f"{options.events:,} Nexmark events, {options.setting}\n\n{tables.timings(results)}"
    return table if options.skip_flink else f"{table}\n\n{_summary(results)}"


def _compare(name: str, events: Path, options: Options) -> dict[str, Timing]:
    query = QUERIES[name]
    engines: Engines = {tables.RILLGATE: partial(_run_on_rillgate, options.rillgate, name, events)}
    backends = [*flink.BACKENDS] if query.stateful else ["heap"]
    for backend in () if options.skip_flink else backends:
        on_flink = partial(flink.run_nexmark, name, backend, events, changelog=query.updating)
        engines[f"Flink SQL, {backend}"] = on_flink

    def check(engine: str, out: Path) -> int:
        changelog = query.updating and engine != tables.RILLGATE
        return nexmark_data.check(engine, name, events, out, changelog=changelog)

    inputs = [events / source for source in query.sources]
    return take_checked_turns(engines, name, inputs, check, options)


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
