"""The bids that every run reads, and the check of what it wrote."""

import hashlib
import importlib.metadata
import json
import subprocess
import sys
from pathlib import Path

from harness.process import BENCH, CACHE, BenchError, measure, progress, scratch_folder

GENERATOR = BENCH / "bids.py"
ORACLE = BENCH / "expected.py"


def cached_bids(rows: int) -> Path:
    """The folder of that many bids, generated anew only if the generator has changed."""
    recipe = GENERATOR.read_bytes() + importlib.metadata.version("duckdb").encode()
    folder = CACHE / f"bids-{rows}-{hashlib.sha256(recipe).hexdigest()[:8]}"
    if not folder.exists():
        progress(f"Generating {rows:,} bids into {folder}")
        with scratch_folder() as scratch:
            measure([sys.executable, GENERATOR, str(rows), scratch / "bids"])
            (scratch / "bids").rename(folder)
    return folder


def warm(folder: Path) -> None:
    """Reads the folder into the page cache, so that no engine waits for the disk."""
    for path in folder.iterdir():
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def check(engine: str, workload: str, bids: Path, out: Path) -> int:
    """Returns the number of rows in `out`, which must be exactly those of the oracle."""
    command = [sys.executable, str(ORACLE), workload, str(bids), str(out)]
    oracle = subprocess.run(command, capture_output=True, text=True, check=False)
    if oracle.returncode != 0:
        found = (oracle.stdout + oracle.stderr).strip()
        raise BenchError(f"the output of {engine} on {workload} is not the oracle's: {found}")
    return int(json.loads(oracle.stdout)["expected"])
