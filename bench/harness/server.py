"""Measures a server with many small jobs. It reads `/proc`, so it needs Linux."""

import http.client
import json
import re
import secrets
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from harness.process import BENCH, BenchError, cpu_seconds, progress, resident_mib, scratch_folder

JOBS = 100
READERS = 2
DEPLOYS = 30
SETTLE_SECONDS = 12
IDLE_RATE = 0.001
SMALL_RATE = 10
OPERATOR = BENCH / "operators/running/bench_running.wasm"

ROUTES = (
    "/api/v1/jobs",
    "/api/v1/jobs/{name}",
    "/api/v1/jobs/{name}/checkpoints",
    "/api/v1/jobs/{name}/logs",
    "/api/v1/jobs/{name}/nodes/running/state?key=1",
    "/metrics",
)


class ServerFigures(NamedTuple):
    """What one idle job adds, and the times of each kind of request in milliseconds."""

    idle_mib: float
    idle_cpu_percent: float
    times: dict[str, list[float]]


class Server(NamedTuple):
    """A running `rillgate serve`, whose jobs may use `files`."""

    process: subprocess.Popen[bytes]
    address: str
    token: str
    files: Path

    def ask(self, method: str, path: str, body: bytes | None = None) -> bytes:
        """On a new connection, as a script would."""
        connection = http.client.HTTPConnection(self.address)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            answer = response.read()
        connection.close()
        if response.status >= 300:
            raise BenchError(f"{method} {path} gave {response.status}: {answer.decode()}")
        return answer

    def deploy(self, name: str, source: dict[str, Any], sink: str) -> None:
        """A keyed operator with state between a file and a sink, with default settings."""
        job = {
            "name": name,
            "sources": {"bids": {"type": "file", **source}},
            "operators": {"running": {"use": "running", "input": "bids", "key": "bidder"}},
            "sinks": {"out": {"type": sink, "input": "running"}},
        }
        self.ask("POST", "/api/v1/jobs", json.dumps(job).encode())

    def require_running(self) -> None:
        for number in range(JOBS):
            job = json.loads(self.ask("GET", f"/api/v1/jobs/job-{number}"))
            if job["status"] != "running" or job["records_in"] == 0:
                raise BenchError(f"job-{number} is {job['status']} at {job['records_in']} records")


def run(binary: Path, seconds: int) -> ServerFigures:
    """One server with idle jobs, and then one with jobs that each read a few records a second."""
    with _serve(binary) as server:
        empty_mib = resident_mib(server.process.pid)
        _fill(server, IDLE_RATE)
        cpu = cpu_seconds(server.process.pid)
        time.sleep(seconds)
        idle_cpu_percent = 100 * (cpu_seconds(server.process.pid) - cpu) / seconds / JOBS
        idle_mib = (resident_mib(server.process.pid) - empty_mib) / JOBS
        server.require_running()
    with _serve(binary) as server, ThreadPoolExecutor(READERS) as pool:
        _fill(server, SMALL_RATE)
        readings = list(pool.map(lambda _: _read(server, seconds), range(READERS)))
        times = {f"GET {route}": [ms for one in readings for ms in one[route]] for route in ROUTES}
        times["Deploy, to the first output"] = [_time_deploy(server, n) for n in range(DEPLOYS)]
        server.require_running()
    return ServerFigures(idle_mib, idle_cpu_percent, times)


@contextmanager
def _serve(binary: Path) -> Iterator[Server]:
    with scratch_folder() as scratch, (scratch / "log").open("wb") as log:
        files, token = scratch / "files", secrets.token_hex()
        files.mkdir()
        command: list[str | Path] = [binary, "serve", "--listen", "127.0.0.1:0"]
        command += ["--data", scratch / "data", "--allow-path", files]
        environment = {"RILLGATE_TOKEN": token}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=log
        ) as child:
            try:
                while not (found := re.search(r"http://(\S+)\n", (scratch / "log").read_text())):
                    if child.poll() is not None:
                        raise BenchError(f"the server ended: {(scratch / 'log').read_text()}")
                    time.sleep(0.05)
                server = Server(child, found[1], token, files)
                server.ask("PUT", "/api/v1/operators/running", OPERATOR.read_bytes())
                yield server
            finally:
                child.kill()


def _write_bids(path: Path, count: int, bidders: int) -> str:
    path.write_text("".join(f'{{"bidder":{n % bidders},"price":{n}}}\n' for n in range(count)))
    return str(path)


def _fill(server: Server, rate: float) -> None:
    progress(f"server: deploying {JOBS} jobs of {rate} records a second")
    path = _write_bids(server.files / "bids.jsonl", 100_000, 100)
    for number in range(JOBS):
        server.deploy(f"job-{number}", {"path": path, "rate": rate}, "discard")
    time.sleep(SETTLE_SECONDS)


def _read(server: Server, seconds: int) -> dict[str, list[float]]:
    """Asks for the routes in turn, each time of another job, without a pause."""
    times: dict[str, list[float]] = {route: [] for route in ROUTES}
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for route, taken in times.items():
            start = time.monotonic()
            server.ask("GET", route.format(name=f"job-{len(taken) % JOBS}"))
            taken.append(1000 * (time.monotonic() - start))
    return times


def _time_deploy(server: Server, number: int) -> float:
    """Until the answer is there and the operator's first record is on the server's stdout."""
    path = _write_bids(server.files / "ten.jsonl", 10, 1)
    start = time.monotonic()
    server.deploy(f"timed-{number}", {"path": path}, "stdout")
    line = server.process.stdout.readline() if server.process.stdout else b""
    elapsed = time.monotonic() - start
    if json.loads(line) != {"bidder": 0, "count": 10, "sum": 45}:
        raise BenchError(f"the deployed job wrote {line!r}")
    return 1000 * elapsed
