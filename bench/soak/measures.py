"""What is measured of the server, and by how much each may grow."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.process import resident_mib
from soak.server import Server

Sample = dict[str, float]


class Measure(NamedTuple):
    """It is flat if it grows by no more than `tolerance`, which is in its own unit."""

    name: str
    tolerance: float
    read: Callable[[Server], float]


def _sizes(folder: Path) -> Iterator[int]:
    """Of the files below it, which may vanish meanwhile."""
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(FileNotFoundError):
                yield Path(parent, name).stat().st_size


def _mib(*folders: Path) -> float:
    return sum(size for folder in folders for size in _sizes(folder)) / 2**20


def _is_savepoint(name: str) -> bool:
    return name.startswith("savepoint-")


def _entries(server: Server) -> Iterator[str]:
    """The names of its files and folders, which show a leak that is too small in bytes to.

    A savepoint is one entry: it never changes, and how many files it has is a matter of chance.
    """
    for top in (server.data, server.temporary, server.bucket):
        for _, folders, files in os.walk(top):
            yield from folders + files
            folders[:] = [name for name in folders if not _is_savepoint(name)]


def _listed(server: Server, name: str) -> int:
    return len(list(Path(f"/proc/{server.pid}/{name}").iterdir()))


# The counts of handles and files swing with RocksDB's compactions.
MEASURES = (
    Measure("Resident memory, MiB", 32, lambda server: resident_mib(server.pid)),
    Measure("File handles", 8, lambda server: _listed(server, "fd")),
    Measure("Threads", 4, lambda server: _listed(server, "task")),
    Measure("Local disk, MiB", 4, lambda server: _mib(server.data, server.temporary)),
    Measure("S3, MiB", 2, lambda server: _mib(server.bucket)),
    Measure("Files and folders in both", 60, lambda server: len(list(_entries(server)))),
    # One that a kill has cut short stays until its job's next savepoint.
    Measure("Savepoints", 1, lambda server: sum(map(_is_savepoint, _entries(server)))),
)


def sample(server: Server) -> Sample:
    return {measure.name: measure.read(server) for measure in MEASURES}
