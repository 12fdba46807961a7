"""The time from a record's due moment, through a followed file and a keyed operator, to a pipe."""

import json
import subprocess
from pathlib import Path
from statistics import median

from harness import data, rillgate, tables
from harness.options import Options
from harness.process import STOP_GRACE_SECONDS, BenchError, progress, scratch_folder

KEYS = 100_000
# The names in the driver's output, and in the table.
SPANS = {"answered": "Its answer is read", "written": "It is in the file"}
QUANTILES = {
    "median_ms": "Median ms",
    "p99_ms": "p99 ms",
    "p999_ms": "p99.9 ms",
    "most_ms": "Most ms",
}

Spreads = dict[str, dict[str, float]]


def run(options: Options) -> str:
    """The table of the latencies, and of the driver's own share in them."""
    records, runs, checkpoints = options.rate * options.seconds, [], []
    for turn in range(1, options.runs + 1):
        with scratch_folder() as scratch:
            runs.append(_drive(scratch, records, options))
            checkpoints.append(len(rillgate.periodic(rillgate.read_report(scratch))))
            out = scratch / "out"
            count = data.check_generated(tables.RILLGATE, "latency", out, keys=KEYS, last=records)
        progress(
            f"latency {turn}/{options.runs}: {runs[-1]['answered']['p99_ms']:.2f} ms at p99, "
            f"{count:,} rows equal to the oracle's"
        )
    if min(checkpoints) == 0:
        raise BenchError("latency completed no checkpoint: raise --seconds")
    rows = [["From", "Until", *QUANTILES.values()]]
    for span, until in SPANS.items():
        figures = (median(spreads[span][quantile] for spreads in runs) for quantile in QUANTILES)
        rows.append(["A record is due", until, *(f"{ms:.2f}" for ms in figures)])
    return (
        f"Latency at {options.rate:,} records/s for {options.seconds} s, with "
        f"{min(checkpoints)} checkpoints, {options.setting}\n\n{tables.markdown(rows)}\n\n"
        "The second row is the driver's own delay, which the first includes."
    )


def _drive(scratch: Path, records: int, options: Options) -> Spreads:
    events, out, log = scratch / "events.jsonl", scratch / "out", scratch / "log"
    events.touch()
    out.mkdir()
    command = rillgate.command(
        options.rillgate, "latency", scratch, f"sources.events.path={events}"
    )
    driver: list[str | Path] = [options.native("latency-driver"), events, out / "answers.jsonl"]
    driver += [f"--records={records}", f"--rate={options.rate}", f"--keys={KEYS}"]
    with (
        log.open("w") as said,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=said) as job,
    ):
        try:
            driven = subprocess.run(driver, stdin=job.stdout, capture_output=True, check=False)
            job.terminate()
            surplus, _ = job.communicate(timeout=STOP_GRACE_SECONDS)
        finally:
            job.kill()
    if driven.returncode != 0 or job.returncode != 0:
        raise BenchError(f"latency failed: {driven.stderr.decode()}\n{log.read_text()}")
    (out / "surplus.jsonl").write_bytes(surplus)
    spreads: Spreads = json.loads(driven.stdout)
    return spreads
