"""Runs `running` as each language's SDK has it. The soak reads `/proc`, so it needs Linux."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from harness import rillgate
from harness.process import BENCH, BenchError, resident_mib, scratch_folder

COMPONENTS = {
    "Rust": BENCH / "operators/running/bench_running.wasm",
    "C": BENCH / "languages/c/c.wasm",
    "Go": BENCH / "languages/go/go.wasm",
    "TypeScript": BENCH / "languages/js/js.wasm",
    "Python": BENCH / "languages/python/python.wasm",
}

SOAK_FILES = 20
SOAK_BIDS_PER_FILE = 1_000_000
# Few enough that the state is whole early on, so that any later growth is a leak.
SOAK_BIDDERS = 10_000
SAMPLE_SECONDS = 0.05


class Soak(NamedTuple):
    """A long run. The memory is the whole process's, guests included: each quarter's greatest."""

    seconds: float
    quarters_mib: list[float]
    discarded_instances: int


def compiled(binary: Path, language: str) -> str:
    """The setting that makes `running` use a language, once its machine code is in the cache."""
    setting = f"operators.running.use={COMPONENTS[language]}"
    with scratch_folder() as scratch:
        (scratch / "bids").write_text('{"bidder": 1, "price": 1}\n')
        rillgate.run_bids(binary, "running", scratch / "bids", scratch / "out", setting)
    return setting


def soak(binary: Path, language: str) -> Soak:
    """Runs 20 million bids through one language's operator."""
    with scratch_folder() as scratch, (scratch / "log").open("w+") as log:
        settings = (f"sources.bids.path={_write_bids(scratch)}", f"sinks.out.path={scratch}/out")
        command = rillgate.command(
            binary, "running", scratch, *settings, compiled(binary, language)
        )
        samples, start = [], time.monotonic()
        with subprocess.Popen([*command, "--verbose"], stderr=log) as child:
            while child.poll() is None:
                samples.append(resident_mib(child.pid))
                time.sleep(SAMPLE_SECONDS)
        seconds, said = time.monotonic() - start, (scratch / "log").read_text()
        written = child.returncode == 0 and json.loads((scratch / "report.json").read_text())
    if not written or written["records_out"] != SOAK_FILES * SOAK_BIDS_PER_FILE // 10:
        raise BenchError(f"the soak of {language} did not write every tenth bid:\n{said}")
    count = len(samples)
    quarters = [max(samples[n * count // 4 : (n + 1) * count // 4]) for n in range(4)]
    return Soak(seconds, quarters, said.count("discarded an instance"))


def _write_bids(scratch: Path) -> Path:
    folder, bids = scratch / "bids", range(SOAK_BIDS_PER_FILE)
    folder.mkdir()
    (folder / "0").write_text(
        "".join(f'{{"bidder":{n % SOAK_BIDDERS},"price":{n}}}\n' for n in bids)
    )
    for copy in range(1, SOAK_FILES):
        os.link(folder / "0", folder / str(copy))
    return folder
