"""Runs the dataflow of `bench/bytewax/running.py`, with recovery on."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from harness.figures import Timing
from harness.process import BENCH, CACHE, BenchError, measure, progress, scratch_folder

# Its workers share the interpreter's lock, so two cores take two processes.
PROCESSES = 2
SNAPSHOT_SECONDS = 5
# Bytewax has no wheel for a later Python.
NEWEST_PYTHON = (3, 12)

FLOW = BENCH / "bytewax" / "running.py"
REQUIREMENTS = BENCH / "bytewax" / "requirements.txt"
ENVIRONMENT = CACHE / "bytewax"
PYTHON = ENVIRONMENT / "bin" / "python"


def prepare() -> None:
    """Installs Bytewax into a virtual environment in the cache, if missing or stale."""
    installed = ENVIRONMENT / REQUIREMENTS.name
    if installed.exists() and installed.read_bytes() == REQUIREMENTS.read_bytes():
        return
    if sys.version_info[:2] > NEWEST_PYTHON:
        raise BenchError("Bytewax needs Python 3.11 or 3.12: put one first on PATH")
    progress(f"Installing Bytewax into {ENVIRONMENT}")
    measure([sys.executable, "-m", "venv", "--clear", ENVIRONMENT])
    measure([PYTHON, "-m", "pip", "install", "--only-binary=:all:", "-r", REQUIREMENTS])
    installed.write_bytes(REQUIREMENTS.read_bytes())


def run_bids(bids: Path, out: Path) -> Timing:
    """Runs `running` to the end of the bids. CPU time and memory are summed over the processes."""
    out.mkdir(parents=True)
    with scratch_folder() as recovery, ThreadPoolExecutor(PROCESSES) as pool:
        measure([PYTHON, "-m", "bytewax.recovery", recovery, str(PROCESSES)])
        command = [
            *(str(PYTHON), "-m", "bytewax.run", f"{FLOW}:build({str(bids)!r}, {str(out)!r})"),
            f"--recovery-directory={recovery}",
            f"--snapshot-interval={SNAPSHOT_SECONDS}",
            "--backup-interval=0",
            f"--addresses={';'.join(_free_addresses())}",
        ]
        commands = ([*command, f"--process-id={index}"] for index in range(PROCESSES))
        walls, cpus, peaks = zip(*pool.map(measure, commands), strict=True)
    return Timing(max(walls), sum(cpus), sum(peaks))


def _free_addresses() -> list[str]:
    with ExitStack() as stack:
        held = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(PROCESSES)
        ]
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in held]
