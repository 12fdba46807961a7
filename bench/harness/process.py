"""Runs a program in a folder of its own and measures what it took."""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
CACHE /= "rillgate/bench"

STOP_GRACE_SECONDS = 60
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchError(Exception):
    """A run that failed or gave a wrong result, which leaves nothing worth reporting."""


class Usage(NamedTuple):
    """What a whole process took, from its start to its exit."""

    wall_seconds: float
    cpu_seconds: float
    peak_mib: float


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty temporary folder. It is in the cache, as the system's may be held in memory."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE, prefix="scratch-") as folder:
        yield Path(folder)


def measure(command: Sequence[str | Path], stop_after: float | None = None) -> Usage:
    """Runs a command, which must exit with 0. It gets SIGTERM after `stop_after` seconds."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.monotonic()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        with _stopping(child, stop_after):
            usage = reap(child, start)
        wall = usage.wall_seconds
        if child.returncode != 0 or wall < (stop_after or 0):
            log.seek(0)
            raise BenchError(
                f"`{shlex.join(map(str, command))}` ended after {wall:.1f} s "
                f"with status {child.returncode}:\n{''.join(log.readlines()[-40:])}"
            )
    return usage


def reap(child: subprocess.Popen[bytes], start: float) -> Usage:
    """Waits for a child that began at `start` by the monotonic clock, and sets its return code."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    wall = time.monotonic() - start
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_UNIT / 2**20)


@contextmanager
def _stopping(child: subprocess.Popen[bytes], after: float | None) -> Iterator[None]:
    """Asks the child to stop on time, and sees to it that it does not outlive the block."""
    timers = []
    if after is not None:
        timers.append(threading.Timer(after, child.terminate))
        timers.append(threading.Timer(after + STOP_GRACE_SECONDS, child.kill))
    for timer in timers:
        timer.start()
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
        child.kill()
        child.wait()


def resident_mib(pid: int) -> float:
    """The memory that a child holds now, on Linux."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_seconds(pid: int) -> float:
    """The processor time that a child has taken so far, on Linux."""
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def free_ports(count: int) -> list[str]:
    """Different ports on loopback, on which nothing listens now."""
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [str(server.getsockname()[1]) for server in servers]


def progress(line: str) -> None:
    """Tells the person who waits what is going on, apart from the results."""
    print(line, file=sys.stderr, flush=True)
