"""How soon a job with a large state is back at work, from a local folder. It needs Linux."""

from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import data, ledger, rillgate, tables
from harness.options import Options
from harness.process import progress, scratch_folder
from harness.watch import watch

UNIFORM = 1
# The first result may come from one subtask while another still restores. These are about 100,000
# records, which is more than the queues of a subtask that has not begun can take.
RESULTS = 100


class Case(NamedTuple):
    """A way to resume a job that was stopped at parallelism 2."""

    parallelism: int
    cached: bool


class Restore(NamedTuple):
    """The times run from the start of the process."""

    state_mb: float
    first_seconds: float
    all_seconds: float
    peak_mib: float


# Each resumes the one before, so the change of parallelism comes last.
CASES = (Case(2, cached=True), Case(2, cached=False), Case(3, cached=True))


def run(options: Options) -> str:
    """The table of each case."""
    keys, restores = options.restore_mb * 10**6 // ledger.ACCOUNT_BYTES, defaultdict(list)
    for turn in range(1, options.runs + 1):
        with scratch_folder() as scratch:
            _fill(options.rillgate, scratch, keys)
            for case in CASES:
                restores[case].append(_resume(options.rillgate, scratch, keys, case))
            # The sums of all runs must add up to those of one, which proves the restored state.
            out = scratch / "out"
            count = data.check_generated(tables.RILLGATE, "spill", out, keys=keys, scales=UNIFORM)
        progress(f"restore {turn}/{options.runs}: {count:,} rows equal to the oracle's")
    times = ("First result s", f"{RESULTS} results s")
    rows = [["Parallelism", "Checkpoint", "State MB", *times, "Peak RSS MiB"]]
    for case, runs in restores.items():
        size, first, last, peak = map(median, zip(*runs, strict=True))
        names = (f"2 to {case.parallelism}", "in the page cache" if case.cached else "on disk")
        rows.append([*names, f"{size:,.0f}", f"{first:.2f}", f"{last:.2f}", f"{peak:,.0f}"])
    return (
        f"Restoring {keys:,} accounts {options.repeats}\n\n{tables.markdown(rows)}\n\n"
        "Times run from the start of the process. A result comes for about one record in 1,000."
    )


def _fill(binary: Path, scratch: Path, keys: int) -> None:
    with watch(ledger.command(binary, scratch, keys, UNIFORM), scratch / "out") as job:
        ledger.await_filling(ledger.positions(job), keys)
        job.process.terminate()
        job.finish()


def _resume(binary: Path, scratch: Path, keys: int, case: Case) -> Restore:
    stored = ledger.stored_bytes(rillgate.read_report(scratch), keys)
    (data.warm if case.cached else data.evict)(scratch / "checkpoints")
    command = ledger.command(binary, scratch, keys, UNIFORM, f"parallelism={case.parallelism}")
    with watch(command, scratch / "out") as job:
        first, *_, last = islice(ledger.positions(job), RESULTS)
        job.process.terminate()
        return Restore(stored / 1e6, first.seconds, last.seconds, job.finish().peak_mib)
