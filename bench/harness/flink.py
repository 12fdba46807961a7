"""Runs the jobs of `bench/flink/Peer.java` on a Flink mini cluster.

FLINK_JAVA_OPTS adds JVM options, among them -Dflink.KEY=VALUE to override any Flink setting.
"""

import json
import os
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

from harness.figures import Checkpoints, Timing
from harness.process import BENCH, CACHE, BenchError, measure, progress, scratch_folder

VERSION = "2.3.0"
MODES = ("aligned", "debloat", "unaligned")
BACKENDS = {"heap": "hashmap", "RocksDB": "rocksdb"}

SOURCE = BENCH / "flink" / "Peer.java"
LIB = CACHE / f"flink-{VERSION}"
CLASSES = CACHE / f"flink-{VERSION}-classes"
JARS = ("flink-dist", "flink-connector-files", "log4j-api", "log4j-core", "log4j-slf4j")
JVM_OPTIONS = ("-Xmx4g", "--add-opens=java.base/java.util=ALL-UNNAMED")


def prepare() -> None:
    """Fills the cache with Flink's jars and the compiled jobs, where missing or stale."""
    for program in ("java", "javac"):
        if shutil.which(program) is None:
            raise BenchError(
                f"{program} is missing: install a JDK 17 or later, such as Debian's "
                "openjdk-17-jdk-headless, or pass --skip-flink"
            )
    if not LIB.exists():
        _fetch_jars()
    compiled = CLASSES / SOURCE.name
    if not compiled.exists() or compiled.read_bytes() != SOURCE.read_bytes():
        progress("Compiling Flink's jobs")
        measure(["javac", "-proc:none", "-cp", f"{LIB}/*", "-d", CLASSES, SOURCE])
        compiled.write_bytes(SOURCE.read_bytes())


def run_bids(workload: str, backend: str, bids: Path, out: Path) -> Timing:
    """Runs a workload to the end of the bids. The time leaves the JVM's start out."""
    with scratch_folder() as scratch:
        usage = measure([*_command(workload, backend, scratch), bids, out])
        report = json.loads((scratch / "report.json").read_text())
    return Timing(report["net_ms"] / 1000, usage.cpu_seconds, usage.peak_mib)


def run_backpressure(mode: str, seconds: int) -> Checkpoints:
    """Runs the endless job for a while."""
    with scratch_folder() as scratch:
        measure([*_command(f"backpressure-{mode}", "heap", scratch), str(seconds)])
        report = json.loads((scratch / "report.json").read_text())
    return Checkpoints.of("Flink", mode, report["checkpoints"])


def _fetch_jars() -> None:
    """Takes the jars from the wheel in which the Flink project publishes them for PyFlink."""
    progress(f"Fetching Flink {VERSION} into {LIB}")
    with scratch_folder() as scratch:
        download = (sys.executable, "-m", "pip", "download", "--no-deps", "--dest", scratch)
        measure([*download, f"apache-flink-libraries=={VERSION}"])
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
            wanted = tuple(f"pyflink/lib/{jar}" for jar in JARS)
            wheel.extractall(scratch, [n for n in wheel.namelist() if n.startswith(wanted)])
        (scratch / "pyflink/lib").rename(LIB)


def _command(workload: str, backend: str, scratch: Path) -> list[str | Path]:
    options = [*JVM_OPTIONS, *shlex.split(os.environ.get("FLINK_JAVA_OPTS", ""))]
    java = ["java", *options, f"-Djava.io.tmpdir={scratch}", "-cp", f"{CLASSES}:{LIB}/*"]
    return [*java, "Peer", workload, BACKENDS[backend], scratch]
