"""Runs the jobs of `bench/flink` on a Flink mini cluster.

FLINK_JAVA_OPTS adds JVM options, among them -Dflink.KEY=VALUE to override any Flink setting.
"""

import json
import os
import shlex
import shutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

from harness.figures import Checkpoints, Timing
from harness.process import BENCH, CACHE, BenchError, measure, progress, scratch_folder

VERSION = "2.3.0"
MODES = ("aligned", "debloat", "unaligned")
BACKENDS = {"heap": "hashmap", "RocksDB": "rocksdb"}

SOURCES = BENCH / "flink"
LIB = CACHE / f"flink-{VERSION}"
CONNECTOR = CACHE / "flink-kafka"
CLASSES = CACHE / f"flink-{VERSION}-classes"
CLASSPATH = f"{CLASSES}:{LIB}/*:{CONNECTOR}/*"
JARS = (
    *("flink-dist", "flink-connector-files", "log4j-api", "log4j-core", "log4j-slf4j"),
    *("flink-cep", "flink-json", "flink-table-api", "flink-table-planner", "flink-table-runtime"),
)
JVM_OPTIONS = ("-Xmx4g", "--add-opens=java.base/java.util=ALL-UNNAMED")


def prepare() -> None:
    """Fills the cache with Flink's jars and the compiled jobs, where missing or stale."""
    for program in ("java", "javac", "mvn"):
        if shutil.which(program) is None:
            raise BenchError(f"{program} is missing: use `make bench`, or pass --skip-flink")
    if not all(any(LIB.glob(f"{jar}*")) for jar in JARS):
        _fetch_jars()
    copy = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    pom, java = SOURCES / "pom.xml", sorted(SOURCES.glob("*.java"))
    _derive(CONNECTOR, [pom], ["mvn", "--file", pom, f"-DoutputDirectory={CONNECTOR}", copy])
    _derive(CLASSES, java, ["javac", "-proc:none", "-cp", CLASSPATH, "-d", CLASSES, *java])


def run_bids(workload: str, backend: str, bids: Path, out: Path, parallelism: int = 2) -> Timing:
    """Runs a workload to the end of the bids. The time leaves the JVM's start out."""
    options = [f"-Dflink.parallelism.default={parallelism}"]
    return _time("Peer", workload, backend, bids, out, options=options)


def run_jar(workload: str, backend: str, jar: Path) -> Timing:
    """As `run_bids`, for a job that Rillgate has packaged."""
    return _time("RunnerPeer", workload, backend, options=["-cp", f"{CLASSPATH}:{jar}"])


def run_kafka(workload: str, backend: str, brokers: str, bids: str, out: str) -> Timing:
    """As `run_bids`, from one topic to another."""
    return _time("KafkaPeer", workload, backend, brokers, bids, out)


def run_nexmark(query: str, backend: str, events: Path, out: Path, *, changelog: bool) -> Timing:
    """As `run_bids`, for a query of `bench/flink/nexmark` in Flink SQL."""
    output_format = "debezium-json" if changelog else "json"
    return _time("SqlPeer", query, backend, SOURCES / "nexmark", events, out, output_format)


def run_backpressure(mode: str, seconds: int) -> Checkpoints:
    """Runs the endless job for a while."""
    with scratch_folder() as scratch:
        measure([*command("Peer", f"backpressure-{mode}", "heap", scratch), str(seconds)])
        report = json.loads((scratch / "report.json").read_text())
    return Checkpoints.of("Flink", mode, report["checkpoints"])


def command(
    main: str, workload: str, backend: str, scratch: Path, options: Sequence[str] = ()
) -> list[str | Path]:
    """What starts a job, with more JVM options. FLINK_JAVA_OPTS overrides these too."""
    options = [*JVM_OPTIONS, *options, *shlex.split(os.environ.get("FLINK_JAVA_OPTS", ""))]
    java = ["java", "-cp", CLASSPATH, *options, f"-Djava.io.tmpdir={scratch}"]
    return [*java, main, workload, BACKENDS[backend], scratch]


def net_seconds(scratch: Path) -> float:
    """The time of a job that ran to its end."""
    return float(json.loads((scratch / "report.json").read_text())["net_ms"]) / 1000


def _fetch_jars() -> None:
    """Takes the jars from the wheel in which the Flink project publishes them for PyFlink."""
    progress(f"Fetching Flink {VERSION} into {LIB}")
    with scratch_folder() as scratch:
        download = (sys.executable, "-m", "pip", "download", "--no-deps", "--dest", scratch)
        measure([*download, f"apache-flink-libraries=={VERSION}"])
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
            wanted = tuple(f"pyflink/lib/{jar}" for jar in JARS)
            wheel.extractall(scratch, [n for n in wheel.namelist() if n.startswith(wanted)])
        shutil.rmtree(LIB, ignore_errors=True)
        (scratch / "pyflink/lib").rename(LIB)


def _derive(folder: Path, sources: list[Path], filler: list[str | Path]) -> None:
    """Has a command fill a folder anew, unless it has done so from the same sources."""
    stamp, recipe = folder / ".sources", b"".join(source.read_bytes() for source in sources)
    if not stamp.exists() or stamp.read_bytes() != recipe:
        progress(f"Preparing {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        measure(filler)
        stamp.write_bytes(recipe)


def _time(
    main: str, workload: str, backend: str, *arguments: str | Path, options: Sequence[str] = ()
) -> Timing:
    with scratch_folder() as scratch:
        usage = measure([*command(main, workload, backend, scratch, options), *arguments])
        return Timing(net_seconds(scratch), usage.cpu_seconds, usage.peak_mib)
