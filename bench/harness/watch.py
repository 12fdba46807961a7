"""Runs a job that prints its results, and notes when each comes."""

import json
import os
import select
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import IO, NamedTuple, NoReturn
from uuid import uuid4

from harness.process import BenchError, Usage, reap

# How long a job may be silent before it counts as stuck.
PATIENCE_SECONDS = 600
READ_BYTES = 1 << 16


class Result(NamedTuple):
    """A line of JSON, and the time from the start of the process until it came."""

    seconds: float
    fields: dict[str, int]


class Watched:
    """A running process. All that it prints is kept for the oracle."""

    def __init__(self, command: Sequence[str | Path], kept: BufferedWriter, log: IO[str]) -> None:
        self._command, self._kept, self._log = command, kept, log
        self._start = time.monotonic()
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log)

    def results(self) -> Iterator[Result]:
        """Each result until the process ends. `finish` keeps those that are not taken."""
        rest = b""
        while piece := self._read():
            seconds = time.monotonic() - self._start
            *lines, rest = (rest + piece).split(b"\n")
            for line in lines:
                try:
                    yield Result(seconds, json.loads(line))
                except json.JSONDecodeError:
                    self.fail(f"printed {line!r}")

    def close_input(self) -> None:
        """Ends the process's standard input."""
        assert self.process.stdin
        self.process.stdin.close()

    def finish(self) -> Usage:
        """Waits for the process, which must exit with 0."""
        while self._read():
            pass
        usage = reap(self.process, self._start)
        if self.process.returncode != 0:
            self.fail(f"ended with status {self.process.returncode}")
        return usage

    def fail(self, what: str) -> NoReturn:
        """Gives up on the process, with the end of its log."""
        self._log.seek(0)
        said = "".join(self._log.readlines()[-40:])
        raise BenchError(f"`{shlex.join(map(str, self._command))}` {what}:\n{said}")

    def _read(self) -> bytes:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]:
            self.fail(f"printed nothing for {PATIENCE_SECONDS} s")
        piece = os.read(self.process.stdout.fileno(), READ_BYTES)
        self._kept.write(piece)
        return piece


@contextmanager
def watch(command: Sequence[str | Path], out: Path) -> Iterator[Watched]:
    """Starts a process that does not outlive the block. Its output is a new file in `out`."""
    out.mkdir(exist_ok=True)
    with (
        (out / f"{uuid4().hex}.jsonl").open("wb") as kept,
        tempfile.TemporaryFile("w+", errors="replace") as log,
    ):
        watched = Watched(command, kept, log)
        with watched.process:
            try:
                yield watched
            finally:
                watched.process.kill()
