"""The bids that every run reads, and the check of what it wrote."""

import hashlib
import importlib.metadata
import json
import os
import subprocess
import sys
from pathlib import Path

from harness.process import BENCH, CACHE, BenchError, measure, progress, scratch_folder

GENERATOR = BENCH / "bids.py"
ORACLE = BENCH / "expected.py"
ORACLE_OF_GENERATED = BENCH / "expected_generated.py"


def cached_bids(rows: int, *flags: str) -> Path:
    """The folder of that many bids, generated anew only if the generator has changed."""
    recipe = GENERATOR.read_bytes() + importlib.metadata.version("duckdb").encode()
    folder = CACHE / f"bids-{rows}{''.join(flags)}-{hashlib.sha256(recipe).hexdigest()[:8]}"
    if not folder.exists():
        progress(f"Generating {rows:,} bids into {folder}")
        with scratch_folder() as scratch:
            measure([sys.executable, GENERATOR, str(rows), scratch / "bids", *flags])
            (scratch / "bids").rename(folder)
    return folder


def warm(folder: Path) -> None:
    """Reads the folder into the page cache, so that no engine waits for the disk."""
    for path in _files(folder):
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def evict(folder: Path) -> None:
    """Takes the folder out of the page cache, on Linux."""
    for path in _files(folder):
        with path.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def check(engine: str, workload: str, bids: Path, out: Path) -> int:
    """Returns the number of rows in `out`, which must be exactly those of the oracle."""
    return _ask(ORACLE, engine, workload, bids, out)


def check_generated(engine: str, workload: str, out: Path, **sizes: int) -> int:
    """As `check`, for a workload whose records are made up from their numbers."""
    flags = (f"--{name}={size}" for name, size in sizes.items())
    return _ask(ORACLE_OF_GENERATED, engine, workload, out, *flags)


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _ask(script: Path, engine: str, workload: str, *arguments: str | Path) -> int:
    command: list[str | Path] = [sys.executable, script, workload, *arguments]
    oracle = subprocess.run(command, capture_output=True, text=True, check=False)
    if oracle.returncode != 0:
        found = (oracle.stdout + oracle.stderr).strip()
        raise BenchError(f"the output of {engine} on {workload} is not the oracle's: {found}")
    return int(json.loads(oracle.stdout)["expected"])
