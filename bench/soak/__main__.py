"""Soaks a server, and fails unless its output is exact and its use of resources is flat."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from harness.options import positive, program
from harness.process import CACHE, BenchError, progress
from soak import report, run, schedule


def main() -> None:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    add = parser.add_argument
    add("--rillgate", type=program, required=True, metavar="PATH", help="a release build")
    add("--minutes", type=positive, default=30, metavar="N", help="without the warm-up (30)")
    add("--seed", type=int, default=1, metavar="N", help="chooses the schedule (1)")
    options = parser.parse_args()
    if options.minutes < schedule.LEAST_MINUTES:
        parser.error(f"--minutes must be at least {schedule.LEAST_MINUTES}")

    CACHE.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=CACHE, prefix="soak-"))
    progress(f"Working in {folder}, which is kept unless the soak passes")
    outcome = run.soak(options.rillgate, folder, schedule.plan(options.minutes, options.seed))
    print(report.text(outcome), flush=True)
    if faults := outcome.faults():
        raise BenchError("\n  ".join(["the soak failed:", *faults]))
    shutil.rmtree(folder)


if __name__ == "__main__":
    # So that the servers are ended too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
