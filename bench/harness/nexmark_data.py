"""Nexmark's events, and the check of what a query made of them."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

from harness.process import BENCH, CACHE, BenchError, measure, progress, scratch_folder

GENERATOR = BENCH / "nexmark" / "events"
ORACLE = BENCH / "nexmark" / "answers.py"
TOOLCHAIN = BENCH.parent / "scripts" / "with-toolchain"


def cached_events(count: int) -> Path:
    """The folder of that many events, generated anew only if the generator has changed."""
    manifest = GENERATOR / "Cargo.toml"
    recipe = manifest.read_bytes() + (GENERATOR / "src" / "main.rs").read_bytes()
    folder = CACHE / f"nexmark-{count}-{hashlib.sha256(recipe).hexdigest()[:8]}"
    if not folder.exists():
        progress(f"Generating {count:,} Nexmark events into {folder}")
        cargo = (TOOLCHAIN, "cargo", "run", "--locked", "--release", "--manifest-path", manifest)
        with scratch_folder() as scratch:
            measure([*cargo, "--", str(count), scratch / "events"])
            (scratch / "events").rename(folder)
    return folder


def check(engine: str, query: str, events: Path, out: Path, *, changelog: bool) -> int:
    """Returns the number of rows in the oracle's answer, which `out` must come to."""
    command = [sys.executable, str(ORACLE), query, str(events), str(out)]
    command += ["--changelog"] if changelog else []
    oracle = subprocess.run(command, capture_output=True, text=True, check=False)
    if oracle.returncode != 0:
        found = (oracle.stdout + oracle.stderr).strip()
        raise BenchError(f"the output of {engine} on {query} is not the oracle's: {found}")
    return int(json.loads(oracle.stdout)["expected"])
